"""Checks that several tasks can be trained together, and that none of them would learn what another is scored on."""

import re
from collections.abc import Callable

from gigl_like.config.config import Config
from gigl_like.config.errors import quote, suggest
from gigl_like.config.graph_types import EdgeType, link_types, single_tasks, target_name
from gigl_like.config.multi_task import OVERALL, TASKS_PATH, about_task, task_config, task_names
from gigl_like.config.times import examples_have_times, split_end, split_instants

_IN_EACH_TASK = "Give it in each task that needs it."
# Settings that a job of several tasks cannot have, each with what to do instead.
_REFUSED = {
    "trainer_config.cls_path": _IN_EACH_TASK,
    "trainer_config.trainer_args": _IN_EACH_TASK,
    "trainer_config.refit": "Remove it. To train on all labels, give each task split: {hash: {val: 0, test: 0}}.",
    "inferencer_config.cls_path": "Remove it.",
    "inferencer_config.inferencer_args": "Remove it.",
    "inferencer_config.queries": "Remove it.",
}


def check_tasks(config: Config, check_one: Callable[[Config], None]) -> None:
    """Fills in what each task supervises, as `check_one` does for a task alone."""
    _check_entries(config)
    _check_settings(config)
    configs = {}
    for task in config.pb.task_metadata.multi_task_metadata.tasks:
        configs[task.name] = task_config(config, task.name)
        with about_task(task.name):
            check_one(configs[task.name])
        task.task_metadata.CopyFrom(configs[task.name].pb.task_metadata)
    _check_use(config, configs)
    _check_links(configs)
    _check_times(config, configs)


def _check_entries(config: Config) -> None:
    names: set[str] = set()
    for number, task in enumerate(config.pb.task_metadata.multi_task_metadata.tasks):
        path = f"{TASKS_PATH}.{number}"
        if not re.fullmatch(r"[\w-]{1,50}", task.name) or task.name in (OVERALL, "loss"):
            remedy = f"Use up to 50 letters, digits, _ and -, and neither {OVERALL} nor loss."
            raise config.error(f"{path}.name", f"{quote(task.name)} cannot name a task. {remedy}")
        if task.name.casefold() in names:
            raise config.error(f"{path}.name", f"two tasks are named {quote(task.name)}. Rename one.")
        names.add(task.name.casefold())
        if not task.weight:
            raise config.error(f"{path}.weight", f"with a weight of 0, {task.name} would learn nothing. Remove it.")
        is_query = task.task_metadata.HasField("predictive_query")
        if is_query or target_name(single_tasks(config.pb)[number]) not in ("node", "edge", "link"):
            problem = "each of several tasks must predict node labels, edge labels or links."
            raise config.error(
                f"{path}.task_metadata", f"{problem} Give {task.name} one of those, or a job of its own."
            )


def _check_settings(config: Config) -> None:
    pb, names = config.pb, task_names(config.pb)
    for path, remedy in _REFUSED.items():
        section, name = path.split(".")
        if getattr(pb, section).HasField(name) and getattr(getattr(pb, section), name) is not False:
            raise config.error(path, f"{path} cannot be set for a job of several tasks. {remedy}")
    if pb.dataset_config.num_partitions > 1:
        raise config.error("dataset_config.num_partitions", "several tasks are not partitioned. Remove num_partitions.")
    if pb.model_config.HasField("source_vectors") and not pb.model_config.source_vectors:
        problem = (
            "the tasks share their inputs, so one of them cannot do without source vectors. Remove source_vectors."
        )
        raise config.error("model_config.source_vectors", problem)
    metrics = {f"trainer_config.require.{name}": name for name in pb.trainer_config.require}
    if pb.trainer_config.monitor not in ("", "loss", OVERALL):
        metrics["trainer_config.monitor"] = pb.trainer_config.monitor
    for path, metric in metrics.items():
        task, _, own_name = metric.partition("/")
        if task not in names or not own_name:
            problem = f"with several tasks, a metric is named TASK/METRIC, and {quote(metric)} is not."
            raise config.error(path, f"{problem} The tasks are {', '.join(names)}.")
    if (chosen := pb.inferencer_config.task) and chosen not in names:
        raise config.error("inferencer_config.task", f"there is no task {quote(chosen)}. {suggest(chosen, names)}")


def _check_use(config: Config, configs: dict[str, Config]) -> None:
    """Each task takes the tables and settings that suit it. What none of them takes would be ignored."""
    taken = {name for own in configs.values() for name in own.pb.dataset_config.label_tables}
    for name in sorted(set(config.pb.dataset_config.label_tables) - taken):
        raise config.error(f"dataset_config.label_tables.{name}", f"no task predicts labels of {name}. Remove it.")
    for section in ("trainer_config", "inferencer_config"):
        kept = {field.name for own in configs.values() for field, _ in getattr(own.pb, section).ListFields()}
        for field, _ in getattr(config.pb, section).ListFields():
            is_own = field.name not in ("monitor", "monitor_mode", "top_k_search")
            if is_own and field.name not in kept:
                raise config.error(f"{section}.{field.name}", f"none of the tasks can use {field.name}. Remove it.")


def _check_links(configs: dict[str, Config]) -> None:
    owners: dict[EdgeType, str] = {}
    for name, own in configs.items():
        for link_type in link_types(own.pb):
            if (other := owners.setdefault(link_type, name)) != name:
                raise own.error("task_metadata", f"{other} and {name} both predict the links {link_type}. Keep one.")


def _check_times(config: Config, configs: dict[str, Config]) -> None:
    by_time = {name: own for name, own in configs.items() if own.pb.dataset_config.split.HasField("time")}
    if not by_time:
        return
    first = next(iter(by_time))
    for name, own in configs.items():
        if name not in by_time and examples_have_times(own.pb):
            problem = f"{first} is split by time and {name} is not, so {name} would train on the period that tests it."
            raise own.error("dataset_config.split", f"{problem} Split both by time, or neither.")
    instants = {split_instants(own) for own in by_time.values()} - {None}
    if len(instants) > 1 or len({split_end(own) for own in by_time.values()}) > 1:
        problem = "the tasks' time splits differ, so one would train on the period that tests another."
        raise config.error(TASKS_PATH, f"{problem} Give the instants once, in dataset_config.split.")
