"""Sizes that cannot fit, results that are not finite, and users' text on the terminal."""

import re
import sys

import pytest
from link_jobs import as_shop, purchases

import gigl_like as gl
from gigl_like.pipeline.setup import memory_needs


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"model_config.conv": {"name": "gat", "args": {"heads": 3_000_000}}}, "heads is 3,000,000, and the limit is"),
        ({"model_config.conv": {"name": "torch_geometric.nn.TAGConv", "args": {"K": 10**6}}}, "K is 1,000,000"),
        ({"model_config.hidden_dim": 4096}, "training this model needs at least .* a rank has 64 MiB"),
        ({"trainer_config.cls_path": "huge_spec.Spec"}, "training this model needs"),
    ],
)
def test_a_model_that_cannot_fit_is_refused_before_it_is_built(job, monkeypatch, setting, message):
    monkeypatch.setattr(memory_needs, "cgroup_memory", lambda: 64 << 20)
    monkeypatch.setattr("sys.path", list(sys.path))
    job.write(
        "huge_spec.py",
        """
        import gigl_like, torch

        class Spec(gigl_like.ModelingTaskSpec):
            def build_model(self, config):
                return torch.nn.Linear(10**8, 10**8)
        """,
    )
    with pytest.raises(gl.InputError, match=message):
        gl.train(gl.load_config(job.save(), setting), device="cpu")


def test_a_link_step_that_cannot_fit_is_refused(job, monkeypatch):
    monkeypatch.setattr(memory_needs, "cgroup_memory", lambda: 8 << 20)
    as_shop(job)
    job.write("edges.csv", purchases())
    settings = {"trainer_config.trainer_args.num_negatives": 4000, "trainer_config.batch_size": 10**7}
    with pytest.raises(gl.InputError, match=r"a step of \d+ links needs .* num_negatives"):
        gl.train(gl.load_config(job.save(), settings), device="cpu")


def test_infinite_results_are_refused_and_the_last_ones_stay(job):
    job.spec("""
        import os

        class Spec(NodeClassification):
            def infer_batch(self, batch, device):
                results = super().infer_batch(batch, device)
                if name := os.environ.get("INFINITE"):
                    getattr(results, name)[-1, 0] = -torch.inf
                return results
    """)
    job.run()
    before = job.snapshot()
    for name in ("embeddings", "predictions"):
        job.environment["INFINITE"] = name
        assert f"{name} hold an infinity" in job.infer(status=1)
    assert job.snapshot() == before


def test_users_text_reaches_the_terminal_escaped_and_short(job):
    escape, long = "\x1b]0;owned\x07\x9b2J\u202e", "w" * 200_000
    labels = [f"a{escape}", long]
    job.write("nodes.csv", {"id": list("abcd"), f"x{escape}": [1, 2, 3, 4], "y": labels * 2})
    job.nodes["features"] = ["x*"]
    job.dataset["split"] = {"hash": {"val": 0, "test": 0}}
    log = job.command("gigl-like validate")
    job.write("nodes.csv", {"id": list("abcd"), f"x{escape}": ["1", "2", "3", escape + long], "y": labels * 2})
    log += job.refused()
    assert "x\\u001b]0;owned\\u0007\\u009b2J\\u202e" in log and len(log) < 10_000
    assert not re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]", log)


def test_a_long_message_keeps_its_place_and_its_remedy():
    for value in ("w" * 200_000, "w\n" * 100_000):
        message = str(gl.InputError(f"a.csv, line 3: {value} is wrong. Correct it."))
        assert message.startswith("a.csv, line 3: w") and message.endswith("Correct it.") and len(message) <= 20_000
