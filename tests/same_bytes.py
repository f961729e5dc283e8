"""Checks that a refactoring changes no result. It is no test, since the bytes differ from one CPU to another.

`make same-bytes FILE=before.json` runs a small job of each kind on one and on two ranks. If the file is not there, it
records a checksum of each weight file, metric and written result. If it is, it lists those that have changed.
"""

import hashlib
import json
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import yaml
from harness import ROOT, Job

RELEASED = ROOT / "tests/released/0.1.0"
OWN_SPECS = {
    "bpr.Bpr": "link_prediction",
    "quantile_regression.QuantileRegression": "node_regression",
}
COMPARED = ("model/model.safetensors", "metrics.json", "inference/**/*.parquet")
COMPARED += ("evaluation/**/*.parquet", "evaluation/*/metrics.json")


def checksums(root, name, nproc):
    job = Job(root / f"{name}-{nproc}")
    job.config = yaml.safe_load((RELEASED / OWN_SPECS.get(name, name) / "job.yaml").read_text())
    job.config["trainer_config"] |= {"should_run_baselines": True, "early_stop_patience": 2}
    job.config["model_config"]["dropout"] = 0.1
    if name in OWN_SPECS:
        job.config["trainer_config"]["cls_path"] = name
        shutil.copy(ROOT / "task_specs" / f"{name.partition('.')[0]}.py", job.folder)
    job.run(nproc=nproc)
    if "pretraining" not in name:
        job.command("gigl-like evaluate", nproc=nproc)
    files = sorted(file for pattern in COMPARED for file in job.out.glob(pattern))
    (job.out / "metrics.json").write_text(json.dumps(job.scores()))
    return {str(file.relative_to(root)): hashlib.sha256(file.read_bytes()).hexdigest() for file in files}


def main(record):
    names = [file.parent.name for file in sorted(RELEASED.glob("*/job.yaml"))] + list(OWN_SPECS)
    runs = [(name, nproc) for name in names for nproc in (1, 2) if (name, nproc) != ("partitioned", 1)]
    with tempfile.TemporaryDirectory(prefix="same-bytes-") as folder, ThreadPoolExecutor(2) as pool:
        shutil.copytree(RELEASED / "tables", Path(folder, "tables"))
        parts = pool.map(lambda run: checksums(Path(folder), *run), runs)
        now = {file: checksum for part in parts for file, checksum in part.items()}
    if not record.exists():
        record.write_text(json.dumps(now, indent=1))
        print(f"Recorded {len(now)} files in {record}.")
        return
    before = json.loads(record.read_text())
    changed = sorted(file for file in before | now if before.get(file) != now.get(file))
    print(*changed, f"{len(changed)} of {len(before)} files have changed.", sep="\n")
    sys.exit(bool(changed))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
