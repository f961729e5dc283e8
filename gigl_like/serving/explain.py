"""Why a prediction was made, by Captum's integrated gradients.

Each column of each node and edge in the root's neighbourhood gets a gate, which runs from 0 to 1. At 0 a number is at
its training mean, and a category or a learned vector is absent.
"""

import copy
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gigl_like.config.errors import InputError, import_extra
from gigl_like.config.graph_types import GRAPHS, EdgeType
from gigl_like.estimators.network.network import Network
from gigl_like.nn import Encoder, NodeInputs
from gigl_like.nn.inputs import Input
from gigl_like.sampling.batch.batch import Batch
from gigl_like.tasks.spec import ModelingTaskSpec

_STEPS = 32


@dataclass(frozen=True)
class Explanation:
    """Contributions to `value`, largest in size first. A positive one raised it.

    Attributes:
        value: What is explained: the probability of the predicted class, the predicted number, or a link's score. With
            several label columns, it is that of the first.
        nodes: (node type, id, contribution), for the root and its neighbours. An edge counts for its source.
        columns: (node type or edge type, column, contribution), over all of them.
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


def explain(network: Network, batch: Batch, score: Callable[[Tensor], Tensor] | None, limit: int) -> Explanation:
    """`score` is a link's, from the root's embedding."""
    attributing = import_extra("captum.attr", "explain", "Explaining")
    spec = network.spec
    groups = list(_groups(spec, batch))

    def outputs(*gates: Tensor) -> Tensor:
        masks = {each.owner: gate[0].repeat_interleave(each.widths, dim=1) for each, gate in zip(groups, gates)}
        with _gated(spec, batch, masks) as gated:
            results = spec.infer_batch(gated, batch._data.device)
        if score and results.embeddings is not None:
            return score(results.embeddings).flatten()
        if results.predictions is None or not results.predictions.is_floating_point():
            raise InputError(
                "this model gives no probabilities or numbers for that type, so there is nothing to explain."
            )
        found = results.predictions[0]
        return found.flatten() if found.dim() < 2 else found[0]

    gates = tuple(torch.ones(1, len(each.nodes), len(each.names), device=batch._data.device) for each in groups)
    whole = outputs(*gates)
    target = int(network.decide(whole[None]).flatten()[0]) if network.run.target.label_kind == "classes" else 0
    found = attributing.IntegratedGradients(
        lambda *each: outputs(*each)[target, None] + sum(gate.sum() for gate in each) * 0
    ).attribute(gates, n_steps=_STEPS, internal_batch_size=1)
    graph, columns = batch._data.graph, []
    by_type: dict[str, list[tuple[np.ndarray, np.ndarray]]] = {}
    for each, shares in zip(groups, (each[0].detach().cpu().numpy() for each in found)):
        columns += [
            (str(each.owner).lstrip("/"), name, float(share)) for name, share in zip(each.names, shares.sum(axis=0))
        ]
        if each.owner != GRAPHS:
            by_type.setdefault(each.owner if isinstance(each.owner, str) else each.owner.src, []).append(
                (each.nodes, shares.sum(axis=1))
            )
    nodes = []
    for name, parts in by_type.items():
        numbers, places = np.unique(np.concatenate([each for each, _ in parts]), return_inverse=True)
        totals = np.bincount(places, np.concatenate([each for _, each in parts]))
        best = np.argsort(-np.abs(totals))[:limit]
        nodes += [
            (name, *each) for each in zip(graph.nodes[name].ids.take(numbers[best]).to_pylist(), totals[best].tolist())
        ]
    return Explanation(
        float(whole[target]), *(sorted(each, key=lambda item: -abs(item[2]))[:limit] for each in (nodes, columns))
    )


def _modules(spec: ModelingTaskSpec, kind: type) -> list[Any]:
    return [each for each in spec.model.modules() if isinstance(each, kind)]


def _groups(spec: ModelingTaskSpec, batch: Batch) -> Iterator[_Inputs]:
    """A model that reads `batch.graph` alone has no learned vectors, and only its nodes' inputs are varied."""
    schema, sample = batch._data.graph.schema, batch._closed_sample()
    inputs, encoders = _modules(spec, NodeInputs), _modules(spec, Encoder)

    def group(owner: Any, rows: Tensor, derived: list[tuple[str, int]], learned: Any) -> _Inputs:
        features = schema.root_features(owner)
        widths = [(name, span.stop - span.start) for name, span in features.spans] + derived
        widths += [
            (each.name, table.embedding_dim) for each, table in zip(features.coded, learned.vectors if learned else ())
        ]
        kept = [each for each in widths if each[1]]
        sizes = torch.tensor([width for _, width in kept], device=batch._data.device)
        return _Inputs(owner, rows.cpu().numpy(), [name for name, _ in kept], sizes)

    found = []
    for name, nodes in sample.nodes.items():
        derived = [("(recent activity)", schema.activity_dim(name))]
        if inputs and inputs[0].text:
            derived += [(each, inputs[0].text.width) for each in schema.nodes[name].text]
        found.append(group(name, nodes, derived, inputs[0].types[name] if inputs else None))
    for kind, edges in sample.edges.items() if encoders else ():
        found.append(group(kind, edges.source, [("(age)", schema.age_dim(kind))], encoders[0].edge_inputs.get(kind)))
    if encoders and encoders[0].readout:
        found.append(group(GRAPHS, batch._rows, [], encoders[0].readout.join.inputs))
    return (each for each in found if each.names and len(each.nodes))


@contextmanager
def _gated(spec: ModelingTaskSpec, batch: Batch, masks: dict[Any, Tensor]) -> Iterator[Batch]:
    def gate(owner: Any, module: Any, given: Any, out: Tensor) -> Tensor:
        return out * masks[owner][: len(out)]  # A layer's edges are the first of the sample's.

    gated = copy.copy(batch)
    with ExitStack() as stack:
        for each in _modules(spec, Input):
            if each.owner in masks:
                stack.enter_context(each.register_forward_hook(partial(gate, each.owner)))
        if not _modules(spec, NodeInputs):
            gated._fetched = {name: batch._dense(name) * mask for name, mask in masks.items()}
        yield gated
