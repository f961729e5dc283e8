"""Checks the task against the tables, and fills in what it supervises where there is one candidate."""

from gigl_like.config.config import Config
from gigl_like.config.errors import quote, suggest
from gigl_like.config.graph_types import (
    EDGE_TYPE_FIELDS,
    EdgeType,
    label_task,
    link_task,
    link_types,
    target_name,
    task_path,
    triple_types,
)
from gigl_like.config.times import has_times

_WRITTEN_COLUMNS = {
    *("id", "src", "dst", *EDGE_TYPE_FIELDS, "row", "time", "is_new", "label"),
    *("embedding", "prediction", "probabilities", "reasons", "in_training", "model_id", "as_of"),
}


def check_task(config: Config) -> None:
    target, dataset = target_name(config.pb), config.pb.dataset_config
    if not target:
        return
    if (target == "graph") != dataset.HasField("graphs"):
        problem = "dataset_config.graphs and graph_based_task_metadata go together. Give both, or neither."
        raise config.error("task_metadata" if target == "graph" else "dataset_config.graphs", problem)
    if dataset.split.HasField("scaffold") and not dataset.graphs.smiles:
        raise config.error("dataset_config.split.scaffold", "a scaffold split needs molecules. Set graphs.smiles.")
    if dataset.label_tables and target != "node":
        raise config.error("dataset_config.label_tables", "only a node task reads label_tables. Remove them.")
    _CHECKS[target](config)
    _check_carry(config)
    check_top_k(config)


def _check_carry(config: Config) -> None:
    if not (carry := label_task(config.pb).carry):
        return
    carry[:] = list(dict.fromkeys(carry))
    for name in carry:
        if name in _WRITTEN_COLUMNS:
            problem = f"the written rows have a column {quote(name)} of their own. Remove it from carry, or rename it."
            raise config.error(f"{task_path(config.pb)}.carry", problem)


def check_top_k(config: Config) -> None:
    inferencer, predicted = config.pb.inferencer_config, link_types(config.pb)
    if inferencer.HasField("queries") and not triple_types(config.pb):
        raise config.error("inferencer_config.queries", "queries needs a knowledge graph model. Remove it.")
    is_set = {
        "top_k": inferencer.top_k > 0 and not triple_types(config.pb),
        "top_k_search": inferencer.top_k_search == "approximate",
        "candidates": inferencer.HasField("candidates"),
        "excluded_pairs": inferencer.HasField("excluded_pairs"),
    }
    for name in is_set:
        if is_set[name] and not predicted:
            raise config.error(f"inferencer_config.{name}", f"{name} needs a link prediction model. Remove it.")
    for name, ends in (("candidates", {dst for _, _, dst in predicted}), ("excluded_pairs", _end_types(config))):
        if is_set[name] and len(ends) > 1:
            problem = f"the ids of {name} have no node type, and the supervised edge types have several. Remove it."
            raise config.error(f"inferencer_config.{name}", problem)


def _end_types(config: Config) -> set[tuple[str, str]]:
    return {(src, dst) for src, _, dst in link_types(config.pb)}


def _check_node_task(config: Config) -> None:
    task, dataset = config.pb.task_metadata.node_based_task_metadata, config.pb.dataset_config
    path, tables = "task_metadata.node_based_task_metadata.supervision_node_types", sorted(dataset.nodes)
    if not task.supervision_node_types:
        if len(tables) != 1 and not dataset.label_tables:
            raise config.error(path, f"set supervision_node_types to the node table with the labels, of {tables}.")
        task.supervision_node_types.extend(dataset.label_tables or tables)
    task.supervision_node_types[:] = sorted(set(task.supervision_node_types))
    for name in set(dataset.label_tables) - set(task.supervision_node_types):
        raise config.error(path, f"{quote(name)} has a label table. Add it to supervision_node_types.")
    for name in set(task.supervision_node_types) - set(dataset.label_tables):
        if name not in tables:
            raise config.error(path, f"{quote(name)} has no node table to hold labels. {suggest(name, tables)}")
        if dataset.split.HasField("time") and not dataset.nodes[name].time:
            problem = f"a time split needs the time of each {name} label. Set the table's time, or use label_tables."
            raise config.error("dataset_config.split.time", problem)
    if len(task.supervision_node_types) > 1 and dataset.split.HasField("table"):
        problem = "a split table cannot tell the ids of several supervised types apart. Use a split column."
        raise config.error("dataset_config.split.table", problem)


