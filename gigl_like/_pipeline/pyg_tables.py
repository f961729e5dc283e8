"""Turns PyG's `Data`, `HeteroData` and data sets into tables, and into the config that names them."""

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import torch
from filelock import FileLock
from google.protobuf.json_format import ParseDict

from gigl_like._config.components import arguments, find_class, parameters
from gigl_like._config.config import Config
from gigl_like._config.errors import InputError
from gigl_like._config.tables import graph_tables
from gigl_like._proto.gbml_config_pb2 import GbmlConfig
from gigl_like._runtime import terminal
from gigl_like._runtime.staging import make_folder, publish, staging
from gigl_like._store.links import pair_keys

_PATH = "dataset_config.pyg"
_READ = ("x", "y", "edge_index", "edge_attr", "edge_weight", "time", "train_mask", "val_mask", "test_mask")
_SPLITS = {"train": ("train",), "val": ("val", "valid"), "test": ("test",)}


def describe(source: Any, place: Callable[[pa.Table], Any]) -> dict[str, Any]:
    """The fields of a config. `place` gives what stands as each table's `uri`."""
    from torch_geometric.data import Batch, Data, HeteroData

    is_one = isinstance(source, Data | HeteroData)
    are_many = not is_one and len(source) > 1
    data = source if is_one else Batch.from_data_list(list(source)) if are_many else source[0]
    splits = source.get_idx_split() if hasattr(source, "get_idx_split") else {}
    nodes, edges = _stores(data)
    dataset: dict[str, Any] = {"nodes": {}, "edges": []}
    found: dict[str, Any] = {"dataset_config": dataset}

    def supervise(columns: dict[str, Any], y: Any, split: Any) -> list[str]:
        labels = _labels(y)
        if split is not None:
            columns["split"], dataset["split"] = split, {"column": "split"}
        columns |= labels
        return list(labels)

    for name, store in nodes.items():
        columns, spec = _inputs(store, "x", ("time",))
        columns["id"] = np.arange(store["num_nodes"])
        if are_many:
            columns["graph"], spec["graph_id"] = store["batch"].numpy(), "graph"
        elif store.get("y") is not None:
            if not store["y"].dim() or len(store["y"]) != store["num_nodes"]:
                raise InputError(f"y has no row for each {name} node. For a graph task, give a list of graphs.")
            own = {key: each[name] if isinstance(each, Mapping) else each for key, each in splits.items()}
            labels = supervise(columns, store["y"], _split(store, own, store["num_nodes"]))
            task = found.setdefault("task_metadata", {}).setdefault("node_based_task_metadata", {"labels": labels})
            task.setdefault("supervision_node_types", []).append(name)
        dataset["nodes"][name] = spec | {"uri": place(pa.table(columns))}
    # If all edges are listed both ways, they are taken as they are. Otherwise each is kept once, for both messages.
    reverses, listed = _reverses(edges), set[tuple[str, str, str]]()
    is_directed = len(reverses) == len(edges)
    for kind, store in edges.items():
        (src, relation, dst), back = kind, None if is_directed else reverses.get(kind)
        if back in listed:
            continue
        listed.add(kind)
        columns, spec = _inputs(store, "edge_attr", ("time", "edge_weight"))
        columns |= dict(zip(("src", "dst"), store["edge_index"].numpy()))
        if back == kind:
            columns = pa.table(columns).filter(columns["src"] <= columns["dst"])
        named = {"src_node_type": src, "relation": relation, "dst_node_type": dst}
        dataset["edges"].append(named | spec | {"uri": place(pa.table(columns))})
    if are_many:
        columns = {"id": np.arange(len(source))}
        labels = supervise(columns, data.y, _split({}, splits, len(source))) if "y" in data else []
        dataset["graphs"] = {"uri": place(pa.table(columns)), "id": "id"}
        found["task_metadata"] = {"graph_based_task_metadata": {"labels": labels}}
    return found | {"shared_config": {"is_graph_directed": is_directed}}


