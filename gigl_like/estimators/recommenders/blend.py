"""The model of a link job: a weighted sum of its estimators' scores, on a shortlist of their proposals."""

import json
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from torch import Tensor

from gigl_like.config.graph_types import EdgeType
from gigl_like.estimators.blend import NETWORK, Blend
from gigl_like.estimators.network.network import Network
from gigl_like.estimators.recommenders.ease import Ease
from gigl_like.estimators.recommenders.history import History
from gigl_like.estimators.recommenders.item_knn import ItemKnn
from gigl_like.estimators.recommenders.past import Past, Pasts
from gigl_like.estimators.recommenders.ranker import Ranker
from gigl_like.estimators.recommenders.recommender import Recommender
from gigl_like.estimators.recommenders.shortlist import Shortlist, propose, shortlist_depth
from gigl_like.estimators.state import State, nested, under
from gigl_like.inference.scores import Query, Scorer, Scores
from gigl_like.sampling.loaders.source import BatchSource, Roots
from gigl_like.targets.model import LinkPredictions

RANKER = "ranker"
RECOMMENDERS: dict[str, type[Recommender]] = {"item_knn": ItemKnn, "ease": Ease, "history": History}


class LinkBlend(Blend):
    """`args` has an entry for each listed estimator but the network.

    Attributes:
        scales: By name, the spread of each one's scores on validation. A score counts by its weight over this.
    """

    def __init__(self, network: Network, args: Mapping[str, Mapping[str, Any]], has_network: bool) -> None:
        super().__init__(network, has_network)
        run = self.run
        self.pasts = Pasts(run.config, run.graph)
        simple = {
            name: recommender(run, self.pasts, **args.get(name, {})) for name, recommender in RECOMMENDERS.items()
        }
        self.members = {name: simple[name] for name in simple if name in args}
        if RANKER in args:
            self.members[RANKER] = Ranker(run, self.pasts, simple, network if has_network else None)
        self.scales: dict[str, float] = {}
        self._depth = shortlist_depth(run.config)

    @property
    def factors(self) -> dict[str, float]:
        """What each estimator's score is multiplied by. One that has all the weight keeps its own scores."""
        weights = {name: weight for name, weight in self.weights.items() if weight}
        return weights if len(weights) == 1 else {name: weight / self.scales[name] for name, weight in weights.items()}

    @property
    def node_types(self) -> list[str]:
        return self.network.node_types if self.has_network else []

    def useful_inputs(self) -> dict[str, dict[str, float]]:
        if not isinstance(ranker := self.members.get(RANKER), Ranker):
            return {}
        by_type = ranker.useful_inputs()
        return {f"{RANKER} for {name}" if len(by_type) > 1 else RANKER: shares for name, shares in by_type.items()}

    def save(self) -> State:
        if not self.members:
            return {}
        state = {"weights": json.dumps(self.weights), "scales": json.dumps(self.scales)}
        for name, member in self.members.items():
            if self.weights[name]:
                state |= nested(name, member.save())
        return state

    def load(self, state: State) -> None:
        if state:
            self.weights, self.scales = json.loads(state["weights"]), json.loads(state["scales"])
        self.members = {name: member for name, member in self.members.items() if self.weights.get(name)}
        for name, member in self.members.items():
            member.load(under(name, state))
        if self.members and self.run.graph.peers:
            problem = (
                f"this model's {next(iter(self.members))} needs the whole graph on one host. Remove num_partitions."
            )
            raise self.run.config.error("dataset_config.num_partitions", problem)

    def predict_links(
        self, source: BatchSource, nodes: Roots, embeddings: Mapping[str, Tensor] | None = None
    ) -> LinkPredictions:
        factors = self.factors
        by_name, embeddings = self.predict_each(list(factors), source, nodes, embeddings)
        if len(factors) == 1:
            return LinkPredictions(by_name[next(iter(factors))].scorer, embeddings)

        def scorer(link_type: EdgeType) -> Scorer:
            scorers = {name: predicted.scorer(link_type) for name, predicted in by_name.items()}
            return partial(self._scores, self.pasts.at(link_type, source.as_of), scorers)

        return LinkPredictions(scorer, embeddings)

    def predict_each(
        self, names: list[str], source: BatchSource, nodes: Roots, embeddings: Mapping[str, Tensor] | None = None
    ) -> tuple[dict[str, LinkPredictions], Mapping[str, Tensor]]:
        """Those of some estimators, and the network's embeddings, which are computed once."""
        embeddings = self.network.predict_links(source, nodes, embeddings).embeddings if self.has_network else {}
        return {name: self.estimators[name].predict_links(source, nodes, embeddings) for name in names}, embeddings

    def proposed(self, scores: Mapping[str, Scores]) -> np.ndarray:
        """The keys of the shortlist. The ranker's already has the proposals of all the others."""
        if isinstance(of_ranker := scores.get(RANKER), Shortlist):
            return of_ranker.keys
        return propose((own for name, own in scores.items() if name != NETWORK or own.query.times is None), self._depth)

    def _scores(self, past: Past, scorers: Mapping[str, Scorer], query: Query) -> Scores:
        scores, factors = {name: scorer(query) for name, scorer in scorers.items()}, self.factors

        def pair_scores(rows: np.ndarray, dst: np.ndarray) -> np.ndarray:
            return np.sum([factors[name] * own.at(rows, dst) for name, own in scores.items()], axis=0)

        return Shortlist(query, past, partial(self.proposed, scores), pair_scores, self._depth)
