"""`make scores`: runs jobs with the defaults over three seeds, and prints the table of docs/defaults.md.

The jobs and their public data sets are not part of the project. `--jobs` names the folder that holds them.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

# A job's metric, and the test score that the defaults must reach.
TARGETS = {
    "cora": ("acc", 0.80),
    "tolokers": ("roc_auc", 0.80),
    "acm": ("macro_f1", 0.84),
    "cora_link": ("roc_auc", 0.93),
    "pubmed_link": ("mrr", 0.24),
    "movies": ("recall@20", 0.28),
    "ratings": ("rmse", 1.70),
    "arxiv_text": ("acc", 0.72),
    "cora_text_link": ("roc_auc", 0.95),
    "hiv": ("roc_auc", 0.75),
    "esol": ("rmse", 0.95),
    "mutag": ("acc", 0.665),
}
SEEDS = (0, 1, 2)
LONG = ("ratings", "arxiv_text", "cora_text_link", "hiv")  # These run with seed 0 alone.


def run(config: Path, seed: int) -> tuple[dict[str, dict[str, float]], float]:
    with tempfile.TemporaryDirectory() as out:
        sets = ["--set", f"shared_config.output_dir={out}", "--set", f"trainer_config.seed={seed}"]
        start = time.perf_counter()
        done = subprocess.run(
            [sys.executable, "-m", "gigl_like", "run", "--gbml-config", config, *sets], capture_output=True, text=True
        )
        if done.returncode:
            sys.exit(done.stderr)
        return json.loads(Path(out, "metrics.json").read_text()), time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser("scores", description=__doc__)
    parser.add_argument("names", nargs="*", default=list(TARGETS), metavar="JOB")
    parser.add_argument("--jobs", type=Path, default=Path("../shared/jobs"))
    arguments, missed = parser.parse_args(), []
    print("| Job | Metric | Validation | Test | Test by seed | Target | Seconds a run |\n|---|---|--:|--:|---|--:|--:|")
    for name in arguments.names:
        metric, target = TARGETS[name]
        runs = [run(arguments.jobs / f"{name}.yaml", seed) for seed in SEEDS[: 1 if name in LONG else None]]
        val, test = ([metrics[split][metric] for metrics, _ in runs] for split in ("val", "test"))
        cells = [
            f"{statistics.mean(val):.3f}",
            f"{statistics.mean(test):.3f}",
            ", ".join(f"{each:.3f}" for each in test),
        ]
        seconds = statistics.median(seconds for _, seconds in runs)
        print(f"| `{name}` | `{metric}` | {' | '.join(cells)} | {target:.2f} | {seconds:.0f} |", flush=True)
        missed += [name] * (statistics.mean(test) > target if metric == "rmse" else statistics.mean(test) < target)
    if missed:
        sys.exit(f"Below target: {', '.join(missed)}")


if __name__ == "__main__":
    main()
