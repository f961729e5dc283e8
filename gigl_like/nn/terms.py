"""The sums that a conv is made of, and the activation that follows it, in plain torch for any device and dtype."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gigl_like.sampling.batch.sample import Runs


@dataclass(frozen=True)
class Term:
    """Row i is `scale[i] * sum(coef[e] * x[col[e]] for e in ptr[i]:ptr[i + 1]) + own_scale[i] * x[own[i]]`.

    Either half may be absent. `coef` and `own_scale` default to 1. Only `x` gets a gradient.
    """

    x: Tensor
    ptr: Tensor | None = None
    col: Tensor | None = None
    coef: Tensor | None = None
    scale: Tensor | None = None
    own: Tensor | None = None
    own_scale: Tensor | None = None
    runs: Runs | None = None  # As in `Neighbours`.
    is_x: bool = False  # Whether it is `x` itself, which then needs no copy.

    @classmethod
    def of(cls, x: Tensor) -> "Term":
        return cls(x, own=torch.arange(len(x), dtype=torch.int32, device=x.device), is_x=True)

    def __len__(self) -> int:
        return len(self.own if self.own is not None else self.scale)  # type: ignore[arg-type]

    def evaluate(self) -> Tensor:
        parts = []
        if self.ptr is not None and self.col is not None and self.scale is not None:
            coef = None if self.coef is None else self.coef.to(self.x.dtype)
            total = F.embedding_bag(
                self.col.long(), self.x, self.ptr, mode="sum", per_sample_weights=coef, include_last_offset=True
            )
            parts.append(total * self.scale[:, None])
        if self.own is not None:
            rows = self.x.index_select(0, self.own)
            parts.append(rows if self.own_scale is None else rows * self.own_scale[:, None])
        return sum(parts[1:], parts[0])


def sum_by(rows: Tensor, group: Tensor, count: int) -> Tensor:
    """[count, width]: the sum of each group's rows."""
    return rows.new_zeros(count, rows.shape[1]).index_add_(0, group, rows)


def sum_runs(values: Tensor, runs: Runs) -> Tensor:
    """The sum of each destination's slots."""
    parts = values.split([rows * slots for rows, slots in runs])
    return torch.cat([part.view(*run, *values.shape[1:]).sum(dim=1) for part, run in zip(parts, runs)])


class Activation(nn.Module):
    """dropout(relu(norm(x)))."""

    def __init__(self, dim: int, has_norm: bool = False, dropout: float = 0.0) -> None:
        super().__init__()
        self.norm, self.dropout = nn.LayerNorm(dim) if has_norm else None, dropout

    def forward(self, x: Tensor) -> Tensor:
        return F.dropout(torch.relu(x if self.norm is None else self.norm(x)), self.dropout, self.training)
