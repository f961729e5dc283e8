"""Later labels, written predictions, drift, `compare` and `backtest`."""

import json
import shutil
import signal

import numpy as np
import pyarrow.parquet as pq
import pytest
from decision_jobs import loans, written
from edge_jobs import payments
from harness import edge_table
from link_jobs import as_shop, purchases, top_k
from sklearn import metrics

from gigl_like.commands.compare import compare
from gigl_like.config.errors import InputError

LAST_MONTH = "gigl-like evaluate --predictions last-month"


def keep_as_last_month(job):
    shutil.copytree(job.out / "inference", job.folder / "last-month")


def test_new_labels_score_the_model_and_the_rows_that_an_earlier_one_wrote(job):
    nodes = loans(job, 400)
    is_new, is_trained = np.arange(400) >= 300, (nodes["split"] == "train") & (np.arange(400) < 300)
    job.write(
        "nodes.csv", nodes | {"y": np.where(is_new, None, nodes["y"]), "split": np.where(is_new, "", nodes["split"])}
    )
    job.run("trainer_config.decision.flag_rate=0.2")
    keep_as_last_month(job)
    risks, flags = written(job, nodes, "probabilities")[~is_trained, 1], written(job, nodes, "prediction")[~is_trained]
    assert written(job, nodes, "in_training").tolist() == is_trained.tolist()
    truth = nodes["y"][~is_trained]
    expected = {"roc_auc": metrics.roc_auc_score(truth, risks), "recall": flags[truth == 1].mean(), "count": 300}
    expected |= {"flag_rate": flags.mean(), "left_out_as_trained": 100}

    job.write("nodes.csv", {name: column[::-1] for name, column in nodes.items() if name != "split"})
    job.command("gigl-like evaluate --split all", nproc=2)
    of_model = job.json("evaluation/all/metrics.json")
    assert {name: of_model[name] for name in expected} == pytest.approx(expected)
    assert job.json("evaluation/all/intervals.json")["roc_auc"][0] < expected["roc_auc"]

    job.train("dataset_config.split={hash: {val: 0, test: 0}}")  # The next model has seen every label.
    job.command(LAST_MONTH)
    assert job.json("evaluation/all/metrics.json") == pytest.approx(of_model)
    assert "was trained on all 400" in job.refused(command="gigl-like evaluate --split all")
    shutil.copy(part := job.folder / "last-month/nodes/node/part-00000.parquet", part.with_stem("again"))
    assert "some rows are there twice" in job.refused(command=LAST_MONTH)
    part.write_bytes(part.read_bytes()[:99])
    assert "part-00000.parquet: this is not readable" in job.refused(command=LAST_MONTH)
    assert "there is no such folder" in job.refused(command="gigl-like evaluate --predictions missing")


def test_written_edges_are_matched_though_their_rows_have_moved(job):
    rows = {name: np.array(column) for name, column in payments(job).items()}
    job.write("payments.parquet", rows | {"y": np.where(np.arange(400) < 360, rows["y"], None)})
    job.run()
    keep_as_last_month(job)
    risks = np.array(pq.read_table(job.out / "inference/edges").sort_by("row")["probabilities"].to_pylist())[300:, 1]
    job.write(
        "payments.parquet", {name: column[np.argsort(rows["dst"], kind="stable")] for name, column in rows.items()}
    )
    job.command(f"{LAST_MONTH}/edges")
    scores = job.json("evaluation/all/metrics.json")
    assert scores["count"] == 100 and scores["brier"] == pytest.approx(np.square(risks - rows["y"][300:]).mean())


