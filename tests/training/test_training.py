"""The effect of each training option, on ranks with uneven batches."""

import json

import numpy as np
import pyarrow.parquet as pq
import pytest
import torch
from harness import assert_close
from link_jobs import as_shop, purchases
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

# Records the rate, the weights before and the gradient of each step, and what each validation sees.
RECORDING = """
    import os

    class Spec(NodeClassification):
        def setup_for_training(self):
            super().setup_for_training()
            self.seen = {"lr": [], "weights": [], "norm": [], "validated": [], "dtype": set(), "eval_sizes": set()}
            self.optimizer.register_step_pre_hook(self.record)
            self.model.head[-1].register_forward_hook(lambda m, _, out: self.seen["dtype"].add((m.training, out.dtype)))

        def record(self, optimizer, *_):
            self.seen["lr"].append(optimizer.param_groups[0]["lr"])
            self.seen["weights"].append(self.model.head[-1].bias.detach().clone())
            self.seen["norm"].append(float(torch.cat([each.grad.flatten() for each in self.model.parameters()]).norm()))

        def infer_batch(self, batch, device):
            self.seen["eval_sizes"].add(len(batch))
            return super().infer_batch(batch, device)

        def score(self, loader, device):
            self.seen["validated"].append((len(self.seen["lr"]), self.model.head[-1].bias.detach().clone()))
            return super().score(loader, device) * 0

        def eval(self, config, device):
            self.seen["states"] = len(getattr(self.optimizer, "optim", self.optimizer).state)
            torch.save(self.seen, f"rank-{os.environ.get('RANK', 0)}.pt")
            return super().eval(config, device)
"""
PLAIN = ["model_config={dropout: 0, conv: sage}", "dataset_config.sampling.num_neighbors=[3, 3]"]


def recorded(job, settings, nproc=2):
    """With 25 examples in batches of 4, an epoch of two ranks has four steps, and the last is one rank's alone."""
    nodes = job.communities(60)
    job.write("nodes.csv", nodes | {"split": ["train"] * 25 + ["val"] * 20 + ["test"] * 15})
    job.spec(RECORDING)
    job.config["trainer_config"] |= {"batch_size": 4, "early_stop_patience": 0, "should_run_baselines": False}
    job.train(*PLAIN, "trainer_config.optimizer.args.lr=0.1", f"trainer_config={{{settings}}}", nproc=nproc)
    first, *others = (torch.load(job.folder / f"rank-{rank}.pt") for rank in range(nproc))
    for other in others:
        torch.testing.assert_close(
            *([each[key] for key in ("lr", "weights", "validated")] for each in (first, other)), atol=0, rtol=0
        )
    return first


DONE = np.array([0, 2 / 7, 4 / 7, 6 / 7, 1, 9 / 7, 11 / 7, 13 / 7]) / 2


@pytest.mark.parametrize(
    ("scheduler", "factors"),
    [
        ("{name: warmup, args: {warmup_steps: 4}}", [0.25, 0.5, 0.75, 1, 1, 1, 1, 1]),
        ("cosine", (1 + np.cos(np.pi * DONE)) / 2),
        ("{name: linear, args: {min_factor: 0.5}}", 1 - DONE / 2),
        ("{name: step, args: {gamma: 0.5}}", [1, 1, 1, 0.5, 0.5, 0.5, 0.25, 0.25]),
        ("{name: plateau, args: {patience: 0}}, val_every_num_steps: 3", [1] * 6 + [0.1] * 2),
        ("{name: torch.optim.lr_scheduler.ExponentialLR, args: {gamma: 0.9}}", 0.9 ** np.arange(8)),
    ],
)
def test_each_schedule(job, scheduler, factors):
    assert recorded(job, f"scheduler: {scheduler}")["lr"] == pytest.approx(0.1 * np.array(factors))


