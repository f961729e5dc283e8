"""The built-in task specs. Each is a `ModelingTaskSpec` that a user's spec can subclass."""

from gigl_like.tasks.classification import EdgeClassification, GraphClassification, NodeClassification
from gigl_like.tasks.completion import KnowledgeGraphCompletion
from gigl_like.tasks.link_prediction import LinkPrediction
from gigl_like.tasks.pretraining import ContrastivePretraining, MaskedPretraining
from gigl_like.tasks.regression import EdgeRegression, GraphRegression, NodeRegression

__all__ = [
    "ContrastivePretraining",
    "EdgeClassification",
    "EdgeRegression",
    "GraphClassification",
    "GraphRegression",
    "KnowledgeGraphCompletion",
    "LinkPrediction",
    "MaskedPretraining",
    "NodeClassification",
    "NodeRegression",
]
