"""Keeps one job from replacing the model of another. It imports no torch, so a launcher can ask."""

from pathlib import Path
from typing import Any

from gigl_like.config.config import Config
from gigl_like.config.errors import InputError
from gigl_like.config.load import read_config
from gigl_like.config.proto.gbml_config_pb2 import GbmlConfig
from gigl_like.config.task_identity import describe_task, has_task, is_same_or_edited
from gigl_like.runtime import remote

CONFIG = "config.yaml"  # In a model's folder.


def saved_config(config: Config) -> GbmlConfig:
    """That of the model which is in the config's place now. It is empty if there is none that could be used."""
    try:
        text = (remote.place(config.model_uri) / CONFIG).read_text(encoding="utf-8")
        return read_config(Path(CONFIG), text=text).pb
    except (FileNotFoundError, NotADirectoryError, UnicodeDecodeError, InputError):
        return GbmlConfig()


def refuse_other_job(config: Config) -> None:
    """Naming the model, as the one to write or as the one to start from, asks for it to be replaced."""
    model, warm_start_uri = remote.place(config.model_uri), config.pb.trainer_config.warm_start_uri
    is_start = bool(warm_start_uri) and is_within(warm_start_uri, model)
    if is_start or config.pb.shared_config.trained_model_metadata.trained_model_uri or not has_task(config.pb):
        return
    trained = saved_config(config)
    if has_task(trained) and not is_same_or_edited(config.pb, trained):
        raise InputError(
            f"{model}: this model is of another job, and training would replace it. It predicts "
            f"{describe_task(trained)}, and {config.file} asks for {describe_task(config.pb)}. "
            "Set shared_config.output_dir to another folder, or delete this one."
        )


def is_within(uri: str, folder: Any) -> bool:
    inner, outer = uri.removeprefix("file://"), str(folder).removeprefix("file://")
    if "://" in inner or "://" in outer:
        return f"{inner}/".startswith(outer.rstrip("/") + "/")
    return Path(inner).resolve().is_relative_to(Path(outer).resolve())
