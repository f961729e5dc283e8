"""Where a run's curves and results are recorded."""

import math
import time
from collections import deque
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from gigl_like.runtime import terminal

_PAUSE_FACTOR = 10


class Tracker:
    """Subclass it, and list its class path under `trainer_config.trackers`. It is made on the first rank alone.

    The constructor gets the entry's `args`, and may refuse them with InputError. Any other error of a tracker's is
    reported in the log, and the run goes on.
    """

    def start(self, output_dir: Path, parameters: Mapping[str, Any], statistics: Mapping[str, Any]) -> None:
        """`parameters` is the resolved config, and `statistics` is `dataset.json`."""

    def log(self, metrics: Mapping[str, float], step: int) -> None:
        """Names are like `val/acc`. A resumed run first repeats what was logged before."""

    def finish(self, model_dir: Path | None) -> None:
        """With the saved model's folder, or None if the run failed or was stopped."""


class GuardedTracker(Tracker):
    """Keeps a tracker's failures from ending or stalling the run.

    A failed call may have waited minutes for a server. So the tracker then rests for ten times as long as the call
    took, and gets the values of that time afterwards.
    """

    def __init__(self, name: str, tracker: Tracker) -> None:
        self._name, self._tracker = name, tracker
        self._is_started = False
        self._waiting: deque[tuple[Mapping[str, float], int]] = deque()
        self._rests_until = -math.inf
        self._failed_methods: set[str] = set()

    def start(self, output_dir: Path, parameters: Mapping[str, Any], statistics: Mapping[str, Any]) -> None:
        self._is_started = self._call("start", output_dir, parameters, statistics)

    def log(self, metrics: Mapping[str, float], step: int) -> None:
        if self._is_started:
            self._waiting.append((metrics, step))
            self._send_waiting()

    def finish(self, model_dir: Path | None) -> None:
        if self._is_started:
            self._rests_until = -math.inf
            self._send_waiting()
            self._call("finish", model_dir)

    def _send_waiting(self) -> None:
        while self._waiting and time.monotonic() >= self._rests_until:
            self._call("log", *self._waiting.popleft())

    def _call(self, method: str, *args: Any) -> bool:
        """Returns whether it succeeded."""
        began = time.monotonic()
        try:
            getattr(self._tracker, method)(*args)
        except Exception as error:
            self._rests_until = began + (1 + _PAUSE_FACTOR) * (time.monotonic() - began)
            if method not in self._failed_methods:
                self._failed_methods.add(method)
                report_failure(self._name, method, error)
            return False
        return True


def report_failure(name: str, action: str, error: Exception) -> None:
    cause = f"{type(error).__name__}: {error}"
    terminal.say(f"The tracker {name} failed to {action}, so its record is incomplete. The run goes on. {cause}", "red")


class Trackers:
    """Passes values on to each tracker, and keeps them for a checkpoint.

    Attributes:
        position: The epoch or step of the latest validation, in the built-in loop.
    """

    def __init__(self, trackers: Sequence[Tracker] = ()) -> None:
        self._trackers, self.position = trackers, 0
        self._history: list[tuple[dict[str, float], int]] = []

    def log(self, prefix: str, values: Mapping[str, float | None], step: int) -> None:
        known = {name: float(value) for name, value in values.items() if value is not None and math.isfinite(value)}
        self._log({f"{prefix}/{name}".lstrip("/"): value for name, value in known.items()}, step)

    def curves(self) -> dict[str, dict[int, float]]:
        """Each name's values by step. Of two at one step, the later counts."""
        curves: dict[str, dict[int, float]] = {}
        for metrics, step in self._history:
            for name, value in metrics.items():
                curves.setdefault(name, {})[step] = value
        return curves

    def state_dict(self) -> dict[str, Any]:
        return {"history": self._history, "position": self.position}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.position = state["position"]
        for metrics, step in state["history"]:
            self._log(metrics, step)

    def _log(self, metrics: dict[str, float], step: int) -> None:
        self._history.append((metrics, step))
        for tracker in self._trackers:
            tracker.log(metrics, step)


class TaskTrackers(Trackers):
    """Those of a job, as one of its several tasks uses them. Its `val/acc` is the job's `val/TASK/acc`."""

    def __init__(self, of_job: Trackers, task: str) -> None:
        self._of_job, self._task = of_job, task

    @property
    def position(self) -> int:  # type: ignore[override]
        return self._of_job.position

    def log(self, prefix: str, values: Mapping[str, float | None], step: int) -> None:
        self._of_job.log(f"{prefix}/{self._task}", values, step)

    def curves(self) -> dict[str, dict[int, float]]:
        """The task's own, and those of training, which all tasks share."""
        curves = {}
        for name, curve in self._of_job.curves().items():
            split, _, rest = name.partition("/")
            if split == "train" or rest.startswith(f"{self._task}/"):
                curves[name.replace(f"/{self._task}/", "/", 1)] = curve
        return curves
