"""Keeps `output_dir` to one run at a time, and its model and training files to one run.

The model and those files cannot all be replaced in one step. So the files first wait in a hidden folder, with a record
of the model that they describe, and the model's replacement decides. After a kill, the next run moves them in if that
model is in place, and drops them if it is not.
"""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from gigl_like.config.compiled_query import EXAMPLES
from gigl_like.config.config import Config
from gigl_like.config.errors import RunError
from gigl_like.config.query.settings import has_query
from gigl_like.runtime import remote
from gigl_like.runtime.file_errors import file_errors
from gigl_like.runtime.leases import is_held, leased
from gigl_like.runtime.locks import locked
from gigl_like.runtime.staging import checksums, make_folder, publish, restore, staging

TRAINING_FILES = ("config.yaml", "dataset.json", "report.html", "scored_rows.npz", "metrics.json")
_LOCK, _PENDING, _RECORD = ".gigl-like.lock", ".gigl-like-pending", "model.json"
_OWNER = ".gigl-like-owner"  # In the cache, where the first rank finds the name on its launcher's lease.
_RESULTS = ("inference", "evaluation/train", "evaluation/val", "evaluation/test", "evaluation/all")


def training_files(config: Config) -> tuple[str, ...]:
    return (*TRAINING_FILES, EXAMPLES) if has_query(config.pb) else TRAINING_FILES


@contextmanager
def sole_run(config: Config) -> Iterator[None]:
    """Raises InputError at once if another run is writing to `output_dir`. Mends what a killed run left there."""
    out = remote.place(config.output_uri)
    refusal = (
        f"{out}: another run is writing here. Wait for it to end, or set shared_config.output_dir to another folder."
    )
    make_folder(config.output_dir, f"shared_config.{'cache_dir' if remote.is_remote(out) else 'output_dir'}")
    with ExitStack() as stack:
        stack.enter_context(locked(config.output_dir / _LOCK, refusal))
        with file_errors(config.output_dir), remote.storage_errors(out):
            if remote.is_remote(out):
                owner = stack.enter_context(leased(out / _LOCK, refusal))
                (config.output_dir / _OWNER).write_bytes(owner)
            for name in _RESULTS:
                _mend_folder(out / name)
            _mend_training(out)
        yield


def require_sole_run(config: Config) -> None:
    """The first rank calls it before it publishes. A run that was suspended or cut off may have lost its lease."""
    if not remote.is_remote(out := remote.place(config.output_uri)):
        return
    owner = (config.output_dir / _OWNER).read_bytes()
    with remote.storage_errors(out):
        if not is_held(out / _LOCK, owner):
            raise RunError(
                f"{out}: this run lost its lock while it was suspended or cut off, so it publishes nothing. "
                "Run the same command again once any other run has ended."
            )


def replace_training(config: Config, model: Path, files: Path) -> None:
    """`model` is staged beside the model's folder. `files` is staged in `output_dir`, and has the `training_files`."""
    require_sole_run(config)
    out, model_place = remote.place(config.output_uri), remote.place(config.model_uri)
    record: dict[str, Any] = {
        "model_uri": config.pb.shared_config.trained_model_metadata.trained_model_uri,
        "checksums": checksums(model),
        "metrics_copy": config.pb.shared_config.trained_model_metadata.eval_metrics_uri,
    }
    (files / _RECORD).write_text(json.dumps(record), encoding="utf-8")
    if remote.is_remote(out):
        for name in (*training_files(config), _RECORD):
            remote.put(files / name, out / _PENDING / name)
    else:
        publish(files, out / _PENDING)
    if remote.is_remote(model_place):
        _upload_model(model, model_place, is_shared=bool(record["model_uri"]))
    publish(model, config.model_dir)
    with remote.storage_errors(out):
        _move_in(out, record["metrics_copy"])
        _drop_pending(out)
    if remote.is_remote(out):  # Trackers and the Python API read these copies.
        for name in training_files(config):
            publish(files / name, config.output_dir / name)


def _upload_model(model: Path, target: Any, is_shared: bool) -> None:
    """A `trained_model_uri` is shared: runs with other values of `output_dir` may publish to it too."""
    with ExitStack() as stack:
        if is_shared:
            refusal = f"{target}: another run is saving its model here. Set trained_model_uri to another folder."
            stack.enter_context(leased(target.parent / f".gigl-like-{target.name}.lock", refusal))
        name = remote.staging_name(target)
        remote.commit(target, name, remote.upload(model, target.parent / name))


def _mend_folder(folder: Any) -> None:
    if remote.is_remote(folder):
        remote.finish_commit(folder)
    else:
        restore(folder)


def _mend_training(out: Any) -> None:
    if not (pending := out / _PENDING).exists():
        return
    if record := _read_record(pending / _RECORD):
        model = remote.place(record["model_uri"]) if record["model_uri"] else out / "model"
        if not (remote.is_remote(model) and record["model_uri"]):  # Another run may be uploading to a shared one.
            _mend_folder(model)
        is_begun = not (pending / TRAINING_FILES[0]).exists()
        if is_begun or remote.published_checksums(model) == record["checksums"]:
            _move_in(out, record["metrics_copy"])
    _drop_pending(out)


def _read_record(file: Any) -> dict[str, Any] | None:
    """It is written after the other files and before the model is touched, so without it nothing was replaced."""
    try:
        return json.loads(file.read_bytes())
    except (FileNotFoundError, ValueError):
        return None


def _move_in(out: Any, metrics_copy: str) -> None:
    for name in (*TRAINING_FILES, EXAMPLES):
        if (file := out / _PENDING / name).exists():
            remote.move(file, out / name)
    if metrics_copy and (copy := Path(metrics_copy)).parent.is_dir():
        with staging(copy.parent) as work:
            (work / "copy").write_bytes((out / "metrics.json").read_bytes())
            publish(work / "copy", copy)


def _drop_pending(out: Any) -> None:
    (out / _PENDING / _RECORD).unlink(missing_ok=True)  # First, so that files which are half dropped never move in.
    remote.remove_folder(out / _PENDING)
