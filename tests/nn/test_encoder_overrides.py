"""No fast path goes round what a user has changed in an Encoder."""

import copy

import numpy as np
import pytest
import torch
from in_process import batch_of, fanout, load, random_graph, temporary_job
from torch import nn

from gigl_like.inference.layerwise import Layerwise, can_run_layerwise
from gigl_like.inference.tables import Space
from gigl_like.nn import Encoder, NodeInputs

ROOTS = [1, 4, 7]


def doubled(x):
    return {name: 2 * rows for name, rows in x.items()}


class DoubledInputs(NodeInputs):
    def forward(self, batch):
        return doubled(super().forward(batch))


class DoubledOutputs(Encoder):
    def embed_nodes(self, batch, inputs=None):
        return doubled(super().embed_nodes(batch, inputs))


class Wrapper(nn.Module):
    def __init__(self, layer):
        super().__init__()
        self.layer = layer

    def forward(self, *args):
        return doubled(self.layer(*args))


@pytest.fixture(scope="module", params=[None, 10**9], ids=["ragged", "padded"])
def loaded(request):
    """The fan-outs reach every neighbour."""
    with temporary_job() as job:
        random_graph(job, 0, 12, 20)
        yield load(job, fanout(12, 12), "model_config={norm: layer, out_dim: 8}", budget=request.param)


@pytest.mark.parametrize("change", ["subclass", "hook", "hook on a type", "attribute"])
def test_changed_inputs_are_read(loaded, change):
    config, source = loaded
    encoder, batch = Encoder(config).eval(), batch_of(source, ROOTS)
    assert can_run_layerwise(encoder, source)
    expected = encoder(batch, doubled(encoder.node_inputs(batch)))
    if change == "subclass":
        encoder.node_inputs = DoubledInputs(config)
    elif change == "hook":
        encoder.node_inputs.register_forward_hook(lambda module, args, x: doubled(x))
    elif change == "hook on a type":
        encoder.node_inputs.types["node"].register_forward_hook(lambda module, args, rows: 2 * rows)
    else:
        forward = encoder.node_inputs.forward
        encoder.node_inputs.forward = lambda batch: doubled(forward(batch))
    assert not can_run_layerwise(encoder, source)
    torch.testing.assert_close(encoder(batch_of(source, ROOTS)), expected)


@pytest.mark.parametrize("change", ["embed_nodes", "layers", "hook"])
def test_changed_outputs_are_used_even_where_exact_embeddings_are_at_hand(loaded, change):
    config, source = loaded
    encoder, batch = Encoder(config).eval(), batch_of(source, ROOTS)
    batch._exact = {encoder: Layerwise(source, {"node": np.int32(ROOTS)}, Space(config._config)).embed(encoder)}
    expected = 2 * encoder(batch)
    if change == "embed_nodes":
        encoder.__class__ = DoubledOutputs
    elif change == "layers":
        encoder.layers = nn.ModuleList([encoder.layers[0], Wrapper(encoder.layers[1])])
    else:
        encoder.layers[1].conv.register_forward_hook(lambda module, args, x: doubled(x))
    assert not can_run_layerwise(encoder, source)
    torch.testing.assert_close(encoder(batch), expected)


def test_there_may_be_more_or_fewer_layers_than_hops(loaded):
    config, source = loaded
    encoder = Encoder(config).eval()
    first, last = encoder.layers
    for layers in ([first], [first, last, copy.deepcopy(last)]):
        encoder.layers = nn.ModuleList(layers)
        assert not can_run_layerwise(encoder, source)
        out = encoder(batch_of(source, ROOTS))
        assert out.shape == (3, 8) and len(torch.autograd.grad(out.sum(), list(encoder.layers.parameters())))


def test_a_replaced_norm_is_not_taken_for_a_layer_norm(loaded):
    config, source = loaded
    encoder = Encoder(config).eval()
    activation = encoder.layers[0].activations["node"]
    activation.norm = None
    expected = encoder(batch_of(source, ROOTS))
    activation.norm = nn.BatchNorm1d(8, eps=1e-12).eval()  # Untrained, it changes nothing.
    assert not can_run_layerwise(encoder, source)
    torch.testing.assert_close(encoder(batch_of(source, ROOTS)), expected)
