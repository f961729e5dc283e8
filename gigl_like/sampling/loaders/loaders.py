"""Loaders give one rank its share of the batches. Nothing is padded or dropped, so shares may be uneven or empty."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator

import numpy as np

from gigl_like.config.graph_types import RootType
from gigl_like.sampling.batch.batch import Batch, ExactEmbeddings
from gigl_like.sampling.loaders.prefetch import prefetch
from gigl_like.sampling.loaders.source import BatchSource, LabelKind, Roots
from gigl_like.sampling.seeds import derive_seed

# From a root type and its rows, how labels are read, a seed, whether roots are sampled apart, and exact embeddings.
MakeBatch = Callable[[RootType, np.ndarray, LabelKind | None, int, bool, ExactEmbeddings], Batch]
Plan = Callable[[int], Batch]  # Makes any batch of one epoch, from its number.


class EpochLoader(ABC):
    """Each pass over `train` is the next epoch, in a new order. Passes over another split are all alike.

    An epoch's batches are dealt to the ranks in turn.

    Attributes:
        num_batches: In an epoch, on all ranks.
        skipped: The batches, of all ranks, that the next pass leaves out because they are done.
        reads_every_vector: Whether each batch has all nodes, so that sparse gradients would only cost time.
    """

    reads_every_vector = False

    def __init__(self, source: BatchSource, split: str, num_batches: int) -> None:
        self._source, self.split, self.num_batches = source, split, num_batches
        self.epoch = self.skipped = 0

    @abstractmethod
    def plan(self, epoch: int) -> Plan: ...

    def __len__(self) -> int:
        return len(range(self._source.ranks.rank, self.num_batches, self._source.ranks.size))

    def __iter__(self) -> Iterator[Batch]:
        ranks, epoch, skipped, self.skipped = self._source.ranks, self.epoch, self.skipped, 0
        self.epoch += self.split == "train"
        return self._load(self.plan(epoch), iter(range(skipped + ranks.rank, self.num_batches, ranks.size)))

    def _load(self, plan: Plan, numbers: Iterator[int]) -> Iterator[Batch]:
        return prefetch(plan, numbers, self._source.data.device, self._source.loading)


def _cut(roots: Roots, size: int) -> list[tuple[RootType, np.ndarray]]:
    return [(name, rows[start : start + size]) for name, rows in roots.items() for start in range(0, len(rows), size)]


def _count_batches(roots: Roots, size: int) -> int:
    return sum(-(-len(rows) // size) for rows in roots.values())


class TrainingLoader(EpochLoader):
    """A step's ranks share a sampling seed, so N ranks see in a step what one process sees in N times the batch."""

    accumulation_steps = 1

    def __init__(self, source: BatchSource, make_batch: MakeBatch, roots: Roots, labels: LabelKind | None) -> None:
        super().__init__(source, "train", _count_batches(roots, source.batch_size))
        self._make_batch, self._roots, self._labels = make_batch, roots, labels

    def plan(self, epoch: int) -> Plan:
        source = self._source
        random = np.random.default_rng([source.seed, epoch])
        batches = _cut({name: random.permutation(rows) for name, rows in self._roots.items()}, source.batch_size)
        if len(self._roots) > 1:  # A batch has roots of one type. Mix the types.
            batches = [batches[index] for index in random.permutation(len(batches))]

        def load(number: int) -> Batch:
            step = number // (source.ranks.size * self.accumulation_steps)
            return self._make_batch(*batches[number], self._labels, derive_seed(source.seed, epoch, step), False, {})

        return load

    def _load(self, plan: Plan, numbers: Iterator[int]) -> Iterator[Batch]:
        for number in numbers:  # Only a ragged sample is worth drawing ahead. See first whether the model reads one.
            yield (batch := plan(number))
            is_ragged = batch._drawn is not None or batch._draw_padded is None
            del batch
            if is_ragged:
                break
        yield from super()._load(plan, numbers)


class InferenceLoader:
    """Batches in the store's order, whose results do not depend on which roots share one.

    `embed` runs the model's encoders layer by layer, at the start of each pass. All ranks take part in it.
    """

    def __init__(
        self,
        source: BatchSource,
        make_batch: MakeBatch,
        roots: Roots,
        labels: LabelKind | None,
        embed: Callable[[], ExactEmbeddings],
        split: str = "",
    ) -> None:
        self._source, self._make_batch, self._roots, self._labels = source, make_batch, roots, labels
        self._embed, self.split = embed, split

    def __len__(self) -> int:
        ranks = self._source.ranks
        return len(range(ranks.rank, _count_batches(self._roots, self._source.batch_size), ranks.size))

    def __iter__(self) -> Iterator[Batch]:
        source, exact = self._source, self._embed()

        def load(item: tuple[RootType, np.ndarray]) -> Batch:
            # A self-supervised loss is of the whole batch anyway, and a shared sample is far smaller.
            return self._make_batch(*item, self._labels, source.inference_seed, self._labels != "none", exact)

        own = _cut(self._roots, source.batch_size)[source.ranks.rank :: source.ranks.size]
        return map(load, own) if exact else prefetch(load, own, source.data.device, source.loading)
