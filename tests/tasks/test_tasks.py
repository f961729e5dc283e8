"""The built-in tasks, from tables to the numbers in the output."""

import json

import numpy as np
import pytest
import yaml
from harness import LABELS, assert_close
from sklearn import metrics as reference
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from gigl_like.inference.metrics.label import classification

TRUSTED = "task_metadata.node_based_task_metadata.trusted_features=[x]"
LONGER = ("trainer_config.num_epochs=60", "model_config.hidden_dim=32", "trainer_config.should_run_baselines=true")


def rows_of(job, nodes, split, column="y"):
    results = job.results()
    picked = [row for row, name in enumerate(nodes["split"]) if name == split]
    return np.array([nodes[column][row] for row in picked]), [results[nodes["id"][row]] for row in picked]


@pytest.mark.parametrize("mode", ["layerwise", "sampled"])
def test_binary_metrics_are_those_of_the_written_predictions(job, mode):
    nodes = job.communities()
    nodes["y"] = np.array(["fraud", "ok"])[nodes["y"]]
    job.write("nodes.csv", nodes)
    sets = [f"inferencer_config.mode={mode}", "dataset_config.sampling.num_neighbors=[2, 2]"]
    job.train(*sets, "trainer_config.num_epochs=8", "task_metadata.node_based_task_metadata.positive_class=fraud")
    job.infer()
    assert json.loads(job.table().schema.metadata[b"classes"]) == ["fraud", "ok"]
    for split in ("val", "test"):
        truth, rows = rows_of(job, nodes, split)
        scores, predicted = [row["probabilities"][0] for row in rows], [row["prediction"] for row in rows]
        precision, recall, _ = reference.precision_recall_curve(truth == "fraud", scores)
        metrics = job.json("metrics.json")[split]
        assert 0 < metrics.pop("ece") < 1  # tests/decisions has its reference.
        assert metrics == pytest.approx(
            {
                "log_loss": reference.log_loss(truth == "fraud", scores),
                "brier": reference.brier_score_loss(truth == "fraud", scores),
                "recall_at_precision": recall[precision >= 0.9].max(),
                "roc_auc": reference.roc_auc_score(truth == "fraud", scores),
                "pr_auc": reference.average_precision_score(truth == "fraud", scores),
                "acc": reference.accuracy_score(truth, predicted),
                "macro_f1": reference.f1_score(truth, predicted, average="macro"),
                "count": len(truth),
            },
            abs=1e-6,
        )


def test_multi_class_learns_from_the_graph_and_sorts_numbers_as_numbers(job):
    nodes = job.communities(240, classes=3)
    nodes["y"] = np.array([10, 2, -3])[nodes["y"]]
    job.write("nodes.csv", nodes)
    assert "Conv: gcn, since labels are few" in job.run(*LONGER)
    assert json.loads(job.table().schema.metadata[b"classes"]) == [-3, 2, 10]
    truth, rows = rows_of(job, nodes, "test")
    assert np.mean(truth == [row["prediction"] for row in rows]) == job.json("metrics.json")["test"]["acc"] > 0.85
    baselines = job.json("metrics.json")["baselines"]
    assert baselines["majority_class"]["acc"] < 0.4 < baselines["no_graph"]["acc"] < 0.8


def test_the_default_keeps_a_nodes_own_features_where_neighbours_differ(job):
    nodes = job.communities(240)
    nodes["y"] = np.random.default_rng(1).integers(2, size=240)
    # No straight line through x separates these classes.
    job.write("nodes.csv", nodes | {"x": nodes["y"] * np.resize([2.0, -2.0], 240)})
    assert "Conv: sage, since nearby labels are not much alike" in job.train(*LONGER, TRUSTED)
    assert job.json("metrics.json")["test"]["acc"] > 0.9


def test_multi_label_with_gaps(job):
    nodes = job.communities(200)
    nodes["tag_a"] = [None if row % 7 == 0 else int(value) for row, value in enumerate(nodes["y"])]
    nodes["tag_b"] = (nodes["x"] > 0.5).astype(int)
    job.write("nodes.csv", nodes)
    job.run(f"{LABELS}=[tag_*]", TRUSTED, "model_config.conv.name=sage", *LONGER)
    scores = []
    for column, name in enumerate(["tag_a", "tag_b"]):
        truth, rows = rows_of(job, nodes, "test", name)
        assert all(row["prediction"][column] == (row["probabilities"][column] > 0.5) for row in rows)
        known = [(value, row["probabilities"][column]) for value, row in zip(truth, rows) if value is not None]
        scores.append(reference.roc_auc_score(*zip(*known)))
    assert job.json("metrics.json")["test"]["roc_auc"] == pytest.approx(np.mean(scores))
    assert min(scores) > 0.9


