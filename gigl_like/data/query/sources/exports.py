"""What the readers of database files and servers give."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import pyarrow as pa

BATCH_ROWS = 1 << 16
IsWanted = Callable[[str, bool], bool]  # From a table's name, and whether it is a view.


class Reference(NamedTuple):
    column: str
    parent: str
    parent_column: str  # Empty for the parent's primary key.


@dataclass
class DeclaredKeys:
    """Keys of several columns are left out, since a query cannot follow them."""

    primary_key: str = ""
    references: list[Reference] = field(default_factory=list)


@dataclass
class Export:
    """`rows` must be read before the next table is asked for."""

    name: str
    rows: pa.RecordBatchReader
    keys: DeclaredKeys = field(default_factory=DeclaredKeys)


def quoted(*names: str) -> str:
    """A name for SQL, as all three databases read it."""
    return ".".join('"' + name.replace('"', '""') + '"' for name in names)
