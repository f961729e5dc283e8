"""Which tables read the same rows: those of one file, however it is named, and in a workbook those of one sheet."""

import os
from collections.abc import Mapping
from typing import Any

from fsspec.implementations.local import LocalFileSystem

from gigl_like.config.config import Config
from gigl_like.config.errors import quote
from gigl_like.config.graph_types import EdgeType, label_task
from gigl_like.config.proto.dataset_pb2 import EdgeTable
from gigl_like.config.proto.gbml_config_pb2 import GbmlConfig
from gigl_like.config.tables import graph_tables, labelled_tables
from gigl_like.config.times import examples_have_times
from gigl_like.data.tables.columns import fold, is_glob
from gigl_like.data.tables.excel import WORKBOOK_SUFFIXES, SheetFile, fitting_sheets
from gigl_like.data.tables.files import File, find_files

Origin = tuple[str, str]  # A file's real path or URL, and a sheet.


def origin_of(file: File) -> Origin:
    is_local = isinstance(file.filesystem, LocalFileSystem)
    place = os.path.realpath(file.path) if is_local else file.filesystem.unstrip_protocol(file.path)
    return place, file.sheet if isinstance(file, SheetFile) else ""


class SharedRows:
    """Tables are named by their config paths. None has to be open yet."""

    def __init__(self, config: GbmlConfig, files: Mapping[str, list[File]]) -> None:
        self._config, self._files, self._tables = config, files, graph_tables(config)
        self._origins: dict[str, set[Origin]] = {}

    def overlap(self, path: str, other: str) -> bool:
        return not self._origins_of(path).isdisjoint(self._origins_of(other))

    def is_within(self, path: str, other: str) -> bool:
        return self._origins_of(path) <= self._origins_of(other)

    def described_ends(self, path: str) -> list[Any]:
        """The node tables of an edge table's ends whose rows it reads. The dates in those rows are the node's."""
        table = self._tables[path]
        ends = (f"dataset_config.nodes.{name}" for name in (table.src_node_type, table.dst_node_type))
        return [self._tables[end] for end in ends if end in self._tables and self.is_within(path, end)]

    def _origins_of(self, path: str) -> set[Origin]:
        if path not in self._origins:
            files = self._files[path]
            self._origins[path] = {(origin_of(file)[0], sheet) for file in files for sheet in self._sheets(path, file)}
        return self._origins[path]

    def _sheets(self, path: str, file: File) -> list[str]:
        table = self._tables[path]
        if file.suffix not in WORKBOOK_SUFFIXES or not file.size:
            return [""]
        if table.sheet:
            return [table.sheet]
        names = [getattr(table, role, "") for role in ("id", "src", "dst", "time", "weight")]
        names += [name for role in ("features", "categorical", "text") for name in getattr(table, role, ())]
        if path in labelled_tables(self._config):
            names += label_task(self._config).labels
        return fitting_sheets(file, [name for name in names if name and not is_glob(name)])


def share_row_times(config: Config) -> list[EdgeTable]:
    """An untimed edge table that reads the rows of a timed table takes its time. Returns those that do.

    Otherwise an example would see the edges that later rows make. Raises InputError if the rows have two times.
    """
    tables, changed = graph_tables(config.pb), []
    timed = {path: table for path, table in tables.items() if getattr(table, "time", "")}
    edge_tables = {path: table for path, table in tables.items() if isinstance(table, EdgeTable)}
    untimed = [path for path, table in edge_tables.items() if not (table.time or table.timeless)]
    if not (untimed and timed):
        return []
    shared = SharedRows(config.pb, {path: find_files(config, path, table.uri) for path, table in tables.items()})
    for path in untimed:
        table, ends = tables[path], shared.described_ends(path)
        if any(end.time for end in ends):  # The edge is as late as that end already.
            continue
        # A node's own row holds at every time, whenever it was labelled.
        others = [other for other in timed if not ends or other.startswith("dataset_config.nodes.")]
        sources = {fold(timed[other].time): timed[other] for other in others if shared.is_within(path, other)}
        if len(sources) > 1:
            columns = " and ".join(quote(source.time) for source in sources.values())
            problem = f"{EdgeType.of(table)} has no time, and other tables give its rows the times in {columns}."
            raise config.error(path, f"{problem} Set time to one of them, or timeless: true if its rows always hold.")
        for source in sources.values():
            table.time = source.time
            if source.time_format:
                table.time_format = source.time_format
            changed.append(table)
    if changed and config.is_split_default and examples_have_times(config.pb):
        config.pb.dataset_config.split.time.SetInParent()
    return changed