def test_the_average_is_what_is_validated_and_saved(job):
    weights = recorded(job, "num_epochs: 3")["weights"][1:9]
    shares = 0.8 ** torch.arange(7, -1, -1.0)
    expected = shares @ torch.stack(weights) / shares.sum()
    torch.testing.assert_close(recorded(job, "ema_decay: 0.8")["validated"][-1][1], expected)
    torch.testing.assert_close(torch.tensor(job.weights()["head.3.bias"]), expected)


def test_accumulation_sharding_and_workers_equal_one_process_with_a_large_batch(job):
    states = recorded(job, "batch_size: 16", nproc=1)["states"]
    weights = job.weights()
    assert len(recorded(job, "accumulation_steps: 4", nproc=1)["lr"]) == 4
    assert_close(job.weights(), weights, 1e-3)
    seen = recorded(job, "accumulation_steps: 2, should_shard_optimizer: true, loading: {num_workers: 3, prefetch: 0}")
    assert_close(job.weights(), weights, 1e-3)
    assert 0 < seen["states"] < states


def test_clipping_autocast_and_validation_within_an_epoch(job):
    seen = recorded(job, "max_grad_norm: 0.01, precision: bf16, val_every_num_steps: 3, eval_batch_size: 7")
    assert seen["norm"] == pytest.approx([0.01] * 8, rel=1e-3)
    assert seen["dtype"] == {(True, torch.bfloat16), (False, torch.float32)}
    assert {step for step, _ in seen["validated"]} == {3, 6, 8} and max(seen["eval_sizes"]) == 7


def test_early_stopping_within_an_epoch_and_a_ratio(job):
    seen = recorded(job, "val_every_num_steps: 1, early_stop_patience: 2, ratio: {train: 0.8, val: 0.5}")
    assert len(seen["lr"]) == 3 and job.json("metrics.json")["val"]["count"] == 10


def test_a_loss_that_is_not_finite_names_its_step(job):
    job.communities()
    job.spec("""
        import os

        class Spec(NodeClassification):
            steps = 0

            def loss(self, batch):
                self.steps += 1
                return super().loss(batch) + (torch.inf if (self.steps, os.environ["RANK"]) == (3, "1") else 0)
    """)
    assert "the training loss is inf at step 3." in job.train("trainer_config.batch_size=4", nproc=2, status=1)


@pytest.mark.parametrize("args", ["{}", "{class_weights: balanced}", "{focal_gamma: 2}"])
def test_class_weights_and_focal_loss_leave_the_rare_classs_probability_true(job, args):
    """With nothing to tell nodes apart, the true probability is one in ten."""
    job.write("nodes.csv", {"id": range(50), "x": [1] * 50, "y": [1] * 5 + [0] * 45, "split": ["train"] * 50})
    job.write("edges.csv", "src,dst\n")
    settings = "num_epochs: 60, batch_size: 30, scheduler: linear, optimizer: {args: {lr: 0.05, weight_decay: 0}}"
    job.run(*PLAIN, f"trainer_config={{{settings}, trainer_args: {args}}}", nproc=2)
    assert job.results()["0"]["probabilities"][1] == pytest.approx(0.1, abs=0.02)


def test_a_warm_start_matches_vectors_by_id_and_lists_the_rest(job):
    job.nodes["features"] = []
    job.train("shared_config.trained_model_metadata.trained_model_uri=old")
    job.train()
    old = job.weights()
    job.write("nodes.csv", "id,y,split\n0,2,train\nb,1,train\nc,0,train\nd,1,test\n")
    job.write("edges.csv", "src,dst\n0,b\n")
    log = job.train(
        "trainer_config={warm_start_uri: old, optimizer: {name: sgd, args: {lr: 0}}, seed: 5}",
        "model_config.conv=sage",
        nproc=2,
    )
    table, new = "encoder.node_inputs.types.<node>.vectors.0.weight", job.weights()
    assert (
        f"{table}: 3 of 4 rows loaded, by id" in log and "head.3.bias: not loaded: it has shape [3], and had [2]" in log
    )
    assert (new[table][3:] == old[table][3:]).all() and (new[table][2] != old[table][2]).all()
    assert all((new[name] == old[name]).all() for name in old if ".layers." in name)
    assert "there is no model in" in job.refused("trainer_config.warm_start_uri=absent", command="trainer")


