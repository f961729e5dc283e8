"""The Python API leaves the process that calls it as it was."""

import os
import random
import sys
from contextlib import suppress

import numpy as np
import pytest
import torch
import torch.distributed as dist
from harness import PROCESSES

import gigl_like as gl
from gigl_like.runtime.ranks import Host

OWN_COLLECTIVE = """
    class Spec(NodeClassification):
        def loss(self, batch):
            torch.distributed.all_reduce(one := torch.ones(1))
            assert one == torch.distributed.get_world_size() == 1
            return super().loss(batch)
"""


def state():
    generators = torch.get_rng_state().tolist(), np.random.get_state()[1].tolist(), random.getstate()
    return generators, dict(os.environ), torch.get_num_threads(), sys.excepthook, dist.group.WORLD


def test_training_and_inference_change_nothing(job, monkeypatch):
    monkeypatch.delenv("GLOO_SOCKET_IFNAME", raising=False)
    before = state()
    gl.train(job.save(), device="cpu")
    gl.infer(job.save(), device="cpu")
    assert state() == before


def test_nor_does_a_run_that_fails_or_a_host_that_is_not_entered(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr("gigl_like.runtime.ranks.cores", lambda: 1)
    threads = torch.get_num_threads()
    torch.set_num_threads(2)
    before = state()
    with suppress(ZeroDivisionError), Host("cpu") as host:
        host.meet()
        inside = torch.get_num_threads()
        torch.manual_seed(1 // 0)
    Host("cpu")
    after = state()
    torch.set_num_threads(threads)
    assert inside == 1 and after == before


def callers_rank(rank, config):
    loopback = "lo0" if sys.platform == "darwin" else "lo"
    os.environ.update(RANK=str(rank), WORLD_SIZE="2", GLOO_SOCKET_IFNAME=loopback)
    dist.init_process_group("gloo", store=dist.FileStore(str(config.parent / "store"), 2), rank=rank, world_size=2)
    earlier, before = dist.new_group(), state()
    if rank == 0:
        gl.train(config, device="cpu")
        gl.infer(config, device="cpu")
    assert state() == before and dist.get_rank() == rank
    for group in (None, earlier, dist.new_group()):
        dist.all_reduce(total := torch.ones(1), group=group)
        assert total == 2
    dist.destroy_process_group()


@pytest.mark.skipif(sys.platform == "win32", reason="the loopback interface has another name")
def test_one_rank_of_the_callers_group_trains_alone_and_the_group_goes_on(job):
    job.spec(OWN_COLLECTIVE)
    config = job.save()
    processes = [PROCESSES.Process(target=callers_rank, args=(rank, config)) for rank in (0, 1)]
    for process in processes:
        process.start()
    for process in processes:
        process.join(120)
        process.kill()
    assert [process.exitcode for process in processes] == [0, 0] and len(job.results()) == 4
