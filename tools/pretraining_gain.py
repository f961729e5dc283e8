"""Prints the table of docs/pretraining.md: a job's score from scratch, and from each kind of pre-training.

Usage: python -m tools.pretraining_gain JOB.yaml METRIC
"""

import statistics
import sys
import tempfile
from typing import Any

import gigl_like as gl

SEEDS = (0, 1, 2)


def run(job: str, seed: int, pretraining: str | None, width: int | None) -> gl.TrainResult:
    with tempfile.TemporaryDirectory() as out:
        sets: dict[str, Any] = {"trainer_config.seed": seed, "trainer_config.should_run_baselines": False}
        sets |= {"shared_config.output_dir": out, "model_config.hidden_dim": width}
        if pretraining:
            first = {"trainer_config.cls_path": pretraining, "shared_config.output_dir": f"{out}/first"}
            sets["trainer_config.warm_start_uri"] = gl.train(gl.load_config(job, sets | first)).model_uri
        return gl.train(gl.load_config(job, sets))


def main(job: str, metric: str) -> None:
    print("| Start | Validation | Test | Test by seed |\n|---|--:|--:|---|")
    starts = [("From scratch", None, None), ("From scratch, at pre-training's width", None, 128)]
    for title, *start in (
        *starts,
        *((f"`{each}`", each, None) for each in ("masked_pretraining", "contrastive_pretraining")),
    ):
        runs = [run(job, seed, *start) for seed in SEEDS]  # type: ignore[arg-type]
        val, test = ([getattr(each, split)[metric] for each in runs] for split in ("val", "test"))
        by_seed = ", ".join(f"{each:.3f}" for each in test)
        print(f"| {title} | {statistics.mean(val):.3f} | {statistics.mean(test):.3f} | {by_seed} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