def test_label_columns_with_different_classes(job):
    job.write("nodes.csv", "id,x,y,size,split\na,1,0,s,train\nb,2,1,m,train\nc,3,0,l,train\nd,4,1,,test\n")
    job.run(f"{LABELS}=[y, size]")
    row = job.results()["d"]
    assert row["prediction"][0] in ("0", "1") and row["prediction"][1] in ("l", "m", "s")
    assert np.sum(row["probabilities"], axis=1) == pytest.approx([1, 1]) and row["probabilities"][0][2] == 0


def test_regression_is_chosen_for_fractions_and_predicts_in_the_labels_units(job):
    nodes = job.communities(200)
    nodes["y"] = 5000.5 + 100 * nodes["x"]
    job.write("nodes.csv", nodes)
    assert "Task: node_regression" in job.run(*LONGER, TRUSTED)
    truth, rows = rows_of(job, nodes, "test")
    errors = truth - [row["prediction"] for row in rows]
    expected = {"rmse": np.sqrt(np.mean(errors**2)), "mae": np.abs(errors).mean(), "count": len(truth)}
    assert job.json("metrics.json")["test"] == pytest.approx(expected, rel=1e-4)
    assert expected["rmse"] < 0.5 * truth.std()
    baselines, mean = job.json("metrics.json")["baselines"], rows_of(job, nodes, "train")[0].mean()
    assert baselines["mean"]["mae"] == pytest.approx(np.abs(truth - mean).mean(), rel=1e-4)
    assert baselines["no_graph"]["rmse"] < 0.2 * truth.std()
    job.write("nodes.csv", "id,x,y,split\na,1,1.5,train\nb,2,high,train\n")
    job.write("edges.csv", "src,dst\na,b\n")
    assert 'line 3: y "high" is not a number' in job.refused(
        "trainer_config.cls_path=node_regression", command="trainer"
    )


def test_missing_labels_are_left_out_and_still_predicted(job):
    job.spec("""
        class Spec(NodeClassification):
            def infer_batch(self, batch, device):
                return InferBatchResults(predictions=torch.tensor([1.0, 0.0]).repeat(len(batch), 1))
    """)
    job.write(
        "nodes.csv", "id,x,y,split\na,1,1.0,test\nb,2,,test\nc,3,0.0,test\nd,4,NA,test\ne,5,0,train\nf,6,1,train\n"
    )
    job.run()
    found = job.json("metrics.json")
    assert (found["test"]["acc"], found["test"]["count"]) == (0.5, 2)
    names = ["roc_auc", "pr_auc", "recall_at_precision", "acc", "macro_f1", "log_loss", "brier", "ece"]
    assert found["val"] == dict.fromkeys(names) | {"count": 0}
    assert [row["prediction"] for row in job.results().values()] == [0] * 6


def test_one_class_is_refused(job):
    job.write("nodes.csv", "id,x,y,split\na,1,1,train\nb,2,1,train\nc,3,0,val\nd,4,1,test\n")
    assert "nothing to tell apart" in job.refused(command="trainer")


def test_loss_stands_in_for_an_undefined_metric(job):
    job.write("nodes.csv", "id,x,y,split\na,1,0,train\nb,2,1,train\nc,3,0,val\nd,4,0,val\ne,4,new,test\n")
    log = job.train()
    assert "with val loss" in log and "roc_auc is undefined on val" in log
    assert job.json("metrics.json")["val"]["roc_auc"] is None
    assert job.json("metrics.json")["test"]["acc"] == 0
    job.write("nodes.csv", "id,x,y,split\na,1,0,train\nb,2,1,train\nc,3,0,val\nd,4,new,val\n")
    assert "with val loss" in job.train("trainer_config.monitor=loss")


def test_binary_metrics_by_hand():
    scores = np.array([0.2, 0.6, 0.5, 0.9])
    found = classification(np.stack([1 - scores, scores], axis=1)[:, None], np.array([[0], [0], [1], [1]]), [1], 0.9)
    assert (found["roc_auc"], found["pr_auc"], found["recall_at_precision"]) == pytest.approx((0.75, 5 / 6, 0.5))


def test_held_out_and_unsplit_labels_never_reach_the_weights(job):
    nodes = job.communities()
    nodes["split"][:20] = ""
    job.write("nodes.csv", nodes)
    job.train()
    before = job.weights()
    job.write("nodes.csv", nodes | {"y": np.where(np.isin(nodes["split"], ["", "test"]), 1 - nodes["y"], nodes["y"])})
    job.train()
    assert_close(job.weights(), before, tolerance=0)