def _check_edge_types(config: Config) -> None:
    dataset, path = config.pb.dataset_config, task_path(config.pb)
    task = getattr(config.pb.task_metadata, path.removeprefix("task_metadata."))
    tables = {EdgeType.of(table): table for table in dataset.edges}
    named = sorted(set(map(EdgeType.of, task.supervision_edge_types)))
    if not named and len(tables) != 1:
        problem = f"set supervision_edge_types to the edge types to predict, of {list(map(str, tables))}."
        raise config.error(path, problem if tables else "this task needs an edge table. Add one.")
    task.ClearField("supervision_edge_types")
    for edge_type in named or tables:
        task.supervision_edge_types.add(**dict(zip(EDGE_TYPE_FIELDS, edge_type)))
        if edge_type not in tables:
            problem = f"there is no edge table for {edge_type}. {suggest(str(edge_type), map(str, tables))}"
            raise config.error(f"{path}.supervision_edge_types", problem)
    _check_edge_split(config, named or list(tables))


def _check_edge_split(config: Config, edge_types: list[EdgeType]) -> None:
    dataset = config.pb.dataset_config
    for table in dataset.edges:
        if dataset.split.HasField("time") and EdgeType.of(table) in edge_types and not has_times(config.pb, table):
            problem = f"a time split needs the time of each edge of {EdgeType.of(table)}. Set its table's time."
            raise config.error("dataset_config.split.time", problem)
    if dataset.split.HasField("table"):
        problem = "a split table lists nodes. Split edges by hash, column, files or time."
        raise config.error("dataset_config.split.table", problem)


def _check_link_task(config: Config) -> None:
    task, path = link_task(config.pb), task_path(config.pb)
    _check_edge_types(config)
    for name in ("hard_negatives", "eval_negatives"):
        if getattr(task, name).uri and len(_end_types(config)) > 1:
            problem = f"{name} has one pair of node types, and the supervised edge types have several. Remove it."
            raise config.error(f"{path}.{name}", problem)
    if task.evaluate_as_of == "link":
        if not config.pb.dataset_config.split.HasField("time"):
            problem = "evaluate_as_of: link needs links with times, and a time split. Set dataset_config.split.time."
            raise config.error(f"{path}.evaluate_as_of", problem)
        if task.eval_negatives.uri:
            problem = "evaluate_as_of: link draws a negative at the time of each link. Remove it, or eval_negatives."
            raise config.error(f"{path}.evaluate_as_of", problem)
    has_uniform = task.num_uniform_negatives or not task.HasField("num_uniform_negatives")
    if not (has_uniform or task.use_in_batch_negatives or task.hard_negatives.uri):
        raise config.error(path, "training has no negatives. Turn on in-batch, uniform or hard ones.")


def _check_graph_task(config: Config) -> None:
    if config.pb.dataset_config.split.HasField("time"):
        raise config.error("dataset_config.split.time", "graphs have no times. Put the split in a column.")


def _check_triple_task(config: Config) -> None:
    dataset = config.pb.dataset_config
    if not dataset.edges:
        raise config.error(task_path(config.pb), "this task needs an edge table. Add one.")
    if dataset.num_partitions > 1:
        problem = "every rank scores every entity, so a knowledge graph is not partitioned. Remove num_partitions."
        raise config.error("dataset_config.num_partitions", problem)
    for number, table in enumerate(dataset.edges):
        if table.sign:
            problem = "in a knowledge graph, every row is a true triple. Remove sign, and the rows that are false."
            raise config.error(f"dataset_config.edges.{number}.sign", problem)
    _check_edge_split(config, triple_types(config.pb))


_CHECKS = {
    "node": _check_node_task,
    "link": _check_link_task,
    "edge": _check_edge_types,
    "graph": _check_graph_task,
    "triple": _check_triple_task,
}
