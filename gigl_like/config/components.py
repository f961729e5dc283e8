"""Finds the classes that a config names, and checks the arguments that it gives them."""

import importlib
import inspect
import sys
import types
import typing
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

from google.protobuf.json_format import MessageToDict
from google.protobuf.struct_pb2 import Struct

from gigl_like.config.config import Config
from gigl_like.config.errors import quote, suggest
from gigl_like.config.parser import BOOLEANS


def find_class(config: Config, path: str, name: str, built_in: Mapping[str, str], base: type) -> Any:
    """The subclass of `base` that a short name or dotted path stands for. `path` is the field, for errors."""
    module_name, _, class_name = built_in.get(name.lower(), name).rpartition(".")
    if not module_name or module_name.startswith("."):
        raise config.error(path, f"{quote(name)} is not built in, nor a dotted class path. {suggest(name, built_in)}")
    known_dirs = config.pb.shared_config.module_dirs
    folders = dict.fromkeys([str(config.folder), *known_dirs, str(Path.cwd())])
    # They come last, so that a file there cannot hide an installed package.
    sys.path += [folder for folder in folders if folder not in sys.path]
    try:
        module = importlib.import_module(module_name)
    except ModuleNotFoundError as error:
        if not f"{module_name}.".startswith(f"{error.name}."):
            raise  # The module is there, and one of its own imports failed.
        problem = f"there is no module {quote(module_name)}. Install it, or put it in {config.folder}."
        raise config.error(path, problem) from None
    cls = getattr(module, class_name, None)
    if not (isinstance(cls, type) and issubclass(cls, base)):
        known = [key for key, value in vars(module).items() if isinstance(value, type) and issubclass(value, base)]
        where = getattr(module, "__file__", None) or module_name
        raise config.error(path, f"{where} has no {base.__name__} {quote(class_name)}. {suggest(class_name, known)}")
    # Recorded, so that the resolved config finds the module from the output folder too.
    home = Path(getattr(module, "__file__", None) or "/").parents[: module_name.count(".") + 2]
    if name.lower() not in built_in and not module_name.startswith("gigl_like."):
        known_dirs.extend([folder for folder in folders if Path(folder) in home and folder not in known_dirs])
    return cls


def parameters(target: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    """The parameters that can be given by name."""
    declared = inspect.signature(target).parameters
    by_name = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)
    return {name: parameter for name, parameter in declared.items() if parameter.kind in by_name}


def arguments(
    config: Config, path: str, given: Struct, target: Any, supplied: Collection[str] = (), also: Collection[str] = ()
) -> dict[str, Any]:
    """Keyword arguments for the class `target`, converted to its annotated types.

    `supplied` are the parameters that the caller fills itself. `also` are names that `target` takes in `**kwargs`.
    """
    known = {name: parameter for name, parameter in parameters(target).items() if name not in supplied}
    try:
        hints = typing.get_type_hints(target.__init__) | typing.get_type_hints(target)
    except NameError:  # Annotations that name something imported only for type checkers.
        hints = {}
    values = {}
    for name, value in sorted(MessageToDict(given).items()):
        if name not in known and name not in also:
            raise config.error(f"{path}.{name}", f"{path} has no argument {quote(name)}. {suggest(name, known)}")
        try:
            values[name] = _convert(value, hints.get(name, Any))
            if _is_text(values[name]):
                given[name] = config.as_typed(f"{path}.{name}", value)
                values[name] = _convert(MessageToDict(given)[name], hints.get(name, Any))
        except ValueError:
            wanted = inspect.formatannotation(hints[name])
            raise config.error(f"{path}.{name}", f"{path}.{name} must be {wanted}, not {quote(value)}.") from None
    for name, parameter in known.items():
        if parameter.default is parameter.empty and name not in values:
            raise config.error(path, f"{path} needs the argument {quote(name)}. Add it.")
    return values


def _is_text(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(map(_is_text, value))
    return isinstance(value, str)


def _convert(value: Any, hint: Any) -> Any:
    """Raises ValueError if the value cannot be of that type. A Struct holds every number as a double."""
    origin, options = typing.get_origin(hint) or hint, typing.get_args(hint)
    if origin in (typing.Union, types.UnionType):
        # Text would accept a number too, so it is tried last.
        for option in sorted(options, key=lambda option: (option not in (int, float, bool), option is str)):
            try:
                return _convert(value, option)
            except ValueError:
                continue
        raise ValueError
    if origin in (list, tuple) and isinstance(value, list):
        item_hint = options[0] if len(set(options) - {...}) == 1 else Any
        return origin(_convert(item, item_hint) for item in value)
    if isinstance(value, list):
        value = [_convert(item, Any) for item in value]
    elif isinstance(value, dict):
        value = {key: _convert(item, Any) for key, item in value.items()}
    elif isinstance(value, float) and value.is_integer():
        value = int(value)
    if origin is bool and str(value).lower() in BOOLEANS:
        return BOOLEANS[str(value).lower()]
    if origin in (int, float, str) and type(value) in (int, float, str):
        return origin(str(value))
    if origin is typing.Literal and value not in options:
        raise ValueError
    if origin in (bool, int, float, str, list, tuple, dict, types.NoneType) and type(value) is not origin:
        raise ValueError
    if origin not in (Any, typing.Literal) and getattr(origin, "__name__", "") == "Tensor":
        raise ValueError
    return value
