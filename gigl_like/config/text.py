"""The text encoder's settings."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from gigl_like.config.components import arguments
from gigl_like.config.config import Config

PATH = "model_config.text_encoder"
HUB_SOURCE = "hub_source"  # In a saved encoder's config.json: the hub id and the commit that it came from.
_DEFAULT = "sentence-transformers/all-MiniLM-L6-v2"


@dataclass(frozen=True)
class TextArgs:
    fine_tune: bool = False
    lr: float = 2e-5
    max_length: int = 256  # In tokens.
    pooling: Literal["mean", "cls", "last"] = "mean"
    prefix: str = ""  # Some models expect one, such as `query: `.
    revision: str = ""  # A branch, tag or commit on the hub.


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
    if not encoder.name:
        encoder.name = _DEFAULT
    elif folder.is_dir():
        if args.revision:
            problem = f"{folder} is a folder, and only a model on the hub has revisions. Set revision to ''."
            raise config.error(f"{PATH}.args.revision", problem)
        encoder.name = str(folder.resolve())


def record_revision(config: Config, saved_encoder: Path) -> None:
    """Pins a hub model to the commit that the prepared graph's encoder came from."""
    if not has_text(config):
        return
    encoder = config.pb.model_config.text_encoder
    source = json.loads((saved_encoder / "config.json").read_bytes()).get(HUB_SOURCE, {})
    if source.get("name") == encoder.name:
        encoder.args["revision"] = source["revision"]
