"""What is a label and what is a class, and the columns that give a label away."""

import json
import string

import numpy as np
import pyarrow.parquet as pq
import pytest
from edge_jobs import payments
from harness import LABELS

import gigl_like
from gigl_like.config.load import checked_config
from gigl_like.data.ingest.cache import prepared_graph
from gigl_like.data.ingest.giveaways import gives_away
from gigl_like.pipeline.setup.prepare import prepare

TASK = "task_metadata.node_based_task_metadata"
SPLIT = ["train", "train", "train", "val", "test"]


def write(job, labels, name="nodes.csv", count=200, **columns):
    """The labels are repeated to fill the rows."""
    nodes = {"id": range(count), "x": np.random.default_rng(0).normal(size=count), "split": SPLIT * (count // 5)}
    nodes |= {"y": [labels[row % len(labels)] for row in range(count)]} | columns
    if name.endswith(".jsonl"):
        job.write(name, "".join(json.dumps(dict(zip(nodes, row))) + "\n" for row in zip(*nodes.values())))
    else:
        job.write(name, nodes)
    job.write("edges.csv", "src,dst\n0,1\n")
    job.nodes["uri"] = name


def prepared(job, *sets):
    return prepare(checked_config(job.save(), list(sets)), "cpu")[1]


def label(job, *sets):
    return prepared(job, *sets).schema.labels[0]


@pytest.mark.parametrize(
    ("labels", "value"),
    [
        (["1", "2", "Unknown"], "Unknown"),
        (["cat", "dog", "NA"], "NA"),
        (["a", "b", "?"], "?"),
        (["a", "b", "#REF!"], "#REF!"),
        (["a", "b", "nil"], "nil"),
        ([0.0, 1.0, -1.0], "-1"),
    ],
)
def test_a_placeholder_is_refused_until_missing_labels_decides(job, labels, value):
    write(job, labels)
    with pytest.raises(gigl_like.InputError, match="missing_labels") as refusal:
        prepared(job)
    assert f'nodes.csv, line 4: y "{value}"' in str(refusal.value)
    graph = prepared(job, f'{TASK}.missing_labels=["{value.lower()}"]')
    assert len(graph.schema.labels[0].classes) == 2
    assert sum(map(graph.split_size, ("train", "val", "test"))) == 134
    assert len(label(job, f"{TASK}.missing_labels=[]").classes) == 3


@pytest.mark.parametrize(
    ("labels", "count"),
    [
        ([-1, 1], 2),
        ([-2, -1, 0, 1, 2, 3], 6),
        (["none", "mild", "severe"], 3),
        (["1", "2", "3+"], 3),
        (["0", "1", "NA"], 2),
        (["t", "n", "y"], 3),
        (list(range(41)), 41),
    ],
)
def test_ordinary_classes_are_not_refused(job, labels, count):
    write(job, labels, count=400)
    assert len(label(job).classes) == count


def test_edge_labels_and_held_out_rows_are_checked_too(job):
    rows = payments(job)
    job.write("payments.parquet", rows | {"y": np.where(np.arange(400) < 390, rows["y"], -1)})
    assert 'y "-1" may mean that there is no label (10 such rows)' in job.refused(command="trainer")


def test_a_sentinel_among_amounts_is_no_amount(job):
    write(job, [-999, *np.arange(42) + 0.5])
    with pytest.raises(gigl_like.InputError, match='"-999" is the only negative value'):
        prepared(job)
    assert 20 < label(job, f"{TASK}.missing_labels=[-999]").mean < 22


@pytest.mark.parametrize(
    ("labels", "classes", "codes"),
    [
        (["Spam", "spam", "spam ", "not  spam", "not spam", "not spam", "spam"], ["not spam", "spam"], "1110001"),
        (["yes", "Y", "true", "no", "0", "no", "yes"], ["no", "yes"], "1110001"),
        (["1.5", "1.50", "2.5", "1.5", "2.500", "2.5", "1.5"], [1.5, 2.5], "0010110"),
        (["AA", "Aa", "aa", "aa ", "AA", "Aa", "aa"], ["AA", "Aa", "aa"], "0122012"),
        ([" 2", "2.0", "10\0", "2", " ", "10 ", "2"], [2, 10], "0010-10"),
    ],
)
def test_spellings_of_one_class_are_one_class(job, labels, classes, codes):
    write(job, labels, "nodes.jsonl", count=210, id=[f"n{row:03}" for row in range(210)])
    job.write("edges.csv", "src,dst\nn000,n001\n")
    graph = prepared(job)
    assert graph.schema.labels[0].classes == classes
    assert graph.labels["node"].classes[:7, 0].tolist() == [-1 if code == "-" else int(code) for code in codes]


def test_spellings_that_mean_different_classes_stay_apart(job):
    numbered = [f"1.{item}" for item in range(1, 12)]
    for labels in (["a", "A"], ["CoS", "COs", "other"], list(string.ascii_letters[1:]), numbered):
        write(job, labels, count=1000)
        assert sorted(label(job, "trainer_config.cls_path=node_classification").words) == sorted(labels)
    write(job, ["AA", "Aa", "aa"])
    fitted = label(job, f"{TASK}.missing_labels=[Aa]", f"{TASK}.positive_class=aa")
    assert (fitted.classes, fitted.positive) == (["AA", "aa"], 1)


def test_the_log_names_merged_spellings(job, capsys):
    write(job, ["iPhone", "iphone", "Pixel"])
    assert len(label(job).classes) == 2
    assert 'one class: "iPhone" = "iphone"' in "".join(capsys.readouterr())


@pytest.mark.parametrize("cells", [["-9.90", "1.25", "2.75"], ["-9,90", "1,25", "2,75"]])
def test_a_missing_label_is_found_however_its_number_is_written(job, cells):
    write(job, cells)
    assert label(job, f"{TASK}.missing_labels=[-9.9]").mean == pytest.approx(2, abs=0.05)


def test_words_among_numbers_are_refused_with_the_value(job):
    write(job, [f"{row / 10:.1f}" if row % 2 else "<LOD" for row in range(38)])
    for sets in ([], [f"{TASK}.missing_labels=[other]"], ["trainer_config.cls_path=node_classification"]):
        with pytest.raises(gigl_like.InputError, match='line 2: y "<LOD" is not a number'):
            prepared(job, *sets)
    assert label(job, f"{TASK}.missing_labels=[<LOD]").is_fractional
    write(job, ["0", "1"] * 30 + ["pending"])
    with pytest.raises(gigl_like.InputError, match='"pending" is a word'):
        prepared(job)


def test_a_split_of_classes_that_training_lacks_is_refused(job):
    write(job, ["fraud", "legit", "legit", "legit", "LEGITIMATE"])
    with pytest.raises(gigl_like.InputError, match=r'"LEGITIMATE" is not a class .* most of the test split'):
        prepared(job)


def test_whole_amounts_are_not_classes_unasked(job):
    write(job, list(range(1000, 8000, 35)))
    with pytest.raises(gigl_like.InputError, match=r"its own class.*cls_path: node_regression"):
        prepared(job)
    write(job, list(range(18, 79)), count=400)
    with pytest.raises(gigl_like.InputError, match=r"from 18 to 78.*cls_path: node_regression"):
        prepared(job)
    for task in ("node_regression", "node_classification"):
        assert len(label(job, f"trainer_config.cls_path={task}").classes) == 61


@pytest.mark.parametrize(
    ("labels", "positive"),
    [
        (["fraud", "legit", "legit"], "fraud"),
        (["ham", "ham", "spam"], "spam"),
        (["yes", "yes", "no"], "yes"),
        (["+1", "+1", "-1"], "+1"),
    ],
)
def test_the_positive_class_is_the_true_the_larger_or_the_rarer(job, labels, positive):
    write(job, labels)
    fitted = label(job)
    assert fitted.classes[fitted.positive] == positive
    other = fitted.classes[1 - fitted.positive]
    assert label(job, f'{TASK}.positive_class="{other.upper()}"').positive == 1 - fitted.positive


def test_a_saved_model_keeps_its_classes_and_reads_other_spellings(job):
    write(job, ["fraud", "legit", "legit"])
    transforms = prepared(job).transforms_dir
    write(job, ["FRAUD", "Fraud", "legit"])
    graph = prepared_graph(checked_config(job.save(), []), transforms, with_supervision=True)
    assert (graph.schema.labels[0].classes, graph.schema.labels[0].positive) == (["fraud", "legit"], 0)
    assert np.bincount(graph.labels["node"].classes[:, 0]).tolist() == [134, 66]


def test_probabilities_undo_the_weights_of_the_loss(job):
    random = np.random.default_rng(1)
    x = random.normal(size=2000)
    chance = 1 / (1 + np.exp(3.2 - 1.2 * x))
    y = random.random(2000) < chance
    write(job, y.tolist(), count=2000, x=x)
    job.run(
        "trainer_config={num_epochs: 12, early_stop_patience: 0}",
        "trainer_config.trainer_args={class_weights: balanced, focal_gamma: 2}",
        "model_config={hidden_dim: 16, dropout: 0}",
    )
    results = job.results()
    written = np.array([results[str(row)]["probabilities"][1] for row in range(2000)])
    assert written.mean() == pytest.approx(y.mean(), abs=0.02) and np.abs(written - chance).mean() < 0.03
    # The weights still decide the class, and the metrics are those of that class.
    predicted = np.array([results[str(row)]["prediction"] for row in range(2000)])
    assert predicted[y].mean() > 0.5
    assert job.json("metrics.json")["test"]["acc"] == pytest.approx((predicted == y)[4::5].mean())


def test_the_model_is_the_same_in_any_unit_of_a_target(job):
    x, noise = np.random.default_rng(2).normal(size=(2, 200))
    predictions = []
    for unit in (1, 2**14):
        write(job, x + noise[::-1], x=x, other=noise * unit)
        job.run(f"{LABELS}=[y, other]", "trainer_config={num_epochs: 20, early_stop_patience: 3}")
        predictions.append(np.array(pq.read_table(job.out / "inference/nodes/node")["prediction"].to_pylist())[:, 0])
    np.testing.assert_allclose(*predictions, atol=1e-4)
    assert "monitor: scaled_rmse" in (job.out / "config.yaml").read_text()


def test_a_giveaway_is_refused_until_it_is_trusted(job):
    random = np.random.default_rng(3)
    y = random.random(6000) < 0.01
    closed = np.where(y, random.uniform(1, 9, 6000), np.nan)
    code = random.integers(50, size=6000) * 2 + y
    write(job, y.tolist(), count=6000, closed=closed, code=code, risk=y * 3 + random.normal(size=6000))
    job.nodes.update(features=["closed", "risk"], categorical=["code"])
    message = job.refused(command="trainer", nproc=2)
    assert 'trusted_features: ["closed"' in message and "risk" not in message
    job.train(f"{TASK}.trusted_features=[c*]", "trainer_config.num_epochs=1")


def test_a_threshold_on_the_only_feature_is_a_task_and_not_a_giveaway(job):
    level, noise = np.random.default_rng(5).normal(size=(2, 600))
    y = level > 0
    write(job, y.tolist(), count=600, level=level, noise=noise, fixed=np.ones(600), paid=level + 9 * y)
    job.nodes["features"] = ["level", "fixed"]
    job.command("gigl-like validate")
    for features in (["level", "noise"], ["paid"]):
        job.nodes["features"] = features
        assert f'"{features[0]}" alone predicts' in job.refused(command="gigl-like validate")


def test_a_giveaway_is_told_from_chance_and_from_a_good_feature():
    random = np.random.default_rng(4)
    x, noise = random.normal(size=(2, 1000))
    column = x[:, None]
    assert gives_away(column, x > 1, are_numbers=False)
    assert gives_away(column, np.exp(5 * x), are_numbers=True)
    codes = random.integers(100, size=(1000, 1))
    assert gives_away(codes, codes[:, 0] % 2, False, is_code=True)
    assert not gives_away(column[:30], x[:30] > 0, are_numbers=False)
    assert not gives_away(column, x > np.sort(x)[-5], are_numbers=False)
    assert not gives_away(column, x + 0.3 * noise > 0, are_numbers=False)
    assert not gives_away(column, x + 0.3 * noise, are_numbers=True)
