"""Queries from the command to the written predictions, today and tomorrow."""

import json
from datetime import UTC, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from databases import CHURN, QUICK, ask, day, predictions, save, shop, until, with_lines
from harness import Job
from hypothesis import given, settings
from hypothesis import strategies as st

import gigl_like

LATE = {"orders": {"known_at": {"refund": "returned_at"}}}
RANKING = "PREDICT LIST_DISTINCT(orders.product_id, 0, 7, days) RANK TOP 3 FOR EACH customers.customer_id"
ACTIVE = " WHERE COUNT(orders.*, -14, 0, days) > 0"


def last_event(tables):
    return max(row["ordered_at"] for row in tables["orders"])


def active_customers(tables):
    known, since = {row["customer_id"] for row in tables["customers"]}, last_event(tables) - timedelta(14)
    return sorted(known & {row["customer_id"] for row in tables["orders"] if row["ordered_at"] > since})


def test_one_command_answers_today_and_the_saved_query_answers_tomorrow(job):
    tomorrow = shop()
    save(today := until(tomorrow, day(120)), job.folder / "db", "csv")
    flags = [part for setting in QUICK for part in ("--set", setting)]
    result = job.finish(*job.start("gigl-like", "predict", "db", CHURN + ACTIVE, "--nproc", "2", *flags))
    assert result.status == 0 and "customer_id -> customers" in result.log, result.log
    job.out = job.folder / "gigl-like-output"
    examples, written = pq.read_table(job.out / "examples.parquet"), predictions(job)
    assert examples.column_names == ["id", "time", "label", "split"]
    assert examples["split"].to_pylist().count("test") == job.json("metrics.json")["test"]["count"] > 0
    assert written["id"].to_pylist() == active_customers(today) and len(written["probabilities"][0]) == 2
    assert set(written["time"].to_pylist()) == {last_event(today).replace(tzinfo=UTC)}
    assert 'aria-label="Foreign keys"' in (job.out / "report.html").read_text()

    scoring = ["gigl-like evaluate --predictions first"]
    (job.out / "inference").rename(job.folder / "first")
    assert "nothing to score yet" in job.refused(command=scoring[0], config=job.out / "query.yaml")
    save(tomorrow | {"added": [{"n": 1}]}, job.folder / "db", "csv")
    job.command(scoring[0], config=job.out / "query.yaml")
    assert job.json("evaluation/all/metrics.json")["count"] == len(written)
    job.infer(config=job.out / "config.yaml")
    written = predictions(job)
    assert written["id"].to_pylist() == active_customers(tomorrow)
    served = gigl_like.Predictor(gigl_like.load_config(job.out / "query.yaml", {"shared_config.cache_dir": job.folder}))
    probabilities = [row.probabilities for row in served.predict(written["id"].to_pylist())]
    np.testing.assert_allclose(probabilities, written["probabilities"].to_pylist(), atol=1e-5)
    with pytest.raises(gigl_like.InputError, match="takes no appends"):
        served.append({"customers": [{"customer_id": "new"}]})

    other = job.finish(*job.start("gigl-like", "predict", "db", RANKING))
    assert other.status == 2 and "of another job" in other.log and "RANK" not in (job.out / "query.yaml").read_text()


@pytest.fixture(scope="module", params=["edges", "nodes"])
def trained(request, tmp_path_factory):
    """Its orders are edges, or nodes. Every estimator has weight, since there is no validation."""
    tables = shop() if request.param == "edges" else with_lines(shop())
    query = (
        CHURN.replace("orders.*", "orders.* WHERE orders.amount > 2") + " WHERE SUM(orders.refund, -30, 0, days) < 25"
    )
    job = ask(Job(tmp_path_factory.mktemp("trained")), query, tables, LATE)
    job.train(*QUICK, "dataset_config.split.time={val: 2024-03-01, test: 2024-03-01}")
    assert all(job.json("metrics.json")["estimators"][name]["weight"] for name in ("network", "trees"))
    return job, tables


