"""Finds the user's own code that a run trains with, so that an edit to it is not resumed over."""

import ast
import importlib.util
import inspect
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from types import CodeType, ModuleType

from gigl_like.config.components import find_class
from gigl_like.config.config import Config
from gigl_like.config.errors import InputError
from gigl_like.config.multi_task import tasks_of

_LIBRARIES = ("gigl_like", "torch", "torch_geometric", *sys.stdlib_module_names)


def user_code(config: Config) -> list[str]:
    """The source, less comments and layout, of the classes that the config names and the local modules they import."""
    sources: dict[str, str] = {}
    for named_class in _named_classes(config):
        for ancestor in named_class.__mro__:
            if _is_library(ancestor.__module__):
                continue
            if _source_file(module := sys.modules[ancestor.__module__]):
                _add_module(module, sources)
            else:  # It was typed into a notebook or a prompt.
                methods = filter(inspect.isfunction, vars(ancestor).values())
                sources[ancestor.__qualname__] = repr([_instructions(method.__code__) for method in methods])
    return sorted(sources.values())


def _named_classes(config: Config) -> Iterator[type]:
    trainer = config.pb.trainer_config
    specs = [trainer.cls_path, *(task.cls_path for task in tasks_of(config.pb).values())]
    for name in (*specs, config.pb.model_config.conv.name, trainer.optimizer.name, trainer.scheduler.name):
        if "." in name and not _is_library(name):
            with suppress(InputError):  # A wrong name is reported where it is used.
                yield find_class(config, "", name, {}, object)


def _add_module(module: ModuleType, sources: dict[str, str]) -> None:
    if module.__name__ in sources or not (file := _source_file(module)):
        return
    tree = ast.parse(file.read_bytes())
    sources[module.__name__] = ast.unparse(tree)
    for name in _imported_names(tree, module.__package__):
        if name in sys.modules and not _is_library(name) and not _is_installed(sys.modules[name]):
            _add_module(sys.modules[name], sources)


def _imported_names(tree: ast.Module, package: str | None) -> Iterator[str]:
    for statement in tree.body:
        if isinstance(statement, ast.Import):
            yield from (alias.name for alias in statement.names)
        elif isinstance(statement, ast.ImportFrom):
            parent = importlib.util.resolve_name("." * statement.level + (statement.module or ""), package)
            yield parent
            yield from (f"{parent}.{alias.name}" for alias in statement.names)


def _source_file(module: ModuleType) -> Path | None:
    file = Path(getattr(module, "__file__", None) or "")
    return file if file.suffix == ".py" and file.is_file() else None


def _is_library(dotted_name: str) -> bool:
    return dotted_name.partition(".")[0] in _LIBRARIES


def _is_installed(module: ModuleType) -> bool:
    file = _source_file(module)
    return file is not None and file.is_relative_to(sysconfig.get_path("purelib"))


def _instructions(code: CodeType) -> object:
    constants = [_instructions(value) if isinstance(value, CodeType) else value for value in code.co_consts]
    return code.co_code, code.co_names, constants
