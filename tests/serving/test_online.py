"""`Predictor`, against the inferencer's results."""

import multiprocessing
import sys
from datetime import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import torch
from harness import edge_table
from link_jobs import TASK, purchases

import gigl_like as gl


def config(folder, users, buys, knows, /, **more):
    edges = [edge_table("user", "buys", "item", buys, **more.pop("buys", {}))]
    edges.append(edge_table("user", "knows", "user", knows, **more.pop("knows", {})))
    nodes = {"user": {"uri": users, "features": ["x"], "categorical": ["tag"], **more.pop("users", {})}}
    base = {
        "dataset_config": {"nodes": nodes, "edges": edges, "sampling": {"num_neighbors": [2, 2]}},
        "task_metadata": {"node_based_task_metadata": {"labels": ["y"]}},
        "model_config": {"hidden_dim": 8},
        "trainer_config": {"num_epochs": 1, "should_run_baselines": False},
        "shared_config": {"output_dir": folder / "out", "cache_dir": folder / "cache"},
    }
    return gl.load_config(base, more.pop("sets", {}))


CASES = {
    "exact gcn, weighted": {"sets": {"model_config.conv": "gcn"}, "buys": {"weight": "w"}},
    "directed gcn": {
        "sets": {"model_config.conv": "gcn", "shared_config.is_graph_directed": True},
        "knows": {"parallel_edges": "sum"},
    },
    "sampled gine": {
        "sets": {"model_config.conv": "gine", "inferencer_config.mode": "sampled"},
        "buys": {"features": ["w"]},
    },
    "timed gat": {
        "sets": {"model_config.conv": "gat", "dataset_config.split.hash": {}},
        "users": {"time": "at"},
        "buys": {"time": "at"},
    },
}


@pytest.mark.parametrize("case", CASES)
def test_a_node_gets_its_batch_result_whether_it_is_known_sent_again_or_really_new(tmp_path, case):
    random = np.random.default_rng(len(case))

    def ids(prefix, count, size):
        return [f"{prefix}{each}" for each in random.integers(count, size=size)]

    users = pd.DataFrame({"id": [f"u{each}" for each in range(24)], "x": random.normal(size=24), "y": [0, 1] * 12})
    users["tag"], users["at"], users.loc[3, "x"] = ids("t", 3, 24), random.integers(50, 100, 24), np.nan
    users.loc[3, "tag"] = np.nan
    buys = pd.DataFrame({"src": ids("u", 24, 70) + ["u3"], "dst": ids("i", 9, 70) + ["i44"]}).drop_duplicates()  # noqa: RUF005
    buys["w"], buys["at"] = random.uniform(0.1, 2, len(buys)), random.integers(100, size=len(buys))
    knows = pd.DataFrame({"src": [*ids("u", 24, 60), "u3"], "dst": [*ids("u", 24, 60), "u3"]})
    gl.train(whole := config(tmp_path, users, buys, knows, **CASES[case]))
    expected, predictor = gl.infer(whole).nodes("user").to_pandas().set_index("id"), gl.Predictor(whole)
    found = predictor.predict(["u5", *users.id])
    np.testing.assert_allclose(
        [each.embedding for each in found[1:]], np.stack(expected.embedding[users.id]), atol=1e-5
    )
    assert found[0] == found[6] and [each.prediction for each in found[1:]] == list(expected.prediction[users.id])
    for name in ("u3", "u10"):
        is_own = (knows.src == name) | (knows.dst == name)
        edges = {
            "buys": buys[buys.src == name].drop(columns="src").to_dict("records"),
            "knows": knows[is_own].rename(columns=str.upper),
        }
        without = config(tmp_path, users[users.id != name], buys[buys.src != name], knows[~is_own], **CASES[case])
        for each in (predictor, gl.Predictor(without)):
            new = each.predict_new(users[users.id == name].iloc[0].to_dict(), edges)
            np.testing.assert_allclose(new.embedding, expected.embedding[name], atol=1e-5)
            assert (new.id, new.is_new) == (name, False)
    assert predictor.predict_new({"id": "fresh", "x": None, "tag": "unseen", "at": 70}).is_new
    assert predictor.predict(["u5", *users.id]) == found


