"""What `sweep` and `backtest` share: each trains a job several times, in a folder within `output_dir`."""

import json
import statistics
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from gigl_like.config.config import Config
from gigl_like.config.errors import InputError, Stopped
from gigl_like.pipeline import driver
from gigl_like.pipeline.outputs.output_folder import sole_run
from gigl_like.runtime.file_errors import file_errors
from gigl_like.runtime.signals import interrupted_by_sigterm
from gigl_like.runtime.staging import publish, staging


@contextmanager
def trials_folder(job: Config, command: str, first_key: str) -> Iterator[Path]:
    """Its summary is `COMMAND.json`, and is known by its first key. Until the block ends, the trials can resume."""
    if "://" in job.output_uri:
        raise InputError(f"{job.output_uri}: a {command} needs a local or mounted output_dir.")
    folder = Path(job.output_uri, command)
    summary = folder / f"{command}.json"
    if summary.exists() and not summary.read_bytes().startswith(f'{{\n "{first_key}":'.encode()):
        raise InputError(
            f"{summary}: the results would replace this file. Set shared_config.output_dir to another folder."
        )
    with sole_run(job), file_errors(folder):
        try:
            with interrupted_by_sigterm(lambda: True):
                yield folder
        except KeyboardInterrupt:
            raise Stopped(f"stopped. Give the same command to resume the {command}.") from None
        for checkpoints in list(folder.rglob("checkpoints")):
            driver.mark_finished(checkpoints.parent)


def train_trial(trial: Config, nproc: int, device: str) -> dict[str, Any]:
    """Returns its metrics."""
    driver.run(trial, ["train"], nproc, device, is_whole_command=False)
    return json.loads((trial.output_dir / "metrics.json").read_bytes())


def write_summary(folder: Path, summary: dict[str, Any]) -> None:
    with staging(folder) as work:
        (file := work / f"{folder.name}.json").write_text(json.dumps(summary, indent=1), encoding="utf-8")
        publish(file, folder / file.name)


def mean_and_std(values: Sequence[float]) -> dict[str, float | None]:
    return {"mean": statistics.mean(values), "std": statistics.stdev(values) if len(values) > 1 else None}
