"""A module for each node or edge type."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from torch import nn

from gigl_like.config.graph_types import EdgeType


class ByType(nn.Module):
    """Unlike `ModuleDict`, it takes any name, such as `type` or `a.b`. Saved weights are named by the escaped type."""

    def __init__(self, modules: Mapping[Any, nn.Module]) -> None:
        super().__init__()
        self._keys: dict[Any, str] = {}
        for owner, module in modules.items():
            parts = owner if isinstance(owner, EdgeType) else [owner]
            self._keys[owner] = "<" + ",".join(quote(part, safe="").replace(".", "%2E") for part in parts) + ">"
            self.add_module(self._keys[owner], module)

    def __contains__(self, owner: object) -> bool:
        return owner in self._keys

    def __getitem__(self, owner: object) -> Any:
        return self._modules[self._keys[owner]]

    def get(self, owner: object) -> Any:
        return self[owner] if owner in self._keys else None
