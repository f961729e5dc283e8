"""Stores small jobs as a user would have them: the config, a checkpoint from mid-run, the model and its results."""

import json
import os
import shutil
import signal
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import torch
import transformers
import yaml

import gigl_like as gl
from gigl_like.commands.demo.tables import write_molecules
from gigl_like.pipeline.outputs.model_folder import MANIFEST, file_checksums

_WORDS = ["red", "green", "blue", "large", "small", "new", "old"]
# With no dropout, and in steps few enough for rounding not to build up, a resumed run ends alike on any CPU.
_SMALL = {
    "model_config": {"hidden_dim": 8, "dropout": 0},
    "trainer_config": {"num_epochs": 3, "batch_size": 64, "early_stop_patience": 0, "should_run_baselines": False},
    "shared_config": {"output_dir": "out", "cache_dir": "cache"},
}


class StopInSecondEpoch(gl.Tracker):
    def log(self, metrics: Mapping[str, float], step: int) -> None:
        if "train/loss" in metrics and step == 1:
            os.kill(os.getpid(), signal.SIGTERM)


def store(target: Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        _write_tables((root := Path(name)) / "tables")
        for kind, config in yaml.safe_load(Path(__file__).with_name("jobs.yaml").read_bytes()).items():
            config |= {section: values | config.get(section, {}) for section, values in _SMALL.items()}
            (folder := root / kind).mkdir()
            (folder / "job.yaml").write_text(yaml.safe_dump(json.loads(json.dumps(config, default=str))))
            _run(folder, config["dataset_config"].get("num_partitions", 1))
        for file in (*root.rglob("config.yaml"), *root.rglob("schema.json")):  # They hold absolute paths.
            file.write_text(file.read_text().replace(name, os.path.relpath(root, file.parent)))
        for file in root.glob(f"*/out/model/{MANIFEST}"):
            manifest = json.loads(file.read_bytes()) | {"checksums": file_checksums(file.parent)}
            file.write_text(json.dumps(manifest, indent=1) + "\n")
        shutil.copytree(root, target, dirs_exist_ok=True)


def _run(folder: Path, nproc: int) -> None:
    job, out = folder / "job.yaml", folder / "out"
    with suppress(gl.RunError):
        gl.train(gl.load_config(job, {"trainer_config.trackers": [StopInSecondEpoch]}), nproc=nproc, device="cpu")
    checkpoint = max(out.glob("checkpoints/*.ckpt"))
    stopped = checkpoint.read_bytes()
    gl.train(job, nproc=nproc, device="cpu")
    gl.infer(job, device="cpu")
    for each in (folder / "cache", out / "checkpoints", out / "tensorboard"):
        shutil.rmtree(each)
    for name in ("report.html", "dataset.json", "inference/dataset.json", ".gigl-like.lock"):
        (out / name).unlink(missing_ok=True)
    checkpoint.parent.mkdir()
    checkpoint.write_bytes(stopped)


def _write_tables(folder: Path) -> None:
    """They are synthetic, and the text encoder has random weights."""
    random, users, items, orders = np.random.default_rng(0), 100, 24, 150
    folder.mkdir()

    def write(name: str, **columns: Any) -> None:
        pyarrow.csv.write_csv(pa.table(columns), folder / name)

    def words(separator: str) -> list[str]:
        return [separator.join(random.choice(_WORDS, 2, replace=False)) for _ in range(users)]

    write(
        "users.csv",
        id=[f"{each:03}" for each in range(users)],
        age=pa.array(random.integers(18, 80, users), mask=random.random(users) < 0.1),
        taste=list(map(str, random.normal(size=(users, 3)).round(2).tolist())),
        town=random.choice(["Oslo", "Lima", "Pune"], users),
        street=[f"s{each}" for each in range(users)],
        tags=words("|"),
        note=words(" "),
        segment=random.choice(["trade", "home", "school"], users),
    )
    split = random.choice(["train", "val", "test"], users, p=[0.7, 0.15, 0.15])
    columns = {"taste": list(random.normal(size=(users, 3))), "segment": random.integers(2, size=users), "split": split}
    pq.write_table(pa.table({"id": [f"{each:03}" for each in range(users)]} | columns), folder / "users.parquet")
    sizes = random.lognormal(size=items).round(2)
    write("items.csv", id=np.arange(items), size=sizes, weight=(2 * sizes + random.random(items)).round(2))
    item = random.integers(items, size=orders)
    write(
        "orders.csv",
        order=np.arange(orders),
        first=(item[:, None] == item).argmax(axis=1),
        user=[f"{each:03}" for each in random.integers(users // 2, size=orders)],
        item=item,
        at=(np.datetime64("2024-01-01T00:00:00") + random.integers(105 * 86_400, size=orders)).astype(str),
        quantity=random.integers(1, 4, orders),
        price=random.lognormal(3, 1, orders).round(2),
        stars=random.integers(1, 6, orders),
        returned=random.random(orders) < 0.3,
        split=random.choice(["train", "val", "test"], orders, p=[0.7, 0.15, 0.15]),
    )
    write_molecules(folder)
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *_WORDS]
    shape = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 8}
    shape |= {"max_position_embeddings": 16, "hidden_dropout_prob": 0, "attention_probs_dropout_prob": 0}
    torch.manual_seed(0)
    transformers.BertModel(transformers.BertConfig(vocab_size=len(vocabulary), **shape)).save_pretrained(
        folder / "encoder"
    )
    transformers.BertTokenizer({word: number for number, word in enumerate(vocabulary)}).save_pretrained(
        folder / "encoder"
    )
