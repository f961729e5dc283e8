"""The demo, and the examples of the manual and of `configs/`, as a reader would run them."""

import contextlib
import json
import os
import random
import re
import shlex
import shutil
import subprocess
import time
import tomllib

import pytest
import yaml
from harness import BIN, ROOT

from gigl_like.config.load import checked_config, read_config
from gigl_like.config.task_identity import is_same_task

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE)
# The fixture has run the demo. The others install, or need several hosts.
NOT_RUN = ("gigl-like demo", "pip install", "make ", "source ", "TORCH_ELASTIC_SHUTDOWN_TIMEOUT=300 torchrun")
# Where a page's example writes, and what it must score on its test split.
FLOORS = {
    "README": ("gigl-like-output", "roc_auc", 0.8),
    "quick-start": ("gigl-like-output", "roc_auc", 0.7),
    "text": ("gigl-like-demo/books/genres-out", "acc", 0.8),
    "graphs": ("gigl-like-demo/molecules/out", "roc_auc", 0.9),
    "risk": ("gigl-like-demo/payments/risk", "roc_auc", 0.8),
    "edges": ("gigl-like-demo/payments/edges-out", "roc_auc", 0.7),
}


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """As after a plain install: nothing that an extra brings can be imported."""
    folder = tmp_path_factory.mktemp("demo")
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    absent = [re.match(r"[a-z0-9]+", each)[0] for packages in extras.values() for each in packages if "-" not in each]
    plain = f"""if True:
        from importlib.machinery import PathFinder
        find = PathFinder.find_spec
        PathFinder.find_spec = lambda name, *rest: None if name in {[*absent, "mlflow"]} else find(name, *rest)
        from gigl_like.commands import cli
        cli.gigl_like()"""
    environment = os.environ | {"XDG_CACHE_HOME": str(folder / "cache"), "OMP_NUM_THREADS": "1"}
    command = [BIN / "python", "-c", plain, "demo"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, env=environment)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
    assert "synthetic" in done.stderr and "Warning" not in done.stderr
    return folder / "gigl-like-demo"


def test_the_demo_learns_and_beats_its_baselines(demo):
    for name, metric in {"karate": None, "shop": None, "payments": "pr_auc", "books": "recall@20"}.items():
        found = json.loads((demo / name / "out/metrics.json").read_text())
        assert found["test"]["roc_auc"] > 0.8 and list(demo.glob(f"{name}/out/inference/nodes/*/part-*.parquet"))
        assert not metric or found["test"][metric] > max(each[metric] for each in found["baselines"].values())


def test_the_demo_answers_a_question_about_its_database(demo):
    assert json.loads((demo / "store/out/metrics.json").read_text())["test"]["roc_auc"] > 0.75
    assert list(demo.glob("store/out/inference/predictions/part-*.parquet"))


def write_readers_tables(folder):
    """The two files that the README describes. The young churn more, and customers call others like them."""
    chance = random.Random(0)
    churned = [chance.choice(["yes", "no"]) for _ in range(300)]
    ages = [chance.randint(18, 55) + 15 * (label == "no") for label in churned]
    rows = [f"c{i},{ages[i]},{label if i % 20 else ''}" for i, label in enumerate(churned)]
    (folder / "customers.csv").write_text("\n".join(["customer_id,age,churned", *rows]))
    pairs = [chance.sample(range(len(churned)), 2) for _ in range(4000)]
    rows = [f"c{a},c{b}" for a, b in pairs if churned[a] == churned[b] or chance.random() < 0.1]
    (folder / "calls.csv").write_text("\n".join(["caller,callee", *rows]))


