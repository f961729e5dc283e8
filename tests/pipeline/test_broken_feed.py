"""Gross drift in a feature stops the inferencer, and ordinary drift does not."""

import re

import numpy as np
import pytest
from column_stores import COUNT, spoiled, store

from gigl_like.config.errors import InputError
from gigl_like.config.load import checked_config
from gigl_like.data.store import summaries
from gigl_like.pipeline.outputs.migrations.summaries import add_summaries
from gigl_like.pipeline.setup.broken_feed import refuse_broken_feed

RANDOM = np.random.default_rng(0)
ROWS, ONES = np.arange(COUNT), np.ones(COUNT)
NORMAL, OTHER = RANDOM.normal(size=(2, COUNT))
SPEND, HEAVY, VECTOR = 50 + 5 * NORMAL, np.exp(2 * NORMAL), RANDOM.normal(size=(COUNT, 4))
COUNTS, COLOURS = RANDOM.poisson(2, COUNT), np.array(["red", "blue"] * 200, object)

# Each column in training, and today.
BROKEN = {
    "blank": (SPEND, np.nan * ONES),
    "mostly_blank": (SPEND, spoiled(SPEND, ROWS > 100, np.nan)),
    "cents": (SPEND, SPEND * 100),
    "mostly_cents": (SPEND, np.where(ROWS > 120, SPEND * 100, SPEND)),
    "dollars": (SPEND, SPEND / 100),
    "centred": (NORMAL, OTHER * 100),
    "heavy": (HEAVY, np.exp(2 * OTHER) * 100),
    "counts": (COUNTS, COUNTS * 100),
    "zeros": (SPEND, 0 * ONES),
    "sentinel": (SPEND, spoiled(SPEND, ROWS > 100, -999)),
    "count_sentinel": (COUNTS, -999 * ONES),
    "shifted": (SPEND, SPEND + 1000),
    "null_word": (COLOURS, np.array(["NULL"] * COUNT, object)),
    "frozen": (SPEND, 50 * ONES),
    "vector": (VECTOR, VECTOR * 100),
    "one_place": (VECTOR, VECTOR * [1, 1, 0.001, 1]),
    "colour": (COLOURS, np.where(ROWS > 3, None, COLOURS)),
}
ORDINARY = {
    "extremes": (SPEND, spoiled(SPEND, ROWS < 20, 1e9)),
    "had_extremes": (spoiled(SPEND, ROWS < 3, 1e9), SPEND),
    "tail": (HEAVY, np.exp(2 * OTHER)),
    "counter": (COUNTS, COUNTS * 6 + 3),
    "age": (ROWS % 30, ROWS % 30 + 1000),
    "day": (ROWS % 365 + 1, 1 + ROWS % 3),
    "hour": (ROWS % 24, 0 * ONES),
    "day_number": (ROWS, 450 * ONES),
    "temperature": (3 * NORMAL, 25 + 3 * OTHER),
    "more_blanks": (spoiled(SPEND, ROWS < 100, np.nan), spoiled(SPEND, ROWS < 240, np.nan)),
    "wakes_up": (0 * ONES, SPEND * 100),
    "place_wakes_up": (VECTOR * [1, 1, 1, 0], VECTOR * [1, 1, 1, 1e4]),
    "season": (COLOURS, np.array(["green"] * COUNT, object)),
}
CATEGORICAL = ["colour", "season", "null_word"]


def refused_columns(job, trained, *sets):
    columns = {name: today for name, (_, today) in (BROKEN | ORDINARY).items()}
    today = store(job, columns, CATEGORICAL, saved=trained)
    with pytest.raises(InputError) as refusal:
        refuse_broken_feed(checked_config(job.save(), list(sets)), today)
    return set(re.findall(r'"(\w+)" of node', str(refusal.value)))


def trained_store(job, **settings):
    return store(job, {name: then for name, (then, _) in (BROKEN | ORDINARY).items()}, CATEGORICAL, **settings)


def test_gross_drift_is_told_from_ordinary_drift(job):
    trained = trained_store(job)
    assert refused_columns(job, trained) == set(BROKEN)
    allowed = "inferencer_config.allowed_drift=[mostly_*, Cents]"
    assert refused_columns(job, trained, allowed) == set(BROKEN) - {"mostly_blank", "mostly_cents", "cents"}


def test_the_means_and_deviations_of_format_1_catch_the_grossest(job):
    trained = trained_store(job, scaling="standard")
    (trained.transforms_dir / summaries.FILE).unlink()
    add_summaries(trained.transforms_dir)
    caught = refused_columns(job, trained)
    assert {"blank", "mostly_blank", "cents", "dollars", "centred", "counts", "zeros", "vector", "colour"} <= caught
    assert caught <= set(BROKEN)


def test_the_last_results_stay(job):
    nodes = job.communities()
    job.run()
    before = job.snapshot()
    job.write("nodes.csv", nodes | {"x": nodes["x"] * 100})
    assert '"x" of node has a typical size' in job.refused(command="inferencer")
    assert job.snapshot() == before
