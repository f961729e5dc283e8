"""Self-supervised tasks on nodes, and starting from them."""

import json

import numpy as np
import pytest
import yaml

from gigl_like.data.store.schema import Schema


@pytest.mark.parametrize("spec", ["masked_pretraining", "contrastive_pretraining"])
def test_pretraining_reads_no_label_and_its_encoder_starts_a_task(job, spec):
    nodes = job.communities()
    nodes["z"] = np.random.default_rng(0).normal(1 - nodes["y"], 0.3)
    job.write("nodes.csv", nodes | {"tag": list("abcd") * 30})
    job.nodes.update(features=["x", "z"], categorical=["tag"])
    pretrain = [f"trainer_config={{cls_path: {spec}, num_epochs: 20}}", "shared_config.output_dir=first"]
    log = job.run(*pretrain, "task_metadata.node_based_task_metadata.labels=[]", "model_config.out_dim=6", nproc=2)
    losses = [float(line.split()[-1]) for line in log.splitlines() if line.startswith(("Epoch 1:", "Keeping"))]
    assert losses[1] < losses[0]
    job.write("nodes.csv", nodes | {"tag": list("bcz") * 40})
    log = job.train("trainer_config.warm_start_uri=first/model")
    assert [line for line in log.splitlines() if "encoder." in line and not line.endswith(": loaded")] == []
    first, second = (
        Schema.load(folder / "model/transforms").nodes["node"] for folder in (job.folder / "first", job.out)
    )
    assert first.numeric == second.numeric and first.spans == second.spans
    assert json.loads((job.folder / "first/metrics.json").read_text())["test"]["loss"] > 0
    assert yaml.safe_load((job.out / "config.yaml").read_text())["model_config"]["out_dim"] == 6


def test_a_supervised_task_needs_labels(job):
    message = job.refused("task_metadata.node_based_task_metadata.labels=[]", command="trainer")
    assert "labels is required" in message and "masked_pretraining" in message


def test_a_self_supervised_loss_does_not_depend_on_the_size_of_evaluation_batches(job):
    job.communities()
    losses = []
    for size in (4, 64):
        job.train("trainer_config.cls_path=contrastive_pretraining", f"trainer_config.eval_batch_size={size}")
        losses.append(job.json("metrics.json")["val"]["loss"])
    assert losses[0] == losses[1] > 0


@pytest.mark.parametrize("spec", ["masked_pretraining", "contrastive_pretraining"])
def test_a_warm_start_beats_a_cold_one_where_labels_are_few_and_features_noisy(job, spec):
    random, count, classes = np.random.default_rng(0), 800, 4
    y = np.arange(count) % classes
    x = random.normal(size=(classes, 48))[y] * 0.3 + random.normal(size=(count, 48))
    split = np.where(np.arange(count) < 8, "train", np.where(np.arange(count) < 600, "", "test"))
    job.write("nodes.parquet", {"id": np.arange(count), "x": list(x), "y": y, "split": split})
    src = random.integers(count, size=2 * count)
    job.write("edges.csv", {"src": src, "dst": (src + classes * random.integers(1, 100, len(src))) % count})
    job.nodes.update(uri="nodes.parquet", scaling="none")
    job.config["model_config"] = {"conv": "sage", "hidden_dim": 32, "dropout": 0}
    job.config["trainer_config"] |= {"num_epochs": 30, "optimizer": {"args": {"lr": 0.003}}}
    job.train(f"trainer_config.cls_path={spec}", "shared_config.output_dir=first")
    scores = []
    for start in ([], ["trainer_config.warm_start_uri=first/model"]):
        job.train("trainer_config.cls_path=node_classification", *start)
        scores.append(job.json("metrics.json")["test"]["acc"])
    assert scores[1] > scores[0] + 0.05, scores