class Reader:
    """Saves a block whose first line names a file, and runs the others. A part of a config is only parsed."""

    def __init__(self, job, stack):
        self.job, self.stack, self.address = job, stack, ""

    def follow(self, language, text):
        if named := re.match(r"# (\S+\.(yaml|py))\n", text):
            if (file := self.job.folder / named[1]).exists():  # The demo wrote it.
                assert yaml.safe_load(text) == yaml.safe_load(file.read_text())
            file.write_text(text)
        elif language == "yaml":
            assert read_config(self.job.write("part.yaml", text)).pb.ListFields()
        elif language == "python":
            exec(text, {})
        else:
            for line in text.replace("\\\n", " ").splitlines():
                if not line.startswith(NOT_RUN):
                    self.run(shlex.split(line, comments=True))

    def run(self, argv):
        if argv[0] == "curl":
            argv = [each.replace("localhost:8000", self.address) for each in argv]
            subprocess.run([*argv, "--fail", "--silent", "--noproxy", "*"], check=True)
        elif "serve" in argv:
            process, log = self.job.start(*argv, "--port=0")
            self.stack.callback(process.kill)
            while not (found := log.exists() and re.search(r"Serving on http://(\S+),", log.read_text())):
                assert process.is_alive(), log.read_text()
                time.sleep(0.1)
            self.address = found[1]
        else:
            result = self.job.finish(*self.job.start(*argv))
            assert result.status == 0, result.log


@pytest.mark.parametrize("page", [each for each in PAGES if BLOCK.search(each.read_text())], ids=lambda each: each.stem)
def test_a_pages_examples_run(job, demo, page, monkeypatch):
    shutil.copytree(demo, job.folder / demo.name)
    if page.stem == "README":
        write_readers_tables(job.folder)
    monkeypatch.chdir(job.folder)
    monkeypatch.setenv("XDG_CACHE_HOME", str(job.folder / "cache"))
    with contextlib.ExitStack() as stack:
        reader = Reader(job, stack)
        for block in BLOCK.findall(page.read_text()):
            reader.follow(*block)
    if page.stem in FLOORS:
        folder, metric, floor = FLOORS[page.stem]
        assert json.loads((job.folder / folder / "metrics.json").read_text())["test"][metric] > floor


def test_no_two_examples_train_different_jobs_in_one_folder(job, demo, monkeypatch):
    for folder in (demo, ROOT / "configs", ROOT / "task_specs"):
        shutil.copytree(folder, job.folder / folder.name)
    monkeypatch.chdir(job.folder)
    for page in PAGES:
        for _, text in BLOCK.findall(page.read_text()):
            if named := re.match(r"# (\S+\.(yaml|py))\n", text):
                (job.folder / named[1]).write_text(text)
    files = [*job.folder.glob("gigl-like-demo/*/*.yaml"), *job.folder.glob("configs/*.yaml")]
    jobs = [checked_config(file) for file in files if read_config(file).pb.task_metadata.ListFields()]
    first_in_folder = {}
    for config in jobs:
        first = first_in_folder.setdefault(config.output_dir, config)
        assert is_same_task(first.pb, config.pb), (first.file, config.file)
    assert len(first_in_folder) > 10


@pytest.mark.parametrize(
    ("name", "metric", "floor", "nproc"),
    [("books_bpr", "roc_auc", 0.8, 2), ("karate_own_loop", "acc", 0.7, 2), ("shop_quantiles", "covered", 0.75, 1)],
)
def test_the_example_specs_learn(job, demo, name, metric, floor, nproc):
    for folder in (demo, ROOT / "configs", ROOT / "task_specs"):
        shutil.copytree(folder, job.folder / folder.name)
    job.run("shared_config.output_dir=out", config=job.folder / f"configs/{name}.yaml", nproc=nproc)
    assert job.json("metrics.json")["test"][metric] > floor


def test_every_config_loads():
    for file in ROOT.glob("configs/**/*.yaml"):
        # One that names a PyG data set would download it.
        assert read_config(file).pb.dataset_config.pyg.name or checked_config(file).pb.task_metadata.ListFields()


@pytest.mark.parametrize("page", PAGES, ids=lambda each: each.stem)
def test_a_pages_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
