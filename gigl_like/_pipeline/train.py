"""The trainer, as one rank runs it."""

from typing import Any

import torch

from gigl_like._config.components import parameters
from gigl_like._config.config import Config
from gigl_like._config.errors import RunError
from gigl_like._pipeline import defaults, observers, outputs, partitions, resuming, specs
from gigl_like._pipeline.baselines import baselines
from gigl_like._pipeline.giveaways import giveaways
from gigl_like._pipeline.prepare import prepare, subsample
from gigl_like._pipeline.report import report
from gigl_like._pipeline.warm_start import starting_model, warm_start
from gigl_like._runtime import terminal
from gigl_like._runtime.ranks import Host, Ranks
from gigl_like._runtime.trackers import Tracker, Trackers
from gigl_like._sampling.seeds import derive_seed
from gigl_like._spec import evaluation
from gigl_like._spec.spec import ModelingTaskSpec
from gigl_like._store.graph import Graph
from gigl_like._training.own_loop import JoinSafeParallel, unwrapped
from gigl_like.nn._sharded_vectors import sharded_vectors, whole_state

# What only the built-in loop reads, with the value that asks for nothing.
_LOOP_FIELDS = {
    "scheduler": None,
    "ema_decay": 0,
    "accumulation_steps": 1,
    "max_grad_norm": 0,
    "val_every_num_steps": 0,
    "precision": "fp32",
}
_SHOWN = ("hits@10", "recall@20", "ndcg@20")  # Of the metrics with a cut-off. metrics.json has them all.


def set_up(given: Config, host: Host) -> tuple[ModelingTaskSpec, list[Tracker]]:
    """Gives the spec its data, its model, and a copy of the config with the defaults filled in."""
    config = given.copy()
    if config.pb.trainer_config.cls_path:
        specs.make_spec(config)  # A mistake here is reported before the data is read.
    outputs.claim(config)
    # Before the ranks meet, so that no timeout runs while one of them builds it.
    graph = prepare(config, str(host.device), start := starting_model(config))
    ranks = partitions.meet(host, graph)
    checkpoints = resuming.find_checkpoints(given, config, graph, start, ranks)
    is_resumed = resuming.restore_settings(config, checkpoints)
    defaults.choose_task(config, graph)
    spec = specs.make_spec(config)
    specs.make_spec(config, for_inference=True)
    specs.check_labels(config, spec, graph.schema)
    if spec.label_kind == "none":
        graph.ignore_labels()
    if not graph.split_size("train"):
        raise config.error("dataset_config.split", "the training split is empty. Check the split.")
    subsample(config, graph)
    if not is_resumed:
        defaults.choose_settings(config, graph, specs.label_kind(spec, graph.schema))
    trackers = observers.make_trackers(config, ranks)
    specs.start(spec, config, graph, ranks, Trackers(trackers))
    if start:
        warm_start(config, graph, spec.model, start)
    partitions.share_out_vectors(spec, is_training=True)
    resuming.describe_run(config, spec.model, checkpoints)
    spec._run.checkpoints = checkpoints
    spec._run.warnings = list(map(str, giveaways(graph))) if ranks.is_first and spec.label_kind != "none" else []
    for each in spec._run.warnings[:10]:
        terminal.tip(each)
    return spec, trackers


