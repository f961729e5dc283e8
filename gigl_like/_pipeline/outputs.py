"""What a run puts in `output_dir`, and the care not to replace anything else."""

import json
import shutil
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock
from torch import nn

from gigl_like._config.config import HEADER, Config
from gigl_like._config.errors import InputError
from gigl_like._config.tables import graph_tables, supervision_tables
from gigl_like._inference.exports import export_embeddings
from gigl_like._pipeline.model_folder import MANIFEST, save_model
from gigl_like._runtime import remote, terminal
from gigl_like._runtime.ranks import Ranks
from gigl_like._runtime.staging import make_folder, publish, staging
from gigl_like._store.graph import Graph

INFERENCE_MARKER = "_GIGL_LIKE"  # Spark writes _SUCCESS too.
_FILES = ("config.yaml", "dataset.json", "report.html", "metrics.json")


def claim(config: Config) -> None:
    """Raises InputError now if publishing would later fail, or would replace the user's own files."""
    make_folder(config.output_dir, "shared_config.output_dir")
    make_folder(config.model_dir.parent, "shared_config.trained_model_metadata.trained_model_uri")
    out, model = remote.place(config.output_uri), remote.place(config.model_uri)
    with remote.storage_errors(out if remote.is_remote(out) else model, InputError):
        _claim_files(config, out, model)
        for parent in (out, model.parent):
            _try_writing(parent)


def _claim_files(config: Config, out: Any, model: Any) -> None:
    resolved = out / "config.yaml"
    if resolved.exists() and not (resolved.is_file() and resolved.read_bytes().startswith(HEADER.strip().encode())):
        raise InputError(
            f"{resolved}: the resolved config would replace this file. Set shared_config.output_dir to another folder."
        )
    for file in (out / name for name in _FILES[1:]):
        if file.exists() and not resolved.exists():
            raise InputError(
                f"{file}: the results would replace this file. Set shared_config.output_dir to another folder."
            )
        _refuse_inputs(config, file)
    _refuse_inputs(config, model)
    if copy := config.gigl.get("eval_metrics_uri"):
        make_folder(copy.parent, "eval_metrics_uri")
        if copy.exists() and not (copy.is_file() and copy.read_bytes().startswith(b'{\n "val":')):
            raise InputError(f"{copy}: the metrics would replace this. Set eval_metrics_uri to another file.")
    if folder := config.pb.profiler_config.profiler_log_dir:
        make_folder(Path(folder), "profiler_config.profiler_log_dir")
    if _is_within(config.output_uri, model):
        raise InputError(f"{model}: the model folder is replaced whole, so it cannot hold output_dir. Choose another.")
    if model.exists() and not (model.is_dir() and (_is_model(model) or not any(model.iterdir()))):
        raise InputError(
            f"{model}: this is not a model, and saving one would replace it. Move it, or choose another folder."
        )


def _try_writing(folder: Any) -> None:
    if remote.is_remote(folder):
        remote.make_parent(probe := folder / f".gigl-like-probe-{uuid.uuid4().hex}")
        probe.write_bytes(b"")
        probe.unlink()
    else:
        with staging(folder):
            pass


def claim_results(config: Config, name: str) -> None:
    """`name` is their folder's, within `output_dir`."""
    make_folder((config.output_dir / name).parent, "shared_config.output_dir")
    _refuse_inputs(config, target := remote.place(config.output_uri) / name)
    with remote.storage_errors(target, InputError):
        is_ours = (target / INFERENCE_MARKER).exists() or (target / remote.MANIFEST).exists()
        if target.exists() and not (target.is_dir() and (is_ours or not any(target.iterdir()))):
            raise InputError(f"{target}: this holds no earlier results, and new ones would replace it. Move it away.")
        _try_writing(target.parent)
    if _is_within(config.model_uri, target):
        raise InputError(f"{target}: the results would replace the model in it. Keep the model in another folder.")


def _refuse_inputs(config: Config, target: Any) -> None:
    for uri in (table.uri for table in (graph_tables(config.pb) | supervision_tables(config.pb)).values()):
        if _is_within(uri, target):
            raise InputError(
                f"{uri}: the results would replace this table. Set shared_config.output_dir to another folder."
            )


def _is_within(uri: str, folder: Any) -> bool:
    inner, outer = (each.removeprefix("file://") for each in (uri, str(folder)))
    if "://" in inner or "://" in outer:
        return f"{inner}/".startswith(outer.rstrip("/") + "/")
    return Path(inner).resolve().is_relative_to(Path(outer).resolve())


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
            for name in _FILES:
                publish(work / name, out / name)
    if remote.is_remote(model_place := remote.place(config.model_uri)):
        name = remote.staging_name(model_place)
        remote.commit(model_place, name, remote.upload(config.model_dir, model_place.parent / name))
    if remote.is_remote(place := remote.place(config.output_uri)):
        for name in _FILES:
            remote.put(out / name, place / name)
        for name in ("tensorboard", "profile"):
            remote.upload(out / name, place / name)
    if copy := config.gigl.get("eval_metrics_uri"):
        copy.write_bytes((out / "metrics.json").read_bytes())
    terminal.say(f"Saved the model in {config.model_uri}, and its results in {place / 'metrics.json'} and report.html")


def _is_model(folder: Path) -> bool:
    if (folder / remote.MANIFEST).is_file() and b'"staged_in"' in (folder / remote.MANIFEST).read_bytes():
        return True  # It was published, and its copying was cut short.
    return (folder / MANIFEST).is_file() and b'"gigl-like"' in (folder / MANIFEST).read_bytes()
