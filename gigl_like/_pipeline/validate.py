"""Checks a job without training it, and lists all its problems at once."""

import math
from pathlib import Path
from typing import Any

from gigl_like._config.config import Config
from gigl_like._config.errors import InputError
from gigl_like._config.graph_types import GRAPHS, EdgeType, task_kind
from gigl_like._ingest.features import FeatureColumns
from gigl_like._ingest.id_lists import listed_ids
from gigl_like._ingest.survey import survey
from gigl_like._pipeline.prepare import graph_of
from gigl_like._runtime import terminal
from gigl_like._runtime.trackers import Trackers
from gigl_like._store import statistics

_EXAMPLES = 20
_RUNTIME = 500 << 20  # Python, torch and the compiled kernels.


def validate(given: Config, device: str) -> None:
    """Raises InputError with every problem that would stop the job. What only looks wrong is a tip."""
    is_inference = not task_kind(given.pb)
    problems, lenient = survey(_with_saved_columns(given) if is_inference else given)
    if problems:
        terminal.say("The tables have problems, which are listed last. These statistics pass over them.", "yellow")
    try:
        if not is_inference:
            _rehearse(lenient if problems else given.copy(), device)
        elif not problems:
            _rehearse_inference(given, device)
    except InputError as error:
        # The survey has the same row's problem, though perhaps in other words.
        if not any(each.partition(": ")[0] == str(error).partition(": ")[0] for each in problems):
            problems.append(str(error))
    if problems:
        title = f"{len(problems)} problem{'s' * (len(problems) > 1)}:"
        raise InputError("\n".join([title, *(f"{number}. {each}" for number, each in enumerate(problems, 1))]))
    terminal.say("The config and the tables are valid.", "bold")


def _with_saved_columns(given: Config) -> Config:
    """A config with no task is for inference, where the saved model names the feature columns."""
    from gigl_like._pipeline.model_folder import SavedModel

    try:
        schema, config = SavedModel.of(given).schema, given.copy()
    except InputError as error:
        raise given.error(
            "task_metadata", f"to train, add task_metadata. To infer, a model is needed: {error}"
        ) from None
    dataset = config.pb.dataset_config
    tables: dict[Any, Any] = {
        **dataset.nodes,
        **{EdgeType.of(each): each for each in dataset.edges},
        GRAPHS: dataset.graphs,
    }
    for kind in set(tables) & set(schema.root_types):
        for field, names in zip(
            ("features", "categorical", "text"), FeatureColumns.of(schema.root_features(kind)).groups
        ):
            if names or getattr(tables[kind], field, None):
                getattr(tables[kind], field)[:] = names
    return config


def _rehearse_inference(given: Config, device: str) -> None:
    from gigl_like._pipeline.inference_config import inference_config
    from gigl_like._pipeline.model_folder import SavedModel

    saved = SavedModel.of(given)
    graph = graph_of(config := inference_config(given, saved), device, saved.transforms_dir)
    statistics.show(graph.statistics())
    listed_ids(config, graph)


def _rehearse(config: Config, device: str) -> None:
    """All that the trainer does before its first step, and then a validation on a few examples."""
    from gigl_like._pipeline.train import set_up
    from gigl_like._runtime.ranks import Host
    from gigl_like._spec import evaluation
    from gigl_like._training.schedule import Schedule

    with Host(device) as host:
        spec, _ = set_up(config, host)
        spec._run.trackers, graph = Trackers(), spec._run.source.data.graph
        spec.setup_for_training()
        if hasattr(spec, "optimizer"):
            Schedule(config, spec.optimizer, 1000, lambda: 0)
        _show_needs(spec)
        listed_ids(config, graph)
        if config.pb.trainer_config.monitor:
            graph.subsample("val", min(1, _EXAMPLES / max(graph.split_size("val"), 1)))
            evaluation.validate(spec, spec.data_loader("val"))


def _show_needs(spec: Any) -> None:
    run, graph, model = spec._run, spec._run.source.data.graph, spec._run.config.pb.model_config
    weights = sum(each.nbytes for each in spec.model.parameters())
    sample = next(iter(run.training_loader()))._closed_sample()
    inputs = sum(len(nodes) * spec.config.feature_dims[name] for name, nodes in sample.nodes.items())
    # A layer keeps its input, its sums and its output for the backward pass, and then needs their gradients.
    hidden = sum(sum(counts[:-1]) for counts in sample.counts.values()) * 8 * model.hidden_dim
    rows = len(graph.graphs) if graph.graphs is not None else sum(map(len, graph.nodes.values()))
    layers = 2 * rows * model.hidden_dim * bool(run.exact_encoders(spec.model, run.source))
    store = _size(graph.folder)
    terminal.table(
        ["The job needs about", ""],
        [
            ["Memory for each rank, to train", _shown(_RUNTIME + 6 * weights + 4 * (inputs + hidden))],
            ["Memory or disk for each rank, to infer", _shown(_RUNTIME + weights + 4 * layers)],
            ["Disk for the graph, which is fastest if memory holds it too", _shown(store)],
            ["Disk for the model, checkpoints and results", _shown(9 * weights + 4 * rows * model.out_dim)],
        ],
    )


def _size(folder: Path) -> int:
    return sum(each.stat().st_size for each in folder.rglob("*") if each.is_file())


def _shown(size: float) -> str:
    return f"{size / 2**30:,.1f} GiB" if size >= 2**30 else f"{math.ceil(size / 2**20):,} MiB"
