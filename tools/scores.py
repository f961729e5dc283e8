"""`make scores`: runs each job with the defaults and with its tuned config, and prints the table of docs/scores.md."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import yaml
from joblib import cpu_count

from tools.datasets.jobs import CONFIGS, MissingDataError, job_config

FOLDERS = {"defaults": "jobs", "tuned": "tuned"}


class Job(NamedTuple):
    metric: str
    seeds: int = 3
    other_metrics: tuple[str, ...] = ()  # Each gets a row too.


# The longest come first, so that the cores end together.
JOBS = {
    "hiv": Job("roc_auc", seeds=1),
    "baskets": Job("recall@20", seeds=1),
    "wn18rr": Job("mrr", seeds=1),
    "fb15k237": Job("mrr", seeds=1),
    "arxiv_text": Job("acc", seeds=1),
    "messages": Job("pr_auc"),
    "esol": Job("rmse"),
    "pubmed_link": Job("mrr"),
    "movies": Job("recall@20", seeds=1),
    "cora_text_link": Job("roc_auc", seeds=1),
    "ratings": Job("rmse", seeds=1),
    "tolokers": Job("roc_auc"),
    "churn": Job("roc_auc"),
    "f1_dnf": Job("roc_auc"),
    "f1_position": Job("mae"),
    "f1_top3": Job("roc_auc"),
    "f1_tables": Job("roc_auc"),
    "aminer": Job("macro_f1"),
    "companies": Job("roc_auc"),
    "mutag": Job("acc"),
    "cora_both": Job("topic/acc", other_metrics=("cites/roc_auc",)),
    "cora_link": Job("roc_auc"),
    "acm": Job("macro_f1"),
    "umls": Job("mrr"),
    "cora": Job("acc"),
}


def kinds_of(name: str) -> list[str]:
    """A job has a tuned row only if it has a tuned config that differs from the defaults."""
    defaults, tuned = (CONFIGS / folder / f"{name}.yaml" for folder in FOLDERS.values())
    if tuned.exists() and yaml.safe_load(tuned.read_bytes()) != yaml.safe_load(defaults.read_bytes()):
        return ["defaults", "tuned"]
    return ["defaults"]


def run(config: Path, seed: int) -> tuple[dict[str, float], dict[str, float], float]:
    """Validation, test and seconds. It gets one thread, so that rounding does not vary with the number of cores."""
    with tempfile.TemporaryDirectory() as out:
        sets = ["--set", f"shared_config.output_dir={out}", "--set", f"trainer_config.seed={seed}"]
        command = [sys.executable, "-m", "gigl_like", "run", "--device", "cpu", "--gbml-config", str(config), *sets]
        start = time.perf_counter()
        done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"OMP_NUM_THREADS": "1"})
        if done.returncode:
            raise RuntimeError(done.stderr)
        found = json.loads(Path(out, "metrics.json").read_bytes())
        return found["val"], found["test"], time.perf_counter() - start


def print_table(configs: dict[tuple[str, str], Path]) -> None:
    """`configs` is by job and kind."""
    print("| Job | Metric | Config | Validation | Test | Test by seed | Seconds |")
    print("|---|---|---|--:|--:|---|--:|")
    with ThreadPoolExecutor(cpu_count()) as pool:
        runs = {
            (name, kind): [pool.submit(run, config, seed) for seed in range(JOBS[name].seeds)]
            for (name, kind), config in configs.items()
        }
        for (name, kind), futures in runs.items():
            on_val, on_test, seconds = zip(*(each.result() for each in futures))
            for metric in (JOBS[name].metric, *JOBS[name].other_metrics):
                val, test = ([scores[metric] for scores in by_seed] for by_seed in (on_val, on_test))
                cells = [f"`{name}`", f"`{metric}`", kind]
                cells += [f"{statistics.mean(val):.3f}", f"{statistics.mean(test):.3f}"]
                cells += [", ".join(f"{each:.3f}" for each in test), f"{statistics.median(seconds):.0f}"]
                print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser("scores", description=__doc__)
    parser.add_argument("names", nargs="*", default=list(JOBS), metavar="JOB", help=f"any of {', '.join(JOBS)}")
    parser.add_argument("--only", choices=list(FOLDERS), help="leave out the other kind of row")
    parser.add_argument("--data", type=Path, default=Path("data"), metavar="FOLDER", help="as filled by `make data`")
    given = parser.parse_args()
    if unknown := set(given.names) - set(JOBS):
        parser.error(f"there is no job {min(unknown)}. Choose from {', '.join(JOBS)}.")
    rows = [(name, kind) for name in given.names for kind in kinds_of(name) if given.only in (None, kind)]
    if not rows:
        parser.error("no tuned config of these jobs differs from the defaults. Leave out --only.")
    with tempfile.TemporaryDirectory() as folder:
        try:
            configs = {(name, kind): job_config(name, given.data, Path(folder), FOLDERS[kind]) for name, kind in rows}
        except MissingDataError as error:
            sys.exit(str(error))
        print_table(configs)


if __name__ == "__main__":
    main()
