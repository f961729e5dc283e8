"""The steps of sampling in torch, for a graph whose structure is on the device.

They use the CPU kernels' hash and algorithms, and so draw the same neighbours, up to a uniform fan-out of 64.
"""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from gigl_like.config.graph_types import EdgeType
from gigl_like.sampling.batch.tensors import GraphTensors
from gigl_like.sampling.view import Drawn

# SplitMix64's constants, as int64, whose products wrap as those of uint64 do.
_GOLDEN, _FIRST, _SECOND = 0x9E3779B97F4A7C15 - 2**64, 0xBF58476D1CE4E5B9 - 2**64, 0x94D049BB133111EB - 2**64


def _shift(z: Tensor, bits: int) -> Tensor:
    return (z >> bits) & (2 ** (64 - bits) - 1)


def _mix(z: Tensor) -> Tensor:
    z = (z ^ _shift(z, 30)) * _FIRST
    z = (z ^ _shift(z, 27)) * _SECOND
    return z ^ _shift(z, 31)


def _uniform(state: Tensor, draw: Tensor) -> Tensor:
    return _shift(_mix(state + (draw + 1) * _GOLDEN), 11).double() * 2.0**-53


def draw_slots(indptr: Tensor, key: Tensor, nodes: Tensor, fanout: int, seed: int) -> tuple[Tensor, Tensor]:
    """Floyd's algorithm for all nodes at once: [nodes, fanout] places in the store, and which of them are real."""
    start, slot = indptr[nodes][:, None], torch.arange(fanout, device=nodes.device)
    degree = indptr[nodes + 1][:, None] - start
    last = degree - fanout + slot
    picks = (_uniform(_mix(key[nodes] ^ seed)[:, None], slot) * (last + 1)).long()
    for j in range(1, fanout):
        is_taken = ((picks == picks[:, j : j + 1]) & (slot < j)).any(dim=1, keepdim=True)
        picks = torch.where(is_taken & (slot == j), last, picks)
    is_real = slot < degree
    return (start + torch.where(degree > fanout, picks, slot)) * is_real, is_real


class OnDevice:
    """As `OnHost`, for the whole graph. The sizes of its results depend on the data, so the host waits for them."""

    int32, int64 = torch.int32, torch.int64
    concat = staticmethod(torch.cat)

    def __init__(self, data: GraphTensors) -> None:
        self._data = data

    def draw(self, edge_type: EdgeType, nodes: Tensor, times: None, fanout: int, seed: int, strategy: str) -> Drawn:
        data, edges = self._data, self._data.graph.edges[edge_type]
        indptr, key = data.table(edges.indptr), data.table(data.graph.nodes[edge_type.dst].key)
        assert indptr is not None and key is not None
        is_weighted = strategy == "weighted" and edges.weight is not None
        counts = indptr[nodes + 1] - indptr[nodes]
        if fanout >= 0 and not is_weighted:
            widest = min(fanout, int(counts.max())) if len(nodes) else 0
            position, is_real = draw_slots(indptr, key, nodes, widest, seed)
            position, counts = position[is_real], counts.clamp(max=fanout)
        else:
            owner = torch.repeat_interleave(counts)
            slot = torch.arange(len(owner), device=data.device) - (counts.cumsum(0) - counts)[owner]
            position = indptr[nodes][owner] + slot
        weight = None if edges.weight is None else data.take(edges.weight, position)
        if is_weighted and weight is not None:
            uniform = _uniform(_mix(key[nodes] ^ seed)[owner], slot)
            clocks = torch.where(weight > 0, -torch.log1p(-uniform) / weight, torch.inf)
            cutoff = torch.full((len(nodes),), torch.inf, dtype=torch.float64, device=data.device)
            if fanout >= 0:
                order = clocks.argsort()
                order = order[owner[order].argsort(stable=True)][slot == fanout]  # Each node's first clock to lose.
                cutoff[owner[order]] = clocks[order]
            is_kept = clocks < cutoff[owner]
            weight = (weight / -torch.expm1(-weight * cutoff[owner]))[is_kept].float()
            position, counts = position[is_kept], torch.bincount(owner[is_kept], minlength=len(nodes))
        return Drawn(F.pad(counts.cumsum(0), (1, 0)), data.take(edges.source, position), position, weight, None)

    def number(self, known: Tensor, reached: Tensor) -> tuple[Tensor, Tensor]:
        """In order of first appearance."""
        every = torch.cat([known, reached])
        values, inverse = every.unique(return_inverse=True)
        places = torch.arange(len(every), device=every.device)
        order = torch.full_like(values, len(every)).scatter_reduce_(0, inverse, places, "amin").argsort()
        rank = torch.empty_like(order).scatter_(0, order, places[: len(order)])
        return values[order], rank[inverse[len(known) :]].int()

    def load(self, array: np.ndarray) -> Tensor:
        return self._data.send(torch.tensor(array))

    def cast(self, array: Tensor, dtype: torch.dtype) -> Tensor:
        return array.to(dtype)

    def repeat(self, values: Tensor, ptr: Tensor) -> Tensor:
        return values.repeat_interleave(ptr.diff())

    def tensor(self, array: Tensor) -> Tensor:
        return array
