"""Finds a node by the user's id, in a few steps of a binary search."""

import bisect
import re
from decimal import Decimal
from typing import Any
from uuid import UUID

import numpy as np
import pyarrow as pa

from gigl_like.data.store.graph import Nodes

_INTEGER = re.compile(r"(0|-?[1-9][0-9]{0,19})(\.0+)?")


class Lookup:
    """Ids match as they do between tables: exactly, or else `9`, `9.0` and 9 are one."""

    def __init__(self, nodes: Nodes) -> None:
        self._ids = nodes.ids.chunk(0) if nodes.ids.num_chunks == 1 else nodes.ids.combine_chunks()
        self.is_text = not pa.types.is_integer(nodes.ids.type)
        self._sorted: Any = self._ids if self.is_text else self._ids.to_numpy()

    def own_form(self, given: Any) -> str | int | None:
        """As the store would hold it. None if it cannot be an id of this type."""
        given = (
            given.item()
            if isinstance(given, np.generic)
            else str(given)
            if isinstance(given, UUID | Decimal)
            else given
        )
        if isinstance(given, bool) or not isinstance(given, str | int | float) or given == "":
            return None
        if isinstance(given, float):
            given = int(given) if given.is_integer() and abs(given) < 2**53 else None
        if given is None or self.is_text:
            return given if given is None else str(given)
        found = _INTEGER.fullmatch(str(given))
        return int(found[1]) if found else None

    def find(self, given: Any) -> int | None:
        if (own := self.own_form(given)) is None:
            return None
        forms = [own]
        if isinstance(own, str) and (found := _INTEGER.fullmatch(own)):
            forms += [found[1], f"{found[1]}.0"]
        for each in forms:
            if (place := self.place(each)) < len(self._ids) and self._ids[place].as_py() == each:
                return place
        return None

    def place(self, own: Any) -> int:
        """Where an id is in the store's order, or would be."""
        if self.is_text:
            return bisect.bisect_left(self._ids, _order(own), key=lambda each: _order(each.as_py()))
        return bisect.bisect_left(self._sorted, own)


def _order(text: str) -> tuple[int, str]:
    return len(text), text
