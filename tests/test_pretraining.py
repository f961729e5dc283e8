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
