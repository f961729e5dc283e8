"""Graph attention, with the sum taken before the projection.

W Σ αᵢⱼ xⱼ equals Σ αᵢⱼ W xⱼ, and a sample has several times more sources than destinations. So no source is
projected, and nothing wider than the heads is made for each edge.
"""

import math
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from gigl_like.nn import buffers, kernels
from gigl_like.nn.by_type import ByType
from gigl_like.nn.conv import Conv, EdgeTensors, NodeTensors, Sizes, activate, default_heads
from gigl_like.nn.fused import can_fuse
from gigl_like.nn.terms import sum_by
from gigl_like.runtime.jit import thread_count
from gigl_like.sampling.batch.sample import Block, Neighbours


class Gat(Conv):
    """As PyG's `GATConv`, with the heads side by side. Where they do not divide the width, they are averaged."""

    def __init__(
        self, sizes: Sizes, heads: int | None = None, negative_slope: float = 0.2, dropout: float = 0.0
    ) -> None:
        super().__init__()
        if (heads is not None and heads < 1) or not 0 <= dropout < 1:
            raise ValueError("heads must be 1 or more, and dropout from 0 to below 1")
        heads = heads or default_heads(sizes.out)
        relations = {}
        for edge_type, edge_dim in sizes.edges.items():
            src_dim = sizes.nodes[edge_type.src]
            dst_dim = None if edge_type.src == edge_type.dst else sizes.nodes[edge_type.dst]
            relations[edge_type] = _Attention(src_dim, dst_dim, edge_dim, sizes.out, heads, negative_slope, dropout)
        self.relations = ByType(relations)
        lonely = [name for name in sizes.nodes if not sizes.has_own_relation(name)]
        self.roots = ByType({name: nn.Linear(sizes.nodes[name], sizes.out) for name in lonely})

    def forward(self, x: NodeTensors, edge_x: EdgeTensors, block: Block, activations: ByType) -> NodeTensors:
        own = {name: block.own_rows(x[name], name) for name in block.nodes}
        parts = {name: [self.roots[name](rows)] if name in self.roots else [] for name, rows in own.items()}
        for edge_type, edges in block.edges.items():
            attention = self.relations[edge_type]
            parts[edge_type.dst].append(attention(x[edge_type.src], own[edge_type.dst], edge_x.get(edge_type), edges))
        return activate(parts, activations)


class _Attention(nn.Module):
    """One edge type. Its parameters have GATConv's names. With no `dst_dim`, both ends are of one type."""

    def __init__(
        self, src_dim: int, dst_dim: int | None, edge_dim: int, out: int, heads: int, slope: float, dropout: float
    ) -> None:
        super().__init__()
        self._slope, self._dropout, self._is_averaged = slope, dropout, bool(out % heads)
        channels = out if self._is_averaged else out // heads

        def linear(dim: int) -> nn.Linear:
            projection = nn.Linear(dim, heads * channels, bias=False)
            nn.init.xavier_uniform_(projection.weight)
            return projection

        def vectors() -> nn.Parameter:
            return nn.Parameter(torch.empty(1, heads, channels).uniform_(-1, 1) * math.sqrt(6 / (heads + channels)))

        self.lin, self.lin_dst = linear(src_dim), linear(dst_dim) if dst_dim else None
        self.att_src, self.att_dst, self.bias = vectors(), vectors(), nn.Parameter(torch.zeros(out))
        if edge_dim:
            self.lin_edge, self.att_edge = linear(edge_dim), vectors()

    def forward(self, x: Tensor, own: Tensor, edge_x: Tensor | None, edges: Neighbours) -> Tensor:
        ptr, (col, row), count = edges.ptr, edges.edge_index(), len(own)
        from_source = _scores(x, self.lin, self.att_src)
        scores = from_source.index_select(0, col)
        from_edge = None if edge_x is None else _scores(edge_x, self.lin_edge, self.att_edge)
        scores = scores if from_edge is None else scores + from_edge
        if self.lin_dst is None:  # Every node gets one self-loop, last, in place of any that it has.
            is_loop, nodes, loops = (col == row)[:, None], torch.arange(count, device=x.device), from_source[:count]
            if from_edge is not None:  # Its features are the mean of the other edges'.
                others = (~is_loop).to(from_edge.dtype)
                loops = loops + sum_by(from_edge * others, row, count) / sum_by(others, row, count).clamp(min=1)
            order = torch.empty(len(col) + count, dtype=torch.int64, device=x.device)
            places = torch.cat([torch.arange(len(col), device=x.device) + row, ptr[1:] + nodes])
            order[places] = torch.arange(len(order), device=x.device)
            parts = ((scores.masked_fill(is_loop, -torch.inf), loops), (col, nodes), (row, nodes))
            scores, col, row = (torch.cat(part).index_select(0, order) for part in parts)
            ptr = ptr + torch.arange(count + 1, device=x.device)
        scores = scores + _scores(own, self.lin_dst or self.lin, self.att_dst).index_select(0, row)
        scores = torch.where(scores.isinf(), scores, F.leaky_relu(scores, self._slope)).float()
        peaks = torch.segment_reduce(scores.detach(), "max", offsets=ptr, unsafe=True)
        shares = (scores - peaks.index_select(0, row)).exp()
        shares = F.dropout(shares / sum_by(shares, row, count).index_select(0, row), self._dropout, self.training)
        weights = self.lin.weight.view(*self.att_src.shape[1:], -1)
        heads = torch.bmm(head_sums(x, shares, ptr, col.int()), weights.transpose(1, 2))
        return heads.mean(dim=0) + self.bias if self._is_averaged else heads.transpose(0, 1).flatten(1) + self.bias


def _scores(x: Tensor, linear: nn.Linear, vectors: Tensor) -> Tensor:
    """[rows, heads]: each head's vector against the projection, which is never formed."""
    return F.linear(x, torch.einsum("hc,hcf->hf", vectors[0], linear.weight.view(*vectors.shape[1:], -1)))


def head_sums(x: Tensor, shares: Tensor, ptr: Tensor, col: Tensor) -> Tensor:
    """[heads, destinations, width]: for each head, the neighbours' rows weighted by `shares`, [edges, heads]."""
    if can_fuse(x, shares):
        return _HeadSums.apply(x.contiguous(), shares.contiguous(), ptr, col)
    x = x.to(torch.promote_types(x.dtype, shares.dtype))  # On CUDA, bfloat16 weights may have no backward.
    options: dict[str, Any] = {"mode": "sum", "include_last_offset": True}
    sums = [F.embedding_bag(col.long(), x, ptr, per_sample_weights=head.to(x.dtype), **options) for head in shares.t()]
    return torch.stack(sums)


class _HeadSums(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, shares: Tensor, ptr: Tensor, col: Tensor) -> Tensor:
        ctx.save_for_backward(x, shares, ptr, col)
        shape = (shares.shape[1], len(ptr) - 1, x.shape[1])
        out = buffers.empty(*shape)
        kernels.head_sums(*(tensor.detach().numpy() for tensor in (x, shares, ptr, col, out)))
        return out

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, shares, ptr, col = ctx.saved_tensors
        dx, dshares = buffers.zeros(len(x) if ctx.needs_input_grad[0] else 0, x.shape[1]), torch.empty_like(shares)
        arrays = (tensor.detach().numpy() for tensor in (x, shares, ptr, col, grad.contiguous(), dx, dshares))
        kernels.head_sums_backward(*arrays, thread_count())
        return dx if ctx.needs_input_grad[0] else None, dshares, None, None
