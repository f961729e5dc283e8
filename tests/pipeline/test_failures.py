"""Killed runs, full disks, damaged caches and rival runs lose nothing, and each failure is one line."""

import errno
import fcntl
import json
import os
import shutil
import subprocess
import time

import fsspec
import pytest
from fsspec.implementations.memory import MemoryFileSystem
from harness import PROCESSES, _command

from gigl_like.config.errors import InputError, RunError
from gigl_like.config.load import checked_config
from gigl_like.data.ingest.cache import prepared_graph
from gigl_like.pipeline.outputs.output_folder import require_sole_run, sole_run
from gigl_like.runtime import leases, seals
from gigl_like.runtime.staging import staging

# It waits in training for as long as the file `hold` exists.
HELD = """
    import os, pathlib, time

    class Spec(NodeClassification):
        def setup_for_training(self):
            pathlib.Path("training").touch()
            while os.path.exists("hold"):
                time.sleep(0.05)
            super().setup_for_training()
"""


def in_a_process(function, *args):
    process = PROCESSES.Process(target=function, args=args)
    process.start()
    process.join(300)
    return process.exitcode


def start_held(job, *flags):
    job.write("hold", "")
    (job.folder / "training").unlink(missing_ok=True)
    process, log = job.start("trainer", "--gbml-config", str(job.save()), "--device", "cpu", *flags)
    while not (job.folder / "training").exists():
        assert process.is_alive(), log.read_text()
        time.sleep(0.05)
    return process, log


def test_the_next_command_finishes_what_a_killed_trainer_began(job):
    job.spec("""
        import os, sys

        def kill(event, arguments):
            if event == "os.rename" and str(arguments[1]).endswith("out/config.yaml") and os.path.exists("kill"):
                os.remove("kill")
                os.kill(os.getpid(), 9)

        sys.addaudithook(kill)
        class Spec(NodeClassification): pass
    """)
    job.train()
    job.write("kill", "")
    job.train("trainer_config.seed=7", status=-9)
    assert (job.out / "config.yaml").read_text() != (job.out / "model/config.yaml").read_text()
    job.infer()
    assert (job.out / "config.yaml").read_text() == (job.out / "model/config.yaml").read_text()
    assert "seed: 7" in (job.out / "config.yaml").read_text()


def test_a_second_run_is_refused_until_the_first_ends_or_is_killed(job):
    import gigl_like

    job.spec(HELD)
    first, log = start_held(job, "--nproc", "2")
    for command in ("trainer", "inferencer"):
        assert f"{job.out}: another run is writing here" in job.refused(command=command)
    with pytest.raises(InputError, match="another run is writing here"):
        gigl_like.train(job.save())
    (job.folder / "hold").unlink()
    assert job.finish(first, log).status == 0
    before = job.snapshot()
    killed, _ = start_held(job)
    killed.kill()
    killed.join()
    assert job.snapshot() == before
    job.infer()


def test_a_url_is_refused_while_its_lease_is_renewed_and_taken_once_it_lapses(job, monkeypatch):
    monkeypatch.setattr(leases, "RENEWAL_SECONDS", 0.25)
    sets = [f"shared_config.output_dir=file://{job.out}"]
    here, there = (checked_config(job.save(), [*sets, f"shared_config.cache_dir={job.folder / host}"]) for host in "ab")
    with sole_run(here), pytest.raises(InputError, match="another run is writing here"), sole_run(there):
        pass
    assert not list(job.out.iterdir())
    job.write("out/.gigl-like.lock", "left by a killed run")
    with sole_run(there):
        assert (job.out / ".gigl-like.lock").read_text() != "left by a killed run"
        require_sole_run(there)
        with pytest.raises(RunError, match="lost its lock"):
            require_sole_run(here)  # As if that run had been suspended, and had now woken.


