"""Columns that hold a set of categories."""

import itertools

import pytest
from harness import stored_features
from table_reading import prepare

from gigl_like import InputError
from gigl_like.config.load import checked_config
from gigl_like.data.features.sets import likely_separator
from gigl_like.data.ingest.cache import prepared_graph


def test_a_set_is_multi_hot_however_it_is_written(job):
    job.nodes.update(features=[], categorical=["tags"])
    # The slots are unknown, missing, and then the values that training has.
    expected = {"a": [0, 0, 1, 1], "b": [0, 0, 0, 1], "c": [0, 1, 0, 0], "d": [1, 0, 1, 0]}
    for name, tags in {
        "joined.csv": ["Drama|War", "War", "", "Drama | Western"],
        "python.csv": ["['Drama', 'War']", "['War']", "[]", "['Drama', 'Western']"],
        "numpy.csv": ["['Drama' 'War']", "['War']", "[]", "['Drama' 'Western']"],
        "json.csv": ['["War","Drama"]', '["War"]', None, '["Drama","Western"]'],
        "lists.parquet": [["Drama", "War", "War"], ["War", None], None, ["Drama", "Western"]],
    }.items():
        job.write(
            name, {"id": list("abcd"), "tags": tags, "y": [0, 1, 0, 1], "split": ["train", "train", "val", "test"]}
        )
        job.nodes["uri"] = name
        assert stored_features(prepared_graph(checked_config(job.save()))) == expected, name


@pytest.mark.parametrize("separator", [" ", ", ", ";"])
def test_a_set_with_another_separator_is_refused_until_it_is_named(job, separator):
    mixes = [separator.join(mix) for size in (1, 2, 3) for mix in itertools.combinations("pqrs", size)]
    rows = range(len(mixes))
    job.write("nodes.csv", {"id": rows, "tags": mixes, "y": [row % 2 for row in rows], "split": ["train"] * len(rows)})
    job.write("edges.csv", "src,dst\n0,1\n")
    job.nodes.update(features=[], categorical=["tags"])
    with pytest.raises(InputError, match=r"may be a set of categories .* sets: "):
        prepare(job)
    for given, values in [(separator, 4), ("", len(mixes))]:
        job.nodes["sets"] = {"tags": {"separator": given}}
        assert len(stored_features(prepare(job))["0"]) == 2 + values
    job.nodes["sets"] = {"tag": {"separator": separator}}
    with pytest.raises(InputError, match='Did you mean "tags"'):
        prepare(job)


def test_padding_makes_no_new_category(job):
    towns = ["New York", " New York  ", "New\u00a0York", "  "]
    job.write("n.parquet", {"id": list("abcd"), "town": towns, "y": [0, 1, 0, 1], "split": ["train"] * 4})
    job.nodes.update(uri="n.parquet", features=[], categorical=["town"])
    assert list(stored_features(prepare(job)).values()) == [[0, 0, 1]] * 3 + [[0, 1, 0]]


def test_names_of_several_words_are_no_sets():
    colours = [f"{shade} {hue}".strip() for shade in ("", "Dark", "Light") for hue in ("Blue", "Red", "Green")]
    places = [f"{town}, {state}" for town in ("Salem", "Troy", "Dover") for state in ("OH", "NY", "NH")] + ["Other"]
    dates = [f"{day}/{month}/24" for day in range(1, 9) for month in range(1, 9)]
    assert [likely_separator(texts) for texts in (colours, places, dates)] == [None] * 3


def test_sizes_and_compass_directions_are_no_sets():
    assert likely_separator(["S", "S/M", "M", "M/L", "L", "L/XL", "XL"]) is None
    winds = ["North", "East", "South", "North East", "South East", "East North East", "East South East", "Calm"]
    assert likely_separator(winds) is None
    assert likely_separator([*"pqrs", *map("/".join, itertools.combinations("pqrs", 2))]) == "/"
