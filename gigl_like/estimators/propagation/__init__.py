"""Features and training labels, spread over the graph and read by linear models. It suits few labels best."""

from gigl_like.estimators.propagation.estimator import Propagation

__all__ = ["Propagation"]
