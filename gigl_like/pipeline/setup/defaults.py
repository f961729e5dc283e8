"""Chooses what the config leaves out, by rules on what the data is like. docs/defaults.md gives the evidence."""

import math
from typing import Any

from gigl_like.config.check import check_fanouts
from gigl_like.config.config import Config
from gigl_like.config.graph_types import link_task, target_name, task_path
from gigl_like.data.store.graph import Graph
from gigl_like.pipeline.setup.repeats import choose_repeats, settle_repeats
from gigl_like.runtime import terminal
from gigl_like.sampling.loaders.source import LabelKind
from gigl_like.targets.label_signal import label_agreement, own_feature_skill

_FEW_LABELS = 1000
_ALIKE = 0.4
_TELLING = 0.8
_LARGE_CATALOGUE = 200_000
_MOST_CUTOFFS = 1000
_MOST_UNIFORM_NEGATIVES = 1 << 18  # As the proto allows.
_MOST_SCORES = 1 << 30  # Of one training batch.
_WEIGHS_ACTIVITY = "the data has times, and it weighs a node's own activity apart from its neighbours'"


def choose_task(config: Config, graph: Graph) -> None:
    fractional = [label.name for label in graph.schema.labels if label.is_fractional]
    trainer = config.pb.trainer_config
    if graph.links:
        choose_repeats(config, graph)
        settle_repeats(config, graph)
    if not trainer.cls_path and graph.links:
        trainer.cls_path = "link_prediction"
    elif not trainer.cls_path:
        trainer.cls_path = f"{target_name(config.pb)}_{'regression' if fractional else 'classification'}"
        terminal.say(
            f"Task: {trainer.cls_path}" + (f", since {fractional[0]} has fractional values" if fractional else "")
        )


def choose_settings(config: Config, graph: Graph, labels: LabelKind) -> None:
    """None of them depends on the number of ranks."""
    model, trainer, sampling = config.pb.model_config, config.pb.trainer_config, config.pb.dataset_config.sampling
    if any(each.is_text_tuned for each in graph.schema.nodes.values()):  # Every node of a sample runs the encoder.
        _fill(trainer, batch_size=32, num_epochs=3)
        _fill_hops(config, [5])
    if graph.links:
        rate, decay = _choose_for_links(config, graph)
    elif graph.members:
        rate, decay = _choose_for_graphs(config, graph)
    elif graph.labelled_edges:
        rate, decay = _choose_for_edges(config, graph)
    elif labels == "none":
        rate, decay = _choose_for_pretraining(config, graph)
    else:
        rate, decay = _choose_for_nodes(config, graph, labels == "numbers")
    _fill(model, out_dim=model.hidden_dim)
    _fill_hops(config, [25, 10])
    _fill(sampling, strategy="weighted" if graph.schema.weighted else "uniform")
    if sampling.strategy == "weighted" and not graph.schema.weighted:
        raise config.error(
            "dataset_config.sampling.strategy", "weighted sampling needs an edge table with weight. Add one."
        )
    check_fanouts(config)
    optimizer = trainer.optimizer
    optimizer.name = optimizer.name or "adamw"
    # Adam's own decay would erase learned vectors.
    chosen = {"adam": {"lr": rate}, "adamw": {"lr": rate, "weight_decay": decay}}.get(optimizer.name.lower(), {})
    optimizer.args.update({name: value for name, value in chosen.items() if name not in optimizer.args})


