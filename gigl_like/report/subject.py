"""What the sections are drawn from."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from torch import Tensor

from gigl_like.data.store.graph import Graph
from gigl_like.tasks.record import Record, recorded_split
from gigl_like.tasks.run import Run


class Omitted(Exception):
    """A section does not apply. The message is the reason, as a clause."""


@dataclass(frozen=True)
class Subject:
    run: Run
    metrics: dict[str, Any]  # As in metrics.json.
    decide: Callable[[Tensor], Tensor]  # From a score for each class to the predicted class.

    @property
    def graph(self) -> Graph:
        return self.run.source.data.graph

    @cached_property
    def statistics(self) -> dict[str, Any]:
        return self.graph.statistics()

    @property
    def record(self) -> Record:
        """Raises Omitted if there is none."""
        if self.run.record:
            return self.run.record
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
        return f"{start} {total:,} {split} {what}{', since the test split is empty' * (split != 'test')}."
