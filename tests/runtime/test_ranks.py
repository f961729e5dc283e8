"""Several ranks, with uneven batches, act as one process does."""

import subprocess
import time

import pytest
import torch
from harness import BIN, assert_close, edge_table

# Records each step's roots, weights and optimizer state on every rank.
RECORDING = """
    import copy, os

    class Spec(NodeClassification):
        def setup_for_training(self):
            super().setup_for_training()
            self.states, self.roots = [], []
            self.optimizer.register_step_post_hook(self.record)

        def record(self, optimizer, *_):
            self.states.append(copy.deepcopy((self.model.state_dict(), optimizer.state_dict()["state"])))

        def loss(self, batch):
            if self.model.training:
                self.roots += batch._roots.tolist()
            return super().loss(batch)

        def eval(self, config, device):
            torch.save((self.states, self.roots), f"rank-{os.environ.get('RANK', 'only')}.pt")
            return super().eval(config, device)
"""
EXACT = ["model_config.dropout=0", "dataset_config.sampling.num_neighbors=[3, 3]", "trainer_config.num_epochs=3"]


def test_three_uneven_ranks_equal_one_process_on_the_merged_batches(job):
    nodes = job.communities(70)
    nodes["split"] = ["train"] * 31 + ["val"] * 20 + ["test"] * 19  # The last step has batches of 4, 3 and none.
    job.write("nodes.csv", nodes)
    # One rare edge type, which most batches lack.
    job.write("rare.csv", "src,dst\nn3,phone\n")
    job.dataset["edges"].append(edge_table("node", "has", "device", "rare.csv"))
    job.spec(RECORDING)
    job.run(*EXACT, "trainer_config.batch_size=12")
    one, metrics, embeddings = job.weights(), job.json("metrics.json"), job.embeddings()
    job.train(*EXACT, "trainer_config.batch_size=4", "inferencer_config.inference_batch_size=6", nproc=3)
    (alone, _), *ranks = (torch.load(job.folder / f"rank-{rank}.pt") for rank in ("only", 0, 1, 2))
    assert [len(roots) for _, roots in ranks] == [36, 33, 24]
    assert sorted(root for _, roots in ranks for root in roots) == sorted(list(range(31)) * 3)
    for states, _ in ranks:
        assert len(states) == 9
        torch.testing.assert_close(states, ranks[0][0], atol=0, rtol=0)
    torch.testing.assert_close(ranks[0][0], alone, atol=1e-4, rtol=1e-3)
    assert_close(job.weights(), one, 1e-4)
    for split in ("val", "test"):
        assert job.json("metrics.json")[split] == pytest.approx(metrics[split])
    job.infer()
    assert_close(job.embeddings(), embeddings, 1e-3)


def test_ranks_with_nothing_and_metrics_that_count_each_row_once(job):
    job.spec("""
        class Spec(NodeClassification):
            def infer_batch(self, batch, device):
                score = batch.graph.x[batch.root_node_indices]
                return InferBatchResults(predictions=torch.cat([1 - score, score], dim=1))
    """)
    # In batches of 2, the first rank has only class 0 and the second only class 1. Only node 0 is right.
    rows = ["0,.1,0,test", "1,.8,0,test", "2,.2,1,test", "3,.3,1,test", "4,.4,1,test", "5,0,0,train", "6,1,1,train"]
    job.write("nodes.csv", "\n".join(["id,x,y,split", *rows]))
    job.write("edges.csv", "src,dst\n0,1\n")
    job.nodes["scaling"] = "none"
    job.run("inferencer_config.inference_batch_size=2", nproc=4)
    metrics = job.json("metrics.json")["test"]
    assert (metrics["acc"], metrics["roc_auc"], metrics["count"]) == (0.2, 0.5, 5)
    assert len(job.results()) == 7


def test_an_own_loop_under_join_keeps_optimizers_and_schedules_equal(job):
    job.communities(40)
    job.spec("""
        import copy, os
        from torch.distributed.algorithms.join import Join

        class Spec(NodeClassification):
            def train(self, config, device, profiler=None):
                optimizer = torch.optim.Adam(self.model.parameters(), 0.01)
                schedule, states = torch.optim.lr_scheduler.StepLR(optimizer, 2, 0.5), []
                for _ in range(3):
                    with Join([self.model]):
                        for batch in self.data_loader("train"):
                            optimizer.zero_grad()
                            self.loss(batch).backward()
                            optimizer.step()
                            schedule.step()
                    self.model.eval()
                    assert all(self.loss(batch) > 0 for batch in self.data_loader("val"))
                    self.model.train()
                    moments, rate = optimizer.state_dict()["state"], optimizer.param_groups[0]["lr"]
                    state = (self.model.state_dict(), moments, rate, schedule.last_epoch)
                    states.append(copy.deepcopy((state, self.score(self.data_loader("val"), device))))
                torch.save(states, f"rank-{os.environ['RANK']}.pt")
    """)
    examples = job.prepare().split_size("train")
    job.train(f"trainer_config.batch_size={-(-examples // 3)}", "inferencer_config.inference_batch_size=3", nproc=2)
    first, second = (torch.load(job.folder / f"rank-{rank}.pt") for rank in (0, 1))
    torch.testing.assert_close(first, second, atol=0, rtol=0)
    assert first[-1][0][3] == 6
    assert not any(name.startswith("module.") for name in job.weights())
    job.infer()


