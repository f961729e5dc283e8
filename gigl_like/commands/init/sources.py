"""Loads tables that no config describes yet."""

import collections
import posixpath
import re
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from gigl_like.commands.init.uris import list_tables
from gigl_like.config.config import Config
from gigl_like.config.errors import InputError, quote
from gigl_like.config.proto.dataset_pb2 import FileSplit, NodeTable
from gigl_like.config.proto.gbml_config_pb2 import GbmlConfig
from gigl_like.data.guessing.columns import Column, Holds, describe
from gigl_like.data.guessing.headers import first_row, invent_names
from gigl_like.data.ingest import splits
from gigl_like.data.tables.database import Database
from gigl_like.data.tables.excel import WORKBOOK_SUFFIXES, open_sheet, sheet_names
from gigl_like.data.tables.files import File, find_files
from gigl_like.data.tables.footers import TotalsRow
from gigl_like.data.tables.table import Table, format_of

# A file with another suffix may well be no table, so it is passed over if it cannot be read.
_TABLE_SUFFIXES = re.compile(r"\.(csv|tsv|parquet|pq|jsonl|ndjson|xls[xm])(\.\w+)?$", re.IGNORECASE)


class _NoRows(InputError):
    def __init__(self, uri: str) -> None:
        super().__init__(f"{uri}: there are no rows to guess from.")


@dataclass
class Guess:
    """A value of the config, with the reason that its comment gives."""

    value: Any
    reason: str


@dataclass(eq=False)
class Source:
    table: Table
    stem: str  # The name of its file, folder or sheet.
    columns: list[Column]
    settings: dict[str, Guess]  # The fields that reading it needs.
    has_header: bool
    remarks: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        """For comments."""
        return _title(self.table.name, self.table.spec.sheet)

    @property
    def is_split_by_file(self) -> bool:
        try:
            return len(set(splits.by_file(self.table, FileSplit()).tolist())) > 1
        except InputError:
            return False

    def holding(self, *contents: Holds) -> list[Column]:
        return [column for column in self.columns if column.holds in contents]


def read_sources(db: Database, given: list[str], labels: list[str]) -> tuple[list[Source], list[str]]:
    """Returns the tables, and a remark on each file that gave none."""
    uris, documents = list_tables(given, partial(_are_alike, db))
    remarks = [f"left out the file {quote(posixpath.basename(path))}: it is no table" for path in documents]
    sources, errors = [], []
    tables = [(uri, sheet) for uri in uris for sheet in _sheets(uri)]
    for uri, sheet in tables:
        try:
            sources.append(_read(db, uri, sheet, labels[0] if len(labels) == 1 else ""))
        except InputError as error:
            is_stray = not _TABLE_SUFFIXES.search(uri) and Path(uri).is_file()
            if not is_stray and not isinstance(error, _NoRows):
                raise
            errors.append(error)
            remarks.append(f"left out the file {_title(uri, sheet)}, which gives no table: {error}")
    if not sources:
        raise errors[0] if errors else InputError(f"{', '.join(given)}: there is no table. Give CSV or Parquet files.")
    return sources, remarks


def _files(uri: str) -> list[File]:
    return find_files(Config(GbmlConfig(), Path("gigl-like init")), "", uri)


def _title(uri: str, sheet: str) -> str:
    return quote(posixpath.basename(uri)) + (f", sheet {quote(sheet)}" if sheet else "")


def _sheets(uri: str) -> list[str]:
    """Each sheet of a workbook is a table. A table that needs no `sheet` has a blank one."""
    if not uri.lower().endswith(WORKBOOK_SUFFIXES):
        return [""]
    names = sheet_names(_files(uri)[0])
    return names if len(names) > 1 else [""]


def _are_alike(db: Database, uris: list[str]) -> bool:
    headers: set[frozenset[str] | int] = set()
    try:
        for file in (file for uri in uris for file in _files(uri) if file.size):
            if format_of(file) == "delimited":
                names, is_header = first_row(file)
            else:
                names, is_header = Table(db, [file], NodeTable(uri=file.name, encoding="utf-8"), []).header.names, True
            headers.add(frozenset(names) if is_header else len(names))
            if len(headers) > 1:
                return False
    except InputError:  # Reading the file on its own will report this.
        return False
    return True


def _read(db: Database, uri: str, sheet: str, label: str) -> Source:
    files, spec, stem = _files(uri), NodeTable(uri=uri, encoding="utf-8", sheet=sheet), sheet or _stem(uri)
    settings, wanted, has_header = dict[str, Guess](), list[str](), True
    if sheet:
        settings["sheet"] = Guess(sheet, "each sheet is taken for a table")
    if not (first := next((file for file in files if file.size), None)):
        raise _NoRows(uri)
    if format_of(first) == "excel":
        wanted, has_header = first_row(open_sheet(first, spec, []))
    elif format_of(first) == "delimited":
        wanted, has_header = first_row(first)
    if not has_header:
        wanted = invent_names(len(wanted), stem, label)
        spec.columns.extend(wanted)
        settings["columns"] = Guess(wanted, "the file has no header; rename these, here and below")
    try:
        table, names = _load(db, files, spec, wanted)
    except TotalsRow as totals:
        spec.footer_rows = totals.footer_rows
        settings["footer_rows"] = Guess(spec.footer_rows, "the file ends in totals or notes; 0 reads them as data")
        table, names = _load(db, files, spec, wanted)
    columns = [describe(table, name, may_be_times=has_header or place > 1) for place, name in enumerate(names)]
    if table.spec.decimal_mark:
        reason = "could not tell whether numbers such as 1,200 or 2.500 are in thousands"
        settings["decimal_mark"] = Guess(table.spec.decimal_mark, reason)
    source = Source(table, stem, columns, settings, has_header)
    if len(files) > 1:
        source.remarks.append(f"these {len(files):,} files have the same columns, so they are read as one table")
    for place, name in enumerate(table.header.names, 1):
        if name not in names:
            cause = f"another column is named {quote(name)} too" if name.strip() else "it has no name"
            source.remarks.append(f"left out column {place}: {cause}")
    return source


def _load(db: Database, files: list[File], spec: NodeTable, wanted: list[str]) -> tuple[Table, list[str]]:
    table = Table(db, files, spec, wanted)
    table.require_equal_headers()
    counts = collections.Counter(table.header.names)
    if names := [name for name, count in counts.items() if count == 1 and name.strip()]:
        table.load(names)
    if not len(table):
        raise _NoRows(table.name)
    return table, names


def _stem(uri: str) -> str:
    parts = (re.sub(r"\[.*?\]|[*?]", "", part).partition(".")[0] for part in uri.split("/")[::-1])
    return next((part for part in parts if re.search(r"[^\W\d_]", part) and not re.match(r"part-|.*=", part)), "table")
