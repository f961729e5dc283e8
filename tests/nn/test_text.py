"""Columns of free text, through a real Hugging Face encoder."""

import shutil

import numpy as np
import pytest
import safetensors.numpy
from harness import assert_close, stored_features
from link_jobs import TASK

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
WORDS = [
    ["dog", "cat", "horse", "sheep", "rabbit", "tiger", "wolf", "mouse"],
    ["piano", "violin", "guitar", "flute", "drum", "cello", "harp", "organ"],
]


@pytest.fixture
def texts(job):
    """Each node has a word of its own, so only the encoder's knowledge can tell a held-out one's class."""
    rows = {
        "id": list(range(18)),
        "text": [f"a {word}" for pair in zip(*WORDS) for word in pair] + [None, "dog " * 50_000],
    }
    rows |= {"y": [0, 1] * 9, "split": ["train"] * 10 + ["test"] * 6 + [None] * 2}
    job.write("nodes.parquet", rows)
    job.write("edges.csv", {"src": list(range(14)), "dst": list(range(2, 16))})
    job.nodes.update(uri="nodes.parquet", features=[], text=["text"])
    job.config["model_config"]["text_encoder"] = {"name": MODEL, "args": {"max_length": 16}}
    return rows


def test_frozen_text_is_encoded_once_and_the_model_folder_is_enough(job, texts):
    import torch
    from transformers import AutoModel, AutoTokenizer

    assert "Encoding 18 texts; 0 are cached" in job.run("trainer_config.num_epochs=30", "model_config.conv=sage")
    assert job.json("metrics.json")["test"]["acc"] == 1
    stored, first = stored_features(job.prepare()), job.embeddings()
    folder = job.out / "model/transforms/text_encoder"
    with torch.no_grad():
        states = AutoModel.from_pretrained(folder)(
            **AutoTokenizer.from_pretrained(folder)("a cat", return_tensors="pt")
        )
    expected = torch.nn.functional.normalize(states.last_hidden_state.mean(dim=1))[0] * 384**0.5
    np.testing.assert_allclose(stored[2], expected, atol=1e-4)
    assert not any(stored[16]) and any(stored[17])
    job.write("nodes.parquet", {"text": [*texts["text"], "a trumpet"][::-1], "id": list(range(19))[::-1]})
    assert "Encoding 1 texts; 18 are cached" in job.infer("model_config.text_encoder.name=gone")
    assert_close({key: each for key, each in job.embeddings().items() if key < 18}, first)


@pytest.mark.parametrize("task", ["node", "link"])
def test_a_fine_tuned_encoder_moves_at_its_own_rate_and_is_saved(job, texts, task):
    if task == "link":
        job.config["task_metadata"] = {TASK.split(".")[1]: {}}
        job.dataset["split"] = {"hash": {"val": 0, "test": 0}}
    job.config["model_config"]["text_encoder"]["args"] |= {"fine_tune": True, "lr": 1e-4}
    job.config["trainer_config"].update(num_epochs=1, batch_size=16, optimizer={"name": "adam", "args": {"lr": 0.1}})
    job.train()
    given, name = next(job.folder.glob("cache/graphs/*/transforms")), "encoder.layer.5.output.dense.weight"
    before, after = (
        safetensors.numpy.load_file(each / "text_encoder/model.safetensors")[name]
        for each in (given, job.out / "model/transforms")
    )
    assert np.abs(after - before).max() == pytest.approx(1e-4, rel=0.01)  # Adam's first step is its rate.
    assert np.array_equal(job.weights()[f"encoder.node_inputs.text.model.{name}"], after)
    if task == "node":
        job.infer()
        first = job.embeddings()
        shutil.rmtree(job.folder / "cache")
        job.infer("inferencer_config.mode=sampled")
        assert_close(job.embeddings(), first, 1e-4)


def test_a_missing_encoder_or_extra_is_explained(job, texts):
    job.write("empty/readme.txt", "")
    assert "hf download" in job.refused("model_config.text_encoder.name=empty")
    job.spec("import sys\nsys.modules['transformers'] = None\nclass Spec(NodeClassification): ...")
    assert "pip install '.[text]'" in job.refused(command="trainer")