def _choose_for_nodes(config: Config, graph: Graph, labels_are_numbers: bool) -> tuple[float, float]:
    """Returns AdamW's rate and decay."""
    model, trainer, examples = config.pb.model_config, config.pb.trainer_config, graph.split_size("train")
    is_scarce = examples < _FEW_LABELS
    model.conv.name = model.conv.name or _choose_conv(graph, examples, labels_are_numbers)
    has_text = any(each.text_width for each in graph.schema.nodes.values())
    if has_text and not is_scarce:  # Hundreds of dense inputs are soon learned by heart.
        _fill(model, hidden_dim=256, dropout=0.5)
        _fill(trainer, ema_decay=0.99)
    smooths = is_scarce and model.conv.name == "gcn"
    _fill(model, hidden_dim=64 if is_scarce else 128)
    can_drop_most = smooths and not labels_are_numbers and model.hidden_dim >= 64
    _fill(model, dropout=0.8 if can_drop_most else 0.5 if is_scarce else 0.2)
    _fill(model, norm="none" if smooths else "layer", residual=not smooths)
    _fill(trainer, batch_size=256 if examples < 50_000 else 1024)
    _fill_length(config, graph, steps=3000, patience=500, least_epochs=10)
    return (0.01, 0.5) if is_scarce else (0.003, 0.3 if has_text else 0.01)


def _choose_for_pretraining(config: Config, graph: Graph) -> tuple[float, float]:
    model = config.pb.model_config
    model.conv.name = model.conv.name or ("sage" if graph.schema.clock else "gcn")
    _fill(model, hidden_dim=128, dropout=0.2, norm="none", residual=False)
    _fill(config.pb.trainer_config, batch_size=512)
    _fill_length(config, graph, steps=1000, patience=200, least_epochs=3)
    return 0.003, 0.01


def _choose_for_edges(config: Config, graph: Graph) -> tuple[float, float]:
    model, trainer = config.pb.model_config, config.pb.trainer_config
    model.conv.name = model.conv.name or "sage"
    _fill(model, hidden_dim=64, dropout=0.2, norm="layer", residual=True)
    if all(each.identity for each in graph.schema.nodes.values()):  # More learned vectors would only overfit.
        _fill_hops(config, [5])
    elif graph.schema.clock:  # Each end of each edge has a neighbourhood of its own.
        _fill_hops(config, [10, 5])
    _fill(trainer, batch_size=_within(graph.split_size("train") / 16, 1, 512))
    # The weights are averaged over most of an epoch, which steadies the vectors of nodes with few edges.
    _fill(trainer, ema_decay=round(min(max(1 - 1.5 * trainer.batch_size / graph.split_size("train"), 0), 0.999), 3))
    _fill_length(config, graph, steps=2000, patience=400, least_epochs=5)
    return 0.003, 0.01


def _choose_for_graphs(config: Config, graph: Graph) -> tuple[float, float]:
    model, trainer, sampling = config.pb.model_config, config.pb.trainer_config, config.pb.dataset_config.sampling
    if not model.conv.name:
        has_features = any(each.columns or each.computed_dim for each in graph.schema.edges.values())
        model.conv.name = "gine" if has_features else "gin"
        terminal.say(f"Conv: {model.conv.name}, since its sums count substructures")
    _fill(model, hidden_dim=128, dropout=0.1, norm="layer", residual=True)
    model.readout[:] = list(dict.fromkeys(model.readout)) or ["mean", "sum"]
    if set(sampling.num_neighbors) - {-1} or sampling.by_edge_type:
        terminal.tip("graphs are read whole. Of the fan-outs, only their number counts: it is that of the layers.")
    _fill_hops(config, [-1] * 3)
    _fill(trainer, batch_size=32 if graph.split_size("train") < 10_000 else 128)
    _fill_length(config, graph, steps=8000, patience=2500, least_epochs=10)
    return 0.001, 0.01


def _fill_hops(config: Config, fanouts: list[int]) -> None:
    sampling = config.pb.dataset_config.sampling
    hops = max((len(entry.num_neighbors) for entry in sampling.by_edge_type), default=len(fanouts))
    sampling.num_neighbors[:] = sampling.num_neighbors or (fanouts + fanouts[-1:] * hops)[:hops]


