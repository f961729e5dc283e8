import multiprocessing.process
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest
from harness import Job
from hypothesis import HealthCheck, is_hypothesis_test, settings

from tools.datasets.jobs import MissingDataError, job_config

# Tests run side by side, so a thread that spins while it waits takes its core from another test.
os.environ.update(OMP_WAIT_POLICY="PASSIVE", OPENBLAS_NUM_THREADS="1")

settings.register_profile(
    "quick", max_examples=25, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.fixture
def job(tmp_path):
    return Job(tmp_path)


@dataclass
class PublicData:
    """The data sets that `make data` downloads. Asking for one that is missing skips the test."""

    folder: Path
    scratch: Path

    def path(self, name):
        if not (path := self.folder / name).exists():
            pytest.skip(f"{path} is not there. Download it with `make data DATA={self.folder}`.")
        return path

    def job(self, name):
        """A config of `configs/jobs` that reads this folder."""
        try:
            return job_config(name, self.folder, self.scratch)
        except MissingDataError as error:
            pytest.skip(str(error))


@pytest.fixture
def public_data(request, tmp_path):
    if not (folder := os.environ.get("GIGL_LIKE_DATA")):
        pytest.skip("it needs public data: run `make data`, and set GIGL_LIKE_DATA to that folder")
    return PublicData(request.config.invocation_params.dir / Path(folder).expanduser(), tmp_path)


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="skip property tests, and any that start a process or train")


def pytest_runtest_setup(item):
    if item.config.getoption("--quick") and is_hypothesis_test(item.obj):
        pytest.skip("it is a property test")


@pytest.fixture(scope="session", autouse=True)
def skip_processes_if_quick(request):
    """It is a fixture, and not a hook, since pytest's own workers start processes as they begin."""

    def skip(*args, **kwargs):
        pytest.skip("it starts a process or trains a model")

    with pytest.MonkeyPatch.context() as patch:
        if request.config.getoption("--quick"):
            patch.setattr(multiprocessing.process.BaseProcess, "start", skip)
            patch.setattr(subprocess, "run", skip)
            patch.setattr("gigl_like.pipeline.driver.run", skip)
        yield
