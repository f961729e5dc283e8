"""The trainer of several tasks, as one rank runs it."""

import json
import time
from collections.abc import Mapping
from functools import partial
from typing import Any

from gigl_like.config.config import Config
from gigl_like.config.multi_task import OVERALL, about_task, tasks_of
from gigl_like.decisions.scored_rows import ScoredSplit
from gigl_like.estimators.blend import NETWORK
from gigl_like.estimators.network.joint import JointNetwork
from gigl_like.pipeline.final_metrics import final_metrics
from gigl_like.pipeline.metrics_log import by_task_name, show_metrics
from gigl_like.pipeline.multi_task.set_up import set_up_tasks
from gigl_like.pipeline.multi_task.testing import copy_onto
from gigl_like.pipeline.outputs.model_folder import save_tasks
from gigl_like.pipeline.outputs.publishing import Results, publish_training
from gigl_like.pipeline.requirements import check_requirements
from gigl_like.pipeline.setup import trained_examples
from gigl_like.pipeline.setup.tracking import tracking
from gigl_like.report import report_of_tasks
from gigl_like.report.subject import Outcome
from gigl_like.runtime import terminal
from gigl_like.runtime.ranks import Host


def train_tasks(given: Config, host: Host) -> None:
    training = set_up_tasks(given, host)
    network, blends = training.network, training.blends
    first = next(iter(blends.values())).run
    terminal.say(f"Training {network.num_parameters:,} parameters for {', '.join(blends)} on {first.describe_ranks()}")
    statistics = first.graph.statistics() | {
        "tasks": {name: own.run.graph.statistics() for name, own in blends.items()}
    }
    with tracking(training.trackers, network.config, statistics):
        began = time.monotonic()
        network.fit(training.checkpoints)
        seconds, outcomes = round(time.monotonic() - began, 2), {}
        for name, blend in blends.items():
            terminal.say(f"\nTask {name}", "bold")
            with about_task(name):
                blend.fit()
                blend.seconds[NETWORK] = seconds
                graph = training.test_graphs[name]
                tested = copy_onto(blend, graph, training.earlier_examples[name]) if graph else None
                outcomes[name] = final_metrics(blend, tested)
                show_metrics(outcomes[name])
                check_requirements(outcomes[name])
        config = _with_monitors(network.config, outcomes)
        page = report_of_tasks(config, outcomes, training.warnings, network.num_parameters)
        if first.ranks.is_first:
            fingerprint = "".join(outcome.scored_test.val_fingerprint for outcome in outcomes.values())
            scored = ScoredSplit(None, config.pb.trainer_config.monitor, fingerprint)
            described = json.dumps(statistics, indent=1, ensure_ascii=False)
            results = Results(config, described, _metrics(network, outcomes), page, scored)
            examples = {
                name: trained_examples.of_target(blend.run.target, training.earlier_examples[name])
                for name, blend in blends.items()
            }
            save = partial(save_tasks, blends=blends, config=config, trained_examples=examples)
            publish_training(results, save, [blend.run.graph.folder for blend in blends.values()])
        first.ranks.barrier(is_patient=True)
        training.checkpoints.drop_others()


def _with_monitors(given: Config, outcomes: Mapping[str, Outcome]) -> Config:
    config = given.copy()
    trainer = config.pb.trainer_config
    trainer.monitor, trainer.monitor_mode = OVERALL if trainer.monitor == "loss" else trainer.monitor, "max"
    for name, task in tasks_of(config.pb).items():
        settings = outcomes[name].run.config.pb.trainer_config
        task.monitor = settings.monitor
        if trainer.monitor.startswith(f"{name}/"):
            trainer.monitor_mode = settings.monitor_mode or "max"
    return config


def _metrics(network: JointNetwork, outcomes: Mapping[str, Outcome]) -> dict[str, Any]:
    """As for one task, with each task's name before those of its metrics, estimators and baselines."""
    parts = dict.fromkeys(part for outcome in outcomes.values() for part in outcome.metrics)
    metrics = {
        part: by_task_name({name: own.metrics.get(part, {}) for name, own in outcomes.items()}) for part in parts
    }
    for split in ("val", "test"):
        merits = {}
        for name, outcome in outcomes.items():
            monitor = outcome.run.config.pb.trainer_config.monitor
            if (value := outcome.metrics[split].get(monitor)) is not None:
                merits[name] = -value if outcome.is_lower_better(monitor) else value
        count = sum(outcome.metrics[split]["count"] for outcome in outcomes.values())
        metrics[split] |= {OVERALL: network.overall(merits), "count": count}
    return metrics
