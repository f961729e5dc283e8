"""Builds a run, with the graph on its device."""

import gc
from collections.abc import Sequence

import torch

from gigl_like.config.config import Config
from gigl_like.config.times import window
from gigl_like.data.store.graph import Graph
from gigl_like.run import Run
from gigl_like.runtime import terminal
from gigl_like.runtime.ranks import Ranks
from gigl_like.runtime.trackers import Tracker, Trackers
from gigl_like.sampling.batch.tensors import GraphTensors
from gigl_like.sampling.fanouts import Fanouts
from gigl_like.sampling.loaders.source import BatchSource
from gigl_like.targets import Target
from gigl_like.training.checkpoints import Checkpoints


def make_run(
    target: Target, ranks: Ranks, trackers: Sequence[Tracker] = (), checkpoints: Checkpoints | None = None
) -> Run:
    config, inferencer = target.config, target.config.pb.inferencer_config
    source = BatchSource(
        _place(config, target.graph, ranks),
        Fanouts.of(config.pb),
        ranks,
        config.pb.trainer_config.seed,
        window(config),
        target.as_of,
        loading=inferencer.loading,
        batch_size=inferencer.inference_batch_size,
    )
    return Run(target, source, Trackers(trackers), checkpoints)


def _place(config: Config, graph: Graph, ranks: Ranks) -> GraphTensors:
    """Every rank takes the least budget of any. Where a table lies decides the shapes that inference broadcasts."""
    device = ranks.device
    if device.type == "cpu" or graph.peers:
        return GraphTensors(graph, device)
    gc.collect()  # An earlier stage's copy of the graph.
    torch.cuda.empty_cache()
    share = config.pb.shared_config.gpu_memory_share
    free = min(ranks.all_gather_object(torch.cuda.mem_get_info(device)[0]))
    data = GraphTensors(graph, device, int(share * free))
    if not data.is_whole:
        what = "features stay" if data.has_structure else "graph is sampled, and its features stay,"
        terminal.say(f"The {what} on the host, with the most used rows cached on the GPU: see gpu_memory_share")
    return data
