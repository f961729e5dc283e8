"""A tracker's failure never costs a run."""

import pytest

from gigl_like.runtime import trackers

FAILING = """
    import gigl_like

    class Failing(gigl_like.Tracker):
        def __init__(self, method: str):
            self.method = method
            self.fail("init")

        def fail(self, method):
            if method == self.method:
                raise ConnectionError(f"no answer to {method}")

        def start(self, *_):
            self.fail("start")

        def log(self, *_):
            self.fail("log")

        def finish(self, *_):
            self.fail("finish")
"""


def test_a_run_outlives_its_trackers_and_says_once_what_failed(job):
    job.write("failing.py", FAILING)
    job.write("a_file", "")
    methods = ("init", "start", "log", "finish")
    entries = [{"name": "failing.Failing", "args": {"method": method}} for method in methods]
    entries.append({"name": "tensorboard", "args": {"log_dir": str(job.folder / "a_file")}})
    job.config["trainer_config"]["trackers"] = entries
    log = job.train()
    assert [log.count(f"no answer to {method}") for method in methods] == [1] * 4
    assert "tensorboard failed to start" in log and "Traceback" not in log
    assert job.weights() and job.json("metrics.json")["test"]["count"] == 1


def test_a_tracker_that_timed_out_rests_and_then_gets_what_it_missed(monkeypatch):
    clock, calls = [0.0], []
    monkeypatch.setattr(trackers.time, "monotonic", lambda: clock[0])

    class Slow(trackers.Tracker):
        def log(self, metrics, step):
            calls.append(step)
            if step in (1, 4):
                clock[0] += 60
                raise TimeoutError

    tracker = trackers.GuardedTracker("slow", Slow())
    tracker.start(None, {}, {})
    for step in range(3):
        tracker.log({}, step)
    assert calls == [0, 1]
    clock[0] += 601
    for step in range(3, 6):
        tracker.log({}, step)
    assert calls == [0, 1, 2, 3, 4]
    tracker.finish(None)
    assert calls == [0, 1, 2, 3, 4, 5]


def test_mlflow_takes_every_metric_name_that_the_tracker_makes(monkeypatch):
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    validation = pytest.importorskip("mlflow.utils.validation")
    from gigl_like.runtime.mlflow_tracker import _key

    names = ["val/a//b", "val/a/b", "val/x/", "/x", "val/../x", "..x", ".", "", "val/p@5 (%)", "a" * 249 + "/b"]
    for name in names:
        validation._validate_metric_name(_key(name))
    assert len(set(map(_key, names[:5]))) == 5 and _key("val/hits@10") == "val/hits_at_10"
