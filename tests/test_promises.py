"""What any release offered or stored still works. `make release` writes the records in `released/`."""

import copy
import json
import shutil

import numpy as np
import pyarrow.parquet as pq
import pytest
import yaml

import gigl_like
from gigl_like._pipeline import defaults
from gigl_like._pipeline.specs import _BUILT_IN
from gigl_like._runtime import remote
from tools.release import RELEASED, surface
from tools.release.compatibility import breaks

STORED = sorted(each.parent.relative_to(RELEASED).as_posix() for each in RELEASED.glob("*/*/job.yaml"))
HASH = "message gigl_like.v1.HashSplit"


@pytest.fixture(scope="module")
def current():
    return surface.current()


def test_the_public_surface_keeps_every_release_and_is_recorded(current):
    recorded = {each.parent.name: yaml.safe_load(each.read_text()) for each in RELEASED.glob("*/surface.yaml")}
    for version, released in recorded.items():
        assert list(breaks(released, current)) == [], version
    assert current == recorded.get(gigl_like.__version__), "Raise __version__, and run make release"


@pytest.mark.parametrize(
    ("name", "facts", "is_break"),
    [
        (f"{HASH} > val", None, True),
        (f"{HASH} > val", {"number": 9}, True),
        (f"{HASH} > val", {"type": "TYPE_FLOAT"}, True),
        (f"{HASH} > val", {"fixed_default": "0.2"}, True),
        ("message gigl_like.v1.ModelConfig > hidden_dim", {"fixed_default": "128"}, True),
        ("route POST /v1/top-k > k", {"at_most": 100}, True),
        ("gigl_like.InferResult.graphs", {"callable": None}, True),
        (f"{HASH} > val", {"below": 0.5}, True),
        (f"{HASH} > val", {"below": 2}, False),
        (f"{HASH} > seed", {"at_least": 0}, True),
        (f"{HASH} > seed", {"required": True}, True),
        (f"{HASH} > salt", {"required": True}, True),
        (f"{HASH} > salt", {"number": 4}, False),
        ("message gigl_like.v1.New > uri", {"required": True}, False),
        ("command trainer > --device", {"choices": ["auto", "cpu"]}, True),
        ("command trainer > --device", {"choices": ["auto", "cpu", "cuda", "mps"]}, False),
        ("gigl_like.Predictor.top_k > k", {"position": 2}, True),
        ("route POST /v1/predict gives probabilities", None, True),
    ],
)
def test_a_break_is_told_from_an_addition(current, name, facts, is_break):
    changed = copy.deepcopy(current)
    if facts is None:
        del changed[name]
    else:
        changed.setdefault(name, {}).update(facts)
    assert bool(list(breaks(current, changed))) == is_break


def test_every_built_in_spec_has_a_stored_job():
    assert set(_BUILT_IN) <= {each.partition("/")[2] for each in STORED}


def stored_job(job, name):
    shutil.copytree(RELEASED / name, folder := job.folder / (RELEASED / name).name)
    shutil.copytree((RELEASED / name).with_name("tables"), job.folder / "tables")
    return folder


def assert_same_results(found, expected, tolerance):
    """A later release may write more columns."""
    parts = sorted(expected.rglob("*.parquet"))
    assert parts
    for part in parts:
        old, new = pq.read_table(part), pq.read_table(found / part.parent.relative_to(expected))
        for name in old.column_names:
            values = [each[name].to_pylist() for each in (new, old)]
            if "float" in str(old[name].type):
                np.testing.assert_allclose(*values, atol=tolerance, rtol=tolerance, err_msg=name)
            else:
                assert values[0] == values[1], name


@pytest.mark.parametrize("name", STORED)
def test_a_stored_model_predicts_and_a_stored_checkpoint_resumes_as_they_did(job, name):
    folder, expected = stored_job(job, name), RELEASED / name / "out/inference"
    shutil.rmtree(folder / "out/inference")
    job.infer(config=folder / "out/config.yaml")
    assert_same_results(folder / "out/inference", expected, 1e-4)
    for each in ("model", "inference"):
        shutil.rmtree(folder / "out" / each)
    ranks = yaml.safe_load((folder / "job.yaml").read_text())["dataset_config"].get("num_partitions", 1)
    assert "Resuming after step" in job.run(config=folder / "job.yaml", nproc=ranks)
    assert_same_results(folder / "out/inference", expected, 2e-3)


def test_a_checkpoint_resumes_as_it_began_when_the_defaults_have_changed(job, monkeypatch):
    folder = stored_job(job, name := "0.1.0/node_classification")

    def later(config, *_):
        defaults._fill(config.pb.trainer_config, max_grad_norm=1e-9)
        return 0.5, 0.5

    monkeypatch.setattr(defaults, "_choose_for_nodes", later)
    gigl_like.train(folder / "job.yaml", device="cpu")
    gigl_like.infer(folder / "job.yaml", device="cpu")
    assert_same_results(folder / "out/inference", RELEASED / name / "out/inference", 2e-3)


def test_a_newer_format_is_refused(job):
    folder = stored_job(job, "0.1.0/node_classification")
    (checkpoint,) = folder.glob("out/checkpoints/*.ckpt")
    for file, command, config in (
        (folder / "out/model/manifest.json", "inferencer", "job.yaml"),
        (checkpoint, "trainer", "job.yaml"),
        (folder / "out/config.yaml", "trainer", "out/config.yaml"),
    ):
        newer = file.read_bytes().replace(b'"format_version": 1', b'"format_version": 99')
        file.write_bytes(newer.replace(b"format_version: 1", b"format_version: 99\nfield_to_come: 1"))
        assert "has format 99, and the newest known is" in job.refused(command=command, config=folder / config)
    job.write(f"published/{remote.MANIFEST}", json.dumps({"format_version": 99}))
    model = f"shared_config.trained_model_metadata.trained_model_uri=file://{job.folder}/published"
    assert "Upgrade gigl-like" in job.refused(model, command="inferencer")
