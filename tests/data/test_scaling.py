"""No one value spoils a column, and what training never saw vary has no effect."""

import numpy as np
import pytest
from column_stores import COUNT, spoiled, store
from scipy.stats import norm, rankdata

from gigl_like.data.features import numeric

TRAIN = slice(300)


def inputs(graph):
    dense = graph.nodes["node"].attributes.dense
    return {name: dense[:, span] for name, span in graph.schema.nodes["node"].spans}


def test_auto_uses_quantiles_for_heavy_tails_alone(job):
    random = np.random.default_rng(0)
    bulk, counts = random.normal(50, 5, COUNT), random.integers(3, size=COUNT)
    light = {"normal": bulk, "uniform": random.random(COUNT), "counts": counts, "rare": (bulk > 60) * 5}
    heavy = {
        "outlier": spoiled(bulk, 0, 1e7),
        "counts_and_outlier": spoiled(counts, 0, -9999),
        "mostly_placeholder": spoiled(bulk, np.arange(COUNT) % 5 < 3, -9999),
        "lognormal": np.exp(bulk / 2),
    }
    scaled = inputs(store(job, light | heavy))
    for name, column in light.items():
        np.testing.assert_allclose(scaled[name][:, 0], (column - column[TRAIN].mean()) / column[TRAIN].std(), atol=1e-5)
    for name, column in heavy.items():
        assert np.abs(scaled[name][TRAIN, 0] - norm.ppf((rankdata(column[TRAIN]) - 0.5) / 300)).mean() < 0.02, name
    assert inputs(store(job, heavy, scaling="standard"))["outlier"][1:].std() < 1e-3
    ranked = inputs(store(job, light, scaling="quantile"))["uniform"][TRAIN, 0]
    assert np.abs(ranked - norm.ppf((rankdata(light["uniform"][TRAIN]) - 0.5) / 300)).mean() < 0.02


def test_an_outlier_spoils_no_vector_and_no_held_out_row_swamps_its_neighbours(job):
    random = np.random.default_rng(1)
    dense = random.normal(size=(COUNT, 3))
    sparse = random.uniform(1, 2, (COUNT, 20)) * (random.random((COUNT, 20)) < 0.1)
    columns = {"dense": spoiled(dense, (0, 1), 1e9), "sparse": spoiled(sparse, (0, 1), 1e9)}
    graph = store(job, columns | {"later": spoiled(dense[:, 0], 399, 1e9)})
    scaled = inputs(graph)
    assert [quantiles.place for quantiles in graph.schema.nodes["node"].numeric[0].quantiles] == [1]
    assert scaled["dense"][1:].std(axis=0) == pytest.approx(1, abs=0.15)
    assert np.median(scaled["sparse"][sparse > 0]) == pytest.approx(1, abs=0.15)
    assert np.abs(graph.nodes["node"].attributes.dense).max() == 20


def test_the_sample_of_a_large_table_finds_the_outlier_in_any_order_of_rows(job, monkeypatch):
    monkeypatch.setattr(numeric, "_FITTED_ROWS", 60)
    columns = {"x": spoiled(np.random.default_rng(2).normal(size=COUNT), 0, 1e7)}
    forward, backward = (inputs(store(job, columns, order=slice(None, None, step)))["x"] for step in (1, -1))
    np.testing.assert_array_equal(forward, backward)
    assert forward.std() > 0.8


@pytest.mark.parametrize("scaling", ["auto", "standard", "none"])
def test_what_training_never_saw_vary_keeps_its_inputs(job, scaling):
    x, ones = np.random.default_rng(3).normal(size=COUNT), np.ones(COUNT)
    then = {"zero": 0 * ones, "one": ones, "seven": 7.1 * ones, "blank": np.nan * ones, "vector": np.c_[x, ones]}
    now = {"zero": 500 * x, "one": np.nan * ones, "seven": x, "blank": x, "vector": np.c_[x, x]}
    then["country"], now["country"] = np.array(["us"] * COUNT), np.array(["fr", None] * 200)
    trained = store(job, then, ["country"], scaling=scaling)
    today = store(job, now, ["country"], saved=trained)
    np.testing.assert_array_equal(today.nodes["node"].attributes.dense, trained.nodes["node"].attributes.dense)


def test_a_category_or_a_blank_that_training_never_saw_is_the_average_row(job):
    colours, shops = np.array(["blue", "red", "red", "red"] * 100, object), (np.arange(COUNT) % 100).astype(object)
    tags = np.array(["a|b", "a", "b", "b"] * 100, object)
    colours[-2:], shops[-2:], tags[-2:] = ["green", None], [777, None], ["new", "a|new"]
    graph = store(job, {"colour": colours, "shop": shops, "tags": tags}, ["colour", "shop", "tags"])
    assert inputs(graph)["colour"][-2:].tolist() == [[0, 0, 0.25, 0.75]] * 2
    assert inputs(graph)["tags"][-2:].tolist() == [[0, 0, 0.5, 0.75], [0, 0, 1, 0]]
    assert graph.nodes["node"].attributes.codes[-2:, 0].tolist() == [0, 0]


def test_a_column_counts_once_neighbours_or_a_warm_start_show_it_vary(job):
    word = {"word": (np.arange(COUNT) > 350) * 1.0}
    muted = store(job, word)
    assert not inputs(muted)["word"].any()
    assert inputs(store(job, word, training=40))["word"].sum() == 49
    assert inputs(store(job, {"word": np.arange(COUNT) * 50.0}, start=muted))["word"][TRAIN].std() == pytest.approx(1)
