"""In format 1 an atom had only the first 57 of its inputs. The rest get weights of zero, and so change no result."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeVar

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gigl_like.config.graph_types import ATOM
from gigl_like.data.sources.chemistry import ATOM_DIM
from gigl_like.data.store.schema import Schema

_FORMER_DIM = 57
_State = TypeVar("_State")


def widen_schema(schema: Schema) -> Schema:
    return replace(schema, nodes={ATOM: replace(schema.nodes[ATOM], computed_dim=ATOM_DIM)})


def widen_profile(profile: list[list[Any]]) -> list[list[Any]]:
    """An entry is an owner, a column, a number of rows, and then lists with a value for each input."""
    widened = []
    for owner, column, rows, *statistics in profile:
        if owner == ATOM:
            statistics = [values + [0.0] * (ATOM_DIM - len(values)) for values in statistics]
        widened.append([owner, column, rows, *statistics])
    return widened


def former_shapes(model: nn.Module) -> dict[str, list[int]]:
    """The shapes that name a checkpoint of format 1. An axis may hold two atoms' inputs, as in EdgeConv."""
    former = {ATOM_DIM: _FORMER_DIM, 2 * ATOM_DIM: 2 * _FORMER_DIM}
    return {name: [former.get(size, size) for size in weight.shape] for name, weight in model.state_dict().items()}


def pad_weights(saved: _State, model: nn.Module) -> _State:
    """Fits a state dict to `model`, or a whole checkpoint, whose averages and moments are known by their shapes."""
    shapes = {name: weight.shape for name, weight in model.state_dict().items()}

    def pad(value: Any, name: Any = None) -> Any:
        if isinstance(value, Mapping):
            return {key: pad(item, key) for key, item in value.items()}
        if isinstance(value, list):
            return [pad(item) for item in value]
        if not isinstance(value, Tensor):
            return value
        candidates = [shapes[name]] if name in shapes else list(shapes.values())
        if value.shape in candidates:
            return value
        shape = next((shape for shape in candidates if _has_widened(value.shape, shape)), None)
        return value if shape is None else _widen(value, shape)

    return pad(saved)


def _has_widened(former: torch.Size, shape: torch.Size) -> bool:
    return len(former) == len(shape) and all(
        old == new or (old % _FORMER_DIM == 0 and new == old // _FORMER_DIM * ATOM_DIM)
        for old, new in zip(former, shape)
    )


def _widen(weight: Tensor, shape: torch.Size) -> Tensor:
    """Zeros follow each atom's inputs, along every axis that has grown."""
    for axis, size in enumerate(shape):
        if weight.shape[axis] != size:
            by_atom = weight.movedim(axis, -1).unflatten(-1, (-1, _FORMER_DIM))
            weight = F.pad(by_atom, (0, ATOM_DIM - _FORMER_DIM)).flatten(-2).movedim(-1, axis)
    return weight.contiguous()
