"""The commands as installed, the examples, and what a failed run leaves behind."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import tomllib

import pytest
import yaml
from harness import BIN, ROOT

from gigl_like._config.load import read_config


@pytest.mark.parametrize("command", ["trainer", "inferencer", "gigl-like"])
def test_help_imports_no_torch(command):
    done = subprocess.run(
        [BIN / command, "--help"], capture_output=True, text=True, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    )
    assert done.returncode == 0 and "usage:" in done.stdout
    assert "argparse" in done.stderr and "torch" not in done.stderr


def test_the_demo_the_quick_start_and_every_example_config(job):
    environment = os.environ | {"XDG_CACHE_HOME": str(job.folder / "cache"), "OMP_NUM_THREADS": "1"}
    # As after a plain install: nothing that an extra brings can be imported.
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    absent = [re.match(r"[a-z0-9]+", each)[0] for packages in extras.values() for each in packages if "-" not in each]
    plain = f"""if True:
        from importlib.machinery import PathFinder
        find = PathFinder.find_spec
        PathFinder.find_spec = lambda name, *rest: None if name in {[*absent, "mlflow"]} else find(name, *rest)
        from gigl_like._cli import main
        main.gigl_like()"""
    command = [BIN / "python", "-c", plain, "demo"]
    done = subprocess.run(command, cwd=job.folder, capture_output=True, text=True, env=environment)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
    assert "synthetic" in done.stderr and "Warning" not in done.stderr
    for name in ("karate", "shop", "payments", "books"):
        out = job.folder / "gigl-like-demo" / name / "out"
        assert json.loads((out / "metrics.json").read_text())["test"]["roc_auc"] > 0.8
        assert list(out.glob("inference/nodes/*/part-*.parquet"))
    blocks = dict(re.findall(r"```(yaml|sh)\n(.*?)```", (ROOT / "docs/quick-start.md").read_text(), re.DOTALL))
    job.write("gigl-like-demo/shop/job.yaml", blocks["yaml"])
    environment["PATH"] = f"{BIN}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-ec", blocks["sh"]], cwd=job.folder, capture_output=True, text=True, env=environment
    )
    assert done.returncode == 0 and "probabilities" in done.stdout, done.stderr
    for name, page in (("books", "recommendations"), ("payments", "fraud")):
        (block, *_), folder = (
            re.findall(r"```yaml\n(.*?)```", (ROOT / f"docs/{page}.md").read_text(), re.DOTALL),
            job.folder / "gigl-like-demo" / name,
        )
        assert (
            yaml.safe_load(block)["dataset_config"]
            == yaml.safe_load((folder / "config.yaml").read_text())["dataset_config"]
        )
        job.command("gigl-like prepare", config=job.write(folder / "guide.yaml", block))
        found, metric = (
            json.loads((folder / "out/metrics.json").read_text()),
            {"books": "recall@20", "payments": "pr_auc"}[name],
        )
        assert found["test"][metric] > max(each[metric] for each in found["baselines"].values())
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    with contextlib.chdir(job.folder), pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", environment["XDG_CACHE_HOME"])
        exec(example, {})
    for folder in ("configs", "task_specs"):
        shutil.copytree(ROOT / folder, job.folder / folder)
    expected = {
        "books_bpr": ("roc_auc", 0.8, 2),
        "books_text": ("acc", 0.8, 1),
        "molecules": ("roc_auc", 0.9, 1),
        "payments_edges": ("roc_auc", 0.7, 1),
        "shop_pretraining": ("count", 500, 1),
        "karate_own_loop": ("acc", 0.7, 2),
        "shop_quantiles": ("covered", 0.75, 1),
    }
    for config in (job.folder / "configs").iterdir():
        if "pyg" in (given := yaml.safe_load(config.read_text()))["dataset_config"]:  # These download their data.
            assert read_config(config).pb.dataset_config.pyg.name == given["dataset_config"]["pyg"]["name"]
            continue
        metric, floor, nproc = expected[config.stem]
        job.run("shared_config.output_dir=out", config=config, nproc=nproc)
        assert job.json("metrics.json")["test"][metric] > floor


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
    assert "Lower the optimizer's lr" in log and not (job.out / "model").exists()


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


def test_the_shared_cora_job_runs_unedited(job):
    config = ROOT.parent / "shared/jobs/cora.yaml"
    if not config.exists():
        pytest.skip("the public data sets are not beside this checkout")
    job.run("shared_config.output_dir=out", config=config)
    assert job.json("metrics.json")["val"]["acc"] > 0.77
    assert sorted(job.results("paper")) == list(range(2708))
