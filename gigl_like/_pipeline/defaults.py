"""Chooses what the config leaves out, by rules on what the data is like. docs/defaults.md gives the evidence."""

import math
from typing import Any

from gigl_like._config.check import check_fanouts
from gigl_like._config.config import Config
from gigl_like._config.graph_types import link_task
from gigl_like._pipeline.label_signal import label_agreement, own_feature_skill
from gigl_like._runtime import terminal
from gigl_like._store.graph import Graph

_FEW_LABELS = 1000
_ALIKE = 0.4
_TELLING = 0.8


def choose_task(config: Config, graph: Graph) -> None:
    fractional = [label.name for label in graph.schema.labels if label.is_fractional]
    trainer = config.pb.trainer_config
    if not trainer.cls_path and graph.links:
        trainer.cls_path = "link_prediction"
    elif not trainer.cls_path:
        trainer.cls_path = "node_regression" if fractional else "node_classification"
        terminal.say(
            f"Task: {trainer.cls_path}" + (f", since {fractional[0]} has fractional values" if fractional else "")
        )


def choose_settings(config: Config, graph: Graph, labels_are_numbers: bool) -> None:
    """None of them depends on the number of ranks."""
    model, trainer, sampling = config.pb.model_config, config.pb.trainer_config, config.pb.dataset_config.sampling
    examples = graph.split_size("train")
    if graph.links:
        _choose_for_links(config, graph, examples)
    is_scarce = examples < _FEW_LABELS
    model.conv.name = model.conv.name or _choose_conv(graph, examples, labels_are_numbers)
    smooths = is_scarce and model.conv.name == "gcn"
    _fill(model, hidden_dim=64 if is_scarce else 128)
    can_drop_most = smooths and not labels_are_numbers and model.hidden_dim >= 64
    _fill(model, dropout=0.8 if can_drop_most else 0.5 if is_scarce else 0.2)
    _fill(model, out_dim=model.hidden_dim, norm="none" if smooths else "layer", residual=not smooths)
    hops = max((len(entry.num_neighbors) for entry in sampling.by_edge_type), default=2)
    sampling.num_neighbors[:] = sampling.num_neighbors or [25] + [10] * (hops - 1)
    _fill(sampling, strategy="weighted" if graph.schema.weighted else "uniform")
    if sampling.strategy == "weighted" and not graph.schema.weighted:
        raise config.error(
            "dataset_config.sampling.strategy", "weighted sampling needs an edge table with weight. Add one."
        )
    check_fanouts(config)
    _fill(trainer, batch_size=256 if examples < 50_000 else 1024)
    steps = math.ceil(examples / trainer.batch_size)
    _fill(
        trainer,
        num_epochs=min(max(round(3000 / steps), 10), 300),
        early_stop_patience=min(max(round(500 / steps), 3), 50),
    )
    optimizer = trainer.optimizer
    optimizer.name = optimizer.name or "adamw"
    # Adam's own decay would erase the learned vectors that a batch does not use.
    decay = {"weight_decay": 0.5 if is_scarce else 0.01}
    rate = {"lr": 0.01 if is_scarce else 0.003}
    chosen = {"adam": rate, "adamw": rate | decay}.get(optimizer.name.lower(), {})
    optimizer.args.update({name: value for name, value in chosen.items() if name not in optimizer.args})


def _choose_for_links(config: Config, graph: Graph, examples: int) -> None:
    model, trainer, task = config.pb.model_config, config.pb.trainer_config, link_task(config.pb)
    model.conv.name = model.conv.name or "sage"
    _fill(trainer, batch_size=1024)
    _fill(task, num_uniform_negatives=trainer.batch_size, num_snapshots=min(max(examples // 256, 8), 64))
    task.metric_cutoffs[:] = task.metric_cutoffs or [1, 5, 10, 20, 50, 100]


def _choose_conv(graph: Graph, examples: int, labels_are_numbers: bool) -> str:
    if graph.schema.clock or any(each.examples for each in graph.nodes.values()):
        conv, why = "sage", "the data has times, and a node's own activity should be weighed apart from its neighbours'"
    elif examples >= _FEW_LABELS:
        conv, why = "sage", f"{examples:,} training labels are enough to weigh a node apart from its neighbours"
    elif (skill := own_feature_skill(graph, labels_are_numbers)) >= _TELLING:
        conv, why = (
            "sage",
            f"a node's own features already tell its label (skill {skill:.2f}), and smoothing would blur them",
        )
    elif (agreement := label_agreement(graph, labels_are_numbers)) is None:
        conv, why = "sage", "too few labelled nodes are close enough to show that neighbours are alike"
    elif agreement >= _ALIKE:
        conv, why = "gcn", f"labels are few ({examples:,}) and nearby ones are alike (agreement {agreement:.2f})"
    else:
        conv, why = "sage", f"nearby labels are not much alike (agreement {agreement:.2f})"
    terminal.say(f"Conv: {conv}, since {why}")
    return conv


def _fill(message: Any, **values: Any) -> None:
    for name, value in values.items():
        if not message.HasField(name):
            setattr(message, name, value)
