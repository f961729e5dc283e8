"""Checks on a column of SMILES."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gigl_like.data.tables.table import Table

# Public collections have up to a few in a hundred that RDKit rejects.
_MAX_UNREAD_SHARE = 0.1
_FEW = 10
_NO_VALUE = pa.array(["", "-", "?", "na", "n/a", "nan", "none", "null", "\\n"])


def refuse_unread_smiles(
    table: Table, column: str, rows: np.ndarray, smiles: pa.ChunkedArray, problems: np.ndarray
) -> None:
    """A few bad SMILES are listed in the results. Many, or nothing else, mean that the column is broken.

    `smiles` and `problems` have an entry for each of `rows`.
    """
    words = pc.utf8_lower(pc.utf8_trim_whitespace(smiles))
    is_given = ~pc.is_in(words, _NO_VALUE).to_numpy()
    is_skipped = problems != ""
    is_bad = is_skipped & is_given
    if is_skipped.all():
        is_bad, remedy = is_skipped, "No row has a molecule. Check that graphs.smiles names the column of SMILES."
    elif is_bad.sum() > max(_FEW, _MAX_UNREAD_SHARE * is_given.sum()):
        remedy = f"Over {_MAX_UNREAD_SHARE:.0%} of the SMILES would get no result. Correct them, or leave them blank."
    else:
        return
    if is_bad.any():
        first = np.flatnonzero(is_bad)[rows[is_bad].argmin()]
        raise table.error(column, int(rows[first]), int(is_bad.sum()), problems[first], remedy)
