"""Turns a config of several tasks into an ordinary config for each, and takes back what a run chose for them."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from gigl_like.config.config import Config
from gigl_like.config.errors import InputError, RunError
from gigl_like.config.graph_types import MULTI_TASK, label_task, link_types, target_name
from gigl_like.config.proto.dataset_pb2 import Split
from gigl_like.config.proto.gbml_config_pb2 import GbmlConfig, Task
from gigl_like.config.times import default_split, set_default_hash_split

TASKS_PATH = f"task_metadata.{MULTI_TASK}.tasks"
OVERALL = "overall"  # The metric that weighs those of all tasks.
# Where an ordinary config has each field of a task.
_PATHS = {
    "task_metadata": "task_metadata",
    "split": "dataset_config.split",
    "estimators": "model_config.estimators",
    **{name: f"trainer_config.{name}" for name in ("cls_path", "trainer_args", "batch_size", "monitor")},
}
_OF_LINKS = ("top_k", "top_k_search", "candidates", "excluded_pairs")


def tasks_of(config: GbmlConfig) -> dict[str, Task]:
    """By name. There are none unless the config has several."""
    return {task.name: task for task in config.task_metadata.multi_task_metadata.tasks}


def task_names(config: GbmlConfig) -> list[str]:
    return list(tasks_of(config))


def task_config(config: Config, name: str) -> Config:
    own = _alone(config, name)
    own.other_tasks = [_alone(config, other).pb for other in task_names(config.pb) if other != name]
    return own


def with_all_links(of_task: Config) -> Config:
    """For scoring a trained label task. It then sees the links that others hold out, as it does in inference."""
    config = of_task.copy()
    if not link_types(config.pb):
        config.other_tasks = [other for other in config.other_tasks if not link_types(other)]
    return config


def keep_own_settings(config: Config, of_task: GbmlConfig) -> None:
    """Clears the tables and the inferencer's settings that are for other tasks than this one."""
    target, pb = target_name(of_task), config.pb
    supervised = of_task.task_metadata.node_based_task_metadata.supervision_node_types
    for node_type in list(pb.dataset_config.label_tables):
        if target != "node" or (supervised and node_type not in supervised):
            del pb.dataset_config.label_tables[node_type]
    for field in ("explain",) if target == "link" else _OF_LINKS:
        pb.inferencer_config.ClearField(field)
    if not label_task(of_task).labels:
        pb.trainer_config.ClearField("decision")


def record_task(config: Config, name: str, of_task: Config) -> None:
    """Writes what was filled in for a task into its entry, and what was learned of the tables into the job's."""
    task, pb, dataset = tasks_of(config.pb)[name], of_task.pb, config.pb.dataset_config
    for field, path in _PATHS.items():
        *parents, last = path.split(".")
        _copy_field(getattr(pb, parents[0]) if parents else pb, last, task, field)
    share_chosen_split(task.split, [dataset.split, *(other.split for other in tasks_of(config.pb).values())])
    for field in ("nodes", "edges"):
        _copy_field(pb.dataset_config, field, dataset, field)
    for node_type, table in pb.dataset_config.label_tables.items():
        dataset.label_tables[node_type].CopyFrom(table)
    _copy_field(pb.model_config, "text_encoder", config.pb.model_config, "text_encoder")
    _copy_field(pb.shared_config, "module_dirs", config.pb.shared_config, "module_dirs")


def share_chosen_split(chosen: Split, splits: Iterable[Split]) -> None:
    """Gives the instants of one time split to those that leave theirs to be chosen."""
    for split in splits:
        if chosen.time.val and split.HasField("time") and not split.time.val:
            split.time.val, split.time.test = chosen.time.val, chosen.time.test


@contextmanager
def about_task(name: str) -> Iterator[None]:
    """An error that is raised within says which task it concerns. With a blank name, the job has only one."""
    try:
        yield
    except (InputError, RunError) as error:
        if not name:
            raise
        raise type(error)(f"{error} This concerns the task {name}.") from None


def _alone(config: Config, name: str) -> Config:
    own, task = config.copy(), tasks_of(config.pb)[name]
    trainer = own.pb.trainer_config
    monitored_task, _, metric = trainer.monitor.partition("/")
    if monitored_task != name:
        trainer.ClearField("monitor_mode")
    if trainer.monitor != "loss":
        trainer.ClearField("monitor")
    given = {field.name for field, _ in task.ListFields()}
    for field in given & _PATHS.keys():
        *parents, last = _PATHS[field].split(".")
        _copy_field(task, field, getattr(own.pb, parents[0]) if parents else own.pb, last)
    if monitored_task == name:
        trainer.monitor = metric
    required = {key.partition("/")[2]: value for key, value in trainer.require.items() if key.startswith(f"{name}/")}
    trainer.require.clear()
    trainer.require.update(required)
    keep_own_settings(own, own.pb)
    _settle_split(own, has_own="split" in given)
    _move_places(own, f"{TASKS_PATH}.{task_names(config.pb).index(name)}.")
    return own


def _settle_split(own: Config, has_own: bool) -> None:
    split = own.pb.dataset_config.split
    if has_own and split.WhichOneof("kind"):
        own.is_split_default = split.HasField("time") and not split.time.val
    elif has_own or (own.is_split_default and split.HasField("hash")):  # The default depends on the task.
        split.Clear()
        default_split(own)
        own.is_split_default = True
        if split.HasField("hash"):
            set_default_hash_split(own)


def _move_places(own: Config, prefix: str) -> None:
    """So that an error in the task's config names the line of its entry."""
    for by_path in (own.places, own.spellings):
        for path, value in list(by_path.items()):
            field, dot, rest = path.removeprefix(prefix).partition(".")
            if path.startswith(prefix) and field in _PATHS:
                by_path[_PATHS[field] + dot + rest] = value


def _copy_field(source: Any, name: str, target: Any, target_name: str) -> None:
    """A field that is not set clears the other."""
    target.ClearField(target_name)
    if any(field.name == name for field, _ in source.ListFields()):
        target.MergeFrom(type(target)(**{target_name: getattr(source, name)}))
