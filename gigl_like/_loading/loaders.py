"""Loaders give one rank its share of the batches. Nothing is padded or dropped, so shares may be uneven or empty."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from gigl_like._batch.batch import Batch, ExactEmbeddings
from gigl_like._batch.tensors import GraphTensors
from gigl_like._loading.prefetch import prefetch
from gigl_like._runtime.ranks import Ranks
from gigl_like._sampling.fanouts import Fanouts
from gigl_like._sampling.padded import padded_sample, why_not_padded
from gigl_like._sampling.sampler import sample
from gigl_like._sampling.seeds import derive_seed

LabelKind = Literal["classes", "numbers"]
Roots = Mapping[str, np.ndarray]


@dataclass(frozen=True)
class BatchSource:
    """What every loader of a run shares."""

    data: GraphTensors
    fanouts: Fanouts
    ranks: Ranks
    seed: int

    @property
    def inference_seed(self) -> int:
        return derive_seed(self.seed, "inference")

    def batch(
        self, name: str, roots: np.ndarray, labels: LabelKind | None, seed: int, disjoint: bool, exact: ExactEmbeddings
    ) -> Batch:
        """Its sample is drawn on first use."""
        data, nodes = self.data, torch.from_numpy(np.array(roots))
        draw = partial(sample, data, self.fanouts, {name: roots}, seed, disjoint)
        is_padded = not disjoint and not why_not_padded(data, self.fanouts, name, len(roots))
        padded = partial(padded_sample, data, self.fanouts, name, nodes, seed) if is_padded else None
        return Batch(data, name, nodes, self._labels(name, roots, labels), seed, draw, padded, exact)

    def subset(self, batch: Batch, is_kept: Tensor) -> Batch:
        """Some roots of an inference batch, with their labels."""
        roots = batch._roots[is_kept.cpu()].numpy()
        found = self.batch(batch.root_node_type, roots, None, self.inference_seed, True, batch._exact)
        found.root_node_labels = None if batch.root_node_labels is None else batch.root_node_labels[is_kept]
        return found

    def _labels(self, name: str, roots: np.ndarray, kind: LabelKind | None) -> Tensor | None:
        stored = self.data.graph.nodes[name].labels
        if kind is None or stored is None:
            return None
        found = stored.classes[roots].astype(np.int64) if kind == "classes" else stored.numbers[roots]
        return self.data.send(torch.from_numpy(found).squeeze(1))


class _Loader:
    def __init__(self, source: BatchSource, roots: Roots, batch_size: int, labels: LabelKind | None) -> None:
        self._source, self._roots, self._batch_size, self._labels = source, roots, batch_size, labels
        self.num_batches = sum(-(-len(each) // batch_size) for each in roots.values())  # Of all ranks.

    def __len__(self) -> int:
        return len(range(self._source.ranks.rank, self.num_batches, self._source.ranks.size))

    def _cut(self, roots: Roots) -> list[tuple[str, np.ndarray]]:
        size = self._batch_size
        return [
            (name, each[start : start + size]) for name, each in roots.items() for start in range(0, len(each), size)
        ]


class TrainingLoader(_Loader):
    """Each pass is the next epoch, in a new order.

    Batches are dealt to the ranks in turn, and a step's ranks share a sampling seed. So N ranks see in each step what
    one process sees in a batch N times as large.
    """

    epoch = 0

    def __iter__(self) -> Iterator[Batch]:
        self.epoch += 1
        return self._batches(self.epoch - 1)

    def _batches(self, epoch: int) -> Iterator[Batch]:
        source = self._source
        random = np.random.default_rng([source.seed, epoch])
        batches = self._cut({name: random.permutation(each) for name, each in self._roots.items()})
        if len(self._roots) > 1:  # A batch has roots of one type. Mix the types.
            batches = [batches[index] for index in random.permutation(len(batches))]

        def load(item: tuple[int, tuple[str, np.ndarray]]) -> Batch:
            step, (name, roots) = item
            return source.batch(name, roots, self._labels, derive_seed(source.seed, epoch, step), False, {})

        own = enumerate(batches[source.ranks.rank :: source.ranks.size])
        for item in own:  # Only a ragged sample is worth drawing ahead. See first whether the model reads one.
            yield (batch := load(item))
            if batch._drawn is not None or batch._draw_padded is None:
                break
        yield from prefetch(load, own, source.data.device)


class InferenceLoader(_Loader):
    """Batches in the store's order, whose results do not depend on which roots share one.

    `embed` runs the model's encoders layer by layer, at the start of each pass. All ranks take part in it.
    """

    def __init__(
        self,
        source: BatchSource,
        roots: Roots,
        batch_size: int,
        labels: LabelKind | None,
        embed: Callable[[], ExactEmbeddings],
    ) -> None:
        super().__init__(source, roots, batch_size, labels)
        self._embed = embed

    def __iter__(self) -> Iterator[Batch]:
        source, exact = self._source, self._embed()

        def load(item: tuple[str, np.ndarray]) -> Batch:
            return source.batch(*item, self._labels, source.inference_seed, True, exact)

        own = self._cut(self._roots)[source.ranks.rank :: source.ranks.size]
        return map(load, own) if exact else prefetch(load, own, source.data.device)
