"""Scores nodes one request at a time, with the results that the inferencer would write."""

import os
import sys
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gigl_like.config.errors import InputError, RunError, quote, suggest
from gigl_like.config.graph_types import GRAPHS, EdgeType
from gigl_like.config.times import no_instant, read_instant
from gigl_like.data.ingest.node_index import id_hash
from gigl_like.data.store.lookup import Lookup
from gigl_like.estimators.blend import NETWORK, Blend
from gigl_like.estimators.network.attribution import GatedTensors, Score
from gigl_like.estimators.recommenders.blend import LinkBlend
from gigl_like.inference.scores import UNKNOWN_SOURCE, Request
from gigl_like.pipeline.api import Source, as_config
from gigl_like.pipeline.setup.broken_feed import refuse_broken_feed
from gigl_like.pipeline.setup.for_inference import load_model, open_saved_job
from gigl_like.pipeline.setup.prepare import graph_of
from gigl_like.pipeline.setup.text_cache import CachedEncoder
from gigl_like.runtime.ranks import Host, Ranks
from gigl_like.sampling.batch.batch import Batch
from gigl_like.sampling.fanouts import Fanouts
from gigl_like.sampling.loaders.source import BatchSource
from gigl_like.sampling.sampler import sample
from gigl_like.serving.explain import Explanation, explain
from gigl_like.serving.explain_links import with_recommenders
from gigl_like.serving.new_node import NewNode, Row
from gigl_like.serving.patch import PatchedSource, PatchedTensors
from gigl_like.serving.recommending import Recommendation, Recommending, as_ids
from gigl_like.serving.rows import RowReader
from gigl_like.targets.links import LinkTarget
from gigl_like.targets.model import Predictions

_BATCH = 256


@dataclass(frozen=True)
class Prediction:
    """A row of the inferencer's results. What the model does not give is None.

    Attributes:
        other: The task's `carry` columns, and any others of its spec's, by name.
    """

    id: Any
    is_new: bool
    embedding: list[float] | None = None
    prediction: Any = None
    probabilities: list[Any] | None = None
    other: dict[str, Any] = field(default_factory=dict)
    model_id: str = ""