@settings(max_examples=3)
@given(number=st.integers(0, 899))
def test_deleting_every_later_row_changes_no_prediction(trained, number):
    job, tables = trained
    time = max(tables["orders"][number]["ordered_at"], day(62))
    time = last_event(earlier := until(tables, time))
    start = time.isoformat()
    # Later orders give the window at that time an end, so that it is scored on the whole database.
    whole = tables | {"orders": [*tables["orders"], tables["orders"][1] | {"order_id": -1, "ordered_at": day(160)}]}
    save(whole, job.folder / "db")
    one_time = f"dataset_config.split.time={{val: {start}, test: {start}, end: {(time + timedelta(14)).isoformat()}}}"
    job.command("gigl-like evaluate", one_time)
    with_future = pq.read_table(job.out / "evaluation/test/nodes/customers").sort_by("id")
    save(until(earlier, time), job.folder / "db")
    job.infer()
    assert predictions(job).select(["id", "time"]) == with_future.select(["id", "time"])
    for name in ("probabilities", "embedding"):
        np.testing.assert_allclose(predictions(job)[name].to_pylist(), with_future[name].to_pylist(), atol=1e-5)


def test_a_ranking_is_scored_on_its_own_windows(job):
    tomorrow = shop(orders=1500)
    ask(job, RANKING + ACTIVE, today := until(tomorrow, day(126)), max_eval_times=2)
    job.run(*QUICK, "dataset_config.split.time={val: 2024-03-25, test: 2024-04-15}")
    examples = pq.read_table(job.out / "examples.parquet").to_pylist()
    test = [row for row in examples if row["split"] == "test"]
    assert sorted({row["time"].replace(tzinfo=None) for row in test}) == [day(105), day(112)]
    for row in test:
        start = row["time"].replace(tzinfo=None)
        own = [order for order in today["orders"] if start < order["ordered_at"] <= start + timedelta(7)]
        assert set(row["label"]) == {o["product_id"] for o in own if o["customer_id"] == row["id"]} - {None, "p12"}
    metrics = job.json("metrics.json")["test"]
    assert metrics["count"] == sum(len(row["label"]) for row in test) and metrics["recall@3"] > 0.6
    written = predictions(job)
    assert written.column_names[:5] == ["id", "time", "dst", "rank", "score"]
    assert written["id"].to_pylist() == sorted(3 * active_customers(today))
    save(tomorrow, job.folder / "db")
    job.command("gigl-like evaluate --predictions out")
    assert job.json("evaluation/all/metrics.json")["recall@3"] > 0.6


def test_a_column_is_filled_in_where_it_is_blank_from_data_frames(job, monkeypatch):
    monkeypatch.chdir(job.folder)
    tables = shop()
    frames = {name: pa.Table.from_pylist(rows) for name, rows in tables.items()}
    frames["orders"] = frames["orders"].to_pandas().set_index("order_id")
    settings = {"shared_config.cache_dir": "cache", "trainer_config.num_epochs": 2}
    results = gigl_like.predict(frames, "PREDICT orders.amount FOR EACH orders.order_id", settings, device="cpu")
    blank = [row["order_id"] for row in tables["orders"] if row["amount"] is None]
    assert sorted(results.predictions()["id"].to_pylist()) == blank
    out = job.folder / "gigl-like-output"
    examples = pq.read_table(out / "examples.parquet").sort_by("time")
    assert len(examples) == 900 - len(blank) and "mae" in json.loads((out / "metrics.json").read_text())["test"]
    assert list(dict.fromkeys(examples["split"].to_pylist())) == ["train", "val", "test"]


def test_a_column_that_gives_the_label_away_is_refused_until_it_is_hidden(job):
    tables = shop()
    for row in tables["orders"]:
        row |= {"fee": row["order_id"] % 3 + 10 * (row["amount"] or 0), "billed_at": row["ordered_at"] + timedelta(2)}
    ask(job, "PREDICT orders.amount > 10 FOR EACH orders.order_id", tables)
    message = job.refused(command="trainer")
    assert '"fee" alone predicts' in message and "ignore or known_at" in message
    job.train(*QUICK, "dataset_config.database.tables.orders.known_at={fee: billed_at, amount: billed_at}")
    assert job.json("metrics.json")["test"]["roc_auc"] < 0.7


def test_a_users_spec_answers_a_query_with_no_times(job):
    tables = shop(customers=150)
    for row in tables["customers"]:
        del row["joined_at"]
    ask(job, "PREDICT customers.plan FOR EACH customers.customer_id", tables).config["trainer_config"] = {}
    job.spec("class Spec(NodeClassification):\n    pass")
    job.run("trainer_config.num_epochs=30")
    assert set(predictions(job)["prediction"].to_pylist()) <= {"basic", "premium"}
    assert job.json("metrics.json")["test"]["roc_auc"] > 0.8