def test_evaluating_a_saved_model_on_new_labels_writes_them_beside_its_predictions(job):
    nodes = job.communities()
    job.train()
    job.command("gigl-like evaluate --split val", nproc=2)
    assert job.json("evaluation/val/metrics.json") == pytest.approx(job.json("metrics.json")["val"])
    labels = [*(1 - nodes["y"][:-1]), 7]
    job.write("nodes.csv", nodes | {"y": labels, "split": ["test"] * 120})
    job.command("gigl-like evaluate")
    rows = {row["id"]: row for row in pq.read_table(job.out / "evaluation/test/nodes/node").to_pylist()}
    untrained = {key: label for key, label, split in zip(nodes["id"], labels, nodes["split"]) if split != "train"}
    assert {key: row["label"] for key, row in rows.items()} == untrained | {nodes["id"][-1]: None}
    assert job.json("evaluation/test/metrics.json")["acc"] == np.mean(
        [row["label"] == row["prediction"] for row in rows.values()]
    )
    assert "the val split is empty" in job.refused(command="gigl-like evaluate --split val")


def test_evaluating_links(job):
    as_shop(job)
    job.write("edges.csv", edges := purchases())
    job.train()
    job.write("edges.csv", {name: column[::-1] for name, column in edges.items()})
    job.command("gigl-like evaluate")
    found, rows = job.json("evaluation/test/metrics.json"), pq.read_table(job.out / "evaluation/test/links")
    assert found == pytest.approx(job.json("metrics.json")["test"])
    assert np.mean(1 / rows["rank"].to_numpy()) == pytest.approx(found["mrr"])


def test_trackers_and_the_profiler(job, monkeypatch):
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    mlflow = pytest.importorskip("mlflow")
    job.communities()
    job.write(
        "mine.py",
        """
        import gigl_like

        class Mine(gigl_like.Tracker):
            def __init__(self, file: str):
                self.file = file

            def log(self, metrics, step):
                print(step, *metrics, file=open(self.file, "a"), flush=True)
    """,
    )
    uri = f"sqlite:///{job.out / 'mlflow.db'}"
    trackers = "trainer_config.trackers=[mlflow, {name: mine.Mine, args: {file: mine.txt}}]"
    job.train(trackers, "trainer_config.batch_size=7", "profiler_config.should_enable_profiler=true", nproc=2)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)  # MLflow 3.0 lists artifacts there, whatever the client is given.
    client = mlflow.MlflowClient(uri)
    (run,) = client.search_runs([client.get_experiment_by_name("gigl-like").experiment_id])
    assert run.info.status == "FINISHED" and run.data.params["trainer_config.batch_size"] == "7"
    assert run.data.metrics["test/acc"] == job.json("metrics.json")["test"]["acc"]
    files = {each.path for folder in (None, "model") for each in client.list_artifacts(run.info.run_id, folder)}
    assert {"dataset.json", "model/model.safetensors"} <= files
    (curves,) = job.out.glob("tensorboard/*")
    losses = [each.value for each in client.get_metric_history(run.info.run_id, "train/loss")]
    assert [each.value for each in EventAccumulator(str(curves)).Reload().Scalars("train/loss")] == pytest.approx(
        losses
    )
    assert (job.folder / "mine.txt").read_text().count("train/loss") == len(losses) == 2
    for rank in (0, 1):
        assert "_FusedLinear" in {
            each.get("name") for each in job.json(f"profile/rank-{rank}.pt.trace.json")["traceEvents"]
        }


