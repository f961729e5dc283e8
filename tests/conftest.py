import multiprocessing.process
import os
import subprocess

import pytest
from harness import Job
from hypothesis import HealthCheck, settings

# Tests run side by side, so a thread that spins while it waits takes its core from another test.
os.environ.update(OMP_WAIT_POLICY="PASSIVE", OPENBLAS_NUM_THREADS="1")

settings.register_profile(
    "quick", max_examples=25, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.fixture
def job(tmp_path):
    return Job(tmp_path)


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="skip each test as soon as it would start a process")


def pytest_configure(config):
    def skip(*args, **kwargs):
        pytest.skip("it needs a process of its own")

    if config.getoption("--quick"):
        multiprocessing.process.BaseProcess.start = skip
        subprocess.run = skip
