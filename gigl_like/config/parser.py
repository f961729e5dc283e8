"""Fills a protobuf message from YAML nodes.

The nodes are walked along the message's descriptor, so a value's type comes from its field and not from YAML's
guesses (`010` is not 8, `no` is not false), and every error has a line.
"""

import math
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NoReturn

import yaml
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message

from gigl_like.config.compose import compose
from gigl_like.config.errors import InputError, quote, suggest
from gigl_like.config.fields import STRUCT, TEXT_LIST, element, is_list, is_map, rule_of

BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_NUMBER = re.compile(r"[-+]?((0|[1-9]\d{0,14})(\.\d*)?|\.\d+)([eE][-+]?\d+)?")
_MAX_PROBLEMS = 20
_MAX_NAME = 256  # Each value under a name keeps a copy of it, in its path.


def is_null(node: yaml.Node) -> bool:
    return node.tag == "tag:yaml.org,2002:null"


def _items(node: yaml.Node) -> list[yaml.Node]:
    return node.value if isinstance(node, yaml.SequenceNode) else [node]


class Parser:
    """Reads one source: a file, or one `--set`. `places` records where each field was given, by dotted path."""

    def __init__(self, source: str, folder: Path, places: dict[str, str], has_lines: bool = True) -> None:
        self._source, self._folder, self._places, self._has_lines = source, folder, places, has_lines
        self.spellings: dict[str, str] = {}  # The text of each free value that was read as a number.

    def compose(self, text: str) -> yaml.Node | None:
        return compose(text, self._source, self._has_lines)

    def message(self, message: Message, node: yaml.Node, path: str = "") -> None:
        if message.DESCRIPTOR.full_name == STRUCT:
            message.update(self._free_mapping(node, path))  # type: ignore[attr-defined]
            return
        if message.DESCRIPTOR.full_name == TEXT_LIST:
            self._text_list(message, node, path)
            return
        if message.DESCRIPTOR.name == "Component" and isinstance(node, yaml.ScalarNode):
            self.field(message, message.DESCRIPTOR.fields_by_name["name"], node, f"{path}.name")
            return
        seen: dict[str, str] = {}
        problems: list[str] = []
        for key, value in self._pairs(node, path):
            try:
                field = self.find(message, key.value, path, key)
                group = field.containing_oneof.name if field.containing_oneof else field.name
                if group in seen:
                    both = "is given twice" if seen[group] == field.name else f"cannot be given with {seen[group]}"
                    self._fail(key, f"{field.name} {both}. Keep one.")
                seen[group] = field.name
                inner = f"{path}.{field.name}".lstrip(".")
                self.field(message, field, value, inner)
                self._places[inner] = self.place(key)
            except InputError as error:  # The other fields are still read, so that one run shows all the mistakes.
                problems += str(error).splitlines()
            if len(problems) >= _MAX_PROBLEMS:
                break
        if problems:
            raise InputError("\n".join(problems))

    def find(self, message: Message, name: str, path: str, node: yaml.Node) -> Any:
        """The field with this snake_case or camelCase name."""
        fields = message.DESCRIPTOR.fields
        for field in fields:
            if name in (field.name, field.camelcase_name):
                return field
        known = [field.name for field in fields]
        self._fail(node, f"{path or 'the config'} has no field {quote(name)}. {suggest(name, known)}")

    def field(self, message: Message, field: Any, node: yaml.Node, path: str) -> None:
        """Sets a field. A mapping is merged into what is there; any other value replaces it."""
        self._places[path] = self.place(node)
        if field.name.endswith(("delimiter", "separator")) and node.value == "~":  # To YAML, a bare tilde is null.
            node = yaml.ScalarNode("tag:yaml.org,2002:str", "~", node.start_mark)
        if is_null(node) or is_list(field):
            message.ClearField(field.name)
        target = getattr(message, field.name)
        if is_null(node):
            return
        if is_map(field):
            for key, value in self._pairs(node, path):
                self._places[f"{path}.{key.value}"] = self.place(key)
                if element(field).message_type is None:
                    target.pop(key.value, None)
                    if not is_null(value):
                        target[key.value] = self.scalar(field, value, f"{path}.{key.value}")
                elif not is_null(value):
                    self.message(target[key.value], value, f"{path}.{key.value}")
        elif is_list(field):
            for index, item in enumerate(_items(node)):
                self._places[f"{path}.{index}"] = self.place(item)
                if field.message_type is None:
                    target.append(self.scalar(field, item, path))
                else:
                    self.message(target.add(), item, f"{path}.{index}")
        elif field.message_type is None:
            setattr(message, field.name, self.scalar(field, node, path))
        else:
            target.SetInParent()
            self.message(target, node, path)

    def scalar(self, field: Any, node: yaml.Node, path: str) -> Any:
        if not isinstance(node, yaml.ScalarNode):
            self._fail(node, f"{path} takes a single value, not a list or a mapping.")
        rule, text = rule_of(field), node.value
        if element(field).type == FieldDescriptor.TYPE_STRING:
            if rule.choices and (text := text.strip().lower()) not in rule.choices:
                self._fail(node, f"{path} cannot be {quote(node.value)}. {suggest(text, rule.choices)}")
            if "\0" in text or (rule.path and not text):
                self._fail(node, f"{path} cannot be {quote(text)}. Give a value, or leave the field out.")
            if rule.path and "://" not in text:
                return os.path.normpath(self._folder / os.path.expanduser(text))  # noqa: PTH111 - it never raises
            return text
        if field.type == FieldDescriptor.TYPE_BOOL:
            if text.strip().lower() not in BOOLEANS:
                self._fail(node, f"{path} must be true or false, not {quote(text)}.")
            return BOOLEANS[text.strip().lower()]
        return self._number(field, node, path)

    def _number(self, field: Any, node: yaml.Node, path: str) -> float:
        rule, whole = rule_of(field), field.type == FieldDescriptor.TYPE_INT32
        try:
            value = float(node.value)
        except ValueError:
            value = math.nan
        if not math.isfinite(value) or (whole and not (value.is_integer() and abs(value) < 2**31)):
            wanted = "a whole number below 2^31" if whole else "a number, such as 0.25"
            self._fail(node, f"{path} must be {wanted}, not {quote(node.value)}.")
        if rule.HasField("at_least") and value < rule.at_least:
            self._fail(node, f"{path} must be at least {rule.at_least:g}, not {node.value}.")
        if rule.HasField("below") and value >= rule.below:
            self._fail(node, f"{path} must be below {rule.below:g}, not {node.value}.")
        return int(value) if whole else value

    def _text_list(self, values: Any, node: yaml.Node, path: str) -> None:
        """Each item is taken as it is typed, so `null`, `NA` and `-1` are all text."""
        values.ClearField("values")
        for item in _items(node):
            if not isinstance(item, yaml.ScalarNode):
                self._fail(item, f"{path} takes a list of single values.")
            values.append(item.value)

    def _free_mapping(self, node: yaml.Node, path: str, depth: int = 0) -> dict[str, Any]:
        values = {}
        for key, value in self._pairs(node, path):
            self._places[f"{path}.{key.value}"] = self.place(key)
            values[key.value] = self._free_value(value, f"{path}.{key.value}", depth + 1)
        return values

    def _free_value(self, node: yaml.Node, path: str, depth: int) -> Any:
        """A value with no declared type. One that a double would alter, such as `010` or a long id, stays text."""
        if depth > 16:  # Protobuf refuses to read a message that is much deeper.
            self._fail(node, "values are nested more than 16 deep. Flatten them.")
        if isinstance(node, yaml.MappingNode):
            return self._free_mapping(node, path, depth)
        if isinstance(node, yaml.SequenceNode):
            return [self._free_value(item, f"{path}.{index}", depth + 1) for index, item in enumerate(node.value)]
        if is_null(node):
            return None
        if isinstance(node, yaml.ScalarNode) and node.style is None:
            if node.value.lower() in ("true", "false"):
                return BOOLEANS[node.value.lower()]
            if _NUMBER.fullmatch(node.value) and math.isfinite(float(node.value)):
                self.spellings[path] = node.value
                return float(node.value)
        return node.value

    def _pairs(self, node: yaml.Node, path: str) -> Iterator[tuple[yaml.Node, yaml.Node]]:
        """A mapping's entries, then those that `<<` merges into it and that it does not override."""
        if not isinstance(node, yaml.MappingNode):
            self._fail(
                node, f"{path or 'the config'} must be a mapping of `name: value`, with a space after the colon."
            )
        seen: set[str] = set()
        merged: list[yaml.Node] = []
        for key, value in node.value:
            if key.tag == "tag:yaml.org,2002:merge":
                merged += _items(value)
            elif not isinstance(key, yaml.ScalarNode):
                self._fail(key, "a name must be a single value, not a list or a mapping.")
            elif key.value in seen:
                self._fail(key, f"{key.value} is given twice. Keep one.")
            elif len(key.value) > _MAX_NAME:
                self._fail(key, f"the name {quote(key.value)} is over {_MAX_NAME} characters long. Shorten it.")
            else:
                seen.add(key.value)
                yield key, value
        for other in merged:
            for key, value in self._pairs(other, path):
                if key.value not in seen:
                    seen.add(key.value)
                    yield key, value

    def place(self, node: yaml.Node) -> str:
        return f"{self._source}, line {node.start_mark.line + 1}" if self._has_lines else self._source

    def _fail(self, node: yaml.Node, problem: str) -> NoReturn:
        raise InputError(f"{self.place(node)}: {problem}")
