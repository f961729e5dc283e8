"""Loads tables that no config describes yet."""

import collections
import glob
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gigl_like._config.config import Config
from gigl_like._config.errors import InputError
from gigl_like._ingest import splits
from gigl_like._ingest.columns import fold, is_glob
from gigl_like._ingest.database import Database
from gigl_like._ingest.delimited import TotalsRow
from gigl_like._ingest.files import File, find_files
from gigl_like._ingest.layout import Dialect, dialects, is_remark
from gigl_like._ingest.lines import top_lines
from gigl_like._ingest.table import Table, format_of
from gigl_like._pipeline.init.columns import Column, describe
from gigl_like._proto.dataset_pb2 import FileSplit, NodeTable

_NUMBER = re.compile(r"[-+]?[\d.,]+([eE][-+]?\d+)?")


@dataclass(eq=False)
class Source:
    table: Table
    columns: list[Column]
    guesses: dict[str, tuple[Any, str]] = field(default_factory=dict)  # The fields that reading needs, with reasons.

    @property
    def stem(self) -> str:
        parts = (re.sub(r"\[.*?\]|[*?]", "", part).partition(".")[0] for part in self.table.name.split("/")[::-1])
        return next((part for part in parts if part), "table")

    @property
    def is_split_by_file(self) -> bool:
        try:
            return len(set(splits.by_file(self.table, FileSplit()).tolist())) > 1
        except InputError:
            return False

    def of_kind(self, kind: str) -> list[Column]:
        return [column for column in self.columns if column.kind == kind]


def read_sources(db: Database, config: Config, uris: list[str], labels: list[str]) -> list[Source]:
    uris = [uri if "://" in uri else os.path.normpath(Path(uri).absolute()) for uri in uris]
    return [_read(db, find_files(config, "", uri), uri, labels) for uri in _join_splits(config, uris)]


def _join_splits(config: Config, uris: list[str]) -> list[str]:
    """`train.csv`, `valid.csv` and `test.csv` are one table."""
    groups = collections.defaultdict(list)
    for uri in dict.fromkeys(uris):
        folder, _, name = uri.rpartition("/")
        pieces = re.split(f"({'|'.join(sorted(splits.SPLIT_WORDS, key=len)[::-1])})", name, maxsplit=1, flags=re.I)
        groups[(folder, pieces[0], pieces[-1]) if splits.named_in(name) else (uri, "", "")].append(uri)
    joined = []
    for (folder, before, after), group in groups.items():
        if len(group) == 1:
            joined += group
            continue
        starts = [uri[len(folder) + 1 + len(before) :] for uri in group]
        letters = "".join(f"[{''.join(sorted(set(each)))}]" for each in list(zip(*starts))[:3])
        pattern = f"{folder}/{glob.escape(before)}{letters}*{glob.escape(after)}"
        if len(find_files(config, "", pattern)) != sum(len(find_files(config, "", uri)) for uri in group):
            raise InputError(
                f"{', '.join(group)} seem to be the splits of one table. Put them in a folder, and give it."
            )
        joined.append(pattern)
    return joined


def _read(db: Database, files: list[File], uri: str, labels: list[str]) -> Source:
    spec, wanted = NodeTable(uri=uri, encoding="utf-8"), list[str]()
    guesses: dict[str, tuple[Any, str]] = {}
    first = next((file for file in files if file.filesystem.size(file.path)), None)
    if first and format_of(first) == "delimited":
        wanted, is_header = _first_row(first)
        if not is_header:
            wanted = _invent_names(len(wanted), labels)
            spec.columns.extend(wanted)
            guesses["columns"] = (wanted, "the file has no header; rename these, here and below")
    try:
        table, names = _load(db, files, spec, wanted)
    except TotalsRow:
        spec.footer_rows = 1
        guesses["footer_rows"] = (1, "the last row looks like totals; 0 reads it as data")
        table, names = _load(db, files, spec, wanted)
    return Source(table, [describe(table, name) for name in names], guesses)


def _load(db: Database, files: list[File], spec: NodeTable, wanted: list[str]) -> tuple[Table, list[str]]:
    table = Table(db, files, spec, wanted)
    table.require_equal_headers()
    counts = collections.Counter(table.header.names)
    if names := [name for name, count in counts.items() if count == 1 and name.strip()]:
        table.load(names)
    if not len(table):
        raise InputError(f"{table.name}: there are no rows to guess from. Leave the table out.")
    return table, names


def _invent_names(count: int, labels: list[str]) -> list[str]:
    """The last column takes the label's name, unless the label is given as `column_N`."""
    if count <= 2:
        return ["id"] if count == 1 else ["src", "dst"]
    names = [f"column_{number}" for number in range(1, count + 1)]
    if len(labels) == 1 and not re.fullmatch(r"column_\d+", labels[0]) and not is_glob(labels[0]):
        names[-1] = labels[0]
    return names


def _first_row(file: File) -> tuple[list[str], bool]:
    """The first row that is as wide as most, and whether it is a header."""
    lines = [line for line in top_lines(file, "utf-8") if line.strip()]
    plain = [line for line in lines if not is_remark(line) and not line.lower().startswith(("sep=", '"sep='))]
    dialect, width = _dialect(dialects(file, lines, ""), plain)
    rows = [row for row in map(dialect.split, plain) if len(row) == width]
    # A spreadsheet pads its title with empty cells.
    rows = rows[next((at for at, row in enumerate(rows) if 2 * sum(map(bool, row)) > width), 0) :]
    if not rows or _is_header(rows[0], rows[1:]):
        return (rows[0] if rows else []), True
    remarks = [dialect.split(line.lstrip("#% ")) for line in lines if is_remark(line)]
    if remarks and len(remarks[-1]) == width and all(re.fullmatch(r"[^\W\d]\w*", name) for name in remarks[-1]):
        return remarks[-1], True
    return rows[0], False


def _dialect(tried: list[Dialect], lines: list[str]) -> tuple[Dialect, int]:
    """The one under which most lines have one width."""
    best, found = (0, False), (tried[0], 1)
    for dialect in tried:
        for width, count in collections.Counter(len(dialect.split(line)) for line in lines).most_common(1):
            # Words in a text, or decimal commas, may split most rows alike, but not the header as well.
            is_fit = 2 * count > len(lines) and (not dialect.joins_spaces or count == len(lines) or not best[0])
            if width > 1 and is_fit and (rank := (count, not dialect.joins_spaces)) > best:
                best, found = rank, (dialect, width)
    return found


def _is_header(first: list[str], rows: list[list[str]]) -> bool:
    below = [set(filter(None, column)) for column in zip(*rows)]
    numeric = [name for name, column in zip(first, below) if column and all(map(_NUMBER.fullmatch, column))]
    if "id" in map(fold, first) or any(name and not _NUMBER.fullmatch(name) for name in numeric):
        return True
    everything = set().union(*below)
    return not any(numeric) and not any(name in everything for name in first)
