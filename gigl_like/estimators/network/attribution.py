"""Credits the network's inputs, by Captum's integrated gradients.

Each column of each node and edge in a batch's sample gets a gate, which runs from 0 to 1. At 0 a number is at its
training mean, and a category or a learned vector is absent.
"""

import copy
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gigl_like.config.errors import InputError, import_extra
from gigl_like.config.graph_types import GRAPHS, EdgeType, RootType
from gigl_like.nn import Encoder, NodeInputs
from gigl_like.nn.inputs import Input
from gigl_like.sampling.batch.batch import Batch
from gigl_like.sampling.batch.edge_batch import EdgeBatch
from gigl_like.sampling.batch.tensors import GraphTensors
from gigl_like.tasks.spec import ModelingTaskSpec

_STEPS = 32
NOTHING = "this model gives no probabilities or numbers for that type, so there is nothing to explain."

Score = Callable[[Tensor], Tensor]  # A link's, from the root's embedding.


@dataclass(frozen=True, eq=False)
class InputGroup:
    """The inputs of one node or edge type. A root that is an edge or a graph has a group of its own."""

    owner: RootType
    nodes: np.ndarray  # For each row: its node, or its edge's source. It is empty for the roots' own group.
    size: int
    names: list[str]
    widths: Tensor
    root_module: nn.Module | None = None  # What reads the roots' own group.


class GatedTensors(GraphTensors):
    """With no whole table on offer, every input passes where it can be varied."""

    def table(self, array: np.ndarray) -> None:
        return None


def require_captum() -> Any:
    return import_extra("captum.attr", "explain", "Explaining")


def of_first_label(predictions: Tensor) -> Tensor:
    """[roots, classes], or [roots, numbers] whose first is the first label's."""
    return predictions[:, 0] if predictions.dim() > 2 else predictions.reshape(len(predictions), -1)


def network_outputs(
    spec: ModelingTaskSpec, batch: Batch, score: Score | None, masks: dict[InputGroup, Tensor]
) -> Tensor:
    """Its predictions, or a link's score, with a first axis for the roots."""
    with _gated(spec, batch, masks) as gated:
        results = spec.infer_batch(gated, batch._data.device)
    if score and results.embeddings is not None:
        return score(results.embeddings).view(1, -1)
    if results.predictions is None or not results.predictions.is_floating_point():
        raise InputError(NOTHING)
    return results.predictions


def attributions(
    spec: ModelingTaskSpec,
    batch: Batch,
    groups: Sequence[InputGroup],
    outputs: np.ndarray,
    score: Score | None = None,
) -> list[np.ndarray]:
    """For each group, [rows, columns]. `outputs` has each root's class. Several roots must share no node."""
    device = batch._data.device
    chosen = torch.arange(len(outputs), device=device), torch.tensor(outputs, device=device)

    def explained(*gates: Tensor) -> Tensor:
        masks = {group: gate[0].repeat_interleave(group.widths, dim=1) for group, gate in zip(groups, gates)}
        unused = sum(gate.sum() for gate in gates) * 0  # Captum needs a gradient for every gate.
        return of_first_label(network_outputs(spec, batch, score, masks))[chosen].sum()[None] + unused

    gates = tuple(torch.ones(1, group.size, len(group.names), device=device) for group in groups)
    if not gates:
        return []
    shares = require_captum().IntegratedGradients(explained).attribute(gates, n_steps=_STEPS, internal_batch_size=1)
    return [own[0].detach().cpu().numpy() for own in shares]


def input_groups(spec: ModelingTaskSpec, batch: Batch) -> list[InputGroup]:
    """A model that reads `batch.graph` alone has no learned vectors, and only its nodes' inputs are varied."""
    schema, sample = batch._data.graph.schema, batch._closed_sample()
    inputs, encoders = _modules(spec, NodeInputs), _modules(spec, Encoder)

    def group(owner: Any, nodes: Tensor | None, derived: list[tuple[str, int]], learned: Any) -> InputGroup:
        features = schema.root_features(owner)
        widths = [(name, span.stop - span.start) for name, span in features.spans] + derived
        if learned:
            widths += [(column.name, table.embedding_dim) for column, table in zip(features.coded, learned.vectors)]
        names = [name for name, width in widths if width]
        sizes = torch.tensor([width for _, width in widths if width], device=batch._data.device)
        if nodes is None:
            return InputGroup(owner, np.empty(0, np.int32), len(batch), names, sizes, learned)
        return InputGroup(owner, nodes.cpu().numpy(), len(nodes), names, sizes)

    groups = []
    for name, nodes in sample.nodes.items():
        derived = [("(recent activity)", schema.activity_dim(name))]
        if inputs and inputs[0].text:
            derived += [(column, inputs[0].text.width) for column in schema.nodes[name].text]
        groups.append(group(name, nodes, derived, inputs[0].types[name] if inputs else None))
    if encoders:
        for edge_type, edges in sample.edges.items():
            derived = [("(age)", schema.age_dim(edge_type))]
            learned = encoders[0].edge_inputs.get(edge_type)
            derived.append(("(direction)", int(getattr(learned, "has_direction", False))))
            groups.append(group(edge_type, edges.source, derived, learned))
        if encoders[0].readout:
            groups.append(group(GRAPHS, None, [], encoders[0].readout.join.inputs))
        if isinstance(batch, EdgeBatch):
            groups.append(group(EdgeType(*batch.edge_type), None, [], encoders[0].pairs.types[batch.edge_type].inputs))
    return [owned for owned in groups if owned.names and owned.size]


def _modules(spec: ModelingTaskSpec, module_type: type) -> list[Any]:
    return [module for module in spec.model.modules() if isinstance(module, module_type)]


@contextmanager
def _gated(spec: ModelingTaskSpec, batch: Batch, masks: dict[InputGroup, Tensor]) -> Iterator[Batch]:
    def gate(mask: Tensor, module: Any, given: Any, out: Tensor) -> Tensor:
        return out * mask[: len(out)]  # A layer's edges are the first of the sample's.

    gated = copy.copy(batch)
    of_roots = {group.root_module: mask for group, mask in masks.items() if group.root_module}
    by_owner = {group.owner: mask for group, mask in masks.items() if not group.root_module}
    with ExitStack() as stack:
        for module in _modules(spec, Input):
            if (mask := of_roots.get(module, by_owner.get(module.owner))) is not None:
                stack.enter_context(module.register_forward_hook(partial(gate, mask)))
        if not _modules(spec, NodeInputs):
            gated._fetched = {str(name): batch._dense(str(name)) * mask for name, mask in by_owner.items()}
        yield gated
