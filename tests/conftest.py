import multiprocessing.process
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest
from harness import Job
from hypothesis import HealthCheck, settings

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
    parser.addoption("--quick", action="store_true", help="skip each test as soon as it would start a process")


def pytest_configure(config):
    def skip(*args, **kwargs):
        pytest.skip("it needs a process of its own")

    if config.getoption("--quick"):
        multiprocessing.process.BaseProcess.start = skip
        subprocess.run = skip
