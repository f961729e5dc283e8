"""GINE's sum of relu(xⱼ + W eᵢⱼ + b), on a CPU, with no vector made for each edge.

Edge features are mostly one-hot, so adding the rows of W for those that are not 0 beats a matrix product.
"""

from functools import partial
from typing import Any

import numpy as np
import torch
from numba import njit, prange
from torch import Tensor
from torch.autograd.function import once_differentiable

from gigl_like.nn import buffers
from gigl_like.nn.fused import as_array, can_fuse, term_arrays
from gigl_like.nn.terms import Term
from gigl_like.runtime.jit import parallel_kernel, thread_count

Array = np.ndarray
_MAX_EDGE_DIM = 32


def can_fuse_messages(term: Term, edge_x: Tensor, weight: Tensor) -> bool:
    is_light = edge_x.shape[1] <= _MAX_EDGE_DIM and not edge_x.requires_grad
    return is_light and not term.runs and can_fuse(term.x, edge_x, weight)


def message_sums(term: Term, edge_x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """As `term.evaluate()`, with each neighbour's row replaced by its message."""
    return _MessageSums.apply(term, edge_x, term.x, weight, bias)


class _MessageSums(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, term: Term, edge_x: Tensor, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        ctx.edges = (*term_arrays(term), as_array(edge_x))
        ctx.save_for_backward(x, weight, bias)
        out = buffers.empty(len(term), x.shape[1])
        _forward(*map(as_array, (x, weight.t(), bias)), *ctx.edges, out.numpy())
        return out

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, weight, bias = ctx.saved_tensors
        dx = buffers.zeros(len(x) if ctx.needs_input_grad[2] else 0, x.shape[1])
        sums = np.zeros((thread_count(), weight.shape[1] + 1, x.shape[1]), np.float32)
        _backward(*map(as_array, (x, weight.t(), bias)), *ctx.edges, as_array(grad), dx.numpy(), sums)
        total = torch.from_numpy(sums.sum(axis=0))
        return None, None, dx if ctx.needs_input_grad[2] else None, total[:-1].t(), total[-1]


@njit
def _message(source: Array, features: Array, weight: Array, bias: Array, out: Array) -> None:
    """Before the ReLU."""
    for f in range(len(out)):
        out[f] = source[f] + bias[f]
    for k in range(len(features)):
        if features[k] != 0:
            _add(out, features[k], weight[k])


_kernel = partial(parallel_kernel, error_model="numpy")
_STRIPE = 256


@_kernel
def _forward(
    x: Array,
    weight: Array,
    bias: Array,
    ptr: Array,
    col: Array,
    coef: Array,
    scale: Array,
    own: Array,
    own_scale: Array,
    edge_x: Array,
    out: Array,
) -> None:
    width = x.shape[1]
    for stripe in prange(-(-len(out) // _STRIPE)):
        message = np.empty(width, np.float32)
        for i in range(stripe * _STRIPE, min((stripe + 1) * _STRIPE, len(out))):
            target = out[i]
            if len(own):
                factor, source = own_scale[i], x[own[i]]
                for f in range(width):
                    target[f] = factor * source[f]
            else:
                target[:] = 0
            for edge in range(ptr[i], ptr[i + 1]):
                _message(x[col[edge]], edge_x[edge], weight, bias, message)
                factor = scale[i] * coef[edge] if len(coef) else scale[i]
                for f in range(width):
                    target[f] += np.float32(0) if message[f] <= 0 else factor * message[f]


@_kernel
def _backward(
    x: Array,
    weight: Array,
    bias: Array,
    ptr: Array,
    col: Array,
    coef: Array,
    scale: Array,
    own: Array,
    own_scale: Array,
    edge_x: Array,
    grad: Array,
    dx: Array,
    sums: Array,
) -> None:
    """Each thread owns stripes of the sources, and its own `sums`: the weight's gradient and then the bias's."""
    width, threads = x.shape[1], len(sums)
    for thread in prange(threads):
        message = np.empty(width, np.float32)
        for i in range(len(grad)):
            given = grad[i]
            if len(own) and len(dx) and (own[i] // _STRIPE) % threads == thread:
                _add(dx[own[i]], own_scale[i], given)
            for edge in range(ptr[i], ptr[i + 1]):
                if (col[edge] // _STRIPE) % threads != thread:
                    continue
                _message(x[col[edge]], edge_x[edge], weight, bias, message)
                factor = scale[i] * coef[edge] if len(coef) else scale[i]
                for f in range(width):
                    message[f] = factor * given[f] if message[f] > 0 else np.float32(0)
                if len(dx):
                    _add(dx[col[edge]], np.float32(1), message)
                _add(sums[thread, -1], np.float32(1), message)
                for k in range(edge_x.shape[1]):
                    if edge_x[edge, k] != 0:
                        _add(sums[thread, k], edge_x[edge, k], message)


@njit
def _add(target: Array, factor: float, source: Array) -> None:
    for f in range(len(target)):
        target[f] += factor * source[f]
