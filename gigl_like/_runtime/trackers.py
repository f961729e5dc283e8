"""Where a run's curves and results are recorded."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any


class Tracker:
    """Subclass it, and list its class path under `trainer_config.trackers`. It is made on the first rank alone.

    The constructor gets the entry's `args`.
    """

    def start(self, output_dir: Path, parameters: Mapping[str, Any], statistics: Mapping[str, Any]) -> None:
        """`parameters` is the resolved config, and `statistics` is `dataset.json`."""

    def log(self, metrics: Mapping[str, float], step: int) -> None:
        """Names are like `val/acc`. A resumed run first repeats what was logged before."""

    def finish(self, model_dir: Path | None) -> None:
        """With the saved model's folder, or None if the run failed or was stopped."""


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
        found: dict[str, dict[int, float]] = {}
        for metrics, step in self._history:
            for name, value in metrics.items():
                found.setdefault(name, {})[step] = value
        return found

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
