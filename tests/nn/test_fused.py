"""The fused layer against plain torch."""

from unittest.mock import patch

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from gigl_like.nn import buffers, fused
from gigl_like.nn.fused import fused_linear, plain_linear
from gigl_like.nn.terms import Activation, Term


def random_term(x, rows, has_edges, has_coef, has_own):
    parts = {}
    if has_edges:
        ptr = torch.cat([torch.zeros(1, dtype=torch.int64), torch.randint(5, (rows,)).cumsum(0)])
        col = torch.randint(len(x), (int(ptr[-1]),), dtype=torch.int32)
        parts = {"ptr": ptr, "col": col, "scale": torch.rand(rows), "coef": torch.rand(len(col)) if has_coef else None}
    if has_own or not has_edges:
        parts |= {
            "own": torch.randint(len(x), (rows,), dtype=torch.int32),
            "own_scale": torch.rand(rows) if has_coef else None,
        }
    return Term(x, **parts)


@given(
    seed=st.integers(0, 10**6),
    rows=st.integers(1, 150),
    out=st.integers(3, 40),
    shapes=st.lists(st.tuples(st.integers(0, 1), st.booleans(), st.booleans(), st.booleans()), min_size=1, max_size=3),
    finish=st.sampled_from(["none", "relu", "norm"]),
)
def test_values_and_gradients_equal_plain_torch(seed, rows, out, shapes, finish):
    torch.manual_seed(seed)
    tables = [torch.randn(90, 7, requires_grad=True), torch.randn(20, 18, requires_grad=True)]
    terms = [random_term(tables[which], rows, *flags) for which, *flags in shapes]
    linear = torch.nn.Linear(sum(term.x.shape[1] for term in terms), out)
    activation = None if finish == "none" else Activation(out, finish == "norm")
    leaves = [*tables, *linear.parameters(), *(activation.parameters() if activation else ())]
    for parameter in leaves[4:]:
        torch.nn.init.normal_(parameter)
    direction, outcomes = torch.randn(rows, out), []
    with patch.object(fused, "_ROWS_PER_THREAD", 20), patch.object(buffers, "_SMALLEST", 1):
        for function in (fused_linear, plain_linear):
            result = function(terms, linear.weight, linear.bias, activation)
            # A second forward, while the first awaits its backward, must not take the first one's buffers.
            other = function(terms, -linear.weight, linear.bias, activation)
            total = ((result + 2 * other) * direction).sum()
            with torch.no_grad():
                unrecorded = function(terms, linear.weight, linear.bias, activation)
            outcomes.append((result, unrecorded, torch.autograd.grad(total, leaves, materialize_grads=True)))
    torch.testing.assert_close(*outcomes, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("has_norm", [False, True])
def test_dropout_is_unbiased_independent_and_matched_by_its_gradient(has_norm):
    torch.manual_seed(0)
    x, linear = torch.randn(3000, 6, requires_grad=True), torch.nn.Linear(6, 64)
    terms, activation = [Term(x, own=torch.arange(3000, dtype=torch.int32))], Activation(64, has_norm, 0.25)
    dropped, again = (fused_linear(terms, linear.weight, linear.bias, activation) for _ in range(2))
    whole = plain_linear(terms, linear.weight, linear.bias, activation.eval())
    is_live, is_lost = whole > 1e-4, dropped == 0
    assert is_lost[is_live].float().mean() == pytest.approx(0.25, abs=0.01)
    for other, live in (
        (again == 0, is_live),
        (is_lost.roll(1, 0), is_live.roll(1, 0)),
        (is_lost.roll(1, 1), is_live.roll(1, 1)),
    ):
        assert (is_lost & other)[is_live & live].float().mean() == pytest.approx(0.25**2, abs=0.01)
    expected = whole * ~is_lost / 0.75
    torch.testing.assert_close(dropped, expected, atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(
        *(torch.autograd.grad(output.square().sum(), x) for output in (dropped, expected)), atol=1e-3, rtol=1e-3
    )


def test_nan_is_not_hidden_by_the_relu():
    terms = [Term(torch.full((2, 3), torch.nan), own=torch.arange(2, dtype=torch.int32))]
    assert fused_linear(terms, torch.ones(4, 3), torch.zeros(4), Activation(4)).isnan().all()


def test_a_buffer_is_reused_only_when_every_view_of_it_is_gone():
    buffers.release()
    first = buffers.empty(1000, 100)
    address, view = first.data_ptr(), first[10:]
    del first
    other = buffers.empty(1000, 100)
    assert other.data_ptr() != address
    del view
    assert buffers.empty(990, 100).data_ptr() == address
