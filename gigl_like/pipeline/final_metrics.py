"""Scores a trained model on validation and test, beside the baselines, and prints the result."""

from typing import Any

from gigl_like.config.config import Config
from gigl_like.config.proto.gbml_config_pb2 import TrainerConfig
from gigl_like.data.store.graph import Graph
from gigl_like.estimators.baselines import baselines
from gigl_like.nn.sharded_vectors import whole_state
from gigl_like.pipeline.setup import specs
from gigl_like.pipeline.setup.binding import bind
from gigl_like.runtime import terminal
from gigl_like.runtime.ranks import Ranks
from gigl_like.tasks import evaluation
from gigl_like.tasks.spec import ModelingTaskSpec
from gigl_like.training.own_loop import unwrapped

_SHOWN = ("hits@10", "recall@20", "ndcg@20")  # Of the metrics with a cut-off. metrics.json has them all.


def final_metrics(spec: ModelingTaskSpec, config: Config, graph: Graph, ranks: Ranks) -> dict[str, Any]:
    inferencer, trained, skips_test = (
        config.pb.inferencer_config,
        spec,
        config.pb.shared_config.should_skip_model_evaluation,
    )
    if inferencer.cls_path or len(inferencer.inferencer_args):  # Then it is another spec that writes the predictions.
        spec = specs.make_spec(config, for_inference=True)
        bind(spec, config, graph, ranks, trained._run.trackers, whole_state(unwrapped(trained.model)))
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


def show_metrics(metrics: dict[str, Any], settings: TrainerConfig) -> None:
    monitor, sign = settings.monitor, -1 if settings.monitor_mode == "min" else 1
    columns = {split: metrics[split] for split in ("val", "test")} | metrics["baselines"]
    every = dict.fromkeys(name for each in columns.values() for name in each if name != "count")
    names = [name for name in (*every, "count") if "@" not in name or name in (*_SHOWN, monitor)]
    terminal.table(["", *columns], ([name, *(each.get(name) for each in columns.values())] for name in names))
    if metrics["baselines"]:
        terminal.say("The columns after test are baselines, on the same split.")
    for name, each in metrics["baselines"].items():
        if None not in (own := metrics["test"].get(monitor), each.get(monitor)) and sign * each[monitor] > sign * own:
            terminal.tip(f"the baseline {name} has a better test {monitor} than the model.")
    for split in ("val", "test"):
        if metrics[split]["count"] and metrics[split].get("roc_auc", 0) is None and "mrr" not in names:
            terminal.tip(f"roc_auc is undefined on {split}, whose labels are all of one class. Enlarge that split.")
