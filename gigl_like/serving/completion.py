"""Answers one question to a knowledge graph, through the same scorer and filter as the inferencer."""

from collections.abc import Iterable
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from gigl_like.config.errors import InputError, quote, suggest
from gigl_like.config.graph_types import triple_task
from gigl_like.data.store.lookup import Lookup
from gigl_like.data.store.triples import Questions
from gigl_like.estimators.blend import Blend
from gigl_like.inference.completion import TripleScorer, best_answers
from gigl_like.serving.recommending import as_ids
from gigl_like.serving.results import Recommendation
from gigl_like.targets.triples import TripleTarget


class Completing:
    """The caller holds the model's lock."""

    def __init__(self, blend: Blend, lookups: dict[str, Lookup]) -> None:
        target = blend.run.target
        if not isinstance(target, TripleTarget):
            raise InputError("this needs a knowledge graph model, and the saved one is not.")
        self._blend, self._target, self._lookups = blend, target, lookups
        self._relations: dict[str, list[int]] = {}  # By name, and by full name where several share one.
        for number, relation in enumerate(target.graph.schema.relations):
            for name in (relation.relation, str(relation)):
                self._relations.setdefault(name, []).append(number)

    @cached_property
    def _scorer(self) -> TripleScorer:
        """Every entity is embedded once."""
        return self._blend.predict_triples(self._blend.run.source).scorer

    def best(
        self,
        src: Any,
        relation: str | None,
        dst: Any,
        k: int,
        candidates: Iterable[Any] | None = None,
        exclude: Iterable[Any] | None = None,
        repeats: str | None = None,
    ) -> list[Recommendation]:
        """One of `src` and `dst` is None, and that end is asked for."""
        if (src is None) == (dst is None):
            raise InputError("give src to ask for its tails, or dst to ask for its heads, and not both.")
        if not isinstance(k, Integral) or k < 1:
            raise InputError("k must be a whole number, 1 or more.")
        if repeats not in (None, "allow", "exclude"):
            raise InputError(f"repeats must be allow or exclude, not {quote(repeats)}.")
        target = self._target
        if relation is None:
            known = [own.relation for own in target.graph.schema.relations]
            raise InputError(f"relation must name one. {suggest('', known)}")
        question = self._question(dst if src is None else src, str(relation), asks_for_head=src is None)
        (answer_type,) = target.triples.by_answer_type(question)
        is_listed = target.is_described.copy()
        if candidates is not None:
            is_listed &= self._mask(answer_type, "candidates", candidates)
        if exclude is not None:
            is_listed &= ~self._mask(answer_type, "exclude", exclude)
        allows_repeats = (repeats or triple_task(target.config.pb).repeats) == "allow"
        best = best_answers(target.graph, question, answer_type, self._scorer, is_listed, int(k), allows_repeats)
        ids = target.graph.nodes[answer_type].ids.take(best.dst[best.dst >= 0]).to_pylist()
        return [Recommendation(*pair, target.model_id) for pair in zip(ids, best.scores[best.dst >= 0].tolist())]

    def _question(self, given: Any, relation: str, asks_for_head: bool) -> Questions:
        triples, field = self._target.triples, "dst" if asks_for_head else "src"
        if relation not in self._relations:
            known = [own.relation for own in self._target.graph.schema.relations]
            raise InputError(f"relation: the model was not trained on {quote(relation)}. {suggest(relation, known)}")
        entities = {}
        for number in self._relations[relation]:
            node_type = getattr(triples.relations[number], field)
            if (node := self._lookups[node_type].find(given)) is not None:
                entities[number] = triples.entities[node_type][node]
        if not entities:
            raise InputError(f"{field}: {quote(given)} is not among the ids of the tables that {relation} joins.")
        if len(entities) > 1:
            names = [str(triples.relations[number]) for number in entities]
            raise InputError(f"relation: several have this name. {suggest('', names)}")
        ((number, entity),) = entities.items()
        if not self._target.is_described[entity]:
            raise InputError(f"{field}: training had no triple of {quote(given)}, so nothing is known of it. Retrain.")
        return Questions(np.array([entity], np.int32), np.array([2 * number + asks_for_head], np.int32))

    def _mask(self, node_type: str, field: str, ids: Iterable[Any]) -> np.ndarray:
        """Of all entities. Ids that the tables lack are passed over."""
        mask, numbers = np.zeros(len(self._target.triples.code), bool), self._target.triples.entities[node_type]
        nodes = map(self._lookups[node_type].find, as_ids(field, ids))
        mask[[numbers[node] for node in nodes if node is not None]] = True
        return mask
