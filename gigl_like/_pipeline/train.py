"""The trainer, as one rank runs it."""

from typing import Any

import torch

from gigl_like._config.config import Config
from gigl_like._pipeline import defaults, outputs, specs
from gigl_like._pipeline.baselines import baselines
from gigl_like._pipeline.prepare import prepare
from gigl_like._runtime import terminal
from gigl_like._runtime.ranks import Host, Ranks
from gigl_like._runtime.tracker import Tracker
from gigl_like._sampling.seeds import derive_seed
from gigl_like._spec import evaluation
from gigl_like._spec.spec import ModelingTaskSpec
from gigl_like._store.graph import Graph
from gigl_like._training.own_loop import JoinSafeParallel, unwrapped

_SHOWN = ("hits@10", "recall@20", "ndcg@20")  # Of the metrics with a cut-off. metrics.json has them all.


def train(given: Config, host: Host) -> None:
    config = given.copy()
    if config.pb.trainer_config.cls_path:
        specs.make_spec(config)  # A mistake here is reported before the data is read.
    outputs.claim(config)
    graph = prepare(config)  # Before the ranks meet, so that no timeout runs while one of them builds it.
    defaults.choose_task(config, graph)
    spec = specs.make_spec(config)
    specs.make_spec(config, for_inference=True)
    specs.check_labels(config, spec, graph.schema)
    defaults.choose_settings(config, graph, specs.label_kind(spec, graph.schema) == "numbers")
    ranks = host.meet()
    curves = outputs.new_curves_dir(config)
    specs.start(spec, config, graph, ranks, Tracker(curves if ranks.is_first else None))
    size = sum(each.numel() for each in spec.model.parameters())
    terminal.say(f"Training {size:,} parameters on {ranks.size} {ranks.device.type} rank{'s' * (ranks.size > 1)}")
    if type(spec).train is not ModelingTaskSpec.train:
        spec.model = JoinSafeParallel(spec.model, spec, ranks)
    torch.manual_seed(derive_seed(config.pb.trainer_config.seed, ranks.rank))
    spec.setup_for_training()
    spec.train(spec.config, ranks.device)
    metrics = _final_metrics(spec, config, graph, ranks)
    if ranks.is_first:
        model = unwrapped(spec.model)
        outputs.publish_training(config, graph, model, metrics, curves)
    ranks.gather("published")
    _show(metrics, config.pb.trainer_config.monitor)


def _final_metrics(spec: ModelingTaskSpec, config: Config, graph: Graph, ranks: Ranks) -> dict[str, Any]:
    inferencer = config.pb.inferencer_config
    if inferencer.cls_path or len(inferencer.inferencer_args):  # Then it is another spec that writes the predictions.
        model = unwrapped(spec.model)
        spec, tracker = specs.make_spec(config, for_inference=True), spec._run.tracker
        specs.start(spec, config, graph, ranks, tracker, model.state_dict())
    with evaluation.evaluating(spec.model):
        found = {"val": evaluation.measure(spec, spec.data_loader("val"))}
        tested = spec.eval(spec.config, ranks.device).metrics
    found["test"] = evaluation.defined({name: metric.value for name, metric in tested.items()})
    spec._run.tracker.log("test", found["test"], spec._run.training_loader().epoch)
    names = dict.fromkeys([*found["val"], *found["test"]])
    splits = {split: names | values | {"count": graph.split_size(split)} for split, values in found.items()}
    return splits | {"baselines": baselines(spec._run) if config.pb.trainer_config.should_run_baselines else {}}


def _show(metrics: dict[str, Any], monitor: str) -> None:
    columns = {split: metrics[split] for split in ("val", "test")} | metrics["baselines"]
    names = [name for name in metrics["test"] if "@" not in name or name in (*_SHOWN, monitor)]
    terminal.table(["", *columns], ([name, *(each.get(name) for each in columns.values())] for name in names))
    if metrics["baselines"]:
        terminal.say("The columns after test are baselines, on the same split.")
    for split in ("val", "test"):
        if metrics[split]["count"] and metrics[split].get("roc_auc", 0) is None and "mrr" not in names:
            terminal.tip(f"roc_auc is undefined on {split}, whose labels are all of one class. Enlarge that split.")
