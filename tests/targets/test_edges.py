"""Labels on edges."""

import numpy as np
import pyarrow.parquet as pq
import pytest
from edge_jobs import payments
from harness import edge_table

TASK = "task_metadata.link_based_task_metadata"


def results(job):
    return pq.read_table(job.out / "inference/edges").sort_by("row").to_pydict()


def test_each_edge_is_predicted_once_and_the_metrics_are_those_of_the_predictions(job):
    rows = payments(job)
    job.run("trainer_config={num_epochs: 15, should_run_baselines: true}", "model_config.hidden_dim=16")
    found, metrics = results(job), job.json("metrics.json")
    assert (found["src"], found["dst"]) == (rows["src"], rows["dst"].tolist())
    assert metrics["test"]["acc"] == (found["prediction"] == rows["y"])[-50:].mean() > 0.9
    assert metrics["test"]["roc_auc"] > metrics["baselines"]["no_graph"]["roc_auc"] > 0.6
    job.write("payments.parquet", {name: rows[name][::-1] for name in ("amount", "dst", "src")})
    job.infer("inferencer_config.mode=sampled", "dataset_config.sampling.num_neighbors=[-1]")
    np.testing.assert_allclose(results(job)["probabilities"][::-1], found["probabilities"], atol=1e-5)


def test_neither_held_out_labels_nor_later_edges_reach_a_prediction(job):
    rows = payments(job, time="at")
    job.dataset["split"] = {"time": {"val": 150, "test": 175}}
    job.run()
    weights, before = job.weights(), results(job)
    rows["y"][350:], rows["amount"][371:] = ~rows["y"][350:], 50  # Rows 370 and 371 share an instant.
    job.write("payments.parquet", rows)
    job.run()
    assert all(np.array_equal(weights[name], each) for name, each in job.weights().items())
    after = np.array(results(job)["probabilities"])
    np.testing.assert_allclose(after[:371], before["probabilities"][:371], atol=1e-6)
    assert not np.allclose(after[371], before["probabilities"][371])


def test_a_label_is_never_an_input(job):
    payments(job)
    assert "is the label" in job.refused("dataset_config.edges.0.features=[y]")
    assert "is the label" in job.refused("dataset_config.edges.0.weight=y")
    job.dataset["edges"][0]["features"] = ["[ay]*"]
    job.dataset["edges"].append(
        edge_table("shop", "paid_by", "card", "payments.parquet", features=["[ay]*"]) | {"src": "dst", "dst": "src"}
    )
    pays = f"{TASK}.supervision_edge_types=[{{src_node_type: card, relation: pays, dst_node_type: shop}}]"
    assert {tuple(each.columns) for each in job.prepare(pays).schema.edges.values()} == {("amount", "at")}
    assert "is the label" in job.refused(pays, "dataset_config.edges.1={features: [y], uri: payments.par*}")
    cards = "dataset_config.nodes.card={uri: payments.parquet, id: src, on_duplicate_id: keep_first, features: [y]}"
    assert "is the label" in job.refused(pays, cards)


@pytest.mark.parametrize("spec", ["edge_classification", "edge_regression"])
def test_the_edge_specs_keep_the_contract(job, spec):
    payments(job, **{"time": "at"} if spec == "edge_regression" else {})
    assert "keeps the contract" in job.command("gigl-like check-spec", f"trainer_config.cls_path={spec}")
