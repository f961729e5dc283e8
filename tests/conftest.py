import os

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
