"""The saved model: everything needed to infer elsewhere, and nothing that runs code when it is read.

manifest.json      the format version
config.yaml        the resolved config
model.safetensors  the weights
transforms/        the schema, its vocabularies and any text encoder
"""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import safetensors
import safetensors.torch
from torch import Tensor, nn

from gigl_like._config.config import Config
from gigl_like._config.errors import InputError, require_known_format
from gigl_like._config.load import read_config
from gigl_like._runtime import remote
from gigl_like._store.graph import Graph
from gigl_like._store.schema import TEXT_ENCODER, Schema
from gigl_like.nn._sharded_vectors import whole_state
from gigl_like.nn._text import TextEncoder

FORMAT_VERSION = 2
MANIFEST, _WEIGHTS = "manifest.json", "model.safetensors"


def save_model(folder: Path, model: nn.Module, config: Config, graph: Graph) -> None:
    folder.mkdir()
    # Copies, since safetensors refuses tensors that share memory, as tied weights do.
    weights = {name: each.detach().cpu().contiguous().clone() for name, each in whole_state(model).items()}
    (folder / _WEIGHTS).write_bytes(safetensors.torch.save(weights))
    shutil.copytree(graph.transforms_dir, folder / "transforms")
    for tuned in [each for each in model.modules() if isinstance(each, TextEncoder)][:1]:
        tuned.save(folder / "transforms" / TEXT_ENCODER)
    (folder / "config.yaml").write_text(config.to_yaml(), encoding="utf-8")
    (folder / MANIFEST).write_text(json.dumps({"format": "gigl-like", "format_version": FORMAT_VERSION}) + "\n")


def model_folder(config: Config, uri: str) -> Path:
    """One at a URL is fetched."""
    if remote.is_remote(source := remote.place(uri)):
        remote.download(source, config.local(uri))
    return config.local(uri)


@dataclass(frozen=True)
class SavedModel:
    config: Config
    schema: Schema
    transforms_dir: Path
    weights: dict[str, Tensor]

    @property
    def weights_file(self) -> Path:
        return self.transforms_dir.with_name(_WEIGHTS)

    @classmethod
    def of(cls, config: Config) -> "SavedModel":
        return cls.load(model_folder(config, config.model_uri), config.model_uri)

    @classmethod
    def load(cls, folder: Path, uri: str) -> "SavedModel":
        if not (folder / MANIFEST).is_file():
            raise InputError(
                f"{uri}: there is no model here. Run the trainer first, with the same output_dir, or set "
                "shared_config.trained_model_metadata.trained_model_uri."
            )
        try:
            require_known_format(uri, json.loads((folder / MANIFEST).read_bytes())["format_version"], FORMAT_VERSION)
            transforms = folder / "transforms"
            schema, weights = Schema.load(transforms), safetensors.torch.load_file(folder / _WEIGHTS)
            for features in map(schema.root_features, schema.root_types):
                for category in (*features.categorical, *features.coded):
                    (transforms / category.vocabulary).stat()
                if features.text:
                    (transforms / TEXT_ENCODER / "config.json").stat()
            return cls(read_config(folder / "config.yaml"), schema, transforms, weights)
        except (OSError, ValueError, KeyError, TypeError, safetensors.SafetensorError) as error:
            raise InputError(
                f"{uri}: the model is damaged or incomplete: {error}. Copy it again, or retrain."
            ) from None
