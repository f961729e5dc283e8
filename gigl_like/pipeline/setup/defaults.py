"""Fills in what the config leaves out. Each stage returns the target with a new config."""

from dataclasses import replace

from gigl_like.config.check import check_fanouts, check_lightgcn, is_lightgcn
from gigl_like.sampling.fanouts import Fanouts
from gigl_like.targets import Target
from gigl_like.targets.defaults import fill, fill_hops


def with_task(given: Target) -> Target:
    """What every run needs, resumed or not: a spec, and TensorBoard."""
    target = replace(given, config=given.config.copy())
    target.choose_task()
    trackers = target.config.pb.trainer_config.trackers
    if not any(tracker.name.lower() == "tensorboard" for tracker in trackers):
        entry = trackers.add(name="tensorboard")
        if folder := target.config.pb.shared_config.trained_model_metadata.tensorboard_logs_uri:
            entry.args["log_dir"] = folder
    return target


def with_settings(given: Target) -> Target:
    """The settings of the model and of training. None of them depends on the number of ranks."""
    target = replace(given, config=given.config.copy())
    config, graph = target.config, target.graph
    model, trainer, sampling = config.pb.model_config, config.pb.trainer_config, config.pb.dataset_config.sampling
    if any(features.is_text_tuned for features in graph.schema.nodes.values()):  # Each sampled node runs the encoder.
        fill(trainer, batch_size=32, num_epochs=3)
        fill_hops(config, [5])
    if sampling.strategy == "ppr":
        fill(sampling, ppr_restart=Fanouts.restart, ppr_tolerance=Fanouts.tolerance)
        fill_hops(config, [32])
    if is_lightgcn(config):
        check_lightgcn(config)  # A warm start may have named the conv since the config was checked.
        model.dropout, model.norm, model.residual = 0, "none", False
    rate, decay = target.choose_settings()
    fill(model, out_dim=model.hidden_dim)
    fill_hops(config, [25, 10])
    fill(sampling, strategy="weighted" if graph.schema.weighted else "uniform")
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
    return target