def train(given: Config, host: Host) -> None:
    spec, trackers = set_up(given, host)
    config, graph, ranks = spec._run.config, spec._run.source.data.graph, spec._run.source.ranks
    assert spec._run.checkpoints is not None
    size = sum(each.numel() for each in spec.model.parameters())
    size += sum((each.num_embeddings - len(each.weight)) * each.embedding_dim for each in sharded_vectors(spec.model))
    terminal.say(f"Training {size:,} parameters on {ranks.size} {ranks.device.type} rank{'s' * (ranks.size > 1)}")
    if type(spec).train is not ModelingTaskSpec.train:
        spec.model = JoinSafeParallel(spec.model, spec, ranks)
    with observers.tracking(trackers, config, graph):
        torch.manual_seed(derive_seed(config.pb.trainer_config.seed, ranks.rank))
        spec.setup_for_training()
        with observers.profiling(config, ranks) as profiler:
            spec.train(spec.config, ranks.device, *[profiler] * ("profiler" in parameters(spec.train)))
        unread = [
            field.name
            for field, value in config.pb.trainer_config.ListFields()
            if field.name in _LOOP_FIELDS and value != _LOOP_FIELDS[field.name]
        ]
        if unread and not spec._run.checkpoints.is_used:
            terminal.tip(f"the spec has its own loop, so the built-in one did not apply {', '.join(unread)}.")
        _require_equal_weights(spec.model, ranks)
        metrics = _final_metrics(spec, config, graph, ranks)
        page = report(spec, metrics)
        if ranks.is_first:
            outputs.publish_training(config, graph, unwrapped(spec.model), metrics, page)
        ranks.wait(is_patient=True)
        spec._run.checkpoints.drop_others()
    _show(metrics, config.pb.trainer_config.monitor)


def _require_equal_weights(model: torch.nn.Module, ranks: Ranks) -> None:
    """Otherwise the metrics would not be those of the model that is saved."""
    own = {id(each.weight) for each in sharded_vectors(model)}
    common = [each for each in model.parameters() if ranks.size > 1 and id(each) not in own]
    sums = ranks.gather([repr(float(each.detach().cpu().double().numpy().sum())) for each in common])
    if any(each != sums[0] for each in sums):
        raise RunError("the ranks ended with different weights. In your own loop, make the same changes on every rank.")


def _final_metrics(spec: ModelingTaskSpec, config: Config, graph: Graph, ranks: Ranks) -> dict[str, Any]:
    inferencer, trained, skips_test = config.pb.inferencer_config, spec, config.gigl.get("should_skip_model_evaluation")
    if inferencer.cls_path or len(inferencer.inferencer_args):  # Then it is another spec that writes the predictions.
        spec = specs.make_spec(config, for_inference=True)
        specs.start(spec, config, graph, ranks, trained._run.trackers, whole_state(unwrapped(trained.model)))
    with evaluation.evaluating(spec.model):
        found = {"val": evaluation.measure(spec, spec.data_loader("val"))}
        if config.pb.trainer_config.monitor == "loss":
            found["val"] |= evaluation.defined({"loss": evaluation.mean_loss(trained, trained.data_loader("val"))})
        tested = {} if skips_test else spec.eval(spec.config, ranks.device).metrics
        losses = (
            {"loss": evaluation.mean_loss(trained, trained.data_loader("test"))}
            if "loss" in found["val"] and not (skips_test or tested)
            else {}
        )
    trained._run.record = spec._run.record
    found["test"] = evaluation.defined({name: metric.value for name, metric in tested.items()} | losses)
    trained._run.log_scores("test", found["test"])
    names = dict.fromkeys([*found["val"], *found["test"]])
    splits = {split: names | values | {"count": graph.split_size(split)} for split, values in found.items()}
    if skips_test:
        splits["test"]["count"] = 0
    return splits | {
        "baselines": baselines(spec._run) if config.pb.trainer_config.should_run_baselines and not skips_test else {}
    }


def _show(metrics: dict[str, Any], monitor: str) -> None:
    columns = {split: metrics[split] for split in ("val", "test")} | metrics["baselines"]
    names = [name for name in metrics["test"] if "@" not in name or name in (*_SHOWN, monitor)]
    terminal.table(["", *columns], ([name, *(each.get(name) for each in columns.values())] for name in names))
    if metrics["baselines"]:
        terminal.say("The columns after test are baselines, on the same split.")
    for split in ("val", "test"):
        if metrics[split]["count"] and metrics[split].get("roc_auc", 0) is None and "mrr" not in names:
            terminal.tip(f"roc_auc is undefined on {split}, whose labels are all of one class. Enlarge that split.")
