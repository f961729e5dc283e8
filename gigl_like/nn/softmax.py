"""The costly part of a softmax loss over many candidates."""

from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from gigl_like.nn import buffers
from gigl_like.nn.fused import can_fuse

_NOTHING = -1e30  # Its exponential is 0. With infinity, a row that has no entry would get a gradient of NaN.
_NEGLIGIBLE = -40.0  # Lower logits would give subnormal gradients, which some CPUs multiply very slowly.


def masked_logsumexp(scores: Tensor, mask: Tensor, scale: float | Tensor, offsets: Tensor) -> Tensor:
    """[rows]: log Σ exp(scale * scores + offsets), over the entries where `mask` is true, or -1e30 if there are none.

    `scores` and `mask` are [rows, columns]. `offsets` is [columns] or [rows, columns], and gets no gradient.
    """
    if scores.numel() and can_fuse(scores, offsets) and not isinstance(scale, Tensor):
        return _InOneBuffer.apply(scores, mask, scale, offsets)
    return plain_masked_logsumexp(scores, mask, scale, offsets)


def plain_masked_logsumexp(scores: Tensor, mask: Tensor, scale: float | Tensor, offsets: Tensor) -> Tensor:
    return (scale * scores.float() + offsets.detach()).where(mask, _NOTHING).clamp(min=_NOTHING).logsumexp(dim=1)


def logsumexp_and_picks(scores: Tensor, offsets: Tensor, left_out: Tensor, picks: Tensor) -> tuple[Tensor, Tensor]:
    """log Σ exp(scores + offsets) for each row, but for the entries `left_out`; and that sum's logits at `picks`.

    Entries are [2, any], of rows and columns. `offsets` is [columns], and gets no gradient. Taken together, the two
    results need only one array for their gradient.
    """
    if can_fuse(scores, offsets):
        return _WithPicks.apply(scores, offsets, left_out, picks)
    return plain_logsumexp_and_picks(scores, offsets, left_out, picks)


def plain_logsumexp_and_picks(
    scores: Tensor, offsets: Tensor, left_out: Tensor, picks: Tensor
) -> tuple[Tensor, Tensor]:
    logits = scores.float() + offsets.detach()
    return logits.index_put(tuple(left_out), logits.new_tensor(_NOTHING)).logsumexp(dim=1), logits[tuple(picks)]


class _WithPicks(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, scores: Tensor, offsets: Tensor, left_out: Tensor, picks: Tensor) -> tuple[Tensor, Tensor]:
        logits = torch.add(scores, offsets, out=buffers.empty(*scores.shape))
        picked = logits[tuple(picks)]
        logits[tuple(left_out)] = _NOTHING
        peaks = logits.amax(dim=1, keepdim=True)
        odds = logits.sub_(peaks).clamp_(min=_NEGLIGIBLE).exp_()
        totals = odds.sum(dim=1)
        ctx.save_for_backward(odds, totals, picks)
        return totals.log() + peaks[:, 0], picked

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, by_row: Tensor, by_pick: Tensor) -> tuple[Tensor | None, ...]:
        odds, totals, (rows, columns) = ctx.saved_tensors
        grad = torch.mul(odds, (by_row / totals)[:, None], out=buffers.empty(*odds.shape))
        grad.view(-1).index_add_(0, rows * odds.shape[1] + columns, by_pick)
        return grad, None, None, None


class _InOneBuffer(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, scores: Tensor, mask: Tensor, scale: float, offsets: Tensor) -> Tensor:
        logits = torch.add(offsets, scores, alpha=scale, out=buffers.empty(*scores.shape))
        torch.where(mask, logits, logits.new_tensor(_NOTHING), out=logits)
        peaks = logits.clamp_(min=_NOTHING).amax(dim=1, keepdim=True)
        odds = logits.sub_(peaks).exp_()
        totals, has_entry = odds.sum(dim=1), peaks[:, 0] != _NOTHING
        ctx.save_for_backward(odds, has_entry * scale / totals)
        return totals.log() + peaks[:, 0]

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        odds, factors = ctx.saved_tensors
        return torch.mul(odds, (grad * factors)[:, None], out=buffers.empty(*odds.shape)), None, None, None
