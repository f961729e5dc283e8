"""Lists all that a program or a config can name: Python, the commands, the routes, the fields and the built-ins."""

import argparse
import dataclasses
import enum
import importlib
import inspect
import json
import pkgutil
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from google.protobuf.descriptor_pb2 import FieldDescriptorProto

from gigl_like._cli import main
from gigl_like._config import gigl_fields, text
from gigl_like._config.fields import element, is_list, is_map, rule_of
from gigl_like._online.server import make_app
from gigl_like._pipeline import observers, specs
from gigl_like._proto.gbml_config_pb2 import GbmlConfig
from gigl_like._training import optimizer, schedule
from gigl_like.nn import _lookup
from tools.release.compatibility import Surface

Items = Iterator[tuple[str, dict[str, Any]]]
_MODULES = ("gigl_like", "gigl_like.nn", "gigl_like.tasks", "gigl_like.compat")
# The package makes these, so their constructors are no promise.
_RECEIVED = re.compile(r"(Batch|\.Config|PbWrapper|Result|\.Prediction|Recommendation|Explanation)$")


def current() -> Surface:
    found = [*_python(), *_commands(), *_routes(), *_fields(GbmlConfig.DESCRIPTOR), *_built_ins()]
    return {name: {key: each for key, each in facts.items() if each is not None} for name, facts in found}


def save(file: Path) -> None:
    """As YAML, with one line for each name."""
    lines = (f"{json.dumps(name)}: {json.dumps(facts)}\n" for name, facts in current().items())
    file.write_text("".join(lines), encoding="utf-8")


def _python() -> Items:
    modules = list(map(importlib.import_module, _MODULES))
    public = {f"{each.__name__}.{name}": getattr(each, name) for each in modules for name in each.__all__}
    for name, value in public.items():
        if inspect.isclass(value) and _is_ours(value):
            yield from _class(name, value, public)
        elif inspect.isfunction(value):
            yield from _signature(name, value)
        else:
            yield name, {}


def _is_ours(kind: type) -> bool:
    return kind.__module__.startswith("gigl_like.")


def _class(name: str, kind: type, public: dict[str, Any]) -> Items:
    """What a public base has is listed there."""
    bases = {key: each for key, each in public.items() if each in kind.__mro__[1:] and _is_ours(each)}
    yield name, {"bases": sorted(bases) or None}
    if not (_RECEIVED.search(name) or issubclass(kind, enum.Enum | Exception) or kind.__init__ is object.__init__):
        yield from _signature(f"{name}()", kind.__init__)
    inherited = {each for base in bases.values() for each in _members(base)}
    for member in sorted(_members(kind) - inherited | ({"Args"} & set(dir(kind)))):
        value = inspect.getattr_static(kind, member, None)
        if inspect.isclass(value) or inspect.isfunction(value) or isinstance(value, classmethod):
            yield from _signature(f"{name}.{member}", getattr(kind, member))
        else:
            yield f"{name}.{member}", {}


def _members(kind: type) -> set[str]:
    """An instance's attribute counts if a docstring lists it, and the class's source does set it."""
    found = {each.name for each in dataclasses.fields(kind)} if dataclasses.is_dataclass(kind) else set()
    for each in filter(_is_ours, kind.__mro__):
        listed = re.findall(r"^ +(\w+): ", (each.__doc__ or "").partition("Attributes:")[2], re.MULTILINE)
        found |= {name for name in listed if re.search(rf"self\.{name}\b.* = ", inspect.getsource(each))}
        found |= {*vars(each), *vars(each).get("__annotations__", ())}
    return {name for name in found if not name.startswith("_") or name == "__len__"}


def _signature(name: str, function: Any, skipped: str = "self") -> Items:
    yield name, {"callable": True}
    for position, each in enumerate(
        one for one in inspect.signature(function).parameters.values() if one.name != skipped
    ):
        stars = {each.VAR_POSITIONAL: "*", each.VAR_KEYWORD: "**"}.get(each.kind)  # type: ignore[call-overload]
        yield (
            f"{name} > {stars or each.name}",
            {
                "position": None if stars or each.kind == each.KEYWORD_ONLY else position,
                "positional_only": each.kind == each.POSITIONAL_ONLY or None,
                "required": (each.default is each.empty and not stars) or None,
                "default": None if each.default is each.empty else repr(each.default),
                "choices": list(get_args(each.annotation)) if get_origin(each.annotation) is Literal else None,
            },
        )


