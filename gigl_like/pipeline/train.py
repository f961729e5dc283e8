"""The trainer, as one rank runs it."""

import numpy as np
import torch

from gigl_like.config.components import parameters
from gigl_like.config.config import Config
from gigl_like.config.errors import RunError
from gigl_like.config.text import record_revision
from gigl_like.data.store.label_problems import refuse_misread_labels
from gigl_like.data.store.schema import TEXT_ENCODER
from gigl_like.nn.sharded_vectors import sharded_vectors
from gigl_like.pipeline.final_metrics import final_metrics, show_metrics
from gigl_like.pipeline.outputs import publishing
from gigl_like.pipeline.outputs.claims import claim
from gigl_like.pipeline.setup import defaults, observers, partitions, resuming, specs, trained_examples
from gigl_like.pipeline.setup.binding import bind
from gigl_like.pipeline.setup.memory_needs import check_link_step, limited_weights
from gigl_like.pipeline.setup.own_loop_settings import check_own_loop
from gigl_like.pipeline.setup.prepare import prepare, subsample
from gigl_like.pipeline.setup.warm_start import starting_model, warm_start
from gigl_like.report import report
from gigl_like.runtime import terminal
from gigl_like.runtime.ranks import Host, Ranks
from gigl_like.runtime.trackers import Tracker, Trackers
from gigl_like.sampling.seeds import derive_seed
from gigl_like.targets.giveaways import refuse_giveaways
from gigl_like.tasks.spec import ModelingTaskSpec
from gigl_like.training.own_loop import JoinSafeParallel, unwrapped


def set_up(given: Config, host: Host) -> tuple[ModelingTaskSpec, list[Tracker], np.ndarray]:
    """Gives the spec its data, its model, and a copy of the config with the defaults filled in.

    Also returns the trackers, and the examples that trained the model of a warm start.
    """
    config, device = given.copy(), str(host.device)
    if config.pb.trainer_config.cls_path:
        specs.make_spec(config)  # A mistake here is reported before the data is read.
    start = starting_model(config)
    claim(config)
    # Before the ranks meet, so that no timeout runs while one of them builds it.
    graph = prepare(config, device, start)
    record_revision(config, graph.transforms_dir / TEXT_ENCODER)
    trained_before = trained_examples.of_model(start, config, device) if start else trained_examples.NONE
    (ranks := host.meet()).barrier(is_patient=True)
    job, checkpoints = resuming.job_of(given, config, graph, start), resuming.open_checkpoints(config, ranks)
    scalings = resuming.scalings(config)
    is_resumed = resuming.restore_settings(config, job, checkpoints)
    if resuming.scalings(config) != scalings:
        graph = prepare(config, device, start)
    partitions.meet(host, graph)
    if start:
        start.require_same_on(ranks)
    defaults.choose_task(config, graph)
    spec = specs.make_spec(config)
    specs.make_spec(config, for_inference=True)
    check_own_loop(given, spec)
    refuse_misread_labels(graph, specs.label_kind(spec, graph.schema))
    specs.check_labels(config, spec, graph.schema)
    if spec.label_kind == "none":
        graph.ignore_labels()
    if not graph.split_size("train"):
        raise config.error("dataset_config.split", "the training split is empty. Check the split.")
    if spec.label_kind != "none":
        for split in ("val", "test"):
            trained_examples.leave_out(trained_before, graph, config, split)
    subsample(config, graph)
    if not is_resumed:
        defaults.choose_settings(config, graph, specs.label_kind(spec, graph.schema))
    trackers = observers.make_trackers(config, ranks)
    if graph.links:
        check_link_step(config, graph, ranks.device)
    with limited_weights(config, ranks.device):
        bind(spec, config, graph, ranks, Trackers(trackers))
    if start:
        warm_start(config, graph, spec.model, start)
    partitions.share_out_vectors(spec, is_training=True)
    resuming.describe_run(config, job, spec.model, checkpoints)
    spec._run.checkpoints = checkpoints
    spec._run.warnings = [] if is_resumed else refuse_giveaways(config, graph, ranks, spec._run.labels)
    return spec, trackers, trained_before


def train(given: Config, host: Host) -> None:
    spec, trackers, trained = set_up(given, host)
    config, graph, ranks = spec._run.config, spec._run.source.data.graph, spec._run.source.ranks
    assert spec._run.checkpoints is not None
    size = sum(each.numel() for each in spec.model.parameters())
    size += sum((each.num_embeddings - len(each.weight)) * each.embedding_dim for each in sharded_vectors(spec.model))
    terminal.say(f"Training {size:,} parameters on {ranks.size} {ranks.device.type} rank{'s' * (ranks.size > 1)}")
    if type(spec).train is not ModelingTaskSpec.train:
        spec.model = JoinSafeParallel(spec.model, ranks)
    with observers.tracking(trackers, config, graph):
        torch.manual_seed(derive_seed(config.pb.trainer_config.seed, ranks.rank))
        spec.setup_for_training()
        with observers.profiling(config, ranks) as profiler:
            spec.train(spec.config, ranks.device, *[profiler] * ("profiler" in parameters(spec.train)))
        _require_equal_weights(spec.model, ranks)
        metrics = final_metrics(spec, config, graph, ranks)
        page = report(spec, metrics)
        if ranks.is_first:
            if spec.label_kind != "none":
                trained = trained_examples.of_graph(graph, config, trained)
            publishing.publish_training(config, graph, unwrapped(spec.model), trained, metrics, page)
        ranks.barrier(is_patient=True)
        spec._run.checkpoints.drop_others()
    show_metrics(metrics, config.pb.trainer_config)


def _require_equal_weights(model: torch.nn.Module, ranks: Ranks) -> None:
    """Otherwise the metrics would not be those of the model that is saved."""
    own = {id(each.weight) for each in sharded_vectors(model)}
    common = [each for each in model.parameters() if ranks.size > 1 and id(each) not in own]
    sums = ranks.all_gather_object([repr(float(each.detach().cpu().double().numpy().sum())) for each in common])
    if any(each != sums[0] for each in sums):
        raise RunError("the ranks ended with different weights. In your own loop, make the same changes on every rank.")
