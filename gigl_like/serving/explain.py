"""Why a prediction was made. The network is explained by Captum's integrated gradients.

Each column of each node and edge in the root's neighbourhood gets a gate, which runs from 0 to 1. At 0 a number is at
its training mean, and a category or a learned vector is absent.
"""

import copy
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gigl_like.config.errors import InputError, import_extra
from gigl_like.config.graph_types import GRAPHS, EdgeType
from gigl_like.estimators.blend import NETWORK, Blend
from gigl_like.estimators.label_blend import LabelBlend
from gigl_like.nn import Encoder, NodeInputs
from gigl_like.nn.inputs import Input
from gigl_like.sampling.batch.batch import Batch
from gigl_like.sampling.loaders.source import BatchSource
from gigl_like.serving.occlusion import column_credits, node_credits
from gigl_like.targets.model import Predictions
from gigl_like.tasks.spec import ModelingTaskSpec

_STEPS = 32
_NOTHING = "this model gives no probabilities or numbers for that type, so there is nothing to explain."


@dataclass(frozen=True)
class Explanation:
    """Contributions to `value`, largest in size first. A positive one raised it.

    Attributes:
        value: What is explained: the probability of the predicted class, the predicted number, or a link's score. With
            several label columns, it is that of the first.
        nodes: (node type, id, contribution), for the root and its neighbours. An edge counts for its source.
        columns: (node type or edge type, column, contribution), over all of them.
        inputs: (estimator, input, contribution), for the estimators other than the network. These are the same
            contributions in finer terms, with those of counts and of nearby labels.
    """

    value: float
    nodes: list[tuple[str, Any, float]]
    columns: list[tuple[str, str, float]]
    inputs: list[tuple[str, str, float]]


@dataclass(frozen=True)
class _Inputs:
    """Those of one node or edge type."""

    owner: str | EdgeType
    nodes: np.ndarray  # For each row: its node, or its edge's source.
    names: list[str]
    widths: Tensor


Score = Callable[[Tensor], Tensor]  # A link's, from the root's embedding.
Credits = dict[tuple[Any, Any], float]  # By type, and by node or column.


def explain(blend: Blend, source: BatchSource, batch: Batch, score: Score | None, limit: int) -> Explanation:
    """Each estimator's contributions count by its weight in the blend."""
    spec, weight = blend.network.spec, blend.weights.get(NETWORK, 0)
    part, groups = Predictions(batch._root_type, batch._rows.numpy()), _groups(spec, batch)
    if blend.has_network:
        part = replace(part, predictions=_outputs(spec, batch, score, {}).detach())
    (part,) = blend.blended(source, [part])
    if part.predictions is None:
        raise InputError(_NOTHING)
    values = _of_first_label(part.predictions)
    output = 0
    if blend.run.target.label_kind == "classes":
        output = int(blend.network.decide(part.predictions).flatten()[0])
    by_node: Credits = defaultdict(float)
    by_column: Credits = defaultdict(float)
    if weight:
        for group, shares in zip(groups, _attributions(spec, batch, score, groups, output, weight)):
            _add_shares(group, shares, by_node, by_column)
    inputs = []
    if isinstance(blend, LabelBlend) and blend.members:
        value = partial(_of_members, blend, part, output)
        for node_type, node, credit in node_credits(value, source, batch):
            by_node[node_type, node] += credit
        for owner, column, credit in column_credits(value, source):
            by_column[owner, column] += credit
        for name, member in blend.members.items():
            contributions = member.contributions(source, part.root_type, part.rows, output)
            inputs += [(name, key, blend.weights[name] * share) for key, share in contributions.items() if share]
    stored = source.data.graph.nodes
    nodes = largest([(node_type, node, total) for (node_type, node), total in by_node.items()], limit)
    return Explanation(
        float(values[output]),
        [(node_type, stored[node_type].ids[node].as_py(), total) for node_type, node, total in nodes],
        largest([(str(owner).lstrip("/"), column, total) for (owner, column), total in by_column.items()], limit),
        largest(inputs, limit),
    )


def largest(contributions: list[tuple[str, Any, float]], limit: int) -> list[tuple[str, Any, float]]:
    return sorted(contributions, key=lambda item: -abs(item[2]))[:limit]


