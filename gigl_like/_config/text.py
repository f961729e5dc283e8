"""The text encoder's settings."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from gigl_like._config.components import arguments
from gigl_like._config.config import Config

PATH = "model_config.text_encoder"
_DEFAULT = "sentence-transformers/all-MiniLM-L6-v2"


@dataclass(frozen=True)
class TextArgs:
    fine_tune: bool = False
    lr: float = 2e-5
    max_length: int = 256  # In tokens.
    pooling: Literal["mean", "cls"] = "mean"
    prefix: str = ""  # Some models expect one, such as `query: `.


def has_text(config: Config) -> bool:
    return any(table.text for table in config.pb.dataset_config.nodes.values())


def text_args(config: Config) -> TextArgs:
    return TextArgs(**arguments(config, f"{PATH}.args", config.pb.model_config.text_encoder.args, TextArgs))


def check_text(config: Config) -> None:
    """Fills in the encoder and its arguments, and makes a folder's path absolute."""
    encoder = config.pb.model_config.text_encoder
    if not has_text(config):
        if config.pb.model_config.HasField("text_encoder") and config.pb.task_metadata.WhichOneof("task"):
            raise config.error(PATH, "no node table has text. List its columns under text, or remove text_encoder.")
        return
    args = text_args(config)
    if args.lr <= 0 or args.max_length < 4:
        raise config.error(f"{PATH}.args", "lr must be above 0, and max_length 4 or more.")
    encoder.args.update(asdict(args))
    is_override = config.places.get(f"{PATH}.name", "").startswith("--set")
    folder = (Path.cwd() if is_override else config.folder) / Path(encoder.name).expanduser()
    encoder.name = str(folder.resolve()) if encoder.name and folder.is_dir() else encoder.name or _DEFAULT
