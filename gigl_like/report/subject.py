"""What the sections are drawn from."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from torch import Tensor

from gigl_like.data.store.graph import Graph
from gigl_like.decisions.policy import Policy
from gigl_like.decisions.scored_rows import ScoredSplit
from gigl_like.inference.metrics.direction import direction_by_name
from gigl_like.run import Run
from gigl_like.targets.record import Record, recorded_split

OWN_SCORE = "own_score"  # In `val`, for a spec that overrides `score`.


class Omitted(Exception):
    """A section does not apply. The message is the reason, as a clause."""


@dataclass(frozen=True)
class Outcome:
    """What training came to."""

    run: Run  # Its config is the resolved one.
    metrics: dict[str, Any]  # As in metrics.json.
    recorded: Record | None
    decide: Callable[[Tensor], Tensor]  # From a score for each class to the predicted class.
    useful_inputs: dict[str, dict[str, float]]  # By estimator: each input's share.
    policy: Policy
    scored_test: ScoredSplit
    tried_directions: dict[str, str | None]  # Of the required metrics whose names do not tell.

    def is_lower_better(self, name: str) -> bool:
        """With a spec's own `score`, `monitor_mode` is the direction of that."""
        settings = self.run.config.pb.trainer_config
        if name == settings.monitor and settings.monitor_mode and OWN_SCORE not in self.metrics["val"]:
            return settings.monitor_mode == "min"
        return (direction_by_name(name) or self.tried_directions.get(name)) == "min"


@dataclass(frozen=True)
class Subject(Outcome):
    warnings: list[str]  # Of trusted features that give a label away.

    @property
    def graph(self) -> Graph:
        return self.run.graph

    @property
    def label_kind(self) -> str:
        return self.run.target.label_kind

    @cached_property
    def statistics(self) -> dict[str, Any]:
        return self.graph.statistics()

    @property
    def record(self) -> Record:
        """Raises Omitted if there is none."""
        if self.recorded:
            return self.recorded
        if not self.graph.split_size(split := recorded_split(self.graph)):
            raise Omitted("the val and test splits are empty")
        if not self.metrics[split]["count"]:
            raise Omitted("the config skips the test evaluation")
        raise Omitted("the spec has an evaluation of its own, which keeps no predictions or embeddings")

    def scored(self, split: str) -> list[str]:
        """The metrics that are defined on a split, with the monitored one first."""
        names = [name for name, value in self.metrics[split].items() if name != "count" and value is not None]
        return sorted(names, key=lambda name: name != self.run.config.pb.trainer_config.monitor)

    def coverage(self, count: int, what: str) -> str:
        """A sentence on how much of the recorded split a section shows."""
        split = self.record.split
        total = self.graph.split_size(split)
        start = "All" if count == total else f"A sample of {count:,} of the"
        why = "" if split == "test" else ", since the test split is empty"
        return f"{start} {total:,} {split} {what}{why}."
