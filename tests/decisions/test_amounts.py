"""`weight` and `carry`."""

import datetime
import sys

import numpy as np
import pyarrow.parquet as pq
import pytest
from decision_jobs import TASK, loans, written
from edge_jobs import payments
from graph_jobs import table_graphs
from harness import stored_features
from sklearn import metrics

import gigl_like as gl


@pytest.mark.parametrize("estimator", ["network", "trees", "propagation"])
def test_weights_decide_what_each_estimator_learns_and_how_it_is_scored(job, estimator):
    nodes = loans(job)
    is_large = np.arange(900) % 10 < 3  # Most rows follow one rule, and most of the money follows its opposite.
    nodes |= {"y": ((nodes["x"] > 0) == is_large).astype(int), "amount": np.where(is_large, 500, 1)}
    job.write("nodes.csv", nodes)
    job.run(f"{TASK}.weight=amount", f"model_config.estimators=[{estimator}]", "trainer_config.num_epochs=20")
    is_test = nodes["split"] == "test"
    truth, scores = nodes["y"][is_test], written(job, nodes, "probabilities")[is_test, 1]
    test, amounts = job.json("metrics.json")["test"], nodes["amount"][is_test]
    assert test["roc_auc"] == pytest.approx(metrics.roc_auc_score(truth, scores, sample_weight=amounts))
    assert test["brier"] == pytest.approx(metrics.brier_score_loss(truth, scores, sample_weight=amounts), abs=1e-6)
    assert test["roc_auc"] > 0.9 and metrics.roc_auc_score(truth, scores) < 0.5


def test_a_weighted_regression_and_its_baseline_are_scored_in_amounts(job):
    nodes = loans(job, 150)
    job.run(
        f"{TASK}={{labels: [noise], weight: amount}}",
        "dataset_config.nodes.node.features=[x]",
        "trainer_config.should_run_baselines=true",
        nproc=2,
    )
    scores, (is_train, is_test) = job.json("metrics.json"), (nodes["split"] == name for name in ("train", "test"))
    mean = np.average(nodes["noise"][is_train], weights=nodes["amount"][is_train])
    for own, predicted in ((scores["test"], written(job, nodes, "prediction")), (scores["baselines"]["mean"], mean)):
        errors = np.abs(nodes["noise"] - predicted)[is_test]
        assert own["mae"] == pytest.approx(np.average(errors, weights=nodes["amount"][is_test]), abs=1e-4)


def test_carried_columns_reach_the_spec_the_written_rows_and_requests(job, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.delitem(sys.modules, "my_spec", raising=False)
    nodes = loans(job, 90)
    job.spec("""
        class Spec(NodeClassification):
            def infer_batch(self, batch, device):
                results = super().infer_batch(batch, device)
                assert batch.weights is None
                is_local = torch.from_numpy(batch.carry["branch"] == "007")
                return InferBatchResults(torch.stack([batch.carry["amount"], is_local], 1), results.predictions)

            def metrics(self, predictions, labels, weights, carry):
                lost = carry["amount"][labels == 1].sum()
                return {**super().metrics(predictions, labels, weights), "lost": lost, "weight": weights.sum()}
        """)
    job.config["task_metadata"]["node_based_task_metadata"] |= {"weight": "amount", "carry": ["amount", "branch"]}
    job.run(nproc=2)
    assert written(job, nodes, "branch").tolist() == nodes["branch"].tolist()
    assert written(job, nodes, "amount").tolist() == nodes["amount"].tolist()
    assert written(job, nodes, "embedding").tolist() == np.c_[nodes["amount"], nodes["branch"] == "007"].tolist()
    test, amounts = job.json("metrics.json")["test"], nodes["amount"] * (nodes["split"] == "test")
    assert (test["lost"], test["weight"]) == pytest.approx((amounts @ nodes["y"], amounts.sum()))
    predictor = gl.Predictor(job.save(), device="cpu")
    assert predictor.predict(["n0003"])[0].other == {"amount": nodes["amount"][3], "branch": nodes["branch"][3]}
    row = {"id": "new", "x": 0, "noise": 0, "amount": 12, "branch": "007"}
    assert predictor.predict_new(row).embedding == [12, 1]
    with pytest.raises(gl.InputError, match="amount must be of the type double"):
        predictor.predict_new(row | {"amount": "much"})


def test_a_carried_column_is_no_input_and_keeps_its_type_from_day_to_day(job):
    nodes = loans(job, 30)
    job.write("nodes.csv", nodes | {"count": np.arange(30)})
    job.nodes["features"] = ["*"]
    sets = f"{TASK}={{weight: amount, carry: [branch, count]}}"
    assert {len(inputs) for inputs in stored_features(job.prepare(sets)).values()} == {2}
    job.command("gigl-like validate", sets)
    job.train(sets)
    job.write("nodes.csv", nodes | {"branch": ["120"] * 30, "count": [None, *range(29)]})
    job.infer(f"{TASK}.carry=[split]")
    assert [job.results()["n0001"][name] for name in ("branch", "count", "split")] == ["120", 0, "val"]
    job.write("nodes.csv", nodes | {"count": ["many", *["1"] * 29]})
    assert 'line 2: count "many" is not a number' in job.refused(command="inferencer")
    job.write("nodes.csv", nodes | {"count": ["007", *["1"] * 29]})
    assert 'count "007" is a code that would change' in job.refused(command="inferencer")


def test_edges_and_graphs_carry_their_own_rows_columns(job):
    rows = payments(job)
    rows["day"] = [datetime.date(2024, 1, 1 + number % 28) for number in range(400)]
    job.write("payments.parquet", rows)
    job.run("task_metadata.link_based_task_metadata={carry: [day], weight: at}")
    edges = pq.read_table(job.out / "inference/edges").sort_by("row")
    assert edges["day"].to_pylist() == rows["day"]
    table_graphs(job, 0, [3, 4, 5, 6])
    job.run("task_metadata.graph_based_task_metadata={carry: [g], weight: g}", "shared_config.output_dir=graphs")
    graphs = pq.read_table(job.folder / "graphs/inference/graphs")
    assert graphs["g"].to_pylist() == graphs["id"].to_pylist() == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("amounts", "task", "message"),
    [
        ("1 -2 1 1", "weight: w", 'line 3: w "-2" is not a weight'),
        ("1 1 _ 1", "weight: w", "line 4: w is blank"),
        ("0 0 1 1", "weight: w", "is 0 for every training example"),
        ("1 1 1 1", "carry: [y]", "y is the label, so it cannot be the carried column"),
        ("1 1 1 1", "carry: [prediction]", 'have a column "prediction" of their own'),
        ("1 1 1 1", "carry: [region]", 'there is no column "region"'),
    ],
)
def test_bad_weights_and_carried_columns_are_refused(job, amounts, task, message):
    rows = zip("abcd", "0101", ["train", "train", "val", "test"], amounts.split())
    job.write("nodes.csv", "id,y,split,w,x\n" + "".join(f"{','.join(row).strip('_')},1\n" for row in rows))
    assert message in job.refused(f"{TASK}={{{task}}}")


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ("def loss(self, batch): return self.model(batch)[1].sum()", "batch.weights"),
        ("def metrics(self, predictions, labels): return {}", "a parameter called weights"),
    ],
)
def test_a_spec_that_would_ignore_the_weights_is_refused(job, method, message):
    job.spec(f"class Spec(NodeClassification):\n    {method}")
    assert message in job.refused(f"{TASK}.weight=x", command="trainer")
