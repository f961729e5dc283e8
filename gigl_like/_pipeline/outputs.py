"""Publishes a run's model and results, in a folder or at a URL."""

import json
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock
from torch import nn

from gigl_like._config.config import Config
from gigl_like._inference.exports import export_embeddings
from gigl_like._pipeline.claims import (
    INFERENCE_MARKER,
    TRAINING_FILES,
)
from gigl_like._pipeline.model_folder import save_model
from gigl_like._runtime import remote, terminal
from gigl_like._runtime.ranks import Ranks
from gigl_like._runtime.staging import publish, staging
from gigl_like._store.graph import Graph


@contextmanager
def replacing(config: Config, name: str, ranks: Ranks) -> Iterator[Path]:
    """Yields a folder that each rank writes its results in. They replace the earlier ones once all are written."""
    target = remote.place(config.output_uri) / name
    with (_uploading if remote.is_remote(target) else _renaming)(config, target, ranks) as folder:
        yield folder
    ranks.wait(is_patient=True)


@contextmanager
def _renaming(config: Config, target: Path, ranks: Ranks) -> Iterator[Path]:
    with ExitStack() as stack:
        work = ranks.share(stack.enter_context(staging(config.output_dir)) if ranks.is_first else Path())
        if not all(ranks.gather(work.is_dir())):
            raise config.error(
                "shared_config.output_dir", "every host must see the same output_dir. Use a shared folder or a URL."
            )
        (folder := work / "results").mkdir(exist_ok=True)
        yield folder
        ranks.gather("written")
        if ranks.is_first:
            _finish(config, folder)
            with output_lock(config):
                publish(folder, target)


@contextmanager
def _uploading(config: Config, target: Any, ranks: Ranks) -> Iterator[Path]:
    staged = target.parent / (name := ranks.share(remote.staging_name(target)))
    with staging(config.output_dir) as folder:
        yield folder
        own = remote.upload(folder, staged)
        ranks.wait(is_patient=True)
        files = {file: checksum for each in ranks.gather(own) for file, checksum in each.items()}
        if ranks.is_first:
            if config.pb.inferencer_config.embedding_formats:  # They are made from every rank's parts.
                remote.download(staged, folder)
            _finish(config, folder)
            remote.commit(target, name, files | remote.upload(folder, staged, skipped=files))


def _finish(config: Config, folder: Path) -> None:
    export_embeddings(folder, config.pb.inferencer_config.embedding_formats)
    for marker in (remote.SUCCESS, INFERENCE_MARKER):
        (folder / marker).touch()


def output_lock(config: Config) -> FileLock:
    return FileLock(config.output_dir / ".gigl-like.lock")


def publish_training(config: Config, graph: Graph, model: nn.Module, metrics: dict[str, Any], page: str) -> None:
    out = config.output_dir
    with staging(out) as work, staging(config.model_dir.parent) as model_work:
        save_model(model_work / "model", model, config, graph)
        (work / "config.yaml").write_text(config.to_yaml(), encoding="utf-8")
        shutil.copyfile(graph.folder / "dataset.json", work / "dataset.json")
        (work / "metrics.json").write_text(json.dumps(metrics, indent=1, allow_nan=False) + "\n", encoding="utf-8")
        (work / "report.html").write_text(page, encoding="utf-8")
        with output_lock(config):
            publish(model_work / "model", config.model_dir)
            for name in TRAINING_FILES:
                publish(work / name, out / name)
    if remote.is_remote(model_place := remote.place(config.model_uri)):
        name = remote.staging_name(model_place)
        remote.commit(model_place, name, remote.upload(config.model_dir, model_place.parent / name))
    if remote.is_remote(place := remote.place(config.output_uri)):
        for name in TRAINING_FILES:
            remote.put(out / name, place / name)
        for name in ("tensorboard", "profile"):
            remote.upload(out / name, place / name)
    if copy := config.gigl.get("eval_metrics_uri"):
        copy.write_bytes((out / "metrics.json").read_bytes())
    terminal.say(f"Saved the model in {config.model_uri}, and its results in {place / 'metrics.json'} and report.html")
