"""activation(concat(terms) @ weight.T + bias), a run of rows at a time.

On a CPU in float32, each run is aggregated straight from its table, multiplied and activated before the next is
begun. Nothing the size of the edges is ever made.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from gigl_like.nn import buffers, kernels
from gigl_like.nn.overrides import is_built_in, is_plain
from gigl_like.nn.terms import Activation, Term
from gigl_like.runtime.jit import thread_count

_ROWS_PER_THREAD = 8192  # Shorter runs stay in cache, and lose more than that in waiting for the slowest thread.
_FEW_ROWS = 64
_NO_FLOATS, _NO_INDICES, _NO_OFFSETS = np.empty(0, np.float32), np.empty(0, np.int32), np.empty(0, np.int64)


def can_fuse(*tensors: Tensor) -> bool:
    """Whether the compiled CPU kernels apply."""
    are_cpu_floats = all(tensor.is_cpu and tensor.dtype == torch.float32 for tensor in tensors)
    return are_cpu_floats and not torch.is_autocast_enabled("cpu")


def fused_linear(terms: Sequence[Term], weight: Tensor, bias: Tensor, activation: Activation | None) -> Tensor:
    is_fusable = can_fuse(weight, *(term.x for term in terms)) and (activation is None or _is_fusable(activation))
    if not is_fusable or any(term.runs for term in terms):
        return plain_linear(terms, weight, bias, activation)
    if not (torch.is_grad_enabled() or (activation and activation.training)) and len(terms[0]) <= _FEW_ROWS:
        return _few_rows(terms, weight, bias, activation)
    tables = {id(term.x): term.x for term in terms}
    plan = _Plan(terms, list(tables), activation, torch.is_grad_enabled())
    gamma, beta = (activation.norm.weight, activation.norm.bias) if activation and activation.norm else (None, None)
    return _FusedLinear.apply(plan, weight, bias, gamma, beta, *tables.values())


def _is_fusable(activation: Activation) -> bool:
    """The kernels stand in for its `forward`, and for that of a LayerNorm with a weight and a bias."""
    if not is_built_in(activation):
        return False
    norm = activation.norm
    return norm is None or (is_plain(norm, nn.LayerNorm) and norm.bias is not None)


def plain_linear(terms: Sequence[Term], weight: Tensor, bias: Tensor, activation: Activation | None) -> Tensor:
    out = F.linear(torch.cat([term.evaluate() for term in terms], dim=1), weight, bias)
    return activation(out) if activation else out


def _few_rows(terms: Sequence[Term], weight: Tensor, bias: Tensor, activation: Activation | None) -> Tensor:
    """For one request, whose time is in the calls and not in the arithmetic: no plan, no pool, and no autograd."""
    inputs, offset = np.empty((len(terms[0]), weight.shape[1]), np.float32), 0
    for term in terms:
        kernels.aggregate(table := as_array(term.x), *term_arrays(term), 0, inputs, offset)
        offset += table.shape[1]
    out = F.linear(torch.from_numpy(inputs), weight, bias)
    if activation is None:
        return out
    return (activation.norm(out) if activation.norm else out).relu_()


def term_arrays(term: Term) -> tuple[np.ndarray, ...]:
    ptr, col, own = as_array(term.ptr, _NO_OFFSETS), as_array(term.col, _NO_INDICES), as_array(term.own, _NO_INDICES)
    return ptr, col, as_array(term.coef), as_array(term.scale), own, as_array(term.own_scale)


def as_array(tensor: Tensor | None, absent: np.ndarray = _NO_FLOATS) -> np.ndarray:
    if tensor is None:
        return absent
    return (tensor.detach() if tensor.requires_grad else tensor).contiguous().numpy()


class _Plan:
    """The arguments that get no gradient, in the kernels' form."""

    def __init__(
        self, terms: Sequence[Term], tables: list[int], activation: Activation | None, is_recorded: bool
    ) -> None:
        self.rows, self.is_recorded = len(terms[0]), is_recorded
        self.threads = thread_count()
        self.run = min(_ROWS_PER_THREAD * self.threads, self.rows)
        self.is_activated = activation is not None
        self.eps = activation.norm.eps if activation and activation.norm else 0.0
        self.dropout = float(activation.dropout) if activation and activation.training else 0.0
        self.seed = int(torch.randint(2**32, ())) if self.dropout else 0
        self.terms, offset = [], 0  # Each is: which table, its first column, and its index arrays.
        self.is_x = len(terms) == 1 and terms[0].is_x and terms[0].x.is_contiguous()
        if not self.is_x:
            for term in terms:
                self.terms.append((tables.index(id(term.x)), offset, term_arrays(term)))
                offset += term.x.shape[1]

    def runs(self) -> Iterator[tuple[int, slice]]:
        for start in range(0, self.rows, max(self.run, 1)):
            yield start, slice(start, min(start + self.run, self.rows))


