"""Checks a job without training it, and lists all its problems at once."""

import math
from pathlib import Path
from typing import Any

from gigl_like._config.config import Config
from gigl_like._config.errors import InputError
from gigl_like._ingest.survey import survey
from gigl_like._runtime import terminal

_RUNTIME = 500 << 20  # Python, torch and the compiled kernels.


def validate(given: Config, device: str) -> None:
    """Raises InputError with every problem that would stop the job. What only looks wrong is a tip."""
    problems, lenient = survey(given)
    if problems:
        terminal.say("The tables have problems, which are listed last. These statistics pass over them.", "yellow")
    try:
        _rehearse(lenient if problems else given.copy(), device)
    except InputError as error:
        # The survey has the same row's problem, though perhaps in other words.
        if not any(each.partition(": ")[0] == str(error).partition(": ")[0] for each in problems):
            problems.append(str(error))
    if problems:
        title = f"{len(problems)} problem{'s' * (len(problems) > 1)}:"
        raise InputError("\n".join([title, *(f"{number}. {each}" for number, each in enumerate(problems, 1))]))
    terminal.say("The config and the tables are valid.", "bold")


def _rehearse(config: Config, device: str) -> None:
    """All that the trainer does before its first step."""
    from gigl_like._pipeline.train import set_up
    from gigl_like._runtime.ranks import Host
    from gigl_like._training.schedule import Schedule

    with Host(device) as host:
        spec, _ = set_up(config, host)
        spec.setup_for_training()
        if hasattr(spec, "optimizer"):
            Schedule(config, spec.optimizer, 1000, lambda: 0)
        _show_needs(spec)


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