def add_dataset(config: Config) -> None:
    """Fills in the tables. What the config itself says of them, or of the task and the split, is kept."""
    given, cache = config.pb.dataset_config.pyg, Path(config.pb.shared_config.cache_dir) / "pyg"
    make_folder(cache, "shared_config.cache_dir")
    folder = cache / hashlib.sha256(given.SerializeToString(deterministic=True)).hexdigest()[:20]
    with FileLock(f"{folder}.lock"):
        if not (folder / "config.json").exists():
            _convert(config, folder)
    described = json.loads((folder / "config.json").read_bytes())
    found, own = ParseDict(described, GbmlConfig()), config.pb
    for table in graph_tables(found).values():
        table.uri = str(folder / table.uri)
    if own.task_metadata.WhichOneof("task") not in (None, found.task_metadata.WhichOneof("task")):
        found.ClearField("task_metadata")
        found.dataset_config.ClearField("split")
    for section in ("dataset_config", "task_metadata", "shared_config"):
        for field, _ in getattr(own, section).ListFields():
            getattr(found, section).ClearField(field.name)
    own.MergeFrom(found)


def _convert(config: Config, folder: Path) -> None:
    from torch_geometric.data import Data, Dataset
    from torch_geometric.data.data import DataEdgeAttr, DataTensorAttr
    from torch_geometric.data.storage import GlobalStorage

    given = config.pb.dataset_config.pyg
    kind = find_class(config, f"{_PATH}.name", given.name, {}, Dataset)
    root = {"root": str(folder.parent / "downloads")} if "root" in parameters(kind) and "root" not in given.args else {}
    args = arguments(config, f"{_PATH}.args", given.args, kind, supplied=root) | root
    if "root" in args:
        args["root"] = str(config.folder / Path(args["root"]).expanduser())
    terminal.say(f"Loading {given.name}")
    try:
        # OGB saves a whole `Data`, which torch refuses to load unless it is told of these classes.
        with torch.serialization.safe_globals([Data, DataEdgeAttr, DataTensorAttr, GlobalStorage]):
            source = kind(**args)
    except (OSError, ValueError, AssertionError, EOFError) as error:
        raise config.error(
            _PATH, f"{given.name} could not be loaded: {error!r}. Check its args, and the network."
        ) from None
    with staging(folder.parent) as work:
        (work / "tables").mkdir()

        def place(table: pa.Table) -> str:
            pq.write_table(table, file := work / "tables" / f"{len(list((work / 'tables').iterdir()))}.parquet")
            return file.name

        text = json.dumps(describe(source, place))
        (work / "tables/config.json").write_text(text, encoding="utf-8")
        publish(work / "tables", folder)


def _stores(data: Any) -> tuple[dict[str, Any], dict[tuple[str, str, str], Any]]:
    """The attributes of each node and edge type, on the CPU. OGB keeps a heterogeneous graph as dicts in one `Data`."""
    if hasattr(data, "node_types"):
        nodes = {name: {**data[name], "num_nodes": data[name].num_nodes} for name in data.node_types}
        edges = {kind: {**data[kind]} for kind in data.edge_types}
    elif "edge_index_dict" in data:
        nodes = {
            name: {"num_nodes": count}
            | {key: data[f"{key}_dict"].get(name) for key in ("x", "y") if f"{key}_dict" in data}
            for name, count in data.num_nodes_dict.items()
        }
        edges = {kind: {"edge_index": each} for kind, each in data.edge_index_dict.items()}
    else:
        every = data.to_dict()
        is_timed_by_edge = "time" in every and data.is_edge_attr("time")
        nodes = {"node": every | {"num_nodes": data.num_nodes} | ({"time": None} if is_timed_by_edge else {})}
        edges = {("node", "to", "node"): every | ({} if is_timed_by_edge else {"time": None})}
        if "adj_t" in every:
            raise InputError("the graph has adj_t in place of edge_index. Load it without ToSparseTensor.")
    for store in (*nodes.values(), *edges.values()):
        arrays = {key: each for key, each in store.items() if isinstance(each, torch.Tensor) or key in _READ}
        store |= {key: torch.as_tensor(each).detach().cpu() for key, each in arrays.items() if each is not None}
    return nodes, {kind: store for kind, store in edges.items() if store.get("edge_index") is not None}


