"""Refuses the training settings that a spec's own loop, loss or metrics would ignore.

A loop may apply a setting itself, by reading it from the config. That has to be known before training, and a protobuf
message does not record what is read from it. So the spec's source is searched for the field's name.
"""

import dis
import inspect
import itertools
import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from types import CodeType
from typing import Any

from gigl_like.config.components import parameters
from gigl_like.config.config import Config
from gigl_like.config.graph_types import label_task, task_path
from gigl_like.runtime import terminal
from gigl_like.tasks.spec import ModelingTaskSpec, overrides

# What the built-in loop applies, each with the value that asks for nothing.
_LOOP_SETTINGS = {
    "scheduler": None,
    "ema_decay": 0,
    "accumulation_steps": 1,
    "max_grad_norm": 0,
    "val_every_num_steps": 0,
    "early_stop_patience": 0,
    "precision": "fp32",
    "should_shard_optimizer": False,
    "optimizer": None,
}
# A run chooses these where they are left out, so in the resolved config that it wrote they are nobody's request.
_CHOSEN = {"ema_decay", "early_stop_patience", "optimizer"}


def check_own_loop(given: Config, spec: ModelingTaskSpec) -> None:
    """`given` is the config as the user wrote it. Raises InputError, which names the settings."""
    if reaches_default(spec, "train"):
        return
    source = _source_of(spec)
    applied = set(re.findall(r"(?<!\bself)(?<!\bargs)\.(\w+)", source))
    if reaches_default(spec, "setup_for_training") and "self.optimizer" in source:
        applied.add("optimizer")
    if re.search(r"self\.optimizer *=[^=]", source) and not re.search(r"(?<!\bself)\.optimizer\b", source):
        applied.discard("optimizer")  # It is replaced by one of the loop's own.
    if "format_version" in given.places:
        applied |= _CHOSEN
    ignored = [
        field.name
        for field, value in given.pb.trainer_config.ListFields()
        if field.name in _LOOP_SETTINGS and value != _LOOP_SETTINGS[field.name] and field.name not in applied
    ]
    name = type(spec).__name__
    if ignored:
        pronoun = "them" if len(ignored) > 1 else "it"
        raise given.error(
            f"trainer_config.{ignored[0]}",
            f"{name} has its own loop, which would ignore {', '.join(ignored)}. Remove {pronoun} from trainer_config, "
            f"or read {pronoun} from gbml_config_pb.trainer_config in that loop, or define loss in place of train.",
        )
    if given.pb.trainer_config.HasField("num_epochs") and "num_epochs" not in applied:
        terminal.say(f"{name} has its own loop, which decides the number of epochs without num_epochs")


def check_weights_are_read(config: Config, spec: ModelingTaskSpec) -> None:
    if not label_task(config.pb).weight:
        return
    path, name = f"{task_path(config.pb)}.weight", type(spec).__name__
    if spec.label_kind == "none":
        raise config.error(path, f"{name} reads no labels, so it has nothing to weigh. Remove weight.")
    has_built_in_loss = reaches_default(spec, "loss") and reaches_default(spec, "train")
    if not has_built_in_loss and not re.search(r"(?<!\bself)\.weights\b", _source_of(spec)):
        problem = f"{name} has its own loss, which would ignore weight."
        raise config.error(path, f"{problem} Multiply each root's loss by batch.weights, or remove weight.")
    if overrides(spec, "metrics") and "weights" not in parameters(spec.metrics):
        problem = f"{name}.metrics would ignore weight."
        raise config.error(path, f"{problem} Give it a parameter called weights, and use it, or remove weight.")


def _source_of(spec: ModelingTaskSpec) -> str:
    """That of the user's classes, and of the functions in their modules."""
    classes = [cls for cls in type(spec).__mro__ if _is_users(cls)]
    members = [member for cls in classes for member in vars(cls).values()]
    members += [member for cls in classes for member in vars(sys.modules[cls.__module__]).values()]
    return _source(members)


def reaches_default(spec: ModelingTaskSpec, method: str) -> bool:
    """Whether every class that overrides the method also calls the one that it overrides."""
    methods = [vars(cls)[method] for cls in type(spec).__mro__ if _is_users(cls) and method in vars(cls)]
    return all(_calls_overridden(inspect.unwrap(override).__code__, method) for override in methods)


def _calls_overridden(code: CodeType, method: str) -> bool:
    """By `super()` or by a class's name. It is read from the bytecode, which a class typed at a prompt has too."""
    for owner, attribute in itertools.pairwise(step for step in dis.get_instructions(code) if "LOAD" in step.opname):
        names_class = str(owner.argval)[:1].isupper()
        is_super = "super" in code.co_names and owner.argval in ("super", "self")
        if attribute.argval == method and (names_class or is_super or attribute.opname == "LOAD_SUPER_ATTR"):
            return True
    return False


def _source(members: Iterable[Any]) -> str:
    """Of the user's own functions among these."""
    texts = []
    for member in members:
        if isinstance(member, staticmethod | classmethod):
            member = member.__func__
        elif isinstance(member, property):
            member = member.fget
        if inspect.isfunction(member) and _is_users(member):
            with suppress(OSError):  # It was generated, as a dataclass's methods are.
                texts.append(inspect.getsource(member))
    return "\n".join(texts)


def _is_users(definition: Any) -> bool:
    return (definition.__module__ or "").partition(".")[0] not in ("gigl_like", "torch", "builtins")
