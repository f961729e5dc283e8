"""Tells whether two configs are of one job: the same sort of task, on the same types, with the same labels."""

import itertools

from gigl_like.config.graph_types import label_task, labelled_edge_types, ranked_types, single_tasks, target_name
from gigl_like.config.proto.gbml_config_pb2 import GbmlConfig
from gigl_like.config.query.settings import has_query, parsed_query, query_text
from gigl_like.config.query.terms import QueryMistake


def has_task(config: GbmlConfig) -> bool:
    return bool(target_name(config)) or has_query(config)


def is_same_task(first: GbmlConfig, second: GbmlConfig) -> bool:
    if has_query(first) or has_query(second):
        return _is_same_query(first, second)
    return _identity(first) == _identity(second)


def is_same_or_edited(first: GbmlConfig, second: GbmlConfig) -> bool:
    """A job that gains or loses labels is still that job, as long as it keeps one."""
    if has_query(first) or has_query(second):
        return _is_same_query(first, second)
    if target_name(first) == target_name(second) == "multi":
        return any(itertools.starmap(is_same_or_edited, itertools.product(single_tasks(first), single_tasks(second))))
    shares_label = bool(label_names(first) & label_names(second))
    return is_same_task(first, second) or (_has_same_roots(first, second) and shares_label)


def describe_task(config: GbmlConfig) -> str:
    """For a message, as in `is_fraud of account nodes`."""
    if has_query(config):
        return f"`{query_text(config)}`"
    task, types = target_name(config), ", ".join(_supervised_types(config))
    if task == "multi":
        return " and ".join(map(describe_task, single_tasks(config)))
    if task in ("link", "triple"):
        return f"the {task}s {types}"
    roots = f"{types} {task}s".strip()
    if labels := label_task(config).labels:
        return f"{', '.join(labels)} of {roots}"
    return f"embeddings of {roots}, with no labels"


def label_names(config: GbmlConfig) -> set[str]:
    return {name.casefold() for name in label_task(config).labels}


def _identity(config: GbmlConfig) -> tuple[object, ...]:
    names = [task.name for task in config.task_metadata.multi_task_metadata.tasks] or [""]
    tasks = [(target_name(task), _supervised_types(task), label_names(task)) for task in single_tasks(config)]
    return target_name(config), dict(zip(names, tasks))


def _is_same_query(first: GbmlConfig, second: GbmlConfig) -> bool:
    try:
        return parsed_query(first) == parsed_query(second)
    except QueryMistake:  # One of them has no query, or a saved one was edited.
        return False


def _has_same_roots(first: GbmlConfig, second: GbmlConfig) -> bool:
    return target_name(first) == target_name(second) and _supervised_types(first) == _supervised_types(second)


def _supervised_types(config: GbmlConfig) -> list[str]:
    node_types = config.task_metadata.node_based_task_metadata.supervision_node_types
    return sorted(map(str, [*node_types, *labelled_edge_types(config), *ranked_types(config)]))
