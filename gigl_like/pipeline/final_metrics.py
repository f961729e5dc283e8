"""Scores a trained network on validation and test, beside the baselines, and prints the result."""

from dataclasses import replace
from typing import Any

from gigl_like.estimators.baselines import BASELINES
from gigl_like.estimators.baselines.own_metrics import own_metrics
from gigl_like.estimators.network.network import Network
from gigl_like.pipeline.setup.specs import make_spec
from gigl_like.report.subject import OWN_SCORE, Outcome
from gigl_like.runtime import terminal
from gigl_like.targets.record import Evaluation, Metrics, defined
from gigl_like.tasks.classification import Classification
from gigl_like.tasks.regression import Regression
from gigl_like.tasks.spec import ModelingTaskSpec, overrides
from gigl_like.training.modes import evaluating

_SHOWN = ("hits@10", "recall@20", "ndcg@20")  # Of the metrics with a cut-off. metrics.json has them all.


def final_metrics(trained: Network) -> Outcome:
    """All ranks take part."""
    run, network, validation = trained.run, _as_inferred(trained), trained.lifecycle.validation
    skips_test = run.config.pb.shared_config.should_skip_model_evaluation
    on_val = network.lifecycle.validation.evaluate(network.spec.data_loader("val"))
    val = on_val.metrics | _own_score(trained, "val")
    if validation.monitor.name == "loss":
        val |= defined({"loss": validation.mean_loss(trained.spec.data_loader("val"))})
    _settle_monitor(trained, val)
    test: Metrics = {}
    if not skips_test:
        with evaluating(network.spec.model):
            tested = network.spec.eval(network.spec.config, run.ranks.device).metrics
        test = defined({name: metric.value for name, metric in tested.items()})
        if "loss" in val and not test:
            test = defined({"loss": validation.mean_loss(trained.spec.data_loader("test"))})
        test |= _own_score(trained, "test")
    trained.lifecycle.log_scores("test", test)
    names, count = dict.fromkeys([*val, *test]), 0 if skips_test else run.graph.split_size("test")
    record = network.lifecycle.validation.record
    has_baselines = count and run.config.pb.trainer_config.should_run_baselines
    metrics = {
        "val": names | val | {"count": run.graph.split_size("val")},
        "test": names | test | {"count": count},
        "baselines": _baselines(network, on_val) if has_baselines else {},
    }
    config = run.config.copy()
    for field, value in (("monitor", validation.monitor.name), ("monitor_mode", validation.monitor.mode)):
        if value:
            setattr(config.pb.trainer_config, field, value)
    return Outcome(replace(run, target=replace(run.target, config=config)), metrics, record, network.decide)


def _as_inferred(trained: Network) -> Network:
    """The inferencer may name another spec, which then writes the predictions."""
    config = trained.run.config
    if not (config.pb.inferencer_config.cls_path or len(config.pb.inferencer_config.inferencer_args)):
        return trained
    network = Network(trained.run, make_spec(config, for_inference=True))
    network.load(trained.save())
    return network


def _own_score(trained: Network, split: str) -> Metrics:
    """What training went by, for a spec that overrides `score`."""
    if not (overrides(trained.spec, "score") and trained.run.graph.split_size(split)):
        return {}
    try:
        return defined(
            {OWN_SCORE: trained.lifecycle.validation.score(trained.spec.data_loader(split), is_logged=False)}
        )
    except Exception as error:  # An own loop may use `score` in a way of its own, and the model is not saved yet.
        terminal.say(f"The spec's score of {split} is not recorded: {error}")
        return {}


def _settle_monitor(trained: Network, val: Metrics) -> None:
    """The built-in loop does this at its first validation. A sweep needs it of an own loop too."""
    validation, loader = trained.lifecycle.validation, trained.spec.data_loader("val")
    if validation.monitor.mode or not (val and trained.run.graph.split_size("val")):
        return
    if (own_score := val.get(OWN_SCORE)) is not None:
        validation.monitor.mode = validation.direction(loader, own_score)
    else:
        validation.monitor.name = validation.monitor.name or next(iter(val))
        validation.monitor.mode = validation.metric_direction(loader)


def _baselines(network: Network, on_val: Evaluation) -> dict[str, dict[str, Any]]:
    run, scores = network.run, {}
    has_own_metrics = type(network.spec).metrics not in (
        Classification.metrics,
        Regression.metrics,
        ModelingTaskSpec.metrics,
    )
    spec_scored = on_val.scored
    if has_own_metrics and not spec_scored:
        spec_scored = network.lifecycle.validation.evaluate(network.spec.data_loader("test"), is_final=False).scored
    for name in run.target.baselines:
        baseline = BASELINES[name](run)
        baseline.fit()
        evaluation = run.target.evaluate(baseline, run.eval_source, "test")
        own = own_metrics(network.metrics, evaluation.scored, spec_scored) if has_own_metrics and spec_scored else {}
        scores[name] = own | evaluation.metrics | {"count": run.graph.split_size("test")}
    return scores


def show_metrics(outcome: Outcome) -> None:
    metrics, monitor = outcome.metrics, outcome.run.config.pb.trainer_config.monitor
    columns = {split: metrics[split] for split in ("val", "test")} | metrics["baselines"]
    names = [*dict.fromkeys(name for column in columns.values() for name in column if name != "count"), "count"]
    names = [name for name in names if "@" not in name or name in (*_SHOWN, monitor)]
    terminal.table(["", *columns], ([name, *(column.get(name) for column in columns.values())] for name in names))
    if metrics["baselines"]:
        terminal.say("The columns after test are baselines, on the same split.")
    own, sign = metrics["test"].get(monitor), -1 if outcome.is_lower_better(monitor) else 1
    for name, baseline in metrics["baselines"].items():
        if None not in (own, baseline.get(monitor)) and sign * baseline[monitor] > sign * own:
            terminal.tip(f"the baseline {name} has a better test {monitor} than the model.")
    for split in ("val", "test"):
        if metrics[split]["count"] and metrics[split].get("roc_auc", 0) is None and outcome.run.graph.labels:
            terminal.tip(f"roc_auc is undefined on {split}, whose labels are all of one class. Enlarge that split.")
