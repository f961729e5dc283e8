"""Checks a job without training it, and lists all its problems at once."""

from typing import TYPE_CHECKING, Any

from gigl_like.config.config import Config
from gigl_like.config.errors import InputError, shown_size
from gigl_like.config.graph_types import GRAPHS, EdgeType
from gigl_like.config.task_identity import has_task
from gigl_like.data.features.writer import FeatureColumns
from gigl_like.data.ingest.id_lists import listed_ids
from gigl_like.data.ingest.survey import survey
from gigl_like.data.store import statistics
from gigl_like.data.store.schema import Schema
from gigl_like.pipeline.setup import queries
from gigl_like.pipeline.setup.broken_feed import refuse_broken_feed
from gigl_like.pipeline.setup.prepare import graph_of
from gigl_like.runtime import terminal

if TYPE_CHECKING:
    from gigl_like.pipeline.outputs.model_folder import SavedModel

_EXAMPLES = 20


def validate(given: Config, device: str) -> None:
    """Raises InputError with every problem that would stop the job. What only looks wrong is a tip."""
    is_training = has_task(given.pb) or given.pb.trainer_config.warm_start_uri
    given = queries.for_training(given) if is_training else queries.with_snapshot(given)
    saved = None if is_training else _saved_model(given)
    problems, lenient = survey(_as_read(given, saved))
    if problems:
        terminal.say("The tables have problems, which are listed last. These statistics pass over them.", "yellow")
    try:
        if not saved:
            _rehearse(lenient if problems else given, device)
        elif not problems:
            _rehearse_inference(given, saved, device)
    except InputError as error:
        # The survey has the same row's problem, though perhaps in other words.
        if not any(problem.partition(": ")[0] == str(error).partition(": ")[0] for problem in problems):
            problems.append(str(error))
    if problems:
        title = "1 problem:" if len(problems) == 1 else f"{len(problems)} problems:"
        raise InputError("\n".join([title, *(f"{number}. {problem}" for number, problem in enumerate(problems, 1))]))
    terminal.say("The config and the tables are valid.", "bold")


def _saved_model(given: Config) -> "SavedModel":
    """A config with no task is for inference."""
    from gigl_like.pipeline.outputs.model_folder import SavedModel

    try:
        return SavedModel.of(given)
    except InputError as error:
        problem = f"to train, add task_metadata. To infer, a model is needed: {error}"
        raise given.error("task_metadata", problem) from None


def _as_read(given: Config, saved: "SavedModel | None") -> Config:
    """With the settings that the tables inherit from a model."""
    from gigl_like.pipeline.setup.inference_config import inference_config
    from gigl_like.pipeline.setup.warm_start import inherit_from_start, starting_model

    if saved:
        return _with_saved_columns(inference_config(given, saved), saved.schema)
    return inherit_from_start(given, starting_model(given))


def _with_saved_columns(config: Config, schema: Schema) -> Config:
    """A glob may match other columns today, and the model reads those that it was trained on."""
    config.pb.ClearField("task_metadata")  # Inference reads no labels.
    dataset = config.pb.dataset_config
    dataset.ClearField("split")
    edges = {EdgeType.of(table): table for table in dataset.edges}
    tables: dict[Any, Any] = {**dataset.nodes, **edges, GRAPHS: dataset.graphs}
    for root_type in set(tables) & set(schema.root_types):
        groups = FeatureColumns.of(schema.root_features(root_type)).groups
        for field, names in zip(("features", "categorical", "text"), groups):
            if names or getattr(tables[root_type], field, None):
                getattr(tables[root_type], field)[:] = names
    return config


def _rehearse_inference(given: Config, saved: "SavedModel", device: str) -> None:
    from gigl_like.pipeline.setup.inference_config import inference_config
    from gigl_like.pipeline.setup.list_rules import with_list_rules
    from gigl_like.targets import target_of

    graph = graph_of(config := inference_config(given, saved), device, saved)
    statistics.show(graph.statistics())
    refuse_broken_feed(config, graph)
    with_list_rules(target_of(config, graph))
    listed_ids(config, graph)


def _rehearse(given: Config, device: str) -> None:
    """All that the trainer does before its first step, and then a validation on a few examples."""
    from gigl_like.pipeline.setup.for_training import set_up_training
    from gigl_like.runtime.ranks import Host
    from gigl_like.training.schedule import Schedule

    with Host(device) as host:
        network = set_up_training(given, host).blend.network
        config, graph, spec = network.run.config, network.run.graph, network.spec
        network.set_up_training()
        if hasattr(spec, "optimizer"):
            Schedule(config, spec.optimizer, 1000, lambda: 0)
        size = shown_size(sum(file.stat().st_size for file in graph.folder.rglob("*") if file.is_file()))
        terminal.say(f"The graph takes {size}, and the model has {network.num_parameters:,} parameters")
        next(iter(spec.data_loader("train")))._closed_sample()  # A sample past the limit is refused.
        listed_ids(config, graph)
        if config.pb.trainer_config.monitor:
            graph.subsample("val", min(1, _EXAMPLES / max(graph.split_size("val"), 1)))
            network.lifecycle.validation.validate(spec.data_loader("val"))
