"""Why a prediction was made. The network is explained by Captum's integrated gradients.

Each column of each node and edge in the root's neighbourhood gets a gate, which runs from 0 to 1. At 0 a number is at
its training mean, and a category or a learned vector is absent.
"""

import copy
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
from gigl_like.nn import Encoder, NodeInputs
from gigl_like.nn.inputs import Input
from gigl_like.sampling.batch.batch import Batch
from gigl_like.sampling.loaders.source import BatchSource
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
        nodes: (node type, id, contribution) through the network, for the root and its neighbours. An edge counts for
            its source.
        columns: (node type or edge type, column, contribution) through the network, over all of them; and (estimator,
            input, contribution) through the others.
    """

    value: float
    nodes: list[tuple[str, Any, float]]
    columns: list[tuple[str, str, float]]


@dataclass(frozen=True)
class _Inputs:
    """Those of one node or edge type."""

    owner: str | EdgeType
    nodes: np.ndarray  # For each row: its node, or its edge's source.
    names: list[str]
    widths: Tensor


Score = Callable[[Tensor], Tensor]  # A link's, from the root's embedding.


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
    nodes: list[tuple[str, Any, float]] = []
    columns: list[tuple[str, str, float]] = []
    if weight:
        nodes, columns = _summed(batch, groups, _attributions(spec, batch, score, groups, output, weight), limit)
    for name, member in blend.members.items():
        contributions = member.contributions(source, part.root_type, part.rows, output)
        columns += [(name, key, blend.weights[name] * share) for key, share in contributions.items() if share]
    for ranked in (nodes, columns):
        ranked.sort(key=lambda item: -abs(item[2]))
    return Explanation(float(values[output]), nodes[:limit], columns[:limit])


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


def _summed(batch: Batch, groups: list[_Inputs], attributions: list[np.ndarray], limit: int) -> tuple[list, list]:
    """By node, and by column."""
    columns = []
    by_type: dict[str, list[tuple[np.ndarray, np.ndarray]]] = {}
    for group, shares in zip(groups, attributions):
        owner = str(group.owner).lstrip("/")
        columns += [(owner, name, float(share)) for name, share in zip(group.names, shares.sum(axis=0))]
        if group.owner != GRAPHS:
            node_type = group.owner if isinstance(group.owner, str) else group.owner.src
            by_type.setdefault(node_type, []).append((group.nodes, shares.sum(axis=1)))
    nodes = []
    for node_type, parts in by_type.items():
        numbers, places = np.unique(np.concatenate([rows for rows, _ in parts]), return_inverse=True)
        totals = np.bincount(places, np.concatenate([shares for _, shares in parts]))
        best = np.argsort(-np.abs(totals))[:limit]
        ids = batch._data.graph.nodes[node_type].ids.take(numbers[best]).to_pylist()
        nodes += [(node_type, node_id, total) for node_id, total in zip(ids, totals[best].tolist())]
    return nodes, columns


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
