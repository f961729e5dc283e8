"""The built-in task specs. They use nothing that a user's spec cannot, and can be subclassed."""

from gigl_like.tasks._link_prediction import LinkPrediction
from gigl_like.tasks._node_classification import NodeClassification
from gigl_like.tasks._node_regression import NodeRegression

__all__ = ["LinkPrediction", "NodeClassification", "NodeRegression"]