def test_a_sweep_picks_on_validation_and_passes_over_a_failure(job):
    job.communities()
    job.config["trainer_config"] |= {"num_epochs": 8, "optimizer": {"name": "sgd"}, "should_run_baselines": False}
    log = job.command("gigl-like sweep --seeds 3,4 --vary trainer_config.optimizer.args.lr=[0,3e-1,1e30]")
    found = job.json("sweep/sweep.json")
    still, moving, diverged = found["trials"]
    scores = [job.json(f"sweep/trial-2/seed-{seed}/metrics.json")["val"]["roc_auc"] for seed in (3, 4)]
    assert moving["val"] == {
        "mean": pytest.approx(np.mean(scores)),
        "std": pytest.approx(np.std(scores, ddof=1)),
        "by_seed": scores,
    }
    assert (
        found["best"] == 2
        and "test" in moving
        and "test" not in still
        and "error" in diverged
        and "Trial 2 is best" in log
    )
    job.command(
        "gigl-like sweep --seeds 0 --trials 2 --vary model_config.conv=[sage,gcn] --vary model_config.dropout=[0,0.1]"
    )
    assert len({json.dumps(each["set"]) for each in job.json("sweep/sweep.json")["trials"]}) == 2
    assert "Did you mean" in job.refused(command="gigl-like sweep --vary model_config.dropot=[0]")


@pytest.mark.parametrize("task", ["nodes", "links"])
def test_the_built_in_specs_keep_the_contract(job, task):
    job.communities()
    if task == "links":
        as_shop(job)
        job.write("edges.csv", purchases())
    assert "keeps the contract" in job.command("gigl-like check-spec")
    assert not job.out.exists()


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("self.shift = 5.0; return super().loss(batch)", "once loaded"),
        ("self.model.head[-1].bias.data += len(batch); return super().loss(batch)", "ended with different weights"),
    ],
)
def test_the_contract_catches_unsaved_state_and_drifting_ranks(job, body, message):
    job.communities()
    job.spec(f"""
        class Spec(NodeClassification):
            shift = 0.0

            def loss(self, batch):
                {body}

            def infer_batch(self, batch, device):
                found = super().infer_batch(batch, device)
                return InferBatchResults(found.embeddings, found.predictions + torch.tensor([self.shift, 0]))
    """)
    log = job.command("gigl-like check-spec", status=1)
    assert message in log


@pytest.mark.parametrize("overridden", ["train", "score"])
def test_a_sweep_ranks_by_what_training_monitored(job, overridden):
    job.communities()
    methods = {
        "train": """
            def train(self, config, device):
                for _ in range(20):
                    for batch in self.data_loader("train"):
                        self.optimizer.zero_grad()
                        self.loss(batch).backward()
                        self.optimizer.step()
                    self.score(self.data_loader("val"), device)
        """,
        "score": """
            def score(self, data_loader, device):
                return 1 - super().score(data_loader, device)
        """,
    }
    job.spec(f"""
        class Spec(NodeRegression):{methods[overridden]}""")
    job.config["trainer_config"] |= {"num_epochs": 20, "early_stop_patience": 0}
    job.command("gigl-like sweep --seeds 0 --vary trainer_config.optimizer.args.lr=[0,0.02]")
    summary = job.json("sweep/sweep.json")
    chosen = summary["best"], summary["trials"][0]["monitor"], summary["trials"][0]["monitor_mode"]
    assert chosen == {"train": (2, "rmse", "min"), "score": (2, "own_score", "max")}[overridden]
    assert "test" in summary["trials"][1]


@pytest.mark.parametrize(("score", "mode"), [("round({}, 3)", "min"), ("-{}", "max"), ("1 / (1 + {})", "max")])
def test_a_score_that_is_made_from_an_error_is_followed_in_its_own_direction(job, score, mode):
    job.communities()
    job.spec(f"""
        class Spec(NodeRegression):
            def score(self, data_loader, device):
                return {score.format("super().score(data_loader, device)")}
    """)
    job.train("trainer_config.monitor=mae")
    assert f"monitor_mode: {mode}" in (job.out / "config.yaml").read_text()
