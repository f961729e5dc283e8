"""Whether a user has changed what a module does. A fast path may go round a module only if not."""

from typing import Any

from torch import nn
from torch.nn.modules import module as torch_module


def is_intercepted(module: nn.Module) -> bool:
    """Whether a call runs anything but the `forward` of its class."""
    return bool(
        module._forward_hooks
        or module._forward_pre_hooks
        or module._backward_hooks
        or module._backward_pre_hooks
        or torch_module._global_forward_hooks
        or torch_module._global_forward_pre_hooks
        or "forward" in module.__dict__
    )


def is_own_method(method: Any) -> bool:
    """Whether it was written in this folder. A wrapper can copy a function's `__module__`, but not its globals."""
    return getattr(method, "__globals__", {}).get("__package__") == __package__


def is_built_in(module: nn.Module) -> bool:
    """Whether it is of one of this folder's classes, not a subclass, and runs as written. Its children may not."""
    is_own_class = type(module).__module__.startswith("gigl_like.nn.")
    return is_own_class and is_own_method(module.forward) and not is_intercepted(module)


def is_plain(module: nn.Module, torch_class: type[nn.Module]) -> bool:
    return type(module) is torch_class and not is_intercepted(module)
