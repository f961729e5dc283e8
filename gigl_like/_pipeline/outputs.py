"""What a run puts in `output_dir`, and the care not to replace anything else."""

import json
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock
from torch import nn

from gigl_like._config.config import HEADER, Config
from gigl_like._config.errors import InputError
from gigl_like._config.tables import graph_tables, supervision_tables
from gigl_like._pipeline.model_folder import MANIFEST, save_model
from gigl_like._runtime import terminal
from gigl_like._runtime.ranks import Ranks
from gigl_like._runtime.staging import make_folder, publish, staging
from gigl_like._store.graph import Graph

INFERENCE_MARKER = "_GIGL_LIKE"  # Spark writes _SUCCESS too.


def claim(config: Config) -> None:
    """Raises InputError now if publishing would later fail, or would replace the user's own files."""
    make_folder(config.output_dir, "shared_config.output_dir")
    make_folder(config.model_dir.parent, "shared_config.trained_model_metadata.trained_model_uri")
    resolved, model = config.output_dir / "config.yaml", config.model_dir
    if resolved.exists() and not (resolved.is_file() and resolved.read_bytes().startswith(HEADER.strip().encode())):
        raise InputError(
            f"{resolved}: the resolved config would replace this file. Set shared_config.output_dir to another folder."
        )
    for file in (
        config.output_dir / "dataset.json",
        config.output_dir / "metrics.json",
        config.output_dir / "report.html",
    ):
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
    if config.output_dir.is_relative_to(model):
        raise InputError(f"{model}: the model folder is replaced whole, so it cannot hold output_dir. Choose another.")
    if model.exists() and not (model.is_dir() and (_is_model(model) or not any(model.iterdir()))):
        raise InputError(
            f"{model}: this is not a model, and saving one would replace it. Move it, or choose another folder."
        )
    for parent in (config.output_dir, model.parent):
        with staging(parent):
            pass


def claim_results(config: Config, target: Path) -> None:
    make_folder(target.parent, "shared_config.output_dir")
    _refuse_inputs(config, target)
    if target.exists() and not (
        target.is_dir() and ((target / INFERENCE_MARKER).exists() or not any(target.iterdir()))
    ):
        raise InputError(f"{target}: this holds no earlier results, and new ones would replace it. Move it away.")
    if config.model_dir.is_relative_to(target):
        raise InputError(f"{target}: the results would replace the model in it. Keep the model in another folder.")


def _refuse_inputs(config: Config, target: Path) -> None:
    for uri in (table.uri for table in (graph_tables(config.pb) | supervision_tables(config.pb)).values()):
        if Path(uri.removeprefix("file://")).resolve().is_relative_to(target.resolve()):
            raise InputError(
                f"{uri}: the results would replace this table. Set shared_config.output_dir to another folder."
            )


@contextmanager
def replacing(config: Config, target: Path, ranks: Ranks) -> Iterator[Path]:
    """Yields a folder that all ranks write results in. It replaces `target` once they all have."""
    with ExitStack() as stack:
        work = ranks.share(stack.enter_context(staging(config.output_dir)) if ranks.is_first else Path())
        if not all(ranks.gather(work.is_dir())):
            raise config.error(
                "shared_config.output_dir", "every host must see the same output_dir. Use a shared folder."
            )
        (folder := work / "results").mkdir(exist_ok=True)
        yield folder
        ranks.gather("written")
        if ranks.is_first:
            for marker in ("_SUCCESS", INFERENCE_MARKER):
                (folder / marker).touch()
            with output_lock(config):
                publish(folder, target)
        ranks.gather("published")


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
            for name in ("config.yaml", "dataset.json", "metrics.json", "report.html"):
                publish(work / name, out / name)
    if copy := config.gigl.get("eval_metrics_uri"):
        copy.write_bytes((out / "metrics.json").read_bytes())
    terminal.say(f"Saved the model in {config.model_dir}, and its results in {out / 'metrics.json'} and report.html")


def _is_model(folder: Path) -> bool:
    return (folder / MANIFEST).is_file() and b'"gigl-like"' in (folder / MANIFEST).read_bytes()
