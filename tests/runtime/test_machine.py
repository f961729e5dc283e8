"""The memory and cores that a run takes, and kernels that need no cache."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path
from types import SimpleNamespace

import joblib
import psutil
import pytest
from harness import ROOT

from gigl_like.config import machine
from gigl_like.config.load import checked_config
from gigl_like.config.sizes import usable_memory
from gigl_like.runtime import ranks

# The limits are on a group above the process's own.
VERSION_2 = {
    "membership": "0::/pod/job\n",
    "pod/memory.max": "500000000\n",
    "pod/cpu.max": "250000 100000\n",
    "pod/job/memory.max": "max\n",
    "pod/job/cpu.max": "max 100000\n",
}
# A container sees its own group at the top of each tree.
VERSION_1 = {
    "membership": "4:memory:/docker/abc\n3:cpu,cpuacct:/docker/abc\n",
    "memory/memory.limit_in_bytes": "500000000\n",
    "cpu/cpu.cfs_quota_us": "250000\n",
    "cpu/cpu.cfs_period_us": "100000\n",
}


@pytest.mark.parametrize("files", [VERSION_1, VERSION_2])
def test_a_cgroup_limits_memory_and_cores(job, monkeypatch, files):
    monkeypatch.setattr(machine, "_MEMBERSHIP", job.folder / "membership")
    monkeypatch.setattr(machine, "_CGROUPS", job.folder)
    for library in (joblib, psutil):
        monkeypatch.setattr(library, "cpu_count", lambda **_: 64)
    config = checked_config(job.save())
    assert (usable_memory(config), machine.cores()) == (psutil.virtual_memory().total, 64)
    for name, text in files.items():
        job.write(name, text)
    assert (usable_memory(config), machine.cores()) == (500_000_000, 3)
    for limit, expected in (("100MB", 100_000_000), ("8GB", 500_000_000)):
        assert usable_memory(checked_config(job.save(), [f"dataset_config.memory_limit={limit}"])) == expected


@pytest.mark.parametrize(("launcher", "threads"), [({}, 8), ({"OMP_NUM_THREADS": "1"}, 1)])
def test_ranks_use_the_cores_unless_the_user_limited_torchrun(monkeypatch, launcher, threads):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.setenv("TORCHELASTIC_RUN_ID", "job")
    monkeypatch.setattr(psutil.Process, "parents", lambda _: [SimpleNamespace(environ=lambda: launcher)])
    monkeypatch.setattr(ranks, "cores", lambda: 16)
    log = []
    monkeypatch.setattr(ranks.terminal, "say", log.append)
    assert ranks._thread_share(1, 2) == threads
    assert ("1 of its 8 cores" in "".join(log)) == (threads == 1)


def test_a_run_keeps_to_omp_num_threads():
    script = """if True:
        import torch
        from gigl_like.runtime import jit, ranks

        with ranks.Host("cpu"):
            print(torch.get_num_threads(), jit.thread_count())
    """
    environment = os.environ | {"OMP_NUM_THREADS": "1", "NUMBA_NUM_THREADS": "4"}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment, text=True) == "1 1\n"


def test_a_kernel_needs_no_cache_and_has_the_thread_count_in_every_thread(tmp_path):
    script = """
        from concurrent.futures import ThreadPoolExecutor
        import numba
        from gigl_like.runtime import jit

        @jit.parallel_kernel
        def count_threads():
            return numba.get_num_threads()

        jit.set_thread_count(3)
        print(ThreadPoolExecutor(1).submit(count_threads).result())
    """
    (tmp_path / "script.py").write_text(textwrap.dedent(script))
    (file := tmp_path / "__pycache__").touch()  # Not even root can make a folder in a file.
    environment = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(file)) | {"NUMBA_NUM_THREADS": "4"}
    command = [sys.executable, tmp_path / "script.py"]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert done.stdout == "3\n", done.stderr


def test_no_module_goes_around_those_limits():
    for file in Path(ROOT, "gigl_like").rglob("*.py"):
        if file.name != "jit.py":
            source = file.read_text()
            for call in ("cache=True", "parallel=True", "numba.get_num_threads", "os.sysconf", "os.cpu_count"):
                assert call not in source, file
