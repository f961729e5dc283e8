"""The built-in task specs. They use nothing that a user's spec cannot, and can be subclassed."""

from gigl_like.tasks._classification import EdgeClassification, GraphClassification, NodeClassification
from gigl_like.tasks._link_prediction import LinkPrediction
from gigl_like.tasks._pretraining import ContrastivePretraining, MaskedPretraining
from gigl_like.tasks._regression import EdgeRegression, GraphRegression, NodeRegression

__all__ = [
    "ContrastivePretraining",
    "EdgeClassification",
    "EdgeRegression",
    "GraphClassification",
    "GraphRegression",
    "LinkPrediction",
    "MaskedPretraining",
    "NodeClassification",
    "NodeRegression",
]
