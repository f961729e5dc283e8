"""A label counts only from the time at which it became known."""

import pytest
from timed_jobs import prepared

from gigl_like import InputError

ROWS = """\
id,x,y,t,known
a,1,0,2024-01-01,2024-01-02
b,2,1,2024-01-02,2024-01-31
c,3,0,2024-01-03,2024-01-03
d,4,1,2024-01-04,2024-02-05
e,5,0,2024-02-02,2024-02-20
f,6,1,2024-02-03,2024-03-02
g,7,1,2024-03-02,2025-01-01
h,8,,2024-01-05,
"""


@pytest.fixture
def job(job):
    job.write("nodes.csv", ROWS)
    job.nodes["time"] = "t"
    job.dataset["split"] = {"time": {"val": "2024-02-01", "test": "2024-03-01"}}
    job.config["task_metadata"]["node_based_task_metadata"]["known_at"] = "known"
    return job


def test_a_label_that_came_after_its_period_leaves_its_split(job):
    assert "2 labels are left out" in job.command("gigl-like prepare")
    _, graph = prepared(job)
    ids, splits = graph.nodes["node"].ids, graph.labels["node"].splits
    found = {name: "".join(sorted(ids.take(splits[name]).to_pylist())) for name in ("train", "val", "test")}
    assert found == {"train": "abc", "val": "e", "test": "g"}


@pytest.mark.parametrize(
    ("known", "message"),
    [
        ("", r"nodes\.csv, line 3: known.*Give the time at which the row's label became known"),
        ("2024-01-01", r"nodes\.csv, line 3: known.*2024-01-01.*earlier than the row's own time"),
        ("soon", r"nodes\.csv, line 3: known.*soon"),
    ],
)
def test_a_label_needs_a_time_that_is_not_before_its_row(job, known, message):
    job.write("nodes.csv", ROWS.replace("2024-01-31", known))
    with pytest.raises(InputError, match=message):
        prepared(job)


def test_known_at_needs_examples_with_times(job):
    del job.nodes["time"]
    job.dataset["split"] = {"hash": {}}
    assert "known_at needs examples that have times of their own" in job.refused()
