"""Gives a task spec its run: the graph on its device, the batches, and its model."""

import gc
from collections.abc import Mapping

import torch
from torch import Tensor

from gigl_like.config.config import Config
from gigl_like.config.errors import InputError
from gigl_like.config.times import window
from gigl_like.data.store.graph import Graph
from gigl_like.pipeline.outputs.model_folder import SavedModel
from gigl_like.pipeline.setup.specs import label_kind
from gigl_like.runtime import terminal
from gigl_like.runtime.ranks import Ranks
from gigl_like.runtime.trackers import Trackers
from gigl_like.sampling.batch.tensors import GraphTensors
from gigl_like.sampling.fanouts import Fanouts
from gigl_like.sampling.loaders.source import BatchSource
from gigl_like.tasks.run import Run
from gigl_like.tasks.spec import ModelingTaskSpec


def bind(
    spec: ModelingTaskSpec,
    config: Config,
    graph: Graph,
    ranks: Ranks,
    trackers: Trackers,
    weights: Mapping[str, Tensor] | None = None,
) -> None:
    """Binds the spec to its run, and has it build its model."""
    seed = config.pb.trainer_config.seed
    data, as_of = _place(config, graph, ranks.device), graph.now if graph.links else None
    source = BatchSource(data, Fanouts.of(config.pb), ranks, seed, window(config), as_of)
    spec._bind(Run(config, source, trackers, label_kind(spec, graph.schema)))
    torch.manual_seed(seed)
    model = spec.init_model(spec.config, weights)
    spec.model = (spec.model if model is None else model).to(ranks.device)
    if any(map(torch.nn.parameter.is_lazy, spec.model.parameters())):
        problem = "the model has lazy parameters. Give its layers their input sizes, from config.feature_dims."
        raise config.error("trainer_config.cls_path", problem)
    spec._run.exact_encoders(spec.model, source)  # A mode that cannot be had is refused now, and not after training.


def bind_saved(spec: ModelingTaskSpec, config: Config, graph: Graph, ranks: Ranks, saved: SavedModel) -> None:
    def untrained_model() -> torch.nn.Module:
        bind(spec, config, graph, ranks, Trackers())
        return spec.model

    try:
        bind(spec, config, graph, ranks, Trackers(), saved.weights(untrained_model))
    except RuntimeError as error:
        if "state_dict" not in str(error):
            raise
        problem = f"the spec no longer builds the model that was saved. Retrain. {error}"
        raise InputError(f"{config.model_uri}: {problem}") from None


def _place(config: Config, graph: Graph, device: torch.device) -> GraphTensors:
    if device.type == "cpu" or graph.peers:
        return GraphTensors(graph, device)
    gc.collect()  # An earlier stage's copy of the graph.
    torch.cuda.empty_cache()
    share = config.pb.shared_config.gpu_memory_share
    data = GraphTensors(graph, device, int(share * torch.cuda.mem_get_info(device)[0]))
    if not data.is_whole:
        what = "features stay" if data.has_structure else "graph is sampled, and its features stay,"
        terminal.say(f"The {what} on the host, with the most used rows cached on the GPU: see gpu_memory_share")
    return data
