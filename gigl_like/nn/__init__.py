"""Modules that build a task spec's model from the config."""

from gigl_like.nn.encoder import Encoder
from gigl_like.nn.inputs import EdgeInputs, NodeInputs
from gigl_like.nn.softmax import masked_logsumexp

__all__ = ["EdgeInputs", "Encoder", "NodeInputs", "masked_logsumexp"]
