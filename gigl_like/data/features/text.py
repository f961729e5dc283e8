"""Stores a node table's columns of free text: as vectors, or as they are where their encoder is to be fine-tuned."""

from collections.abc import Callable
from pathlib import Path
from typing import Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gigl_like.config.errors import InputError, quote
from gigl_like.data.store.arrays import save_table
from gigl_like.data.store.shares import WHOLE, Held
from gigl_like.data.tables.table import Table


class TextModel(Protocol):
    """It needs torch, so the pipeline provides it."""

    width: int  # 0 if it is to be fine-tuned.

    def encode(self, texts: pa.ChunkedArray, out: np.ndarray) -> None: ...


# Opens the encoder that is in a folder of transforms, and first puts the config's there if there is none.
OpenTextModel = Callable[[Path], TextModel]


def write_text(
    model: TextModel,
    table: Table,
    names: list[str],
    rows: np.ndarray,
    folder: Path,
    out: np.ndarray,
    held: Held = WHOLE,
) -> dict[str, int]:
    """`rows` are the nodes' rows of the table. `out` has the held ones' vectors side by side. Returns the blanks."""
    texts = {name: _read(table, name).take(rows) for name in names}
    if model.width:
        own = np.arange(len(rows))[held.places(np.arange(len(rows)))[0]]
        for number, column in enumerate(texts.values()):
            model.encode(column.take(own), out[:, number * model.width : (number + 1) * model.width])
    else:
        save_table(folder, "text", pa.table(texts))
    return {name: count for name, column in texts.items() if (count := pc.sum(pc.equal(column, "")).as_py())}


def _read(table: Table, name: str) -> pa.ChunkedArray:
    if table.type_of(name).endswith(("]", ")", "BLOB")):
        raise InputError(
            f"{table.name}: column {quote(name)} holds {table.type_of(name)}, not text. Remove it from text."
        )
    texts = table.fetch(f"coalesce(nfc_normalize({table.column(name)}::VARCHAR), '')")
    return pc.utf8_trim_whitespace(texts.cast(pa.large_string()))
