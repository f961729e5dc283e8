"""The config of an inference run: the saved model's, with the tables and folders that the user names now."""

from typing import Any

from gigl_like._config.check import check_fanouts
from gigl_like._config.config import Config
from gigl_like._config.graph_types import EdgeType, link_task, link_types, node_types
from gigl_like._config.tasks import check_task, check_top_k
from gigl_like._pipeline.model_folder import SavedModel
from gigl_like._proto.dataset_pb2 import DatasetConfig
from gigl_like._proto.gbml_config_pb2 import GbmlConfig


def inference_config(given: Config, saved: SavedModel, with_supervision: bool = False) -> Config:
    """Raises InputError if the tables are not of the kind that the model was trained on."""
    config, trained = given.copy(), saved.config.pb
    _inherit_columns(config.pb.dataset_config, trained.dataset_config)
    _check_tables(config, saved)
    for name in ("task_metadata", "model_config", "trainer_config"):
        getattr(config.pb, name).CopyFrom(getattr(trained, name))
    if with_supervision:  # The split and the negatives belong to the tables.
        for name in ("hard_negatives", "eval_negatives") if link_types(config.pb) and link_types(given.pb) else ():
            link_task(config.pb).ClearField(name)
            if (table := getattr(link_task(given.pb), name)).uri:
                getattr(link_task(config.pb), name).CopyFrom(table)
        check_task(config)
    config.places = {path: place for path, place in given.places.items() if not path.startswith(("model_", "trainer_"))}
    config.places |= {
        path: place for path, place in saved.config.places.items() if path.startswith(("model_", "trainer_"))
    }
    shared = config.pb.shared_config
    shared.is_graph_directed = trained.shared_config.is_graph_directed
    shared.module_dirs.extend(trained.shared_config.module_dirs)
    sampling = config.pb.dataset_config.sampling
    trained.inferencer_config.ClearField("only_ids")  # They were of that day's tables.
    for path, own, other in (
        ("dataset_config.sampling", sampling, trained.dataset_config.sampling),
        ("inferencer_config", config.pb.inferencer_config, trained.inferencer_config),
    ):
        kept = type(other)()
        kept.CopyFrom(other)  # type: ignore[arg-type]
        for field in own.DESCRIPTOR.fields:
            is_given = f"{path}.{field.name}" in given.places and field in dict(own.ListFields())
            (kept if is_given else own).ClearField(field.name)
        own.MergeFrom(kept)  # type: ignore[arg-type]
    if len(sampling.num_neighbors) != (hops := len(trained.dataset_config.sampling.num_neighbors)):
        problem = f"the model has {hops} layers, so num_neighbors needs {hops} numbers. Correct it, or leave it out."
        raise config.error("dataset_config.sampling.num_neighbors", problem)
    check_fanouts(config)
    check_top_k(config)
    return config


def _inherit_columns(now: DatasetConfig, then: DatasetConfig) -> None:
    """Times and weights are inputs of the model, as features are. So a table need not name them again."""
    old: dict[Any, Any]
    new: dict[Any, Any]
    old, new = ({**each.nodes, **{EdgeType.of(table): table for table in each.edges}} for each in (then, now))
    for kind in old.keys() & new.keys():
        if old[kind].time and not new[kind].time:
            new[kind].time = old[kind].time
            if old[kind].time_format and not new[kind].time_format:
                new[kind].time_format = old[kind].time_format
        if getattr(old[kind], "weight", "") and not new[kind].weight:
            new[kind].weight = old[kind].weight


def _check_tables(config: Config, saved: SavedModel) -> None:
    dataset, trained = config.pb.dataset_config, saved.config.pb
    for path, now, then in (
        ("nodes", node_types(config.pb), node_types(trained)),
        (
            "edges",
            *(sorted(str(EdgeType.of(table)) for table in each.edges) for each in (dataset, trained.dataset_config)),
        ),
    ):
        if now != then:
            problem = f"the model was trained on the types {then}, not {now}. Name the same ones; a table may be empty."
            raise config.error(f"dataset_config.{path}", problem)
    if dataset.HasField("graphs") != bool(saved.schema.graphs) or bool(dataset.graphs.smiles) != bool(
        trained.dataset_config.graphs.smiles
    ):
        raise config.error("dataset_config.graphs", "give graphs, and their smiles, as they were in training.")
    for name, features in saved.schema.nodes.items():
        if features.columns and name not in dataset.nodes:
            raise config.error("dataset_config.nodes", f"the model reads features of {name} nodes. Add their table.")
    for name in sorted(set(dataset.label_tables) - set(saved.schema.with_examples)):
        raise config.error(
            f"dataset_config.label_tables.{name}", f"the model was trained with no label table for {name}. Remove it."
        )
    timed = _timed(trained)
    for name in sorted(timed ^ _timed(config.pb)):
        problem = f"the model was trained {'with' if name in timed else 'without'} times on {name}."
        raise config.error("dataset_config", f"{problem} Set time as it was in training.")
    for number, table in enumerate(dataset.edges):
        was_weighted = EdgeType.of(table) in saved.schema.weighted
        if was_weighted != bool(table.weight or table.parallel_edges == "sum"):
            problem = f"the model was trained {'with' if was_weighted else 'without'} weights on {EdgeType.of(table)}."
            raise config.error(f"dataset_config.edges.{number}.weight", f"{problem} Set weight as it was in training.")


def _timed(config: GbmlConfig) -> set[str]:
    dataset = config.dataset_config
    return {name for name, table in dataset.nodes.items() if table.time} | {
        str(EdgeType.of(table)) for table in dataset.edges if table.time
    }
