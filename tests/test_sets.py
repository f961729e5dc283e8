"""Columns that hold a set of categories."""

from harness import stored_features

from gigl_like._config.load import load_config
from gigl_like._ingest.cache import prepared_graph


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
        assert stored_features(prepared_graph(load_config(job.save()))) == expected, name
