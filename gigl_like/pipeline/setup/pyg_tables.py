"""Gives a config the tables of PyG data: in memory for `from_pyg`, and in the cache for `dataset_config.pyg`."""

import hashlib
import json
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import torch
from google.protobuf.json_format import ParseDict

from gigl_like.config.components import arguments, find_class, parameters
from gigl_like.config.config import Config
from gigl_like.config.graph_types import target_name
from gigl_like.config.proto.gbml_config_pb2 import GbmlConfig
from gigl_like.config.tables import graph_tables
from gigl_like.data.sources.pyg.conversion import Conversion
from gigl_like.pipeline.outputs.migrations.pyg_cache import names_former_tables
from gigl_like.pipeline.setup.inheritance import paired_tables
from gigl_like.runtime import terminal
from gigl_like.runtime.locks import locked
from gigl_like.runtime.seals import is_whole, seal
from gigl_like.runtime.staging import make_folder, publish, staging

_PATH = "dataset_config.pyg"
_RECORD = "conversion.json"
_VERSION = 2  # Raise it when the same data would give other tables.


def describe(source: Any, place: Callable[[pa.Table], Any]) -> dict[str, Any]:
    """The fields of a config. `place` gives what stands as each table's `uri`."""
    conversion = Conversion(source, place)
    for note in conversion.notes:
        terminal.say(note, "yellow")
    return conversion.config


def add_dataset(config: Config) -> None:
    """Fills in the tables. What the config itself says of them, or of the task and the split, is kept."""
    if names_former_tables(config):
        return
    own, dataset = config.pb, _Dataset(config)
    converted, record = dataset.tables(keeps_edges=False)
    # A resolved config lists its edges, and its is_graph_directed was chosen for those.
    if own.shared_config.is_graph_directed and not (own.dataset_config.edges or record["has_edges_as_listed"]):
        converted, record = dataset.tables(keeps_edges=True)
    for note in record["notes"]:
        terminal.say(note, "yellow")
    for _, table, latest in paired_tables(own, converted):
        if Path(table.uri).parent.parent == dataset.cache and not Path(table.uri).exists():
            table.uri = latest.uri
    if target_name(own) and target_name(converted) not in ("", target_name(own)):
        converted.ClearField("task_metadata")
        converted.dataset_config.ClearField("split")
    for section in ("dataset_config", "task_metadata", "shared_config"):
        for field, _ in getattr(own, section).ListFields():
            getattr(converted, section).ClearField(field.name)
    own.MergeFrom(converted)


class _Dataset:
    """The data set that a config names. It is converted again when its class's file or its own files change."""

    def __init__(self, config: Config) -> None:
        from torch_geometric.data import Dataset

        self._config, given = config, config.pb.dataset_config.pyg
        self.cache = Path(config.pb.shared_config.cache_dir) / "pyg"
        self._class = find_class(config, f"{_PATH}.name", given.name, {}, Dataset)
        self._module_file = getattr(sys.modules[self._class.__module__], "__file__", None) or ""
        downloads = {}
        if "root" in given.args:  # Made absolute, so that the resolved config names the same folder.
            given.args["root"] = str(config.folder / Path(str(given.args["root"])).expanduser())
        elif "root" in parameters(self._class):
            downloads = {"root": str(self.cache / "downloads")}
        self._args = arguments(config, f"{_PATH}.args", given.args, self._class, supplied=downloads) | downloads

    def tables(self, keeps_edges: bool) -> tuple[GbmlConfig, dict[str, Any]]:
        """The config that names them, and the record of their conversion."""
        make_folder(self.cache, "shared_config.cache_dir")
        identity = [_VERSION, self._class.__qualname__, self._module_file, self._args, keeps_edges]
        folder = self.cache / hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:20]
        with locked(folder.with_suffix(".lock")):
            if not is_whole(folder) or _has_changed(json.loads((folder / _RECORD).read_bytes())["sources"]):
                self._convert(folder, keeps_edges)
            record = json.loads((folder / _RECORD).read_bytes())
        converted = ParseDict(record["config"], GbmlConfig())
        for table in graph_tables(converted).values():
            table.uri = str(folder / table.uri)
        return converted, record

    def _convert(self, folder: Path, keeps_edges: bool) -> None:
        source = self._load()
        with staging(self.cache) as work:
            (tables := work / "tables").mkdir()

            def place(table: pa.Table) -> str:
                pq.write_table(table, file := tables / f"{len(list(tables.iterdir()))}.parquet")
                return file.name

            conversion = Conversion(source, place, keeps_edges)
            record = {
                "config": conversion.config,
                "notes": conversion.notes,
                "has_edges_as_listed": conversion.has_edges_as_listed,
                "sources": {str(file.absolute()): _stamp(file) for file in self._files(source)},
            }
            (tables / _RECORD).write_text(json.dumps(record), encoding="utf-8")
            seal(tables)
            publish(tables, folder)

    def _load(self) -> Any:
        from torch_geometric.data import Data
        from torch_geometric.data.data import DataEdgeAttr, DataTensorAttr
        from torch_geometric.data.storage import GlobalStorage

        name = self._config.pb.dataset_config.pyg.name
        terminal.say(f"Loading {name}")
        try:
            # OGB saves a whole `Data`, which torch refuses to load unless it is told of these classes.
            with torch.serialization.safe_globals([Data, DataEdgeAttr, DataTensorAttr, GlobalStorage]):
                return self._class(**self._args)
        except (OSError, ValueError, AssertionError, EOFError) as error:
            problem = f"{name} could not be loaded: {error!r}. Check its args, and the network."
            raise self._config.error(_PATH, problem) from None

    def _files(self, source: Any) -> list[Path]:
        names = [self._module_file, *(value for value in self._args.values() if isinstance(value, str))]
        for attribute in ("raw_paths", "processed_paths"):
            with suppress(NotImplementedError, TypeError, AttributeError):  # Not every data set has such files.
                names += getattr(source, attribute)
        return [Path(name) for name in names if Path(name).is_file()]


def _has_changed(stamps: dict[str, list[int]]) -> bool:
    """A download that was deleted to save space is no change."""
    return any(Path(name).exists() and _stamp(Path(name)) != stamp for name, stamp in stamps.items())


def _stamp(file: Path) -> list[int]:
    return [file.stat().st_size, file.stat().st_mtime_ns]