def _of_members(blend: LabelBlend, part: Predictions, output: int, source: BatchSource) -> float:
    """What the estimators other than the network add to the explained value."""
    return sum(
        blend.weights[name] * float(_of_first_label(member.predict_rows(source, part.root_type, part.rows))[output])
        for name, member in blend.members.items()
    )


def _outputs(spec: ModelingTaskSpec, batch: Batch, score: Score | None, masks: dict[Any, Tensor]) -> Tensor:
    """The network's predictions, or a link's score, with a first axis for the one root."""
    with _gated(spec, batch, masks) as gated:
        results = spec.infer_batch(gated, batch._data.device)
    if score and results.embeddings is not None:
        return score(results.embeddings).view(1, -1)
    if results.predictions is None or not results.predictions.is_floating_point():
        raise InputError(_NOTHING)
    return results.predictions


def _of_first_label(predictions: Tensor) -> Tensor:
    first = predictions[0]
    return first.flatten() if first.dim() < 2 else first[0]


def _attributions(
    spec: ModelingTaskSpec, batch: Batch, score: Score | None, groups: list[_Inputs], output: int, weight: float
) -> list[np.ndarray]:
    """For each group, [rows, columns]."""

    def explained(*gates: Tensor) -> Tensor:
        masks = {group.owner: gate[0].repeat_interleave(group.widths, dim=1) for group, gate in zip(groups, gates)}
        unused = sum(gate.sum() for gate in gates) * 0  # Captum needs a gradient for every gate.
        return weight * _of_first_label(_outputs(spec, batch, score, masks))[output, None] + unused

    gates = tuple(torch.ones(1, len(group.nodes), len(group.names), device=batch._data.device) for group in groups)
    method = import_extra("captum.attr", "explain", "Explaining").IntegratedGradients(explained)
    return [own[0].detach().cpu().numpy() for own in method.attribute(gates, n_steps=_STEPS, internal_batch_size=1)]


def _add_shares(group: _Inputs, shares: np.ndarray, by_node: Credits, by_column: Credits) -> None:
    for name, share in zip(group.names, shares.sum(axis=0).tolist()):
        by_column[group.owner, name] += share
    if group.owner != GRAPHS:
        node_type = group.owner if isinstance(group.owner, str) else group.owner.src
        for node, share in zip(group.nodes.tolist(), shares.sum(axis=1).tolist()):
            by_node[node_type, node] += share


def _modules(spec: ModelingTaskSpec, module_type: type) -> list[Any]:
    return [module for module in spec.model.modules() if isinstance(module, module_type)]


def _groups(spec: ModelingTaskSpec, batch: Batch) -> list[_Inputs]:
    """A model that reads `batch.graph` alone has no learned vectors, and only its nodes' inputs are varied."""
    schema, sample = batch._data.graph.schema, batch._closed_sample()
    inputs, encoders = _modules(spec, NodeInputs), _modules(spec, Encoder)

    def group(owner: Any, rows: Tensor, derived: list[tuple[str, int]], learned: Any) -> _Inputs:
        features = schema.root_features(owner)
        widths = [(name, span.stop - span.start) for name, span in features.spans] + derived
        if learned:
            widths += [(column.name, table.embedding_dim) for column, table in zip(features.coded, learned.vectors)]
        kept = [(name, width) for name, width in widths if width]
        sizes = torch.tensor([width for _, width in kept], device=batch._data.device)
        return _Inputs(owner, rows.cpu().numpy(), [name for name, _ in kept], sizes)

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
            groups.append(group(GRAPHS, batch._rows, [], encoders[0].readout.join.inputs))
    return [owned for owned in groups if owned.names and len(owned.nodes)]


@contextmanager
def _gated(spec: ModelingTaskSpec, batch: Batch, masks: dict[Any, Tensor]) -> Iterator[Batch]:
    def gate(owner: Any, module: Any, given: Any, out: Tensor) -> Tensor:
        return out * masks[owner][: len(out)]  # A layer's edges are the first of the sample's.

    gated = copy.copy(batch)
    with ExitStack() as stack:
        for input_module in _modules(spec, Input):
            if input_module.owner in masks:
                stack.enter_context(input_module.register_forward_hook(partial(gate, input_module.owner)))
        if not _modules(spec, NodeInputs):
            gated._fetched = {name: batch._dense(name) * mask for name, mask in masks.items()}
        yield gated