@pytest.mark.filterwarnings("ignore:UPath 'busy'")
@pytest.mark.parametrize("field", ["shared_config.output_dir", "dataset_config.nodes.node.uri"])
def test_a_storage_client_with_errors_of_its_own_gives_one_line(job, field):
    class HttpError(Exception):  # As gcsfs's, it is no OSError.
        pass

    class Busy(MemoryFileSystem):
        protocol = "busy"

        def refuse(self, *args, **kwargs):
            raise HttpError("Service unavailable,\n503")

        info = ls = cat_file = refuse

    fsspec.register_implementation("busy", Busy, clobber=True)
    config = checked_config(job.save(), [f"{field}=busy://bucket/data"])
    with pytest.raises(InputError, match=r"busy://.*bucket/data.*Service unavailable"), sole_run(config):
        prepared_graph(config)


def test_a_file_system_with_no_locks_is_named(job, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOLCK, os.strerror(errno.ENOLCK))

    monkeypatch.setattr(fcntl, "flock", refuse)
    config = checked_config(job.save())
    with pytest.raises(InputError, match=r"out: cannot lock a file here: No locks available"), sole_run(config):
        pass
    with pytest.raises(InputError, match=r"cache/graphs.*: cannot lock a file here: No locks available"):
        prepared_graph(config)


def test_a_cached_graph_that_lost_any_file_or_part_of_one_is_rebuilt(job):
    job.write("nodes.csv", "id,x,y,split\na,red,0,train\nb,blue,1,train\nc,red,0,val\nd,blue,1,test\n")
    job.write("edges.csv", "src,dst,w\na,b,2\nb,c,3\nc,d,4\n")
    job.nodes.update(features=[], categorical=["x"])
    job.edges["weight"] = "w"
    config = checked_config(job.save())
    folder = prepared_graph(config).folder
    whole = {file: file.read_bytes() for file in folder.rglob("*") if file.is_file() and file.name != "seal.json"}
    (weight,), (vocabulary, *_) = folder.rglob("weight.npy"), sorted(folder.glob("transforms/*"), reverse=True)
    for damage in (weight.unlink, lambda: vocabulary.write_bytes(whole[vocabulary][:-3])):
        damage()
        prepared_graph(config)
        assert {file: file.read_bytes() for file in whole} == whole


def test_a_change_deep_in_a_large_cached_file_is_seen_and_a_copy_is_still_whole(tmp_path):
    (folder := tmp_path / "store").mkdir()
    (folder / "large").write_bytes(bytes(3 << 20))
    seals.seal(folder)
    assert seals.is_whole(shutil.copytree(folder, tmp_path / "copy"))
    with (tmp_path / "copy/large").open("r+b") as file:
        file.seek(2 << 20)
        file.write(b"1")
    assert seals.is_whole(folder) and not seals.is_whole(tmp_path / "copy")


def test_a_cache_removed_during_training_is_named_and_the_run_can_be_repeated(job):
    job.spec(HELD)
    process, log = start_held(job)
    shutil.rmtree(job.folder / "cache")
    (job.folder / "hold").unlink()
    result = job.finish(process, log)
    assert result.status == 1 and f"error: {job.folder / 'cache'}" in result.log and "Traceback" not in result.log
    job.train()


def leave_staging_in_a_child(parent):
    with staging(parent) as work:
        if child := os.fork():
            os.waitpid(child, 0)
            with staging(parent):  # It removes the folders that are not locked.
                assert work.is_dir()
    if not child:
        os._exit(0)
    assert not work.exists()


def test_a_forked_child_that_ends_leaves_its_parents_files(tmp_path):
    assert in_a_process(leave_staging_in_a_child, tmp_path) == 0


def test_ranks_that_read_two_versions_of_a_table_are_refused(job):
    job.spec("""
        import os, pathlib, time

        class Spec(NodeClassification):
            def __init__(self, **kwargs):
                super().__init__(**kwargs)
                table = pathlib.Path("nodes.csv")
                if os.environ.get("RANK") == "1":
                    while not list(pathlib.Path("cache").glob("graphs/*-inference")):
                        time.sleep(0.05)
                    table.write_text(table.read_text().replace("a,1,", "a,2,"))
    """)
    job.train()
    job.write("nodes.csv", (job.folder / "nodes.csv").read_text())
    assert "rank 1 read another version of this table" in job.refused(command="inferencer", nproc=2)