def _rows_of(buffer: Tensor, rows: slice, plan: _Plan) -> Tensor:
    """A run's place in a buffer that holds either every row or just one run."""
    return buffer[rows] if len(buffer) == plan.rows else buffer[: rows.stop - rows.start]


class _FusedLinear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, plan: _Plan, weight: Tensor, bias: Tensor, gamma: Any, beta: Any, *tables: Tensor) -> Tensor:
        out_dim, in_dim = weight.shape
        kept = plan.rows if plan.is_recorded else plan.run
        inputs = tables[0].detach() if plan.is_x else buffers.empty(kept, in_dim)
        out = buffers.empty(plan.rows, out_dim)
        products = out if gamma is None else buffers.empty(kept, out_dim)
        rstd = _NO_FLOATS if gamma is None else np.empty(plan.rows, np.float32)
        arrays, transposed = [as_array(table) for table in tables], weight.t()
        settings = (as_array(bias), as_array(gamma), as_array(beta), plan.eps, plan.dropout, plan.seed)
        for start, rows in plan.runs():
            a, z = _rows_of(inputs, rows, plan), _rows_of(products, rows, plan)
            for table, offset, indices in plan.terms:
                kernels.aggregate(arrays[table], *indices, start, a.numpy(), offset)
            if plan.is_activated:
                torch.mm(a, transposed, out=z)
                kernels.activate(z.numpy(), *settings, start, rstd, out[rows].numpy())
            else:
                torch.addmm(bias, a, transposed, out=z)
        ctx.plan, ctx.rstd, ctx.shapes = plan, rstd, [table.shape for table in tables]
        ctx.save_for_backward(weight, gamma, inputs, *((products, out) if plan.is_activated else (None, None)))
        return out

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        plan: _Plan = ctx.plan
        weight, gamma, inputs, products, out = ctx.saved_tensors
        out_dim, in_dim = weight.shape
        grad, dweight = grad.contiguous(), torch.zeros_like(weight)
        new_table = buffers.empty if plan.is_x else buffers.zeros
        dtables = [new_table(*shape) if needed else None for shape, needed in zip(ctx.shapes, ctx.needs_input_grad[5:])]
        sums = np.zeros((-(-plan.run // kernels.STRIPE), 3, out_dim), np.float32)
        dproducts = buffers.empty(plan.run, out_dim) if plan.is_activated else grad
        dinputs = dtables[0] if plan.is_x else None
        if plan.terms and any(dtable is not None for dtable in dtables):
            dinputs = buffers.empty(plan.run, in_dim)
        for start, rows in plan.runs():
            dz = _rows_of(dproducts, rows, plan)
            if plan.is_activated:
                saved = (as_array(grad[rows]), as_array(out[rows]), as_array(products[rows]), as_array(gamma), ctx.rstd)
                kernels.activate_backward(*saved, plan.dropout, start, dz.numpy(), sums)
            dweight.addmm_(dz.t(), inputs[rows])
            if dinputs is not None:
                da = torch.mm(dz, weight, out=_rows_of(dinputs, rows, plan)).numpy()
                for table, offset, indices in plan.terms:
                    if (dx := dtables[table]) is not None:
                        kernels.aggregate_backward(dx.numpy(), *indices, start, da, offset, plan.threads)
        dbias, dgamma, dbeta = torch.from_numpy(sums.sum(axis=0))
        norm = (None, None) if gamma is None else (dgamma, dbeta)
        return None, dweight, dbias if plan.is_activated else grad.sum(dim=0), *norm, *dtables