def test_a_forecast_answers_to_its_nodes_next_label(job):
    random, cards = np.random.default_rng(0), [f"c{number}" for number in range(20)]
    edges = {"src": random.choice(cards, 400), "dst": random.choice(cards, 400), "t": np.arange(400) // 10}
    labels = {"id": np.tile(cards, 6), "t": np.repeat([10, 20, 30, 35, 40, 50], 20), "y": random.normal(size=120)}
    job.write("edges.csv", edges)
    job.write("labels.csv", {name: column[:80] for name, column in labels.items()})
    job.edges["time"] = "t"
    job.dataset.pop("nodes")
    job.dataset.update(
        label_tables={"node": {"uri": "labels.csv", "time": "t"}}, split={"time": {"val": 30, "test": 35}}
    )
    job.run()
    keep_as_last_month(job)
    forecasts = written(job, {"id": cards}, "prediction")
    job.write("labels.csv", {name: column[80:] for name, column in labels.items()})
    job.command(LAST_MONTH)
    scores = job.json("evaluation/all/metrics.json")
    assert (scores["count"], scores["without_prediction"]) == (20, 20)
    assert scores["mae"] == pytest.approx(np.abs(forecasts - labels["y"][80:100]).mean(), abs=1e-6)


def timed_shop(job):
    as_shop(job)
    rows = {name: np.array(column) for name, column in purchases().items() if name != "split"}
    rows["at"] = np.random.default_rng(0).permutation(480)
    job.edges["time"], job.dataset["split"] = "at", {"time": {"val": 300, "test": 350}}
    job.config["trainer_config"]["should_run_baselines"] = False
    job.write("edges.csv", {name: column[rows["at"] < 400] for name, column in rows.items()})
    return rows


def test_written_lists_are_scored_on_the_links_that_came_later(job, capsys):
    rows = timed_shop(job)
    job.run("inferencer_config.top_k=5")
    keep_as_last_month(job)
    later = {}
    for src, dst in zip(rows["src"][rows["at"] >= 400], rows["dst"][rows["at"] >= 400]):
        later.setdefault(src, set()).add(dst)
    lists = {src: {row["dst"] for row in own} for src, own in top_k(job).items()}
    job.write("edges.csv", rows)
    job.command(LAST_MONTH)
    recalls = [len(lists[src] & own) / len(own) for src, own in later.items() if src in lists]
    assert 0 < job.json("evaluation/all/metrics.json")["recall@5"] == pytest.approx(np.mean(recalls))
    job.command("gigl-like evaluate --split all")
    assert job.json("evaluation/all/metrics.json")["count"] == 180
    compare(str(job.out), str(job.out))
    mrr = json.loads(capsys.readouterr().out)["metrics"]["mrr"]
    assert mrr["a"] == pytest.approx(job.json("metrics.json")["test"]["mrr"]) and mrr["interval"] == [0, 0]
    with pytest.raises(InputError, match="scored on different links"):
        compare(str(job.out), str(job.out / "evaluation/all"))


def test_links_after_the_end_of_test_change_no_score(job):
    rows = timed_shop(job)
    job.train()
    scores = job.scores()
    job.write(
        "edges.csv", {name: np.r_[column, [new]] for (name, column), new in zip(rows.items(), ["u1", "new", 470])}
    )
    job.train("dataset_config.split.time.end=400")
    assert job.scores()["test"] == pytest.approx(scores["test"])
    assert "test ends before it begins" in job.refused("dataset_config.split.time.end=350")


def test_drifted_scores_are_reported_and_unchanged_ones_are_not(job):
    nodes = loans(job, 600)
    log = job.run("trainer_config.decision.flag_rate=0.1")
    (steady,) = job.json("inference/dataset.json")["score_drift"]
    assert (steady["rows"], steady["is_drifted"], steady["val_flag_rate"]) == (
        400,
        False,
        0.1,
    ) and "have drifted" not in log
    job.write("nodes.csv", nodes | {"x": nodes["x"] + 1})
    assert "the scores of node have drifted" in job.infer(nproc=2)
    (moved,), is_new = job.json("inference/dataset.json")["score_drift"], nodes["split"] != "train"
    assert moved["is_drifted"] and moved["flag_rate"] == pytest.approx(written(job, nodes, "prediction")[is_new].mean())


def test_compare_pairs_two_models_rows(job, capsys):
    nodes = loans(job, 600)
    job.train()
    job.write("nodes.csv", {name: column[30:][::-1] for name, column in nodes.items()})
    job.edges["on_unknown_node"] = "drop"
    job.train("dataset_config.nodes.node.features=[noise]", "shared_config.output_dir=blind")
    blind = job.folder / "blind"

    def compared(first, second):
        compare(str(first), str(second))
        return json.loads(capsys.readouterr().out)

    result = compared(blind, job.save())
    roc_auc = result["metrics"]["roc_auc"]
    assert result["count"] == 190 and roc_auc["a"] == pytest.approx(
        job.json("../blind/metrics.json")["test"]["roc_auc"]
    )
    assert 0 < roc_auc["interval"][0] < roc_auc["difference"] == pytest.approx(roc_auc["b"] - roc_auc["a"])
    assert roc_auc["better"] == result["metrics"]["log_loss"]["better"] == "b"
    assert {tuple(own["interval"]) for own in compared(blind, blind)["metrics"].values()} == {(0, 0)}
    job.command("gigl-like evaluate --split val")
    with pytest.raises(InputError, match="no scored row in common"):
        compare(str(blind), str(job.out / "evaluation/val"))
    job.write("blind/scored_rows.npz", "lost")
    result = job.finish(*job.start("gigl-like", "compare", "out", "blind"))
    assert result.status == 2 and "blind/scored_rows.npz: this file is damaged" in result.log


def test_a_backtest_tests_successive_periods_and_ends_with_the_jobs_own(job):
    assert "needs examples with times" in job.refused(command="gigl-like backtest")
    payments(job, time="at")
    job.dataset["split"] = {"time": {"val": 160, "test": 175}}
    job.command("gigl-like backtest --periods 2", "trainer_config={require: {roc_auc: 2}, refit: true}")
    summary = job.json("backtest/backtest.json")
    periods = summary["periods"]
    assert [own["test_ends"] for own in periods] == [periods[1]["test_begins"], None]
    assert [(own["val"]["count"], own["test"]["count"]) for own in periods] == [(30, 50)] * 2
    assert summary["test"]["acc"]["mean"] == pytest.approx(np.mean([own["test"]["acc"] for own in periods]))
    assert [job.json(f"backtest/period-{number}/dataset.json")["splits"]["train"] for number in (1, 2)] == [270, 320]
    job.train()
    assert job.json("metrics.json")["test"] == periods[1]["test"]
    assert "too few distinct times" in job.refused(command="gigl-like backtest --periods 250")


def test_a_sweep_refuses_to_rank_trials_with_different_validation_sets(job):
    loans(job, 60)
    sweep = "gigl-like sweep --seeds 0 --vary dataset_config.split.hash.seed=[0,1]"
    assert "trials 1 and 2 have different validation examples" in job.refused(command=sweep)
    assert not (job.out / "sweep/sweep.json").exists()


def test_a_signal_after_the_networks_training_gives_the_status_of_a_run_that_can_resume(job):
    job.spec("""
        import os, signal

        class Spec(NodeClassification):
            def infer_batch(self, batch, device):
                if len(batch) == 4 and os.path.exists("stop"):  # Only the inferencer has so many.
                    os.kill(os.getpid(), signal.SIGTERM)
                return super().infer_batch(batch, device)
        """)
    stop = job.write("stop", "")
    assert "Give the same command to resume" in job.run(status=75)
    job.infer(status=-signal.SIGTERM)
    stop.unlink()
    assert "Resuming after step" in job.run() and len(job.results()) == 4


def test_one_node_types_written_rows_are_not_set_against_anothers_labels(job):
    loans(job, 30)
    nodes = {name: {"uri": "nodes.csv", "features": ["x"]} for name in "ab"}
    job.dataset.update(nodes=nodes, edges=[edge_table("a", "knows", "b", "edges.csv")])
    job.config["task_metadata"] = {"node_based_task_metadata": {"labels": ["y"], "supervision_node_types": ["a", "b"]}}
    job.run()
    assert "there is no nodes/" in job.refused(command="gigl-like evaluate --predictions out/inference/nodes/a")
