"""Which changes to the public surface would break a program or a config."""

import math
from collections.abc import Callable, Iterator
from typing import Any

Surface = dict[str, dict[str, Any]]  # Facts by name. A part of something is named `WHOLE > PART`.

# How a fact may change, from its old value to its new one. None is a fact that is absent. Any other must stay.
_MAY_CHANGE: dict[str, Callable[[Any, Any], bool]] = {
    "required": lambda old, new: not new,
    "default": lambda old, new: old is None,
    "choices": lambda old, new: new is None or (old is not None and set(old) <= set(new)),
    "bases": lambda old, new: set(old or ()) <= set(new or ()),
    "at_least": lambda old, new: new is None or new <= (-math.inf if old is None else old),
    **dict.fromkeys(("at_most", "below"), lambda old, new: new is None or new >= (math.inf if old is None else old)),
}


def breaks(released: Surface, current: Surface) -> Iterator[str]:
    for name, facts in released.items():
        if name not in current:
            yield f"{name} is gone"
            continue
        for fact in facts | current[name]:
            old, new = facts.get(fact), current[name].get(fact)
            if old != new and not (fact in _MAY_CHANGE and _MAY_CHANGE[fact](old, new)):
                yield f"{name}: {fact} was {old}, and is {new}"
    for name in current.keys() - released.keys():
        if current[name].get("required") and name.rpartition(" > ")[0] in released:
            yield f"{name} is new, and required"