@pytest.mark.parametrize(
    ("method", "failure", "message"),
    [
        ("loss", "raise RuntimeError('Connection reset: Timed out: No space left on device')", "rank 1 failed"),
        ("infer_batch", "os.kill(os.getpid(), 9)", "rank 1 was killed"),
    ],
)
def test_a_failing_rank_ends_the_run_with_its_own_error_and_results_stay_whole(job, method, failure, message):
    job.communities(40)
    job.spec(f"""
        import os

        class Spec(NodeClassification):
            def {method}(self, *args):
                if os.environ.get("RANK") == "1":
                    {failure}
                return super().{method}(*args)
    """)
    job.run()
    before = job.snapshot()
    sets = ["trainer_config.batch_size=4", "inferencer_config.inference_batch_size=4"]
    log = job.command("trainer" if method == "loss" else "inferencer", *sets, nproc=2, status=1)
    assert message in log and "rank 0" not in log and "gloo" not in log
    assert method != "loss" or ("my_spec.py" in log and "RuntimeError: Connection reset" in log)
    assert {path: content for path, content in job.snapshot().items() if "staging" not in str(path)} == before
    job.infer()
    assert not list(job.out.glob("*staging*/new"))  # A kill may leave the empty folder around it.


def test_bad_data_on_several_ranks_is_one_message(job):
    job.write("edges.csv", "src,dst\na,ghost\n")
    assert job.refused(command="trainer", nproc=2).count("ghost") == 1


def test_ranks_end_with_their_launcher(job):
    job.spec("""
        import os, pathlib, time

        class Spec(NodeClassification):
            def setup_for_training(self):
                pathlib.Path(f"pid-{os.getpid()}").touch()
                time.sleep(300)
    """)
    launcher, _ = job.start("trainer", "--gbml-config", str(job.save()), "--nproc", "2")
    deadline = time.monotonic() + 120
    while len(files := list(job.folder.glob("pid-*"))) < 2 and time.monotonic() < deadline:
        time.sleep(0.1)
    launcher.kill()

    def alive():
        states = subprocess.run(
            ["ps", "-o", "stat=", "-p", ",".join(file.name[4:] for file in files)], capture_output=True, text=True
        )
        return [state for state in states.stdout.split() if not state.startswith("Z")]

    while alive() and time.monotonic() < deadline:
        time.sleep(0.1)
    assert len(files) == 2 and not alive()


def test_the_installed_command_spawns_its_ranks(job):
    done = subprocess.run(
        [BIN / "trainer", "--gbml-config", job.save(), "--nproc=2", "--device=cpu"], capture_output=True, text=True
    )
    assert done.returncode == 0 and "on 2 cpu ranks" in done.stderr, done.stderr


def test_validation_with_a_barrier_every_two_steps_finishes_on_uneven_ranks(job):
    job.communities()
    job.spec("""
        class Spec(NodeClassification):
            def score(self, data_loader, device):
                torch.distributed.barrier()
                return super().score(data_loader, device)
    """)
    size = -(-job.prepare().split_size("train") // 7)  # Four batches and three.
    assert "Keeping step" in job.train(f"trainer_config={{batch_size: {size}, val_every_num_steps: 2}}", nproc=2)


def test_five_learned_vectors_on_four_ranks_are_saved_whole_and_load_on_one_or_three(job):
    job.write("nodes.csv", "id,y,split\na,0,train\nb,1,train\nc,0,val\nd,1,test\ne,0,train\n")
    job.nodes["features"] = []
    job.run("dataset_config.num_partitions=4", nproc=4)
    first = job.embeddings()
    assert job.weights()["encoder.node_inputs.types.<node>.vectors.0.weight"].shape == (2 + 5, 8)
    for ranks in (1, 3):
        job.infer(f"dataset_config.num_partitions={ranks}", nproc=ranks)
        assert_close(job.embeddings(), first)