def _fill_length(config: Config, graph: Graph, steps: int, patience: int, least_epochs: int) -> None:
    """From the steps that a run should take at most, and those that it should wait for a better score."""
    trainer = config.pb.trainer_config
    in_epoch = math.ceil(graph.split_size("train") / trainer.batch_size)
    _fill(
        trainer,
        num_epochs=_within(steps / in_epoch, least_epochs, 300),
        early_stop_patience=_within(patience / (trainer.val_every_num_steps or in_epoch), 3, 50),
    )


def _choose_for_links(config: Config, graph: Graph) -> tuple[float, float]:
    """Returns AdamW's rate and decay."""
    model, trainer, task = config.pb.model_config, config.pb.trainer_config, link_task(config.pb)
    examples = graph.split_size("train")
    has_times = any(each.splits["train"].time is not None for each in graph.links.values())
    if not model.conv.name:
        model.conv.name, why = ("sage", _WEIGHS_ACTIVITY) if has_times else ("gcn", "shared neighbours tell of links")
        terminal.say(f"Conv: {model.conv.name}, since {why}")
    _fill(model, hidden_dim=64 if has_times else 128, dropout=0, norm="none", residual=True)
    _fill(trainer, batch_size=_within(examples / 8, 1, 1024))
    steps = math.ceil(examples / trainer.batch_size)
    if steps <= 2 and not has_times:
        terminal.tip("a batch's links are hidden from it, and these batches hide most of the graph. Lower batch_size.")
    _fill(task, num_uniform_negatives=min(trainer.batch_size, _MOST_UNIFORM_NEGATIVES))
    _fill(task, num_snapshots=_within(steps, 32, 128))
    task.metric_cutoffs[:] = task.metric_cutoffs or [1, 5, 10, 20, 50, 100]
    _check_link_sizes(config, graph)
    steps = max(steps, task.num_snapshots * has_times)
    _fill(
        trainer,
        num_epochs=_within(2000 / steps, 3, 100),
        early_stop_patience=_within(200 / (trainer.val_every_num_steps or steps), 5, 20),
    )
    # Against a few shared negatives, MRR swings with the luck of the top ones.
    if task.eval_negatives.uri and max(len(graph.nodes[kind.dst]) for kind in graph.links) > _LARGE_CATALOGUE:
        _fill(trainer, monitor="mrr")
    _fill(trainer, monitor="ndcg@20")
    return 0.003, 0.01


def _check_link_sizes(config: Config, graph: Graph) -> None:
    """A batch sets each of its links against each of its candidates, so its memory grows with their product."""
    task, batch_size = link_task(config.pb), config.pb.trainer_config.batch_size
    if len(task.metric_cutoffs) > _MOST_CUTOFFS:
        problem = f"metric_cutoffs has {len(task.metric_cutoffs):,} numbers, over the limit of {_MOST_CUTOFFS:,}."
        raise config.error(f"{task_path(config.pb)}.metric_cutoffs", f"{problem} List fewer.")
    for link_type, links in graph.links.items():
        size = min(batch_size, len(links.splits["train"]))
        hard = min(size * task.num_hard_negatives, len(links.hard_negatives.dst))
        candidates = min(size + task.num_uniform_negatives + hard, len(graph.nodes[link_type.dst]))
        if size * candidates > _MOST_SCORES:
            raise config.error(
                "trainer_config.batch_size",
                f"a batch would score {size:,} links against {candidates:,} candidates, over the limit of "
                f"{_MOST_SCORES:,} scores. Lower batch_size, num_uniform_negatives or num_hard_negatives.",
            )


def _choose_conv(graph: Graph, examples: int, labels_are_numbers: bool) -> str:
    if graph.schema.clock or any(each.examples for each in graph.nodes.values()):
        conv, why = "sage", _WEIGHS_ACTIVITY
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


def _within(value: float, least: int, most: int) -> int:
    return min(max(round(value), least), most)


def _fill(message: Any, **values: Any) -> None:
    for name, value in values.items():
        if not message.HasField(name):
            setattr(message, name, value)