def mount(*arguments):
    subprocess.run(["mount", *map(str, arguments)], check=True)


def enter_mount_namespace():
    """What is mounted afterwards is seen by this process and its children alone, and ends with them."""
    import ctypes
    from pathlib import Path

    user, group, new_user, new_mounts = os.getuid(), os.getgid(), 0x10000000, 0x20000
    assert ctypes.CDLL(None).unshare(new_user | new_mounts) == 0
    for name, text in (("setgroups", "deny"), ("uid_map", f"0 {user} 1"), ("gid_map", f"0 {group} 1")):
        Path("/proc/self", name).write_text(text)


def in_a_mount_namespace(function, job):
    if not shutil.which("unshare") or subprocess.run(["unshare", "--map-root-user", "--mount", "true"]).returncode:
        pytest.skip("no mount namespace can be made for a small disk")
    assert in_a_process(function, job) == 0


def run_here(job, command, *sets):
    """In a child of this process, which shares its mounts. Returns the exit status and the log."""
    argv = [*command.split(), "--gbml-config", str(job.save()), "--device=cpu", *(f"--set={text}" for text in sets)]
    process = PROCESSES.get_context("fork").Process(target=_command, args=(argv, job.folder, job.folder / "log", {}))
    process.start()
    process.join()
    return process.exitcode, (job.folder / "log").read_text()


def fill(disk, free):
    (disk / "ballast").write_bytes(b"")
    (disk / "ballast").write_bytes(bytes(max(0, shutil.disk_usage(disk).free - free)))


def assert_one_line(result, folder, cause):
    status, log = result
    assert status in (1, 2) and "Traceback" not in log, log
    assert log.splitlines()[-1].startswith(f"error: {folder}") and cause in log.splitlines()[-1], log


def use_small_disks(job):
    enter_mount_namespace()
    cache = job.folder / "cache"
    for folder in (cache, job.out):
        folder.mkdir()
        mount("-t", "tmpfs", "-o", "size=8m", "tmpfs", folder)
    for free in (0, 30_000, 90_000):
        fill(cache, free)
        assert_one_line(run_here(job, "gigl-like prepare"), cache, "No space left")
    (cache / "ballast").unlink()
    assert run_here(job, "gigl-like run")[0] == 0
    before, checkpoint = job.snapshot(), max(file.stat().st_size for file in job.out.glob("checkpoints/*"))
    parts = sum(file.stat().st_size for file in job.out.glob("inference/nodes/node/*"))
    # The disk fills at the results, their mapped copy, a checkpoint, and the model.
    for command, free in (("inferencer", 0), ("inferencer", parts + 20_000), ("trainer", 0), ("trainer", checkpoint)):
        if command == "trainer":
            shutil.rmtree(job.out / "checkpoints", ignore_errors=True)
        fill(job.out, free + 20_000)
        assert_one_line(run_here(job, command, "trainer_config.seed=1"), job.out, "No space left")
        (job.out / "ballast").unlink()
        assert job.snapshot() == before
    mount("-o", "remount,ro", cache)
    status, log = run_here(job, "trainer", "trainer_config.seed=1")
    assert status == 0 and "Resuming" in log and json.loads((job.out / "metrics.json").read_text())["val"], log
    job.write("edges.csv", "src,dst\nn0,n1\n")
    assert_one_line(run_here(job, "inferencer"), cache, "Read-only file system")


def test_a_full_or_read_only_disk_is_named_and_nothing_is_lost(job):
    job.communities(2000)
    job.config["trainer_config"]["num_epochs"] = 1
    job.config["model_config"]["hidden_dim"] = 64
    job.config["inferencer_config"] = {"embedding_formats": ["npy"]}
    in_a_mount_namespace(use_small_disks, job)
