"""Loads a job's config, and first turns any PyG data set that it names into tables."""

from collections.abc import Sequence
from pathlib import Path

from gigl_like.config.config import Config
from gigl_like.config.load import checked_config


def load_job(file: Path, overrides: Sequence[str] = (), text: str | None = None) -> Config:
    return checked_config(file, overrides, _add_tables, text)


def _add_tables(config: Config) -> None:
    from gigl_like.pipeline.setup.pyg_tables import add_dataset  # It imports torch.

    add_dataset(config)
