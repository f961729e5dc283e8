"""Batches whose roots are not the stored nodes as they are now."""

from functools import partial

import numpy as np
import torch
from torch import Tensor

from gigl_like.config.graph_types import EdgeType
from gigl_like.sampling.batch.batch import Batch
from gigl_like.sampling.batch.tensors import GraphTensors
from gigl_like.sampling.loaders.source import BatchSource
from gigl_like.sampling.sampler import sample
from gigl_like.sampling.view import Spans, View


def blank_batch(source: BatchSource, name: str) -> Batch:
    """One node that has no edge, no learned vector and no features but their training means."""
    data, root = _BlankTensors(source.data.graph, source.data.device), np.zeros(1, np.int32)
    view, seed = _BlankView(data.graph), source.inference_seed
    draw = partial(sample, data, source.fanouts, {name: root}, seed, False, view, source.common_time)
    return Batch(data, name, torch.from_numpy(root), None, seed, draw, None, {})


def timed_batch(source: BatchSource, name: str, nodes: np.ndarray, times: np.ndarray) -> Batch:
    """Each node is seen from its own instant, and may be there several times."""
    seed = source.inference_seed
    draw = partial(sample, source.data, source.fanouts, {name: nodes}, seed, True, source.view, times)
    return Batch(source.data, name, torch.from_numpy(nodes), None, seed, draw, None, {})


class _BlankTensors(GraphTensors):
    def table(self, array: np.ndarray) -> None:
        return None

    def take(self, array: np.ndarray, rows: Tensor) -> Tensor:
        zeros = torch.from_numpy(np.zeros((len(rows), *array.shape[1:]), array.dtype))
        return self.send(zeros.float() if zeros.dtype == torch.float16 else zeros)

    def texts(self, name: str, nodes: np.ndarray) -> list[list[str]]:
        return [[""] * len(nodes) for _ in super().texts(name, nodes)]


class _BlankView(View):
    @property
    def is_whole(self) -> bool:
        return False

    def span(self, edge_type: EdgeType, nodes: np.ndarray, times: np.ndarray | None) -> Spans:
        spans = super().span(edge_type, nodes, times)
        return spans._replace(stops=spans.starts)

    def activity(self, name: str, nodes: np.ndarray, times: np.ndarray) -> np.ndarray:
        created = self.graph.nodes[name].time  # It has only just been made.
        return super().activity(name, nodes, times if created is None else created[nodes])