def _commands() -> Items:
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    yield from ((f"extra {name}", {}) for name in project["optional-dependencies"] if name != "dev")
    for name in project["scripts"]:
        yield from _flags(main.parser_of(name))


def _flags(parser: argparse.ArgumentParser) -> Items:
    yield (name := f"command {parser.prog}"), {}
    for action in (each for each in parser._actions if each.dest != "help"):
        if isinstance(action, argparse._SubParsersAction):
            yield from (item for each in action.choices.values() for item in _flags(each))
            continue
        for flag in action.option_strings or [action.dest]:
            default = None if action.default in (None, argparse.SUPPRESS) else str(action.default)
            facts = {"required": action.required or None, "default": default, "values": action.nargs}
            yield f"{name} > {flag}", facts | {"choices": action.choices and list(action.choices)}


def _routes() -> Items:
    described = make_app(None, "").openapi()  # type: ignore[arg-type]

    def fields(message: dict[str, Any]) -> dict[str, Any]:
        schema = message.get("content", {}).get("application/json", {}).get("schema", {})
        return described["components"]["schemas"].get(schema.get("items", schema).get("$ref", "").split("/")[-1], {})

    for path, methods in described["paths"].items():
        for method, route in methods.items():
            answer, body = route["responses"]["200"], fields(route.get("requestBody", {}))
            yield (
                (name := f"route {method.upper()} {path}"),
                {"gives": answer["content"]["application/json"]["schema"].get("type", "object")},
            )
            for key, each in body.get("properties", {}).items():
                limits = {"at_least": each.get("minimum"), "at_most": each.get("maximum", each.get("maxItems"))}
                facts = {"required": key in body["required"] or None, "default": each.get("default")}
                yield f"{name} > {key}", facts | limits | {"choices": _json_types(each)}
            yield from ((f"{name} gives {key}", {}) for key in fields(answer).get("properties", ()))


def _json_types(schema: dict[str, Any]) -> list[str]:
    if "items" in schema:
        return [f"array of {each}" for each in _json_types(schema["items"])]
    return [name for each in schema.get("anyOf", ()) for name in _json_types(each)] or [schema["type"]]


def _fields(message: Any) -> Items:
    yield (name := f"message {message.full_name}"), {}
    for field in message.fields:
        rule, child, oneof = rule_of(field), element(field).message_type, field.containing_oneof
        facts = {
            "number": field.number,
            "type": child.full_name if child else FieldDescriptorProto.Type.Name(field.type),
            "form": "map"
            if is_map(field)
            else "list"
            if is_list(field)
            else "optional"
            if field.has_presence
            else None,
            "oneof": oneof.name if oneof and not oneof.name.startswith("_") else None,
        }
        given = {each.name: list(value) if is_list(each) else value for each, value in rule.ListFields()}
        # Checkpoints are found by the values that differ from the defaults, so a field cannot even gain one.
        facts["fixed_default"] = given.pop("default", None)
        yield f"{name} > {field.name}", facts | given
        if child and child.full_name.startswith("gigl_like."):
            yield from _fields(child)


def _built_ins() -> Items:
    for kind, paths in (("conv", _lookup._BUILT_IN), ("tracker", observers._BUILT_IN)):
        for name, path in paths.items():
            is_ours = path.startswith("gigl_like.")
            yield from _arguments(f"{kind} {name}", pkgutil.resolve_name(path) if is_ours else None)
    for name in schedule._CURVES:
        yield from _arguments(f"scheduler {name}", schedule._CurveArgs)
    yield from _arguments("text_encoder", text.TextArgs)
    yield "text_encoder's name", {"fixed_default": text._DEFAULT}
    rules = gigl_fields.FIELDS | gigl_fields.BUILT_IN_ARGS | gigl_fields.SPECS
    yield from ((f"GiGL's {path}", {}) for path, rule in rules.items() if not isinstance(rule, gigl_fields.Refusal))
    for kind, paths in (("spec", specs._PATHS), ("optimizer", optimizer._BUILT_IN), ("scheduler", schedule._CLASSES)):
        yield from ((f"{kind} {name}", {"class": path}) for name, path in paths.items())


def _arguments(name: str, kind: type | None) -> Items:
    """Those that a config's `args` may give, which have no order."""
    for key, facts in _signature(name, kind, skipped="sizes") if kind else [(name, {})]:
        yield key, facts | {"position": None, "callable": None}
