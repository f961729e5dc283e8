"""Stepping some rows of a table, against an optimizer that has only those rows."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from gigl_like.training.sparse_rows import _ELEMENTWISE, step_rows


@pytest.mark.parametrize("optimizer_class", _ELEMENTWISE)
@given(rows=st.lists(st.integers(0, 5), min_size=1, max_size=8))
def test_used_rows_move_as_a_dense_table_of_them_would_and_others_stay(optimizer_class, rows):
    torch.manual_seed(0)
    table, rows = torch.nn.Embedding(7, 3, sparse=True), torch.tensor(rows)
    used, places = rows.unique(return_inverse=True)
    expected, dense = table.weight.detach().clone(), torch.nn.Parameter(table.weight.detach()[used])
    options = {"lr": 0.1, "weight_decay": 0.1} | ({"momentum": 0.9} if optimizer_class is torch.optim.SGD else {})
    optimizer, reference = optimizer_class(table.parameters(), **options), optimizer_class([dense], **options)
    for _ in range(3):
        table(rows).sin().sum().backward()
        step_rows(optimizer, [table.weight])
        dense[places].sin().sum().backward()
        reference.step()
        reference.zero_grad()
    expected[used] = dense.detach()
    torch.testing.assert_close(table.weight.detach(), expected)
