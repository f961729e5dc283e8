"""Upgrades a checkpoint of format 1. Its own file is never changed."""

from typing import Any

from torch import nn

from gigl_like.config.config import Config
from gigl_like.config.graph_types import LINK_TASK
from gigl_like.config.tables import scaled_tables
from gigl_like.pipeline.outputs.migrations import molecule_inputs


def as_in_format_1(asked: Config) -> Config:
    """A run is named by the settings that differ from the defaults, and `scaling: standard` was the default."""
    former = asked.copy()
    for table in scaled_tables(former.pb).values():
        if table.scaling == "standard":
            table.ClearField("scaling")
    if "revision" in (encoder_args := former.pb.model_config.text_encoder.args):  # Format 1 recorded none.
        del encoder_args["revision"]
    return former


def upgrade_settings(settings: dict[str, Any], config: Config) -> dict[str, Any]:
    """Writes out the defaults that format 1 began with."""
    settings["trainer_config"]["calibration"] = "none"
    if LINK_TASK in settings["task_metadata"]:
        settings["task_metadata"][LINK_TASK]["repeats"] = "exclude"
    scaling = {path: "standard" for path, table in scaled_tables(config.pb).items() if table.scaling == "auto"}
    return settings | {"scaling": scaling}


def shapes_in_format_1(config: Config, model: nn.Module) -> dict[str, list[int]]:
    if config.pb.dataset_config.graphs.smiles:
        return molecule_inputs.former_shapes(model)
    return {name: list(weight.shape) for name, weight in model.state_dict().items()}


def upgrade_state(state: dict[str, Any], config: Config, model: nn.Module) -> dict[str, Any]:
    state = state | {"registered": {}}
    if config.pb.dataset_config.graphs.smiles:
        return molecule_inputs.pad_weights(state, model)
    return state
