"""Deals out the batches of several tasks together."""

from collections.abc import Mapping
from functools import lru_cache

from torch import Tensor

from gigl_like.sampling.batch.batch import Batch
from gigl_like.sampling.loaders.loaders import EpochLoader, Plan
from gigl_like.sampling.loaders.source import BatchSource


class JointBatch(Batch):
    """One batch of each task, and no roots of its own. It counts as one example, whatever their sizes."""

    def __init__(self, by_task: dict[str, Batch]) -> None:
        self.by_task = by_task

    def __len__(self) -> int:
        return 1

    def _prepare(self) -> None:
        for batch in self.by_task.values():
            batch._prepare()

    def _load(self) -> list[Tensor]:
        return [tensor for batch in self.by_task.values() for tensor in batch._load()]


class JointLoader(EpochLoader):
    """An epoch is a pass over the task that has the most batches. The others start again as often as they end.

    A batch depends only on its place in the whole run, and so not on the number of ranks, nor on a resumption.
    """

    def __init__(self, source: BatchSource, loaders: Mapping[str, EpochLoader]) -> None:
        super().__init__(source, "train", max(loader.num_batches for loader in loaders.values()))
        self._loaders = loaders
        self._plans = {name: lru_cache(2)(loader.plan) for name, loader in loaders.items()}

    def plan(self, epoch: int) -> Plan:
        def load(number: int) -> Batch:
            by_task = {}
            for name, loader in self._loaders.items():
                own_epoch, own_number = divmod(epoch * self.num_batches + number, loader.num_batches)
                by_task[name] = self._plans[name](own_epoch)(own_number)
            return JointBatch(by_task)

        return load
