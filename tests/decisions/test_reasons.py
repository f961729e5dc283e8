"""Reasons in batch, against `Predictor.explain` and against causes that were planted."""

import datetime

import numpy as np
import pyarrow.parquet as pq
import pytest
from decision_jobs import loans
from edge_jobs import payments
from graph_jobs import table_graphs
from link_jobs import as_shop, purchases

import gigl_like as gl


def by_input(row):
    return {reason["input"]: reason["contribution"] for reason in row["reasons"]}


@pytest.mark.parametrize("estimators", [["network"], ["trees", "propagation"]])
def test_reasons_are_those_of_one_explanation_and_are_for_the_positive_class(job, estimators):
    nodes = loans(job, 900)
    nodes["split"][(nodes["split"] == "train") & (nodes["y"] == 0) & (np.arange(900) % 5 < 3)] = ""
    job.write("nodes.csv", nodes)
    job.config["model_config"]["estimators"] = estimators
    assert "Calibrating" in job.run("inferencer_config.explain.top=999", nproc=len(estimators))
    rows, predictor = job.results(), gl.Predictor(job.save(), device="cpu")
    for node in (nodes["id"][place] for place in np.argsort(nodes["x"])[[0, 300, -1]]):
        reasons, explanation = by_input(rows[node]), predictor.explain(node, limit=999)
        assert explanation.value == pytest.approx(rows[node]["probabilities"][1], abs=1e-5)
        assert list(map(abs, reasons.values())) == sorted(map(abs, reasons.values()), reverse=True)
        if estimators == ["network"]:
            for _, column, share in explanation.columns:
                assert reasons[column] + reasons[f"nearby(node.{column})"] == pytest.approx(share, abs=1e-4)
            own = next(share for _, other, share in explanation.nodes if other == node)
            assert reasons["x"] + reasons["noise"] == pytest.approx(own, abs=1e-4)
        else:
            for name, share in reasons.items():
                assert share == pytest.approx(sum(own for _, key, own in explanation.inputs if key == name), abs=1e-6)
    # The contributions lead from one reference to each row's calibrated risk.
    references = [row["probabilities"][1] - sum(by_input(row).values()) for row in rows.values()]
    assert np.std(references) < np.std([row["probabilities"][1] for row in rows.values()]) / 4


def test_only_flagged_edges_get_their_top_reasons(job):
    rows = payments(job)
    job.run("trainer_config.num_epochs=10", "inferencer_config.explain={top: 1, only_flagged: true}")
    edges = pq.read_table(job.out / "inference/edges").sort_by("row").to_pylist()
    assert all((row["reasons"] is None) != row["prediction"] for row in edges)
    causes = {
        "amount": (rows["amount"] > 1.5) & (rows["dst"] >= 2),
        "dst: id": (abs(rows["amount"]) < 0.5) & (rows["dst"] < 2),
    }
    for cause, is_caused in causes.items():
        tops = [by_input(row) for row, is_own in zip(edges, is_caused) if is_own and row["reasons"]]
        assert len(tops) > 5 and np.mean([own.get(cause, 0) > 0 for own in tops]) > 0.7
    assert "reasons" not in job.table("card").column_names


def test_a_graphs_reasons_are_those_of_its_explanation(job):
    table_graphs(job, 0, [3, 4, 5, 6])
    job.run("inferencer_config.explain.top=9")
    predictor = gl.Predictor(job.save(), device="cpu")
    for row in pq.read_table(job.out / "inference/graphs").to_pylist():
        columns = predictor.explain(row["id"]).columns
        expected = {f"nearby({'node' if owner == 'node' else 'to'}.{name})": own for owner, name, own in columns if own}
        assert by_input(row) == pytest.approx(expected, abs=1e-4)


def test_a_row_of_a_label_table_is_explained_as_of_its_own_time(job):
    random, cards = np.random.default_rng(0), [f"c{number}" for number in range(20)]
    edges = {
        "src": random.choice(cards, 300),
        "dst": random.choice(cards, 300),
        "t": np.arange(300),
        "w": random.normal(size=300),
    }
    job.write("edges.csv", edges)
    job.write(
        "labels.csv", {"id": np.tile(cards, 3), "t": np.repeat([50, 150, 250], 20), "y": random.integers(2, size=60)}
    )
    job.edges |= {"time": "t", "features": ["w"]}
    job.dataset.pop("nodes")
    job.dataset.update(
        label_tables={"node": {"uri": "labels.csv", "time": "t"}}, split={"time": {"val": 100, "test": 200}}
    )
    job.run("inferencer_config.explain.top=9")
    (before,) = pq.read_table(job.out / "inference/examples/node", filters=[("id", "=", "c1")]).to_pylist()[:1]
    predictor = gl.Predictor(job.save(), device="cpu")
    explanation = predictor.explain("c1", time=before["time"])
    assert before["time"] == datetime.datetime.fromtimestamp(50, datetime.UTC)
    assert explanation.value == pytest.approx(before["probabilities"][1], abs=1e-5) != predictor.explain("c1").value
    assert sum(by_input(before).values()) == pytest.approx(sum(own for _, _, own in explanation.columns), abs=1e-4)
    with pytest.raises(gl.InputError, match="is no instant"):
        predictor.explain("c1", time="01/02/2012")
    job.write("edges.csv", edges | {"w": np.where(edges["t"] < 50, edges["w"], -edges["w"])})
    job.infer()  # The model supplies `explain`.
    (after,) = pq.read_table(job.out / "inference/examples/node", filters=[("id", "=", "c1")]).to_pylist()[:1]
    assert by_input(after) == pytest.approx(by_input(before), abs=1e-6)


def test_reasons_that_cannot_be_given_are_refused_before_training(job):
    sets = "inferencer_config.explain.only_flagged=true", "trainer_config.cls_path=node_regression"
    assert "only_flagged needs one label that has two classes" in job.refused(*sets, command="trainer")
    as_shop(job)
    job.write("edges.csv", purchases())
    assert "reasons are written for labels" in job.refused("inferencer_config.explain.top=3", command="trainer")
