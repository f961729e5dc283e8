"""Answers requests with the results that the inferencer would write, in a graph that takes new rows."""

import os
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from functools import cache, cached_property, partial
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
import torch

from gigl_like.config.config import Config
from gigl_like.config.errors import InputError, RunError, quote, suggest
from gigl_like.config.graph_types import GRAPHS, EdgeType
from gigl_like.config.text import has_text
from gigl_like.config.times import no_instant, read_instant
from gigl_like.data.store.lookup import Lookup
from gigl_like.data.store.schema import Schema
from gigl_like.pipeline.api import Source, as_config
from gigl_like.pipeline.setup.broken_feed import refuse_broken_feed
from gigl_like.pipeline.setup.for_inference import load_model, open_saved_job
from gigl_like.pipeline.setup.prepare import graph_of
from gigl_like.pipeline.setup.text_cache import CachedEncoder
from gigl_like.runtime.ranks import Host, Ranks
from gigl_like.serving.completion import Completing
from gigl_like.serving.link_requests import LinkRequests
from gigl_like.serving.live.appending import Appending
from gigl_like.serving.live.folding import tables_of_store
from gigl_like.serving.live.graph import LiveGraph
from gigl_like.serving.live.intake import Intake
from gigl_like.serving.live.journal import Journal
from gigl_like.serving.new_edges import put_edges
from gigl_like.serving.new_graphs import NewMolecules
from gigl_like.serving.recommending import as_ids
from gigl_like.serving.results import Appended, EdgePrediction, Explanation, Prediction, Recommendation
from gigl_like.serving.rows.given import Row, Rows, by_name
from gigl_like.serving.scoring import Scoring

Tables = Mapping[str, Sequence[Row]]  # The rows may also be a pandas, Polars or Arrow table.


