"""Stalled and lost ranks, and torchrun's restarts."""

import os
import shutil
import subprocess
import sys

import pytest
from harness import BIN, assert_close

# Runs a command in a network namespace of its own, with loopback up: that ioctl is SIOCSIFFLAGS.
_UP = "fcntl.ioctl(socket.socket(), 0x8914, struct.pack('16sH22x', b'lo', 1)); os.execvp(sys.argv[1], sys.argv[1:])"
ISOLATED = [
    "unshare",
    "--map-root-user",
    "--net",
    sys.executable,
    "-c",
    f"import fcntl, os, socket, struct, sys; {_UP}",
]
FAULTY = """
    import os, time
    class Spec(NodeClassification):
        calls = 0
        def loss(self, batch):
            self.calls += 1
            if os.environ["RANK"] == "1" and self.calls == 4 and os.path.exists("fault"):
                fault = open("fault").read()
                os.remove("fault")
                os._exit(9) if fault == "die" else time.sleep(600)
            return super().loss(batch)
"""


def test_a_stalled_rank_is_named_and_torchrun_resumes_after_a_lost_one(job):
    job.communities()
    job.spec(FAULTY)
    job.dataset["num_partitions"] = 2
    job.config["trainer_config"].update(num_epochs=4, batch_size=16)
    job.train(nproc=2)
    whole = job.weights()
    job.write("fault", "stall")
    log = job.train("shared_config={rank_timeout_seconds: 5, output_dir: stalled}", nproc=2, status=1)
    assert "rank 1 did not answer in 5 s" in log
    if not shutil.which("unshare") or subprocess.run([*ISOLATED, "true"]).returncode:
        pytest.skip("torchrun's store listens on every address, and no network namespace can be made for it")
    job.write("fault", "die")
    launcher = [BIN / "torchrun", "--master-addr=127.0.0.1", "--nproc-per-node=2", "--max-restarts=1", "--no-python"]
    command = [*ISOLATED, *launcher, BIN / "gigl-like", "run", "--gbml-config", job.save()]
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    done = subprocess.run(command, cwd=job.folder, env=environment, capture_output=True, text=True, timeout=280)
    assert done.returncode == 0 and done.stderr.count("Resuming after step") == 1, done.stderr
    assert_close(job.weights(), whole, 1e-6)
    assert len(job.results()) == 120
