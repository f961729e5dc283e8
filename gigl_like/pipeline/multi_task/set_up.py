"""From a config of several tasks to their blends, whose networks share an encoder."""

from dataclasses import dataclass, replace

import numpy as np

from gigl_like.config.config import Config
from gigl_like.config.graph_types import link_types
from gigl_like.config.multi_task import OVERALL, about_task, record_task, task_config
from gigl_like.data.ingest.giveaways import refuse_giveaways
from gigl_like.data.store.graph import Graph
from gigl_like.estimators.blend import NETWORK, Blend
from gigl_like.estimators.network.joint import JointNetwork, TaskNetwork
from gigl_like.pipeline.multi_task.shared_graph import check_shared_graph
from gigl_like.pipeline.multi_task.testing import graph_for_test
from gigl_like.pipeline.outputs.claims import claim
from gigl_like.pipeline.setup import defaults, partitions, resuming, trained_examples
from gigl_like.pipeline.setup.estimators import make_blend
from gigl_like.pipeline.setup.for_training import build_network, choose_task
from gigl_like.pipeline.setup.memory_needs import rank_memory
from gigl_like.pipeline.setup.prepare import prepare_tasks
from gigl_like.pipeline.setup.runs import make_run
from gigl_like.pipeline.setup.tracking import make_trackers
from gigl_like.pipeline.setup.warm_start import inherit_from_start, starting_model
from gigl_like.runtime.ranks import Host
from gigl_like.runtime.trackers import TaskTrackers, Tracker, Trackers
from gigl_like.targets import Target
from gigl_like.targets.defaults import fill
from gigl_like.tasks.spec import ModelingTaskSpec, overrides
from gigl_like.training.checkpoints import Checkpoints

_SHARED_TRAINER_FIELDS = ("num_epochs", "early_stop_patience", "ema_decay", "optimizer")


@dataclass(frozen=True)
class JointTraining:
    """The dicts are by task."""

    network: JointNetwork
    blends: dict[str, Blend]
    trackers: list[Tracker]
    checkpoints: Checkpoints
    earlier_examples: dict[str, np.ndarray]
    warnings: dict[str, list[str]]
    test_graphs: dict[str, Graph | None]


def set_up_tasks(given: Config, host: Host) -> JointTraining:
    device, start = str(host.device), starting_model(given)
    config = inherit_from_start(given, start)
    claim(config)
    config, graphs = prepare_tasks(config, device, start)
    check_shared_graph(config, graphs)
    test_graphs = {name: graph_for_test(task_config(config, name), graph, device) for name, graph in graphs.items()}
    (ranks := host.meet()).barrier(is_patient=True)
    job = resuming.job_of(given, config, "".join(graph.contents for graph in graphs.values()), start)
    checkpoints = resuming.open_checkpoints(config, ranks, is_refit=False)
    resumed = resuming.with_saved_settings(config, job, checkpoints)
    config = resumed or config
    if start:
        start.require_same_on(ranks)

    specs, targets, earlier = {}, {}, {}
    for name, graph in graphs.items():
        with about_task(name):
            own = _task_config(config, name, graphs)
            partitions.meet(host, graph)
            earlier[name] = trained_examples.of_model(start and start.of_task(name), own, device)
            specs[name], targets[name] = choose_task(task_config(given, name), own, graph, earlier[name])
            _check_task(specs[name], targets[name])
        record_task(config, name, targets[name].config)
        config.pb.trainer_config.ClearField("trackers")
        config.pb.trainer_config.trackers.extend(targets[name].config.pb.trainer_config.trackers)
    lead = max(graphs, key=lambda name: graphs[name].split_size("train"))
    if not resumed:
        config = _with_settings(config, targets, lead)

    trackers, networks = make_trackers(config, ranks), {}
    of_job = Trackers(trackers)
    for name, target in targets.items():
        with about_task(name):
            target = replace(target, config=_task_config(config, name, graphs))
            target.check_memory(rank_memory(ranks.device))
            run = replace(make_run(target, ranks), trackers=TaskTrackers(of_job, name))
            networks[name] = TaskNetwork(run, specs[name])
            build_network(networks[name], start and start.of_task(name))
    network = JointNetwork(config, networks, lead, of_job)
    resuming.describe_run(config, job, network.model, checkpoints)
    warnings = {
        name: [] if resumed else refuse_giveaways(own.run.config, own.run.graph, ranks, own.run.target.label_kind)
        for name, own in networks.items()
    }
    blends = {name: make_blend(own) for name, own in networks.items()}
    return JointTraining(network, blends, trackers, checkpoints, earlier, warnings, test_graphs)


def _task_config(config: Config, name: str, graphs: dict[str, Graph]) -> Config:
    """`decision` is for the tasks that have one label with two classes. If there is none, the others refuse it."""
    own, binary = task_config(config, name), [key for key, graph in graphs.items() if graph.schema.has_one_binary_label]
    if binary and name not in binary:
        own.pb.trainer_config.ClearField("decision")
    return own


def _check_task(spec: ModelingTaskSpec, target: Target) -> None:
    for method in ("train", "setup_for_training"):
        if overrides(spec, method):
            problem = f"{type(spec).__name__} has its own {method}, and several tasks are trained in one loop."
            raise target.config.error("trainer_config.cls_path", f"{problem} Define loss in its place.")
    if all(entry.name != NETWORK for entry in target.config.pb.model_config.estimators):
        problem = "tasks share the network's encoder, so each needs network among its estimators. Add it."
        raise target.config.error("model_config.estimators", problem)


def _with_settings(given: Config, targets: dict[str, Target], largest: str) -> Config:
    """The task with the fewest examples is the first to overfit, so it chooses the encoder's shape and weight decay.

    That with the most chooses the learning rate and the length of training, and may widen the encoder.
    """
    config = given.copy()
    model, trainer = config.pb.model_config, config.pb.trainer_config

    def chosen_by(name: str) -> Config:
        with about_task(name):
            return defaults.with_settings(replace(targets[name], config=task_config(config, name))).config

    fill(model, node_vectors="learned")
    fill(trainer, monitor=OVERALL)
    if any(link_types(target.config.pb) for target in targets.values()):
        fill(model, source_vectors=True)
    of_smallest = chosen_by(min(targets, key=lambda name: targets[name].graph.split_size("train"))).pb
    model.conv.CopyFrom(of_smallest.model_config.conv)
    of_largest = chosen_by(largest).pb
    for width in ("hidden_dim", "out_dim"):
        widest = max(getattr(chosen.model_config, width) for chosen in (of_smallest, of_largest))
        setattr(of_smallest.model_config, width, widest)
    of_smallest.model_config.ClearField("estimators")
    of_smallest.model_config.estimators.extend(model.estimators)
    model.CopyFrom(of_smallest.model_config)
    config.pb.dataset_config.sampling.CopyFrom(of_smallest.dataset_config.sampling)
    for field, value in of_largest.trainer_config.ListFields():
        if field.name in _SHARED_TRAINER_FIELDS:
            trainer.MergeFrom(type(trainer)(**{field.name: value}))
    if "weight_decay" in (args := of_smallest.trainer_config.optimizer.args):
        trainer.optimizer.args["weight_decay"] = args["weight_decay"]
    for name in targets:
        record_task(config, name, chosen_by(name))
    return config
