"""From text to YAML nodes, within limits. Aliases can make a short file stand for an endless or enormous one."""

from typing import Any, NoReturn

import yaml

from gigl_like.config.errors import InputError, quote

MAX_BYTES = 1 << 20
_MAX_DEPTH = 32
_MAX_VALUES = 100_000
_MAX_CHARACTERS = 8 * MAX_BYTES


def compose(text: str, source: str, has_lines: bool) -> yaml.Node | None:
    """Raises InputError, which names `source`."""
    try:
        return _Composer(text, source, has_lines).get_single_node()
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        line = f", line {mark.line + 1}" if mark and has_lines else ""
        begun = f" ({error.context} from line {error.context_mark.line + 1})" if error.context_mark else ""
        remedy = "Indent with spaces, and put quotes around a value that holds any of * : # , [ ] { }."
        if "\u00a0" in text:
            number = text.count("\n", 0, text.index("\u00a0")) + 1
            remedy += f" Line {number} has a no-break space, as pasted text may: type a plain one."
        raise InputError(f"{source}{line}: not valid YAML: {error.problem}{begun}. {remedy}") from None
    except (yaml.YAMLError, ValueError, OverflowError) as error:  # The last two are from escapes such as \UFFFFFFFF.
        raise InputError(f"{source}: not valid YAML: {error}") from None


class _Composer(yaml.SafeLoader):
    """It counts as if each alias were written out, and so stops before anything walks one."""

    def __init__(self, text: str, source: str, has_lines: bool) -> None:
        super().__init__(text)
        self._source, self._has_lines = source, has_lines
        self._depth = self._deepest = self._values = self._characters = 0
        self._sizes: dict[str | None, tuple[int, int, int]] = {}  # By anchor: its depth, values and characters.

    def compose_node(self, parent: Any, index: Any) -> Any:
        event = self.peek_event()
        if isinstance(event, yaml.AliasEvent):
            node = super().compose_node(parent, index)
            # An alias within its own anchor has no size yet, and no end.
            self._count(event, *self._sizes.get(event.anchor, (_MAX_DEPTH + 1, 0, 0)))
            return node
        text = getattr(event, "value", "")
        if event.tag and event.tag != "!" and not event.tag.startswith("tag:yaml.org,2002:"):
            self._fail(event, f"the tag {quote(event.tag)} is not read. Write the value itself, in quotes.")
        if not text.isascii() and any("\ud800" <= character <= "\udfff" for character in text):
            self._fail(event, f"{text[:80]!a} holds half of a character. Write the character itself.")
        deepest, values, characters = self._deepest, self._values, self._characters
        self._deepest = 0
        self._count(event, 1, 1, len(text))
        self._depth += 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        if event.anchor:
            size = (self._deepest - self._depth, self._values - values, self._characters - characters)
            self._sizes[event.anchor] = size
        self._deepest = max(self._deepest, deepest)
        return node

    def _count(self, event: Any, depth: int, values: int, characters: int) -> None:
        self._deepest = max(self._deepest, self._depth + depth)
        self._values += values
        self._characters += characters
        if self._deepest > _MAX_DEPTH:
            self._fail(event, f"values are nested more than {_MAX_DEPTH} deep. Flatten them.")
        if self._values > _MAX_VALUES or self._characters > _MAX_CHARACTERS:
            self._fail(
                event,
                f"with its aliases written out, the config holds more than {_MAX_VALUES:,} values or "
                f"{_MAX_CHARACTERS:,} characters. Name columns by glob, and keep data in tables.",
            )

    def _fail(self, event: Any, problem: str) -> NoReturn:
        line = f", line {event.start_mark.line + 1}" if self._has_lines else ""
        raise InputError(f"{self._source}{line}: {problem}")
