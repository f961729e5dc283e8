"""Makes the optimizer that the config names."""

import torch
from torch import nn

from gigl_like._config.components import arguments, find_class
from gigl_like._config.config import Config

# The others need a closure, sparse gradients, or matrices alone.
_NAMES = (
    "Adadelta",
    "Adafactor",
    "Adagrad",
    "Adam",
    "Adamax",
    "AdamW",
    "ASGD",
    "NAdam",
    "RAdam",
    "RMSprop",
    "Rprop",
    "SGD",
)
_BUILT_IN = {name.lower(): f"torch.optim.{name}" for name in _NAMES}


def make_optimizer(config: Config, model: nn.Module) -> torch.optim.Optimizer:
    given, path = config.pb.trainer_config.optimizer, "trainer_config.optimizer"
    found = find_class(config, f"{path}.name", given.name, _BUILT_IN, torch.optim.Optimizer)
    args = arguments(config, f"{path}.args", given.args, found, supplied=["params"])
    if found in (torch.optim.Adam, torch.optim.AdamW) and not args.keys() & {"fused", "foreach"}:
        args["fused"] = True  # One pass over each parameter.
    try:
        return found([each for each in model.parameters() if each.requires_grad], **args)
    except (ValueError, TypeError, IndexError) as error:
        raise config.error(f"{path}.args", f"{given.name} refuses its arguments: {error}. Correct them.") from None
