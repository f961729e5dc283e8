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
        for kind, module in modules.items():
            parts = kind if isinstance(kind, EdgeType) else [kind]
            self._keys[kind] = "<" + ",".join(quote(part, safe="").replace(".", "%2E") for part in parts) + ">"
            self.add_module(self._keys[kind], module)

    def __contains__(self, kind: object) -> bool:
        return kind in self._keys

    def __getitem__(self, kind: object) -> Any:
        return self._modules[self._keys[kind]]

    def get(self, kind: object) -> Any:
        return self[kind] if kind in self._keys else None