class Predictor:
    """The saved model, on the tables that the config names when it is made. `config` is as for `infer`.

    `node_type` may be left out where the task has one: the labelled type, or the links' source. In a graph task, ids
    are those of graphs. Bad input raises InputError. Threads may share a Predictor, and no call changes it.

    Attributes:
        classes: For each label column, the values in the order of `probabilities`.
        model_id: That of the saved model, as in its manifest and in the rows that it writes.
    """

    def __init__(self, config: Source, *, device: str = "auto") -> None:
        given, host = as_config(config), Host(device)
        given.pb.dataset_config.num_partitions = 1
        job = open_saved_job(given)
        self._config, self._graph = job.config, (graph := graph_of(job.config, str(host.device), job.saved))
        refuse_broken_feed(job.config, graph)
        self._target, self.model_id = job.target(graph), job.saved.model_id
        with torch.random.fork_rng([]):
            self._blend = load_model(job, self._target, Ranks(0, 1, host.device))
        self._network = self._blend.network
        job.spec.model.eval().requires_grad_(False)
        self._source = source = replace(self._network.run.source, reads_examples=False)
        self._exact_encoders = self._network.exact_encoders(source)
        self._unsampled = replace(source, fanouts=source.fanouts.unsampled())
        self._owners = self._target.entities(self._blend.node_types)
        self._lookups = {name: Lookup(nodes) for name, nodes in (graph.nodes | self._owners).items()}
        self._text_model = cache(partial(CachedEncoder, self._config, str(host.device), graph.transforms_dir, False))
        self._seed, self._reader = source.inference_seed, RowReader(graph.transforms_dir, self._text_model)
        self._lock = threading.Lock()  # The compiled kernels use every core, and some thread pools allow one caller.
        self._process = os.getpid()
        self.classes: list[list[Any]] = job.spec.config.classes if self._target.label_kind == "classes" else []

    def predict(self, ids: Iterable[Any], node_type: str | None = None) -> list[Prediction]:
        """For nodes that are in the tables, in the order given."""
        ids, name = as_ids("ids", ids), self._type(node_type)
        numbers, owner = [self._find(name, given, "ids") for given in ids], self._owners[name]
        distinct, predictions = sorted(set(numbers)), {}
        for start in range(0, len(distinct), _BATCH):
            part = distinct[start : start + _BATCH]
            for number, columns in zip(part, self._results(self._batch(name, part))):
                is_new = owner.is_new is not None and bool(owner.is_new[number])
                predictions[number] = self._prediction(owner.ids[number].as_py(), is_new, columns)
        return [predictions[number] for number in numbers]

    def predict_new(
        self, row: Row, edges: Mapping[str, Sequence[Row]] | None = None, node_type: str | None = None
    ) -> Prediction:
        """For a node as if the tables held it, in place of any with its id.

        `row` has the columns of its node table, or just `id`. `edges` has rows of the edge tables, by relation; the
        column that would name the node itself may be left out.
        """
        node = self._new(self._type(node_type), row, edges)
        return self._prediction(node.id, node.is_new, self._results(self._new_batch(node), self._new_source(node))[0])

    def top_k(
        self,
        id: Any,
        k: int = 10,
        relation: str | None = None,
        *,
        candidates: Iterable[Any] | None = None,
        exclude: Iterable[Any] | None = None,
        repeats: str | None = None,
    ) -> list[Recommendation]:
        """For a link model: a source's best destinations. One that the tables lack gets the list of `top_k_unknown`.

        `candidates` and `exclude` are ids of destinations, and hold beside the config's rules. `repeats` is `allow` or
        `exclude`, in place of the task's.
        """
        link_type = self._link(relation)
        lookup, catalogue = self._lookups[link_type.src], self._lists.catalogue(link_type, candidates, exclude, repeats)
        if (own := lookup.own_form(id)) is None:
            raise InputError(f"id: {quote(id)} cannot be the id of a {link_type.src}. Give it as the tables do.")
        number, request = lookup.find(id), Request(id_hash(own))
        if number is not None and self._blend.has_network:
            request = replace(request, embedding=self._embedding(self._batch(link_type.src, [number])))
        with self._running_model():
            return self._lists.best(catalogue, UNKNOWN_SOURCE if number is None else number, request, k)

    def top_k_new(
        self,
        row: Row,
        edges: Mapping[str, Sequence[Row]] | None = None,
        k: int = 10,
        relation: str | None = None,
        *,
        candidates: Iterable[Any] | None = None,
        exclude: Iterable[Any] | None = None,
        repeats: str | None = None,
    ) -> list[Recommendation]:
        """As `top_k`, for a source as `predict_new` takes it. The destinations stay as they are stored."""
        link_type = self._link(relation)
        node = self._new(link_type.src, row, edges)
        catalogue = self._lists.catalogue(link_type, candidates, exclude, repeats)
        own, data = node.edges.get(link_type), self._new_source(node).data
        linked = own.dst[own.src == node.number] if own else np.empty(0, int)
        embedding = self._embedding(self._new_batch(node)) if self._blend.has_network else None
        request = Request(node.key, embedding, node.link_rows(data), linked, data)
        with self._running_model():
            return self._lists.best(catalogue, node.number, request, k)

    def explain(
        self,
        id: Any,
        node_type: str | None = None,
        *,
        time: Any = None,
        dst: Any = None,
        relation: str | None = None,
        limit: int = 10,
    ) -> Explanation:
        """The nodes and columns that did most for a prediction. It needs the `explain` extra.

        For a node that has a label table, `time` is that of the row to explain, and by default the present. For a link
        model it explains the score of `dst`, by the source's side of the graph.
        """
        if limit < 1:
            raise InputError("limit must be 1 or more.")
        as_of = None if time is None else self._instant(time, node_type)
        if self._graph.links or dst is not None:
            return self._explain_link(self._link(relation), id, dst, limit)
        name = self._type(node_type)
        return self._explain(self._blend, name, self._find(name, id, "id"), None, limit, as_of)

    def _instant(self, time: Any, node_type: str | None) -> int:
        if self._type(node_type) not in self._graph.schema.with_examples:
            raise InputError(
                "time is for nodes that have a label table. Any other row is explained as of its own time."
            )
        text = time.isoformat() if isinstance(time, date) else str(time)
        if (instant := read_instant(text)) is None:
            raise InputError(f"time: {no_instant(text)}")
        return instant

    def _explain_link(self, link_type: EdgeType, id: Any, dst: Any, limit: int) -> Explanation:
        if dst is None:
            raise InputError("dst must name the destination whose score is to be explained.")
        blend, other_end = self._blend, self._find(link_type.dst, dst, "dst")
        source, explanation = self._find(link_type.src, id, "id"), Explanation(0, [], [], [])
        with_members = blend if isinstance(blend, LinkBlend) and blend.members else None
        factor = with_members.factors.get(NETWORK, 0) if with_members else 1
        if factor:
            other = self._embedding(self._batch(link_type.dst, [other_end])).to(self._source.ranks.device)

            def score(own: Tensor) -> Tensor:
                return factor * self._network.spec.link_scores(own, other, link_type)

            explanation = self._explain(
                Blend(self._network), link_type.src, source, score, sys.maxsize if with_members else limit
            )
        if not with_members:
            return explanation
        with self._running_model():
            return with_recommenders(
                explanation, with_members, self._lists.catalogue(link_type), source, other_end, limit
            )

    def _explain(
        self, blend: Blend, name: str, number: int, score: Score | None, limit: int, as_of: int | None = None
    ) -> Explanation:
        self._results(trial := self._batch(name, [number]))
        # The inferencer samples for a row that has a time of its own.
        is_sampled = not self._exact_encoders or trial._drawn is not None or as_of is not None
        source = self._source if as_of is None else replace(self._source, as_of=as_of)
        data = GatedTensors(self._graph, source.ranks.device)
        gated = replace(source if is_sampled else self._unsampled, data=data)
        batch = self._target.batch(gated, name, np.array([number], np.int32), None, self._seed, is_sampled, {})
        with self._running_model(), torch.enable_grad():
            return explain(blend, source, batch, score, limit)

    @contextmanager
    def _running_model(self) -> Iterator[None]:
        """Never in inference mode: a tensor that the spec made and kept there could not be used by `explain`."""
        if self._source.ranks.device.type == "cuda" and os.getpid() != self._process:
            raise RunError("a GPU cannot be used across a fork. Make the Predictor in each worker, or use the CPU.")
        with self._lock, torch.inference_mode(False), torch.no_grad():
            yield

    def _warm_up(self) -> None:
        """Does once what would slow the first request."""
        for name, owner in self._owners.items():
            if len(owner):
                self._results(self._batch(name, [0]))
        if self._graph.links:
            with self._running_model():
                self._lists.warm_up()

    def _type(self, given: str | None) -> str:
        if not self._owners and self._graph.links:
            raise InputError("this model has no network to embed nodes. Ask for top_k.")
        if not self._owners:
            raise InputError("this model predicts edges, and has no network to embed nodes. Run the inferencer.")
        schema = self._graph.schema
        known = [given] if given else schema.supervised or {link_type.src for link_type in schema.links} or self._owners
        if len(known) != 1 or (name := next(iter(known))) not in self._owners:
            raise InputError(f"node_type must name a type. {suggest(given or '', set(self._owners) - {GRAPHS})}")
        return name

    def _link(self, relation: str | None) -> EdgeType:
        if not self._graph.links:
            raise InputError("this needs a link prediction model, and the saved one is not.")
        matches = [link for link in self._graph.links if relation in (None, link.relation, str(link))]
        if len(matches) != 1:
            raise InputError(f"relation must name one. {suggest(relation or '', map(str, self._graph.links))}")
        return matches[0]

    def _find(self, name: str, given: Any, field: str) -> int:
        if (number := self._lookups[name].find(given)) is None:
            raise InputError(f"{field}: {quote(given)} is not among the {name.lstrip('/')} ids of the tables.")
        return number

    def _new(self, name: str, row: Row, edges: Mapping[str, Sequence[Row]] | None) -> NewNode:
        if name == GRAPHS:
            raise InputError("row: a graph model scores the graphs of its tables. Add this one, and infer.")
        with self._lock, self._reader.request():
            edges = {} if edges is None else edges
            return NewNode(self._config, self._graph, self._lookups, self._reader, name, row, edges)

    def _batch(self, name: str, numbers: list[int]) -> Batch:
        source, rows = self._source, np.array(numbers, np.int32)
        # A lone root has its neighbourhood to itself anyway. On a GPU, that would ask for a sample of fixed shape.
        is_shared = len(numbers) == 1 and source.ranks.device.type == "cpu"
        batch = self._target.batch(source, name, rows, None, self._seed, not is_shared, {})
        if self._exact_encoders:
            whole = self._target.batch(self._unsampled, name, rows, None, self._seed, False, {})
            batch._unsampled = dict.fromkeys(self._exact_encoders, whole)
        return batch

    def _new_source(self, node: NewNode) -> PatchedSource:
        source, graph = self._source, self._graph
        time: Any = source.common_time
        if node.time is not None and source.as_of is None and node.name not in graph.schema.with_examples:
            time = int(node.time[0])
        elif graph.schema.clock and node.latest is not None:
            time = max(time, node.latest + graph.schema.clock.tick)
        data = PatchedTensors(graph, source.ranks.device, node.patch)
        return PatchedSource(**vars(replace(source, data=data, as_of=time)), patch=node.patch)

    def _new_batch(self, node: NewNode) -> Batch:
        source, roots = self._new_source(node), np.array([node.number], np.int32)
        data, view, times = source.data, source.view, source.as_of

        def batch_with(fanouts: Fanouts) -> Batch:
            draw = partial(sample, data, fanouts, {node.name: roots}, self._seed, False, view, times)
            return Batch(data, node.name, torch.from_numpy(roots), None, self._seed, draw, None, {})

        batch = batch_with(source.fanouts)
        batch._carried, batch._are_examples = node.carried, node.name not in self._graph.schema.with_examples
        batch._unsampled = dict.fromkeys(self._exact_encoders, batch_with(self._unsampled.fanouts))
        return batch

    def _results(self, batch: Batch, source: BatchSource | None = None) -> list[dict[str, Any]]:
        with self._running_model():
            part = Predictions(batch._root_type, batch._rows.numpy())
            if self._blend.has_network:
                part = self._network.predict_batch(batch)
            (part,) = self._blend.blended(source or self._source, [part])
            part = self._blend.calibrated_part(part)
            columns = {name: _listed(values) for name, values in self._blend.columns(part).items()}
        if batch._root_type in self._graph.carried and batch._are_examples:
            columns |= batch._carried.to_pydict()
        return [{name: values[row] for name, values in columns.items()} for row in range(len(batch))]

    def _prediction(self, id: Any, is_new: bool, columns: dict[str, Any]) -> Prediction:
        named = {name: columns.pop(name) for name in ("embedding", "prediction", "probabilities") if name in columns}
        return Prediction(id, is_new, **named, other=columns, model_id=self.model_id)

    def _embedding(self, batch: Batch) -> Tensor:
        with self._running_model():
            return self._network.embed(batch)

    @cached_property
    def _lists(self) -> Recommending:
        assert isinstance(self._target, LinkTarget)
        return Recommending(self._blend, self._target, self._lookups)


def _listed(values: Any) -> list[Any]:
    if hasattr(values, "to_pylist"):
        return values.to_pylist()
    return values.tolist() if hasattr(values, "tolist") else values
