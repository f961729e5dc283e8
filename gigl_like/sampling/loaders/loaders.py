"""Loaders give one rank its share of the batches. Nothing is padded or dropped, so shares may be uneven or empty."""

from collections.abc import Callable, Iterator

import numpy as np

from gigl_like.config.graph_types import RootType
from gigl_like.sampling.batch.batch import Batch, ExactEmbeddings
from gigl_like.sampling.loaders.prefetch import prefetch
from gigl_like.sampling.loaders.source import BatchSource, LabelKind, Roots
from gigl_like.sampling.seeds import derive_seed

# From a root type and its rows, how labels are read, a seed, whether roots are sampled apart, and exact embeddings.
MakeBatch = Callable[[RootType, np.ndarray, LabelKind | None, int, bool, ExactEmbeddings], Batch]


class _Loader:
    def __init__(self, source: BatchSource, make_batch: MakeBatch, roots: Roots, labels: LabelKind | None) -> None:
        self._source, self._make_batch, self._roots, self._labels = source, make_batch, roots, labels
        self.num_batches = sum(-(-len(rows) // source.batch_size) for rows in roots.values())  # Of all ranks.

    def __len__(self) -> int:
        return len(range(self._source.ranks.rank, self.num_batches, self._source.ranks.size))

    def _cut(self, roots: Roots) -> list[tuple[RootType, np.ndarray]]:
        size = self._source.batch_size
        return [
            (name, rows[start : start + size]) for name, rows in roots.items() for start in range(0, len(rows), size)
        ]


class TrainingLoader(_Loader):
    """Each pass is the next epoch, in a new order.

    Batches are dealt to the ranks in turn, and a step's ranks share a sampling seed. So N ranks see in each step what
    one process sees in a batch N times as large.

    Attributes:
        skipped: The batches, of all ranks, that the next pass leaves out because they are done.
    """

    epoch = skipped = 0
    accumulation_steps = 1

    def __iter__(self) -> Iterator[Batch]:
        self.epoch += 1
        skipped, self.skipped = self.skipped, 0
        return self._batches(self.epoch - 1, skipped)

    def _batches(self, epoch: int, skipped: int) -> Iterator[Batch]:
        source = self._source
        random = np.random.default_rng([source.seed, epoch])
        batches = self._cut({name: random.permutation(rows) for name, rows in self._roots.items()})
        if len(self._roots) > 1:  # A batch has roots of one type. Mix the types.
            batches = [batches[index] for index in random.permutation(len(batches))]

        def load(item: tuple[int, tuple[RootType, np.ndarray]]) -> Batch:
            step, (name, roots) = item
            return self._make_batch(name, roots, self._labels, derive_seed(source.seed, epoch, step), False, {})

        numbers = range(skipped + source.ranks.rank, len(batches), source.ranks.size)
        own = ((number // (source.ranks.size * self.accumulation_steps), batches[number]) for number in numbers)
        for item in own:  # Only a ragged sample is worth drawing ahead. See first whether the model reads one.
            yield (batch := load(item))
            is_ragged = batch._drawn is not None or batch._draw_padded is None
            del batch
            if is_ragged:
                break
        yield from prefetch(load, own, source.data.device, source.loading)


class InferenceLoader(_Loader):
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
        super().__init__(source, make_batch, roots, labels)
        self._embed, self.split = embed, split

    def __iter__(self) -> Iterator[Batch]:
        source, exact = self._source, self._embed()

        def load(item: tuple[RootType, np.ndarray]) -> Batch:
            # A self-supervised loss is of the whole batch anyway, and a shared sample is far smaller.
            return self._make_batch(*item, self._labels, source.inference_seed, self._labels != "none", exact)

        own = self._cut(self._roots)[source.ranks.rank :: source.ranks.size]
        return map(load, own) if exact else prefetch(load, own, source.data.device, source.loading)
