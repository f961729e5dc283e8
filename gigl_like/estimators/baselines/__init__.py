"""Simple estimators, scored on the test split as the model is. They show whether the model, or the graph, helps."""

from collections.abc import Callable

from gigl_like.estimators.baselines.labels import Constant, NoGraph
from gigl_like.estimators.baselines.links import CommonNeighbours, Popularity, RecentPopularity
from gigl_like.estimators.baselines.triples import RelationPopularity
from gigl_like.estimators.recommenders.blend import RECOMMENDERS
from gigl_like.estimators.recommenders.past import Pasts
from gigl_like.estimators.run_estimator import RunEstimator
from gigl_like.run import Run

_OF_THE_RUN: dict[str, type[RunEstimator]] = {
    "majority_class": Constant,
    "mean": Constant,
    "no_graph": NoGraph,
    "popularity": Popularity,
    "recent_popularity": RecentPopularity,
    "relation_popularity": RelationPopularity,
}
_OF_THE_PAST: dict[str, Callable[[Run, Pasts], RunEstimator]] = {"common_neighbors": CommonNeighbours, **RECOMMENDERS}


def make_baseline(name: str, run: Run) -> RunEstimator:
    if name in _OF_THE_RUN:
        return _OF_THE_RUN[name](run)
    return _OF_THE_PAST[name](run, Pasts(run.config, run.graph))
