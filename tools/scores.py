"""`make scores`: runs each job with the defaults and with its tuned config, and prints the table of docs/scores.md.

The jobs and their public data sets are not part of the project. They are read from `../shared`.
"""

import argparse
import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from joblib import cpu_count

from gigl_like.config.load import read_config

ROOT = Path(__file__).resolve().parent.parent
FOLDERS = {"defaults": ROOT.parent / "shared/jobs", "tuned": ROOT / "configs/tuned"}


class Job(NamedTuple):
    metric: str
    defaults: float  # The test score that the defaults must reach.
    tuned: float  # The reference that a tuned config aims at.
    seeds: int = 3


# The longest come first, so that the cores end together.
JOBS = {
    "hiv": Job("roc_auc", 0.75, 0.76, seeds=1),
    "arxiv_text": Job("acc", 0.72, 0.72, seeds=1),
    "esol": Job("rmse", 0.95, 0.86),
    "pubmed_link": Job("mrr", 0.24, 0.274),
    "movies": Job("recall@20", 0.28, 0.279, seeds=1),
    "cora_text_link": Job("roc_auc", 0.95, 0.95, seeds=1),
    "ratings": Job("rmse", 1.70, 1.693, seeds=1),
    "tolokers": Job("roc_auc", 0.80, 0.837),
    "mutag": Job("acc", 0.665, 0.894),
    "cora_link": Job("roc_auc", 0.93, 0.95),
    "acm": Job("macro_f1", 0.84, 0.886),
    "cora": Job("acc", 0.80, 0.83),
}


def run(config: Path, metric: str, seed: int) -> tuple[float, float, float]:
    """Validation, test and seconds. It gets one thread, so that rounding does not vary with the number of cores."""
    with tempfile.TemporaryDirectory() as out:
        sets = ["--set", f"shared_config.output_dir={out}", "--set", f"trainer_config.seed={seed}"]
        command = [sys.executable, "-m", "gigl_like", "run", "--device", "cpu", "--gbml-config", str(config), *sets]
        start = time.perf_counter()
        done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"OMP_NUM_THREADS": "1"})
        if done.returncode:
            raise RuntimeError(done.stderr)
        found = json.loads(Path(out, "metrics.json").read_bytes())
        return found["val"][metric], found["test"][metric], time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser("scores", description=__doc__)
    parser.add_argument("names", nargs="*", default=list(JOBS), metavar="JOB")
    parser.add_argument("--only", choices=list(FOLDERS))
    given, missed = parser.parse_args(), []
    print("| Job | Metric | Config | Validation | Test | Test by seed | Aim | Met | Seconds |")
    print("|---|---|---|--:|--:|---|--:|---|--:|")
    with ThreadPoolExecutor(cpu_count()) as pool:
        runs: dict[tuple[str, str], list[Future]] = {}
        for name, kind in itertools.product(given.names, [given.only] if given.only else FOLDERS):
            job, config = JOBS[name], FOLDERS[kind] / f"{name}.yaml"
            # Where no setting beat the defaults, the two configs are one.
            is_repeat = (name, "defaults") in runs and read_config(config).pb == read_config(
                FOLDERS["defaults"] / config.name
            ).pb
            runs[name, kind] = (
                runs[name, "defaults"]
                if is_repeat
                else [pool.submit(run, config, job.metric, seed) for seed in range(job.seeds)]
            )
        for (name, kind), futures in runs.items():
            val, test, seconds = zip(*(each.result() for each in futures))
            metric, aim, score = JOBS[name].metric, getattr(JOBS[name], kind), statistics.mean(test)
            is_met = score <= aim if metric == "rmse" else score >= aim
            cells = [f"`{name}`", f"`{metric}`", kind, f"{statistics.mean(val):.3f}", f"{score:.3f}"]
            cells += [", ".join(f"{each:.3f}" for each in test), f"{aim:.3f}", "yes" if is_met else "**no**"]
            print(f"| {' | '.join(cells)} | {statistics.median(seconds):.0f} |", flush=True)
            missed += [name] * (kind == "defaults" and not is_met)
    if missed:
        sys.exit(f"The defaults are below their aim on: {', '.join(missed)}")


if __name__ == "__main__":
    main()
