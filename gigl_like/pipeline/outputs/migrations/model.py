"""Upgrades a saved model. Its own folder is never changed."""

import json
from collections.abc import Callable
from pathlib import Path

import pyarrow as pa
from torch import Tensor, nn

from gigl_like.config.config import Config
from gigl_like.config.graph_types import label_task, link_task, link_types
from gigl_like.config.proto.dataset_pb2 import HashSplit
from gigl_like.data.store.schema import TEXT_ENCODER, Schema
from gigl_like.pipeline.outputs.migrations import molecule_inputs
from gigl_like.pipeline.outputs.migrations.summaries import add_summaries

_DEFAULT_SPLIT_OF_FORMAT_1 = HashSplit(val=0.1, test=0.1, seed=0)


def upgrade_model(version: int, config: Config, transforms: Path) -> None:
    """Changes the config and `transforms`, a private copy. Raises ValueError or OSError for damage."""
    if version > 1:
        return
    _require_whole(transforms)
    config.is_split_default = config.pb.dataset_config.split.hash == _DEFAULT_SPLIT_OF_FORMAT_1
    if link_types(config.pb) and not link_task(config.pb).HasField("repeats"):
        link_task(config.pb).repeats = "exclude"
    add_summaries(transforms)
    _correct_positive_class(config, transforms)
    if config.pb.dataset_config.graphs.smiles:
        molecule_inputs.widen_schema(Schema.load(transforms)).save(transforms)
        profile = transforms / "profile.json"
        profile.write_text(json.dumps(molecule_inputs.widen_profile(json.loads(profile.read_bytes()))), "utf-8")


def upgrade_weights(
    version: int, config: Config, weights: dict[str, Tensor], build_model: Callable[[], nn.Module]
) -> dict[str, Tensor]:
    if version == 1 and config.pb.dataset_config.graphs.smiles:
        return molecule_inputs.pad_weights(weights, build_model())
    return weights


def _correct_positive_class(config: Config, transforms: Path) -> None:
    """It was the later word. With several labels it decides which probabilities are written, so there it stays."""
    from gigl_like.data.ingest.labels import default_positive  # It imports DuckDB, which a cached run can do without.

    schema = Schema.load(transforms)
    if [len(label.words) for label in schema.labels] == [2] and not label_task(config.pb).HasField("positive_class"):
        schema.labels[0].positive = default_positive(schema.labels[0])
        schema.save(transforms)


def _require_whole(transforms: Path) -> None:
    """Format 1 has no checksums, so its files are tried instead."""
    schema = Schema.load(transforms)
    for features in map(schema.root_features, schema.root_types):
        for category in (*features.categorical, *features.coded):
            category.values(transforms, pa.large_string())
        if features.text:
            (transforms / TEXT_ENCODER / "config.json").stat()