def _inputs(store: Mapping[str, Any], name: str, roles: tuple[str, ...]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Columns, and the fields that name them. In PyG, an attribute of integers holds categories."""
    columns: dict[str, Any] = {}
    spec: dict[str, Any] = {}
    if (given := store.get(name)) is not None and given.numel():
        values = given.to_dense().reshape(len(given), -1)
        if values.dtype == torch.int64 and values.shape[1] <= 64:
            columns = {f"{name}{number}": each.numpy() for number, each in enumerate(values.T)}
            spec["categorical"] = list(columns)
        else:
            flat = pa.array(values.float().numpy().ravel())
            columns[name], spec["features"] = pa.FixedSizeListArray.from_arrays(flat, values.shape[1]), [name]
    for role in (each for each in roles if store.get(each) is not None):
        columns[role], spec[role.removeprefix("edge_")] = store[role].flatten().numpy(), role
    return columns, spec | ({"time_format": "seconds"} if "time" in spec else {})


def _labels(y: torch.Tensor) -> dict[str, pa.Array]:
    """Of integers, a negative one is missing. But labels that are all 1 or -1 are two classes."""
    values = y.cpu().reshape(len(y), -1).numpy()
    is_missing = (values < 0) & (values.dtype.kind == "i") & ((values == 0).any())
    names = ["y"] if values.shape[1] == 1 else [f"y{number}" for number in range(values.shape[1])]
    return {name: pa.array(each, mask=mask) for name, each, mask in zip(names, values.T, is_missing.T)}


def _split(store: Mapping[str, Any], indices: Mapping[str, Any], count: int) -> pa.Array | None:
    """From OGB's indices or from masks. Of several sets of masks, the first is taken."""
    codes = np.full(count, -1, np.int8)
    for code, rows in _members(store, indices, count):
        if (codes[rows] >= 0).any():
            raise InputError("the graph's train, val and test masks overlap. Put each node in one of them.")
        codes[rows] = code
    return pa.array(list(_SPLITS)).take(pa.array(codes, mask=codes < 0)) if (codes >= 0).any() else None


def _members(store: Mapping[str, Any], indices: Mapping[str, Any], count: int) -> Iterator[tuple[int, np.ndarray]]:
    for code, names in enumerate(_SPLITS.values()):
        for name in names:
            if (mask := store.get(f"{name}_mask")) is not None:
                is_mask = len(mask) == count and (
                    mask.dtype == torch.bool or mask.max() <= 1
                )  # Or else it has indices.
                yield code, np.flatnonzero(mask.reshape(len(mask), -1)[:, 0].numpy()) if is_mask else mask.numpy()
            elif name in indices:
                yield code, np.asarray(indices[name])


def _reverses(edges: Mapping[tuple[str, str, str], Any]) -> dict[tuple[str, str, str], tuple[str, str, str]]:
    """For each edge type whose edges are also listed the other way, the type that lists them. That may be itself."""

    def keys(index: torch.Tensor) -> np.ndarray:
        return np.sort(pair_keys(*index.numpy()))

    return {
        kind: other
        for kind, store in edges.items()
        for other, back in edges.items()
        if (other[0], other[2]) == (kind[2], kind[0])
        and back["edge_index"].shape == store["edge_index"].shape
        and np.array_equal(keys(store["edge_index"]), keys(back["edge_index"].flip(0)))
    }