def test_the_best_epoch_is_the_one_saved(job):
    job.communities()
    job.spec("""
        class Spec(NodeClassification):
            scores = iter([0.1, 0.9, 0.3, 0.2, 0.95])

            def score(self, data_loader, device):
                return next(self.scores)
    """)
    assert "Keeping epoch 2 of 4" in job.train("trainer_config.num_epochs=5", "trainer_config.early_stop_patience=2")
    best = job.weights()
    job.train("trainer_config.num_epochs=2", "trainer_config.early_stop_patience=0")
    assert_close(job.weights(), best, tolerance=0)


def test_several_supervised_types_share_their_classes(job):
    job.write("others.csv", "id,z,y,split\na,1,2,train\nq,5,0,test\n")
    job.write("edges.csv", "src,dst\na,a\nb,q\n")
    job.dataset["nodes"]["other"] = {"uri": "others.csv", "features": ["z"]}
    job.edges["dst_node_type"] = "other"
    job.run("task_metadata.node_based_task_metadata.supervision_node_types=[node, other]")
    assert job.json("metrics.json")["test"]["count"] == 2
    assert [len(job.results(name)["a"]["probabilities"]) for name in ("node", "other")] == [3, 3]


def test_the_resolved_config_repeats_the_run_and_curves_are_written(job):
    job.communities()
    job.spec("""
        from dataclasses import dataclass

        class Spec(NodeClassification):
            @dataclass
            class Args:
                margin: float = 0.5
    """)
    job.train()
    before, resolved = job.weights(), (job.out / "config.yaml").read_text()
    assert yaml.safe_load(resolved)["trainer_config"]["trainer_args"] == {"margin": 0.5}
    elsewhere = type(job)(job.folder / "elsewhere")
    assert "Conv:" not in elsewhere.train(config=job.out / "config.yaml")
    assert_close(job.weights(), before, tolerance=0)
    assert (job.out / "config.yaml").read_text() == resolved
    (curves,) = (job.out / "tensorboard").iterdir()
    events = EventAccumulator(str(curves)).Reload()
    assert [[each.step for each in events.Scalars(tag)] for tag in ("train/loss", "val/roc_auc")] == [[1, 2], [1, 2]]


@pytest.mark.parametrize(
    ("name", "mode", "is_told"), [("MAPE", "min", False), ("top_acc", "max", False), ("gap", "max", True)]
)
def test_the_direction_of_a_custom_metric_is_known_or_announced(job, name, mode, is_told):
    job.spec(f"""
        class Spec(NodeClassification):
            def metrics(self, predictions, labels):
                return {{"{name}": 1.0}}
    """)
    assert ("monitor_mode" in job.train()) == is_told
    assert f"monitor_mode: {mode}" in (job.out / "config.yaml").read_text()


def test_the_direction_of_a_metric_with_an_unknown_name_is_found_by_trial(job):
    job.communities()
    job.spec("""
        class Spec(NodeClassification):
            def metrics(self, predictions, labels):
                return {"gap": float((predictions[:, 1] - labels).abs().mean())}
    """)
    assert "A lower gap is better" in job.train()
    assert "monitor_mode: min" in (job.out / "config.yaml").read_text()


def test_labels_that_would_be_misread_are_refused_or_kept(job):
    def write(labels):
        job.write("nodes.csv", {"id": list("abcdefghij"), "x": range(10), "y": labels, "split": ["train"] * 10})

    write([str(row * 1.37) for row in range(9)] + ["?"])
    assert 'line 11: y "?" is not a number' in job.refused(command="trainer")
    write([1_700_000_000 + row / 2 for row in range(10)])
    assert "float32 cannot resolve" in job.refused(command="trainer")
    write(["yes", "no", "none", "NA", "no"] * 2)
    assert job.prepare().schema.labels[0].classes == ["no", "none", "yes"]


def test_only_the_seeds_of_a_ring_are_trained_on_and_written(job):
    job.write("edges.csv", {"src": np.arange(6), "dst": (np.arange(6) + 1) % 6})
    found = []
    for labels in ([0, 0, 0, 1, 1, 1], [1, 0, 1, 0, 1, 0]):
        job.write("nodes.csv", {"id": np.arange(6), "x": np.arange(6), "y": labels, "split": ["", "train", ""] * 2})
        job.run("inferencer_config.only_ids.node.values=[1, 4]", "model_config.conv=sage")
        found.append(job.embeddings())
    assert list(found[0]) == ["1", "4"]
    assert_close(*found, tolerance=0)
