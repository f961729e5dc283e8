"""A kill at any instant of publishing, to a folder or a URL, leaves the old results or the new ones."""

import itertools
import os
import signal
import sys
import time
from pathlib import Path

import pytest
from harness import PROCESSES

from gigl_like.config.load import checked_config
from gigl_like.pipeline.outputs.output_folder import TRAINING_FILES, replace_training, sole_run
from gigl_like.runtime import leases, remote, staging

FILES = ("a", "b/c")
# The audit events of calls that may change a file. The exchange of two folders follows `ctypes.dlopen`.
CHANGES = {"open", "os.rename", "os.remove", "os.rmdir", "os.mkdir", "ctypes.dlopen"}


def publish_version(config, version):
    """As the trainer and then the inferencer do, with every file holding the version."""
    names = [f"{folder}/{name}" for folder in ("model", "results") for name in FILES]
    names += [f"results/{remote.SUCCESS}", *(f"files/{name}" for name in TRAINING_FILES)]
    with staging.staging(config.output_dir) as work:
        for name in names:
            (work / name).parent.mkdir(parents=True, exist_ok=True)
            (work / name).write_text(version)
        replace_training(config, work / "model", work / "files")
        if remote.is_remote(target := remote.place(config.output_uri) / "inference"):
            staged = remote.staging_name(target)
            remote.commit(target, staged, remote.upload(work / "results", target.parent / staged))
        else:
            staging.publish(work / "results", target)


def version_of(folder):
    (version,) = {(folder / name).read_text() for name in FILES}
    return version


def is_killed_at(step, action):
    """Runs it in a child, which is killed at its call number `step` that may change a file, if it gets so far."""
    if child := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status in (0, -signal.SIGKILL)
        return status != 0
    calls = itertools.count()

    def kill_in_turn(event, arguments):
        if event not in CHANGES or (event == "open" and arguments[1] in ("r", "rb")):
            return
        if event == "os.mkdir" and Path(arguments[0]).is_dir():
            return
        if next(calls) == step:
            if event == "open" and str(arguments[1]).startswith("w"):
                os.close(os.open(arguments[0], os.O_CREAT | os.O_TRUNC | os.O_WRONLY))  # Opened, and not yet written.
            os.kill(os.getpid(), signal.SIGKILL)

    try:
        sys.addaudithook(kill_in_turn)
        action()
        os._exit(0)
    finally:
        os._exit(1)


def read_after_a_kill(job, storage):
    """What a reader gets before any run has mended the folder."""
    for folder in (job.out / "model", job.out / "inference"):
        if storage == "url":
            if (folder / remote.SUCCESS).exists():  # Other tools go by it.
                yield version_of(folder)
            remote.download(remote.place(f"file://{folder}"), job.folder / "fetched")
            yield version_of(job.folder / "fetched")
        elif storage == "folder":
            yield version_of(folder)
        else:
            yield version_of(staging.published(folder))


def kill_at_every_step(job, storage):
    if storage == "folder with no exchange":
        staging._exchange = lambda *_: False
    # These only save time: a kill loses nothing that was written, and the killed run's lease would lapse.
    os.fsync = time.sleep = lambda _: None
    leases._is_renewed = lambda _: False
    config = checked_config(job.save(), [f"shared_config.output_dir=file://{job.out}"] if storage == "url" else [])
    with sole_run(config):
        publish_version(config, "old")
    outcomes = set()
    for step in itertools.count():
        with sole_run(config):
            if not is_killed_at(step, lambda: publish_version(config, "new")):
                break
        assert set(read_after_a_kill(job, storage)) <= {"old", "new"}, step
        is_killed_at(step % 11, lambda: sole_run(config).__enter__())  # The mending may be cut short too.
        with sole_run(config):
            model = version_of(job.out / "model")
            assert {(job.out / name).read_text() for name in TRAINING_FILES} == {model}, step
            outcomes.add((model, version_of(job.out / "inference")))
            publish_version(config, "old")
        leftovers = ("*-pending", "*-replaced-*", "*-staging-*/new", "*-staging-model-*", "*-staging-inference-*")
        assert not [path for pattern in leftovers for path in job.out.glob(pattern)], step
    assert outcomes == {("old", "old"), ("new", "old"), ("new", "new")}


@pytest.mark.parametrize("storage", ["folder", "folder with no exchange", "url"])
def test_a_kill_at_any_step_of_publishing_leaves_the_old_or_the_new(job, storage):
    process = PROCESSES.Process(target=kill_at_every_step, args=(job, storage))
    process.start()
    process.join(300)
    assert process.exitcode == 0