class Predictor:
    """The saved model, on the tables that the config names when it is made. `config` is as for `infer`.

    `node_type` may be left out where the task has one: the labelled type, or the links' source. In a graph task, ids
    are those of graphs. Bad input raises InputError. Threads may share a Predictor, and only `append` changes it.

    With `journal`, a folder, appends outlast the process, and all that share the folder see them. After an append, a
    link model works through the whole graph again for its next list, or at most once in `refresh_seconds`.

    Attributes:
        classes: For each label column, the values in the order of `probabilities`.
        model_id: That of the saved model, as in its manifest and in the rows that it writes.
    """

    def __init__(
        self,
        config: Source,
        *,
        device: str = "auto",
        journal: str | os.PathLike[str] | None = None,
        refresh_seconds: float = 0,
    ) -> None:
        given, host = as_config(config), Host(device)
        given.pb.dataset_config.num_partitions = 1
        job = open_saved_job(given)
        if journal is not None:
            _require_appendable("journal", job.config, job.saved.schema)
        opened = Journal(None if journal is None else Path(journal))
        self._config, self._graph = job.config, (graph := graph_of(job.config, str(host.device), job.saved))
        refuse_broken_feed(job.config, graph)
        self._target, self.model_id, self._device = job.target(graph), job.saved.model_id, host.device
        with torch.random.fork_rng([]):
            self._blend = load_model(job, self._target, Ranks(0, 1, host.device))
        job.spec.model.eval().requires_grad_(False)
        self._owners = self._target.entities(self._blend.node_types)
        self._live = live = LiveGraph(job.config, replace(self._blend.run.source, reads_examples=False))
        self._lookups: dict[str, Lookup] = (
            {GRAPHS: Lookup(graph.graphs)} if graph.graphs is not None else {**live.nodes}
        )
        self._scoring = Scoring(self._blend, live)
        self._links = LinkRequests(self._blend, job.saved.estimators, live, self._scoring, refresh_seconds)
        text_model = cache(partial(CachedEncoder, job.config, str(host.device), graph.transforms_dir, False))
        self._intake = Intake(job.config, live, text_model)
        self._molecules = (
            NewMolecules(job.config, live, text_model) if job.config.pb.dataset_config.graphs.smiles else None
        )
        self._tables = tables_of_store(graph)
        self._appending = Appending(live, self._intake, opened, self._tables)
        self._lock = threading.Lock()  # The graph changes, the kernels use every core, and some pools allow one caller.
        self._process = os.getpid()
        self.classes: list[list[Any]] = job.spec.config.classes if self._target.label_kind == "classes" else []

    def append(self, nodes: Tables | None = None, edges: Tables | None = None, *, key: str | None = None) -> Appended:
        """Adds node rows by type, and edge rows by relation: all of them, or none. Every later call sees them.

        A node's row replaces any with its id, and the node keeps its edges. An append whose `key` an earlier one had
        adds nothing, so it is safe to send again.
        """
        (outcome,) = self._append_each([(nodes, edges, key)])
        if isinstance(outcome, InputError):
            raise outcome
        return outcome

    def predict(self, ids: Iterable[Any], node_type: str | None = None) -> list[Prediction]:
        """For nodes that are in the tables or were appended, in the order given."""
        ids, name = list(as_ids("ids", ids)), self._type(node_type)
        with self._running_model():
            numbers = [self._find(name, given, "ids") for given in ids]
            distinct = sorted(set(numbers))
            by_number = dict(zip(distinct, self._predictions(name, distinct)))
        return [by_number[number] for number in numbers]

    def predict_new(self, row: Row, edges: Tables | None = None, node_type: str | None = None) -> Prediction:
        """For a node as if the tables held it, in place of any with its id.

        `row` has the columns of its node table, or just `id`. `edges` has rows of the edge tables, by relation; the
        column that would name the node itself may be left out.
        """
        if (name := self._type(node_type)) == GRAPHS:
            raise InputError("row: a graph model has no nodes to score. For new molecules, ask for predict_graphs.")
        if self._graph.triples:
            raise InputError("row: a knowledge graph model scores no new entity. Add its triples, and retrain.")
        with self._running_model(), self._live.undo.trial():
            node, as_of = self._put_alone(name, row, edges)
            return self._predictions(name, [node], as_of)[0]

    def predict_edges(
        self, rows: Sequence[Row], relation: str | None = None, *, explain: bool = False, limit: int = 10
    ) -> list[EdgePrediction]:
        """For an edge model: rows of its table, as if that held them too. For a link model: pairs, scored as of now.

        With `explain`, each has an `Explanation` of up to `limit` entries.
        """
        return self._predict_edges(rows, relation, _checked(limit) if explain else 0)

    def predict_graphs(self, rows: Sequence[Row], *, explain: bool = False, limit: int = 10) -> list[Prediction]:
        """For a model of molecules: rows of its table. They need no id. `explain` is as for `predict_edges`."""
        if not self._molecules:
            raise InputError(
                "rows: this needs a model that was trained on a table of SMILES, and the saved one was not."
            )
        given, limit = Rows.of("rows", rows), _checked(limit)
        if not given:
            return []
        with self._running_model(), self._live.undo.trial():
            self._molecules.put(given)
            fields = self._scoring.fields(GRAPHS, np.arange(len(given), dtype=np.int32))
            for row, own in enumerate(fields if explain else []):
                own["explanation"] = self._scoring.explain(GRAPHS, row, limit)
        return [Prediction(graph_id, False, **own) for graph_id, own in zip(self._molecules.ids(given), fields)]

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
        `exclude`, in place of the task's. For a knowledge graph, it is `complete` with `id` as the head.
        """
        if self._graph.triples:
            return self.complete(id, relation, k=k, candidates=candidates, exclude=exclude, repeats=repeats)
        link_type = self._link(relation)
        with self._running_model():
            lists = self._links.lists()
            catalogue = lists.catalogue(link_type, candidates, exclude, repeats)
            return lists.best(catalogue, *self._links.asking(link_type, id, "id"), k)

    def complete(
        self,
        src: Any = None,
        relation: str | None = None,
        dst: Any = None,
        k: int = 10,
        *,
        candidates: Iterable[Any] | None = None,
        exclude: Iterable[Any] | None = None,
        repeats: str | None = None,
    ) -> list[Recommendation]:
        """For a knowledge graph: the best tails of (src, relation, ?), or the best heads of (?, relation, dst).

        The other arguments are as for `top_k`.
        """
        with self._running_model():
            return self._answers.best(src, relation, dst, k, candidates, exclude, repeats)

    def top_k_new(
        self,
        row: Row,
        edges: Tables | None = None,
        k: int = 10,
        relation: str | None = None,
        *,
        candidates: Iterable[Any] | None = None,
        exclude: Iterable[Any] | None = None,
        repeats: str | None = None,
    ) -> list[Recommendation]:
        """As `top_k`, for a source as `predict_new` takes it. The destinations stay as they are."""
        link_type = self._link(relation)
        with self._running_model():
            lists = self._links.lists()
            with self._live.undo.trial():
                source, request = self._links.request_of(link_type, *self._put_alone(link_type.src, row, edges))
            return lists.best(lists.catalogue(link_type, candidates, exclude, repeats), source, request, k)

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
        limit, as_of = _checked(limit), None if time is None else self._instant(time, node_type)
        with self._running_model():
            if not self._graph.links and dst is None:
                name = self._type(node_type)
                return self._scoring.explain(name, self._find(name, id, "id"), limit, as_of)
            link_type = self._link(relation)
            if dst is None:
                raise InputError("dst must name the destination whose score is to be explained.")
            ends = self._find(link_type.src, id, "id"), self._find(link_type.dst, dst, "dst")
            return self._links.explain(link_type, *ends, limit)

    # For the server.

    @property
    def _has_small_requests(self) -> bool:
        """Whether each reads just a sample, with no catalogue to score and no text to encode."""
        return not (self._scoring.is_exact or self._graph.schema.links or self._graph.triples or has_text(self._config))

    def _append_each(self, requests: Sequence[tuple[Any, Any, Any]]) -> list[Appended | InputError]:
        _require_appendable("append", self._config, self._graph.schema)
        with self._running_model():
            outcomes = self._appending.append(requests)
        return [
            own if isinstance(own, InputError) else Appended(own.position, *own.counts, own.is_repeat, self.model_id)
            for own in outcomes
        ]

    def _can_score_apart(self, relation: str | None, num_rows: int) -> bool:
        """Whether a call's edges can be scored beside others that they do not see."""
        try:
            edge_type = self._predicted_type(relation)
        except InputError:
            return False
        return edge_type in self._graph.links or (num_rows == 1 and bool(self._live.tables[edge_type].time))

    def _predict_edges(
        self, rows: Sequence[Row], relation: str | None, limit: int, are_apart: bool = False
    ) -> list[EdgePrediction]:
        """A `limit` of 0 asks for no explanations."""
        edge_type, given, live = self._predicted_type(relation), Rows.of("rows", rows), self._live
        if not given:
            return []
        with self._running_model():
            if edge_type in self._graph.links:
                return self._predict_pairs(edge_type, given, limit)
            with live.undo.trial():
                pairs = put_edges(live, self._intake, edge_type, given, are_apart)
                fields = self._scoring.fields(edge_type, np.arange(len(given), dtype=np.int32))
                for row, own in enumerate(fields):
                    own["src"] = live.id_of(edge_type.src, int(pairs.src[row]))
                    own["dst"] = live.id_of(edge_type.dst, int(pairs.dst[row]))
                    own["explanation"] = self._scoring.explain(edge_type, row, limit) if limit else None
        return [EdgePrediction(**own) for own in fields]

    def _warm_up(self) -> None:
        """Does once what would slow the first requests."""
        with self._running_model():
            self._score_first_nodes()
            with self._live.undo.trial():
                self._live.add_blank_edges()
                self._score_first_nodes()
            if self._live.present and self._appending.has_folder:
                with self._live.kept():
                    self._live.present.survey()
            if self._graph.links:
                self._links.lists().warm_up()

    def _score_first_nodes(self) -> None:
        for name, owner in self._owners.items():
            if len(owner):
                self._predictions(name, [0])

    @contextmanager
    def _running_model(self) -> Iterator[None]:
        """Never in inference mode: a tensor that the spec made and kept there could not be used by `explain`."""
        if self._device.type == "cuda" and os.getpid() != self._process:
            raise RunError("a GPU cannot be used across a fork. Make the Predictor in each worker, or use the CPU.")
        with self._lock, torch.inference_mode(False), torch.no_grad():
            self._appending.catch_up()
            self._live.show()
            yield

    # Within `_running_model`.

    @cached_property
    def _answers(self) -> Completing:
        return Completing(self._blend, self._lookups)

    def _predictions(self, name: str, numbers: list[int], as_of: int | None = None) -> list[Prediction]:
        rows = np.array(numbers, np.int32)
        fields, owner = self._scoring.fields(name, rows, as_of), self._target.entities([name])[name]
        if name == GRAPHS:
            return [
                Prediction(graph_id, False, **own) for graph_id, own in zip(owner.ids.take(rows).to_pylist(), fields)
            ]
        assert owner.is_new is not None
        ids = [self._live.id_of(name, number) for number in numbers]
        return [Prediction(*known, **own) for *known, own in zip(ids, owner.is_new[rows].tolist(), fields)]

    def _predict_pairs(self, link_type: EdgeType, rows: Rows, limit: int) -> list[EdgePrediction]:
        spec, live = self._live.tables[link_type], self._live
        sources, dst = rows.column(spec.src), live.nodes[link_type.dst].find_all(rows.column(spec.dst))
        if dst.min() < 0:
            raise rows.error(spec.dst, int(dst.argmin()), f"is not a {link_type.dst} node", "Correct it, or append it.")
        predictions, field = [], f"rows: {spec.src}"
        for given, end, score in zip(
            sources, dst.tolist(), self._links.scores(link_type, sources, dst, field).tolist()
        ):
            why = self._links.explain(link_type, self._find(link_type.src, given, field), end, limit) if limit else None
            ends = live.nodes[link_type.src].own_form(given), live.id_of(link_type.dst, end)
            score = score if score > -np.inf else None
            predictions.append(EdgePrediction(*ends, score=score, model_id=self.model_id, explanation=why))
        return predictions

    def _put_alone(self, name: str, row: Row, edges: Tables | None) -> tuple[int, int | None]:
        """The node's number, and the instant from which it sees the graph, unless that is its own time."""
        node, latest = self._intake.put_alone(name, Rows.of("row", [row]), by_name("edges", edges, "relation"))
        schema, now = self._graph.schema, self._live.now
        has_own_time = self._live.nodes[name].time is not None and not (schema.links or name in schema.with_examples)
        if has_own_time or now is None or not schema.clock:
            return node, None
        return node, now if latest is None else max(now, latest + schema.clock.tick)

    def _find(self, name: str, given: Any, field: str) -> int:
        if (number := self._lookups[name].find(given)) is None:
            raise InputError(f"{field}: {quote(given)} is not among the {name.lstrip('/')} ids of the tables.")
        return number

    # Arguments.

    def _instant(self, time: Any, node_type: str | None) -> int:
        if self._type(node_type) not in self._graph.schema.with_examples:
            raise InputError(
                "time is for nodes that have a label table. Any other row is explained as of its own time."
            )
        text = time.isoformat() if isinstance(time, date) else str(time)
        if (instant := read_instant(text)) is None:
            raise InputError(f"time: {no_instant(text)}")
        return instant

    def _type(self, given: str | None) -> str:
        if not self._owners and self._graph.links:
            raise InputError("this model has no network to embed nodes. Ask for top_k.")
        if not self._owners:
            raise InputError("this model predicts edges, and has no network to embed nodes. Ask for predict_edges.")
        schema = self._graph.schema
        known = [given] if given else schema.supervised or {link_type.src for link_type in schema.links} or self._owners
        if len(known) != 1 or (name := next(iter(known))) not in self._owners:
            raise InputError(f"node_type must name a type. {suggest(given or '', set(self._owners) - {GRAPHS})}")
        return name

    def _link(self, relation: str | None) -> EdgeType:
        if not self._graph.links:
            raise InputError("this needs a link prediction model, and the saved one is not.")
        return self._predicted_type(relation)

    def _predicted_type(self, relation: str | None) -> EdgeType:
        if not (edge_types := [*self._graph.schema.links, *self._graph.schema.labelled_edges]):
            raise InputError("rows: this needs a model of edges or links, and the saved one is neither.")
        matches = [own for own in edge_types if relation in (None, own.relation, str(own))]
        if len(matches) != 1:
            raise InputError(f"relation must name one. {suggest(relation or '', map(str, edge_types))}")
        return matches[0]


def _require_appendable(field: str, config: Config, schema: Schema) -> None:
    if config.compiled:  # Its tables have columns and edges that the compiler derives from the whole database.
        raise InputError(f"{field}: a query's model takes no appends. Add the rows to its database, and reload.")
    if schema.graphs:
        raise InputError(f"{field}: a graph model scores each graph alone, so it takes no appends.")
    if schema.relations:
        raise InputError(
            f"{field}: a knowledge graph model takes no appends. Add the triples to its tables, and reload."
        )


def _checked(limit: int) -> int:
    if not isinstance(limit, Integral) or limit < 1:
        raise InputError("limit must be 1 or more.")
    return limit