@pytest.mark.parametrize("estimator", ["network", "ranker"])
def test_top_k_is_the_inferencers_for_listed_known_and_new_sources(tmp_path, estimator):
    buys = pd.DataFrame(purchases())
    job = {
        "dataset_config": {"edges": [edge_table("user", "buys", "item", buys)]},
        "task_metadata": {TASK.split(".")[1]: {}},
        "model_config": {"estimators": [estimator]},
        "trainer_config": {"num_epochs": 3, "should_run_baselines": False},
        "inferencer_config": {"top_k": 4},
        "shared_config": {"output_dir": tmp_path / "out", "cache_dir": tmp_path / "cache"},
    }
    gl.train(job)
    expected, predictor = gl.infer(job).top_k().to_pandas().query("src == 'u7'"), gl.Predictor(job)
    listed = gl.infer(gl.load_config(job, {"inferencer_config.only_ids.user.values": ["u7"]}))
    assert listed.top_k()["dst"].to_pylist() == list(expected.dst)
    own = buys[buys.src == "u7"].to_dict("records")
    for found in (predictor.top_k("u7", 4), predictor.top_k_new({"id": "u7"}, {"buys": own}, 4)):
        assert [each.id for each in found] == list(expected.dst)
        np.testing.assert_allclose([each.score for each in found], expected.score, atol=1e-5)
    why = predictor.explain("u7", dst=expected.dst.iloc[0])
    assert why.value == pytest.approx(expected.score.iloc[0], abs=1e-5)
    if estimator == "network":
        assert why.columns[0][1] == "id" and listed.nodes()["id"].to_pylist() == ["u7"]
    else:
        assert why.inputs[0][0] == "ranker"


