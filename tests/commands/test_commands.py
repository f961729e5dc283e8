"""The commands as installed, and what a failed run leaves behind."""

import os
import shutil
import subprocess

import pytest
from harness import BIN


@pytest.mark.parametrize("command", ["trainer", "inferencer", "gigl-like"])
def test_help_imports_no_torch(command):
    done = subprocess.run(
        [BIN / command, "--help"], capture_output=True, text=True, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    )
    assert done.returncode == 0 and "usage:" in done.stdout
    assert "argparse" in done.stderr and "torch" not in done.stderr


def test_refused_runs_leave_earlier_results_whole(job):
    job.run()
    before = job.snapshot()
    for override, message in (
        ("trainer_config.epochs=3", 'Did you mean "num_epochs"?'),
        ("trainer_config.trainer_args.rate=3", 'no argument "rate"'),
        ("trainer_config.cls_path=node_clasification", 'Did you mean "node_classification"?'),
        ("trainer_config.cls_path=absent.Spec", 'there is no module "absent"'),
        ("trainer_config.monitor=auc", 'Did you mean "pr_auc"?'),
        ("trainer_config.optimizer={name: sgd, args: {lr: -1}}", "Invalid learning rate"),
        ("model_config.conv={name: gat, args: {head: 2}}", 'Did you mean "heads"?'),
        ("model_config.conv.name=torch_geometric.nn.ChebConv", 'needs the argument "K"'),
        ("dataset_config.sampling.strategy=weighted", "needs an edge table with weight"),
    ):
        assert message in job.refused(override, command="gigl-like run")
    job.write("edges.csv", "src,dst\na,ghost\n")
    assert "ghost" in job.refused(command="inferencer")
    assert job.snapshot() == before


def test_a_diverging_run_stops_and_says_so(job):
    job.communities()
    log = job.train("trainer_config.optimizer={name: sgd, args: {lr: 1e30}}", "trainer_config.num_epochs=9", status=1)
    assert "lower the optimizer's lr" in log and not (job.out / "model").exists()


@pytest.mark.parametrize(
    "name", ["config.yaml", "model/notes.txt", "inference/_SUCCESS", "dataset.json", "metrics.json"]
)
def test_the_users_own_files_are_never_replaced(job, name):
    path = job.write(f"out/{name}", "mine")
    assert "would replace" in job.refused(command="gigl-like run")
    assert path.read_text() == "mine"


def test_results_never_replace_the_table_that_they_come_from(job):
    job.run()
    job.dataset["nodes"]["node"] = {"uri": "out/inference/nodes/node"}
    assert "would replace this table" in job.refused(command="inferencer")


def test_the_cache_can_be_deleted_between_any_two_runs(job):
    job.train()
    shutil.rmtree(job.folder / "cache")
    job.infer()
    job.train()
    assert job.json("metrics.json")["test"]["count"] == 1


def test_the_cora_job_runs_with_the_defaults(job, public_data):
    config = public_data.job("cora")
    job.run("shared_config.output_dir=out", config=config)
    assert job.json("metrics.json")["val"]["acc"] > 0.77
    assert sorted(job.results("paper")) == list(range(2708))
