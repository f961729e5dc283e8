"""Simple predictors, scored on the test split as the model is. They show whether the model, or the graph, helps."""

from typing import Any

from gigl_like.tasks.evaluation import defined
from gigl_like.tasks.run import Run


def baselines(run: Run) -> dict[str, dict[str, Any]]:
    """All ranks take part."""
    graph = run.source.data.graph
    if not (count := graph.split_size("test")) or run.labels == "none":
        return {}
    if graph.links:
        from gigl_like.estimators.baselines.links import link_baselines  # It imports SciPy.

        found = link_baselines(run)
    else:
        from gigl_like.estimators.baselines.labels import label_baselines

        found = run.source.ranks.broadcast_object(label_baselines(run) if run.source.ranks.is_first else {})
    return {name: defined(metrics) | {"count": count} for name, metrics in found.items()}
