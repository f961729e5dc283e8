"""Simple estimators, scored on the test split as the model is. They show whether the model, or the graph, helps."""

from gigl_like.estimators.baselines.labels import Constant, NoGraph
from gigl_like.estimators.baselines.links import CommonNeighbours, Popularity, RecentPopularity
from gigl_like.estimators.run_estimator import RunEstimator

BASELINES: dict[str, type[RunEstimator]] = {
    "majority_class": Constant,
    "mean": Constant,
    "no_graph": NoGraph,
    "popularity": Popularity,
    "recent_popularity": RecentPopularity,
    "common_neighbors": CommonNeighbours,
}