def test_an_explanation_finds_a_planted_cause(tmp_path):
    """A customer is a fraud if one of their three devices is rooted. No other column tells anything."""
    random = np.random.default_rng(0)
    is_rooted = random.random(1200) < 0.15
    devices = {"id": [f"d{each}" for each in range(1200)], "rooted": is_rooted, "age": random.normal(size=1200)}
    customers = {"id": np.arange(400), "spend": random.normal(size=400), "y": is_rooted.reshape(400, 3).any(axis=1)}
    uses = {"src": np.arange(1200) // 3, "dst": devices["id"], "hours": random.normal(size=1200)}
    job = {
        "dataset_config": {
            "nodes": {
                "customer": {"uri": pd.DataFrame(customers), "features": ["spend"]},
                "device": {"uri": pd.DataFrame(devices), "features": ["rooted", "age"]},
            },
            "edges": [edge_table("customer", "uses", "device", pd.DataFrame(uses), features=["hours"])],
        },
        "task_metadata": {"node_based_task_metadata": {"supervision_node_types": ["customer"], "labels": ["y"]}},
        "trainer_config": {"num_epochs": 40, "early_stop_patience": 0, "should_run_baselines": False},
        "shared_config": {"output_dir": tmp_path / "out", "cache_dir": tmp_path / "cache"},
    }
    assert gl.train(job).test["acc"] > 0.95
    predictor = gl.Predictor(job)
    for customer in np.flatnonzero(is_rooted.reshape(400, 3).sum(axis=1) == 1)[:6]:
        why, cause = predictor.explain(customer), 3 * customer + is_rooted[3 * customer :].argmax()
        assert why.nodes[0][:2] == ("device", f"d{cause}") and why.nodes[0][2] > 0.5
        assert why.columns[0][:2] == ("device", "rooted")
        assert why.value == pytest.approx(predictor.predict([customer])[0].probabilities[1], abs=1e-5)


def small_job(folder, users, **table):
    """Users with one item each."""
    buys = pd.DataFrame({"src": [f"u{number}" for number in range(12)], "dst": ["i0", "i1", "i2"] * 4})
    return {
        "dataset_config": {
            "nodes": {"user": {"uri": users, **table}},
            "edges": [edge_table("user", "buys", "item", buys)],
            "split": {"hash": {"val": 0, "test": 0}},
        },
        "task_metadata": {"node_based_task_metadata": {"labels": ["y"]}},
        "model_config": {"hidden_dim": 8},
        "trainer_config": {"num_epochs": 1, "should_run_baselines": False},
        "shared_config": {"output_dir": folder / "out", "cache_dir": folder / "cache"},
    }


USERS = {"id": [f"u{number}" for number in range(12)], "y": np.arange(12) * 1.5}


def assert_scored_as_stored(predictor, row):
    new = predictor.predict_new(row, {"buys": [{"dst": "i0"}]})
    np.testing.assert_allclose(new.embedding, predictor.predict(["u0"])[0].embedding, atol=1e-5)


def test_a_requests_categories_are_the_tables_whatever_their_type(tmp_path):
    days = [datetime(2024, 1, 1), datetime(2024, 2, 1, 9, 30, 0, 500_000)] * 6
    categories = {
        "single": pa.array([0.1, 0.7] * 6, pa.float32()),
        "tiny": [1e-7, 1e22] * 6,
        "price": [Decimal("1.50"), Decimal("2.00")] * 6,
        "cohort": pa.array(days, pa.timestamp("ns")),
        "zoned": pa.array(days, pa.timestamp("us", "Asia/Tokyo")),
        "day": [day.date() for day in days],
        "flag": [True, False] * 6,
        "code": ["007", "8"] * 6,
        "rates": pa.array([[0.1, 0.2], [0.3]] * 6, pa.list_(pa.float32())),
    }
    pq.write_table(table := pa.table(USERS | categories), tmp_path / "users.parquet")
    gl.train(job := small_job(tmp_path, tmp_path / "users.parquet", categorical=list(categories)))
    predictor, row = gl.Predictor(job), table.to_pylist()[0]
    as_json = {"single": 0.1, "price": 1.5, "cohort": "2024-01-01", "zoned": "2024-01-01T09:00:00+09:00", "code": 7}
    as_numpy = {"single": np.float32(0.1), "cohort": np.datetime64("2024-01-01", "ns"), "flag": np.True_}
    for sent in (row, table.to_pandas().iloc[0], row | as_json, row | as_numpy):
        assert_scored_as_stored(predictor, sent)


def test_a_requests_text_is_read_in_the_tables_dialect(tmp_path):
    lines = [
        f"u{number};{number},5;{number + 1}.250;{number + 1},125;a+b{number % 2};{2 + number}/01/2024"
        for number in range(12)
    ]
    (tmp_path / "users.csv").write_text("\n".join(["id;y;spend;rate;tags;joined", *lines]))
    table = {"features": ["spend", "rate"], "categorical": ["tags"], "sets": {"tags": {"separator": "+"}}}
    gl.train(job := small_job(tmp_path, tmp_path / "users.csv", time="joined", decimal_mark="comma", **table))
    job["dataset_config"]["nodes"]["user"] = {"uri": tmp_path / "users.csv"}
    predictor = gl.Predictor(job)
    for row in (
        {"spend": "1.250", "rate": "1,125", "tags": "a+b0", "joined": "2/01/2024"},
        {"spend": 1250, "rate": 1.125, "tags": ["b0", "a"], "joined": datetime(2024, 1, 2)},
        {"spend": 1250.0, "rate": Decimal("1.125"), "tags": "b0+a", "joined": "2024-01-02T00:00:00Z"},
    ):
        assert_scored_as_stored(predictor, row | {"id": "u0"})


def test_a_regression_predictor_works_in_any_order_on_many_new_neighbours_and_after_a_fork(tmp_path, monkeypatch):
    gl.train(job := small_job(tmp_path, pd.DataFrame(USERS | {"x": np.arange(12) % 5}), features=["x"]))
    predictor = gl.Predictor(job)
    with torch.inference_mode():
        (expected,) = predictor.predict(["u0"])
    assert predictor.explain("u0").value == pytest.approx(expected.prediction, abs=1e-4)

    # Items that training never saw are all alike, so their mean is that of one.
    row, items = {"id": "new", "x": 1}, [{"dst": f"new{number}"} for number in range(2000)]
    one, many = (predictor.predict_new(row, {"buys": rows}) for rows in (items[:1], items + items[:5]))
    assert many.prediction == pytest.approx(one.prediction, abs=1e-3)
    monkeypatch.setattr("gigl_like.serving.rows.given.MAX_ROWS", 1999)
    with pytest.raises(gl.InputError, match="2,000 rows, and the limit is 1,999"):
        predictor.predict_new(row, {"buys": items})

    def in_worker():
        assert predictor.predict(["u0"])[0].prediction == pytest.approx(expected.prediction, abs=1e-5)
        assert predictor.predict_new(row, {"buys": items[:1]}).prediction == pytest.approx(one.prediction, abs=1e-5)
        assert (torch.ones(500, 500) @ torch.ones(500, 500)).sum() == 500**3

    torch.ones(1 << 20).sum()  # It starts torch's threads.
    worker = multiprocessing.get_context("fork").Process(target=in_worker, daemon=True)
    worker.start()
    worker.join(300)
    assert worker.exitcode == 0


def test_a_model_that_changes_its_encoders_inputs_is_served_as_it_is_inferred(job, monkeypatch):
    job.communities()
    job.spec("""
        class Doubled(torch.nn.Module):
            def __init__(self, config):
                super().__init__()
                self.encoder = Encoder(config)

            def forward(self, batch):
                inputs = {name: 2 * x for name, x in self.encoder.node_inputs(batch).items()}
                return self.encoder(batch, inputs) + self.encoder(batch)

        class Spec(ModelingTaskSpec):
            def build_model(self, config):
                return Doubled(config)

            def loss(self, batch):
                return torch.nn.functional.cross_entropy(self.model(batch), batch.labels)
    """)
    job.dataset["sampling"] = {"num_neighbors": [2, 2]}
    job.run()
    monkeypatch.delitem(sys.modules, "my_spec", raising=False)
    monkeypatch.setattr(sys, "path", [str(job.folder), *sys.path])
    written, predictor = job.embeddings(), gl.Predictor(job.save())
    for ids in (list(written), ["n7"]):
        served = [prediction.embedding for prediction in predictor.predict(ids)]
        np.testing.assert_allclose(served, [written[key] for key in ids], atol=1e-5)
