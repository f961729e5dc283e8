"""Takes back changes to the live graph: those of an append that failed, and all those of a row that is only scored."""

from collections.abc import Callable, Iterator, MutableMapping
from contextlib import contextmanager
from functools import partial
from typing import Any


class Undo:
    """Every change is made within `kept` or `trial`, which may be nested."""

    def __init__(self) -> None:
        self._steps: list[Callable[[], Any]] = []
        self._depth = 0

    @property
    def is_open(self) -> bool:
        return self._depth > 0

    def record(self, step: Callable[[], Any]) -> None:
        """`step` takes back a change that is about to be made."""
        self._steps.append(step)

    def set_item(self, mapping: MutableMapping[Any, Any], key: Any, value: Any) -> None:
        if key in mapping:
            self.record(partial(mapping.__setitem__, key, mapping[key]))
        else:
            self.record(partial(mapping.pop, key, None))
        mapping[key] = value

    def set_attribute(self, owner: object, name: str, value: Any) -> None:
        self.set_item(vars(owner), name, value)

    @contextmanager
    def kept(self) -> Iterator[None]:
        """The block's changes stay, unless it raises."""
        mark, self._depth = len(self._steps), self._depth + 1
        try:
            yield
        except BaseException:
            self._back_to(mark)
            raise
        finally:
            self._depth -= 1
            if not self._depth:
                self._steps.clear()

    @contextmanager
    def trial(self) -> Iterator[None]:
        """The block's changes end with it."""
        with self.kept():
            mark = len(self._steps)
            yield
            self._back_to(mark)

    def _back_to(self, mark: int) -> None:
        while len(self._steps) > mark:
            self._steps.pop()()
