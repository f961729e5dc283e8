"""A run that is killed, stopped or out of disk goes on from where it was."""

import os
import signal
import time

import numpy as np
import pytest
from harness import assert_close
from link_jobs import as_shop, purchases

# Draws from every generator, and acts on the file `plan`: a delay until it is killed, or a step at which to stop.
SPEC = """
    import os, pathlib, random, signal, threading, time
    import numpy as np

    class Spec({base}):
        steps = 0

        def loss(self, batch):
            self.steps += 1
            plan = pathlib.Path("plan").read_text().split() if pathlib.Path("plan").exists() else ["none", 0]
            is_last = int(os.environ.get("RANK", 0)) == int(os.environ.get("WORLD_SIZE", 1)) - 1
            if plan[0] == "kill" and self.steps == 1 and is_last:
                timer = threading.Timer(float(plan[1]), os.kill, [os.getpid(), signal.SIGKILL])
                timer.daemon = True
                timer.start()
            if plan[0] == "stop" and self.steps == int(plan[1]) and is_last:
                os.kill(os.getpid(), signal.SIGTERM)
            if plan[0] in ("kill", "wait"):
                pathlib.Path("running").touch()
                time.sleep(0.02)
            with open(f"seen-{{os.environ.get('RANK', 0)}}", "a") as file:
                print(*batch._roots.tolist(), file=file)
            return super().loss(batch) * (1 + random.random() + np.random.rand())
"""
EVERYTHING = (
    "trainer_config={num_epochs: 5, batch_size: 5, accumulation_steps: 2, ema_decay: 0.9, max_grad_norm: 1,"
    " scheduler: cosine, val_every_num_steps: 2, early_stop_patience: 100, should_run_baselines: false}"
)


def node_job(job):
    job.communities(90)
    job.spec(SPEC.format(base="NodeClassification"))


@pytest.mark.parametrize("task", ["nodes, sharded", "links"])
def test_ranks_that_are_killed_at_random_moments_end_with_the_same_weights(job, task):
    if task == "links":
        as_shop(job)
        job.write("edges.csv", purchases())
        job.spec(SPEC.format(base="LinkPrediction"))
    else:
        node_job(job)
    more = (
        "batch_size: 40, scheduler: {name: plateau, args: {patience: 1}}"
        if task == "links"
        else "should_shard_optimizer: true"
    )
    sets = [EVERYTHING, f"trainer_config={{{more}}}"]
    assert "Resuming" not in job.train(*sets, nproc=2)
    weights, metrics, logs = job.weights(), job.scores(), []
    argv = [
        "trainer",
        "--gbml-config",
        str(job.save()),
        "--nproc=2",
        "--device=cpu",
        *(f"--set={each}" for each in sets),
    ]
    for delay in np.random.default_rng(0).uniform(0.1, 0.3, 3):
        job.write("plan", f"kill {delay}")
        logs.append(job.finish(*job.start(*argv)).log)
    (job.folder / "plan").unlink()
    logs.append(job.train(*sets, nproc=2))
    assert "was killed" in logs[0] and "Resuming" not in logs[0]
    assert_close(job.weights(), weights, 0)
    assert job.scores() == metrics
    job.write("plan", "stop 1")  # However slow the machine is, this resumes from the middle of an epoch.
    assert "stopped after step 1, and saved" in job.train(*sets, nproc=2, status=75)
    (job.folder / "plan").unlink()
    assert "Resuming after step 1," in job.train(*sets, nproc=2)
    assert_close(job.weights(), weights, 0)


@pytest.mark.parametrize(("number", "nproc"), [(signal.SIGINT, 1), (signal.SIGINT, 2), (signal.SIGTERM, 2)])
def test_a_signal_to_the_command_saves_first(job, number, nproc):
    node_job(job)
    job.write("plan", "wait 0")
    job.config["trainer_config"] |= {"num_epochs": 10_000, "val_every_num_steps": 10**6}
    process, log = job.start("trainer", "--gbml-config", str(job.save()), f"--nproc={nproc}", "--device=cpu")
    while process.is_alive() and not (job.folder / "running").exists():
        time.sleep(0.05)
    os.kill(process.pid, number)
    result = job.finish(process, log)
    assert result.status == 75 and "and saved. Give the same command" in result.log
    assert len(list(job.out.glob("checkpoints/*.ckpt"))) == 1 and not (job.out / "model").exists()


def test_resuming_on_other_ranks_uses_each_example_once_an_epoch(job):
    node_job(job)
    sets = [EVERYTHING, "trainer_config={accumulation_steps: 1, should_shard_optimizer: true}"]
    sets.append("trainer_config.scheduler={name: torch.optim.lr_scheduler.OneCycleLR, args: {max_lr: 0.01}}")
    for nproc in (2, 3):
        job.write("plan", "stop 3")
        job.train(*sets, nproc=nproc, status=75)
    (job.folder / "plan").unlink()
    assert "Resuming after step" in job.train(*sets)
    seen = np.concatenate([np.array(file.read_text().split(), int) for file in job.folder.glob("seen-*")])
    assert set(np.unique(seen, return_counts=True)[1]) == {5}


