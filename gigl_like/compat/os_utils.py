"""Finds what a GiGL spec's arguments name."""

import pkgutil
from typing import Any

from gigl_like.compat import encoders
from gigl_like.compat.link_tasks import Retrieval
from gigl_like.config.errors import quote

_ENCODERS = ("GAT", "GATv2", "GIN", "GINE", "GraphSAGE", "HGT", "Transformer")
_OFFERED = {name: getattr(encoders, name) for name in _ENCODERS} | {"Retrieval": Retrieval}


def import_obj(obj_path: str) -> Any:
    """A path into GiGL's package gives our class of the same name. Raises ImportError."""
    if obj_path.startswith("gigl."):
        if (name := obj_path.rpartition(".")[2]) not in _OFFERED:
            raise ImportError(f"GiGL's {quote(name)} is not offered. Name your own, or one of {', '.join(_OFFERED)}.")
        return _OFFERED[name]
    try:
        return pkgutil.resolve_name(obj_path)
    except (AttributeError, ValueError) as error:
        raise ImportError(f"{quote(obj_path)} cannot be imported: {error}") from None
