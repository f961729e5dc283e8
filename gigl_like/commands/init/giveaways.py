"""Finds the columns that training would refuse, because they give the label away."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gigl_like.commands.init.columns import Column, Holds
from gigl_like.commands.init.labels import missing_values, why_amounts
from gigl_like.data.tables.table import Table
from gigl_like.targets.giveaways import LEAST_ROWS, gives_away

_SCREENED_ROWS, _CONFIRMED_ROWS, _MOST_LABELS = 1000, 200_000, 8


def find_giveaways(table: Table, columns: list[Column], labels: list[Column]) -> list[Column]:
    """A small sample, with enough of the rarer labels, screens the columns. A large one decides."""
    columns = [column for column in columns if column.holds in (Holds.INTEGERS, Holds.NUMBERS, Holds.WORDS)]
    giveaways = []
    for label in labels[:_MOST_LABELS]:
        text = table.fetch(f"{table.column(label.name)}::VARCHAR")
        is_missing = pc.or_(text.is_null(), pc.is_in(text, pa.array(missing_values(label), text.type))).to_numpy()
        are_amounts = bool(why_amounts(label))
        y = _inputs(table, label, is_code=not are_amounts)[:, 0]
        rows = np.random.default_rng(0).permutation(np.flatnonzero(~is_missing))[:_CONFIRMED_ROWS]
        if len(rows) < LEAST_ROWS:
            continue
        values, counts = np.unique(y[rows], return_counts=True)
        is_common = y[rows] == values[counts.argmax()]
        screened = np.concatenate([rows[is_common][:_SCREENED_ROWS], rows[~is_common][:_SCREENED_ROWS]])
        for column in columns:
            is_code = column.holds is Holds.WORDS
            x = _inputs(table, column, is_code)
            if all(gives_away(x[sample], y[sample], are_amounts, is_code) for sample in (screened, rows)):
                giveaways.append(column)
    return giveaways


def _inputs(table: Table, column: Column, is_code: bool) -> np.ndarray:
    """[rows, 1]: each value's rank, which is all that a tree reads. Blanks have a rank of their own."""
    cells = table.fetch(f"{table.column(column.name)}::VARCHAR" if is_code else column.number_sql)
    return pc.rank(cells, tiebreaker="dense").to_numpy().astype(np.float32)[:, None]