def test_a_damaged_checkpoint_and_a_full_disk_leave_the_last_good_one(job):
    node_job(job)
    job.train(EVERYTHING)
    weights = job.weights()
    job.write("plan", "stop 9")
    job.train(EVERYTHING, status=75)
    good, last = sorted(job.out.glob("checkpoints/*.ckpt"))
    content = bytearray(last.read_bytes())
    content[len(content) // 2] ^= 1
    last.write_bytes(content)
    for step in range(1, 100):  # Writing to this device always finds no space.
        last.with_name(f"{last.name[:17]}{step:012}.partial").symlink_to("/dev/full")
    log = job.train(EVERYTHING, status=1)
    assert f"{last} is damaged" in log and f"from {good}" in log and "No space left" in log and "Traceback" not in log
    for file in (job.folder / "plan", *job.out.glob("checkpoints/*.partial")):
        file.unlink()
    assert f"from {good}" in job.train(EVERYTHING)
    assert_close(job.weights(), weights, 0)


def test_other_settings_or_tables_start_afresh(job):
    node_job(job)
    for sets, edit in ((["trainer_config.seed=1"], ("", "")), ([], ("train", "val"))):
        job.write("plan", "stop 1")
        job.train(status=75)
        (file,) = job.out.glob("checkpoints/*.ckpt")
        (job.folder / "plan").unlink()
        job.write("nodes.csv", (job.folder / "nodes.csv").read_text().replace(*edit, 1))
        assert "had other tables, settings or code" in job.train(*sets) and not file.exists()


def test_a_command_that_dies_after_training_does_not_train_again(job):
    job.spec("""
        import os

        class Spec(NodeClassification):
            def prediction_columns(self, predictions):
                return os._exit(9) if os.path.exists("plan") else super().prediction_columns(predictions)
    """)
    job.write("plan", "")
    job.run(status=9)
    (job.folder / "plan").unlink()
    log = job.run()
    assert "Resuming after step 2" in log and "Epoch 1" not in log
    assert "Epoch 1" in job.run()


@pytest.mark.parametrize(
    ("file", "addition", "does_resume"),
    [("my_spec.py", "# A comment.", True), ("my_spec.py", "SCALE = 2", False), ("scales.py", "SCALE = 2", False)],
)
def test_an_edit_to_the_users_code_starts_afresh(job, file, addition, does_resume):
    job.spec(SPEC.format(base="NodeClassification") + "\n    from scales import SCALE\n")
    job.write("scales.py", "SCALE = 1\n")
    job.write("plan", "stop 1")
    job.train(status=75)
    (job.folder / "plan").unlink()
    job.write(file, (job.folder / file).read_text() + addition)
    assert ("Resuming after step 1" in job.train()) == does_resume


OWN_LOOP = """
    import os, pathlib, signal
    from torch.distributed.algorithms.join import Join

    class Spec(NodeClassification):
        def train(self, config, device):
            schedule, totals = torch.optim.lr_scheduler.ExponentialLR(self.optimizer, 0.8), {"epochs": 0}
            self.register_state(schedule=schedule, totals=totals)
            for epoch in self.epochs(5):
                with Join([self.model]):
                    for batch in self.data_loader("train"):
                        self.optimizer.zero_grad()
                        self.loss(batch).backward()
                        self.optimizer.step()
                schedule.step()
                totals["epochs"] += 1
                if epoch == 1 and pathlib.Path("plan").exists():
                    os.kill(os.getpid(), signal.SIGTERM)
            assert totals == {"epochs": 5}
"""


@pytest.mark.parametrize("nproc", [1, 2])
def test_an_own_loop_resumes_with_the_state_that_it_registered(job, nproc):
    job.communities(90)
    job.spec(OWN_LOOP)
    job.config["trainer_config"]["batch_size"] = 16
    job.train(nproc=nproc)
    expected, plan = job.weights(), job.write("plan", "stop")
    assert "stopped after epoch 2" in job.train(nproc=nproc, status=75)
    plan.unlink()
    assert "Resuming after epoch 2" in job.train(nproc=nproc)
    assert_close(job.weights(), expected, 0)


def test_the_built_in_loop_keeps_registered_state_and_a_run_with_other_settings_says_why_it_starts_afresh(job):
    job.communities(90)
    job.spec("""
        import os, pathlib, signal

        class Spec(NodeClassification):
            def setup_for_training(self):
                super().setup_for_training()
                self.totals = {"steps": 0}
                self.register_state(totals=self.totals)

            def loss(self, batch):
                self.totals["steps"] += 1
                pathlib.Path("steps").write_text(str(self.totals["steps"]))
                if self.totals["steps"] == 3:
                    os.kill(os.getpid(), signal.SIGTERM)
                return super().loss(batch)
    """)
    job.config["trainer_config"] |= {"batch_size": 100, "num_epochs": 5}
    job.train(status=75)
    log = job.train("trainer_config.batch_size=8", status=75)
    assert "had other settings (batch_size 100, not 8" in log and "starts afresh" in log
    assert "Resuming after step 3" in job.train()
    assert (job.folder / "steps").read_text() == "5"
