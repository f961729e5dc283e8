"""With all neighbours, each built-in conv on hop blocks equals its PyG counterpart on the whole graph."""

from unittest.mock import patch

import numpy as np
import pytest
import torch
import torch_geometric.nn as pyg
from hypothesis import given, settings
from hypothesis import strategies as st
from in_process import batch_of, fanout, load, random_graph, temporary_job
from torch import nn
from torch.func import functional_call

from gigl_like.config.graph_types import EdgeType
from gigl_like.inference.layerwise import Layerwise
from gigl_like.inference.tables import Space
from gigl_like.nn import Encoder, sum_convs

KIND = EdgeType("node", "to", "node")
CONVS = ["sage", "gcn", "gin", "gine", "gat", "gatv2", "transformer", "hgt"]
DIRECTED = "shared_config.is_graph_directed"


def whole_graph(name, ours, x, edge_index, edge_attr, weight):
    """A fresh PyG conv, run with our layer's parameters so that gradients reach them."""
    dim, has_attr = x.shape[1], edge_attr is not None
    if name in ("sage", "gcn", "gin", "gine"):
        matrix, bias = ours.neighbours[KIND].weight, ours.biases["node"][0]
        out = len(bias)
    if name == "sage":
        named = {"lin_l.weight": matrix, "lin_l.bias": bias, "lin_r.weight": ours.roots["node"].weight}
        return functional_call(pyg.SAGEConv(dim, out), named, (x, edge_index), strict=True)
    if name == "gcn":
        return functional_call(
            pyg.GCNConv(dim, out), {"lin.weight": matrix, "bias": bias}, (x, edge_index, weight), strict=True
        )
    if name in ("gin", "gine"):
        mlp, last = nn.Sequential(nn.Linear(dim, out), nn.ReLU(), nn.Linear(out, out)), ours.outputs["node"]
        named = {"nn.0.weight": matrix, "nn.0.bias": bias, "nn.2.weight": last.weight, "nn.2.bias": last.bias}
        if name == "gin":
            return functional_call(pyg.GINConv(mlp), named, (x, edge_index))
        if not has_attr:
            return functional_call(pyg.GINEConv(mlp), named, (x, edge_index, torch.zeros(edge_index.shape[1], dim)))
        named |= {"lin.weight": ours.edges[KIND].weight, "lin.bias": ours.edges[KIND].bias}
        return functional_call(pyg.GINEConv(mlp, edge_dim=2), named, (x, edge_index, edge_attr))
    if name == "hgt":
        root = ours.roots["node"](x) if "node" in ours.roots else 0
        return ours.conv({"n0": x}, {("n0", "e0", "n0"): edge_index})["n0"] + root
    conv_class = {"gat": pyg.GATConv, "gatv2": pyg.GATv2Conv, "transformer": pyg.TransformerConv}[name]
    own = ours.relations[KIND] if name == "gat" else ours.convs[KIND]
    conv = conv_class(
        dim, len(own.bias) // 4 if name == "gat" else own.out_channels, heads=4, edge_dim=2 if has_attr else None
    )
    return functional_call(conv, dict(own.named_parameters()), (x, edge_index, edge_attr), strict=True)


def gradients(encoder, out, direction):
    grads = torch.autograd.grad((out * direction).sum(), list(encoder.parameters()), materialize_grads=True)
    return dict(zip(dict(encoder.named_parameters()), grads))


@pytest.mark.parametrize("name", CONVS)
@settings(max_examples=10)
@given(
    seed=st.integers(0, 10**6),
    count=st.integers(2, 14),
    density=st.integers(0, 4),
    hops=st.integers(1, 3),
    extra=st.booleans(),
    directed=st.booleans(),
    projects=st.booleans(),
)
def test_blocks_equal_pyg_on_the_whole_graph(name, seed, count, density, hops, extra, directed, projects):
    has_attr, has_weight = extra and name in ("gine", "gat", "gatv2", "transformer"), extra and name == "gcn"
    with temporary_job() as job, patch.object(sum_convs, "_should_project", lambda *sizes: projects):
        x, edges = random_graph(job, seed, count, density * count, has_attr, has_weight)
        config, source = load(job, f"model_config.conv.name={name}", fanout(*[-1] * hops), f"{DIRECTED}={directed}")
        if not directed:
            back = edges["src"] != edges["dst"]
            swapped = edges | {"src": edges["dst"], "dst": edges["src"]}
            edges = {key: torch.cat([edges[key], swapped[key][back]]) for key in edges}
        torch.manual_seed(seed)
        encoder = Encoder(config)
        for parameter in encoder.parameters():
            nn.init.normal_(parameter, std=0.3)
        edge_index = torch.stack([edges["src"], edges["dst"]])
        edge_attr = torch.stack([edges["e1"], edges["e2"]], dim=1) if has_attr else None
        for depth, layer in enumerate(encoder.layers):
            x = whole_graph(
                name, layer.conv, x.relu() if depth else x, edge_index, edge_attr, edges["w"] if has_weight else None
            )
        roots = np.random.default_rng(seed).permutation(count)[: 1 + seed % count]
        ours, direction = encoder(batch_of(source, roots)), torch.randn(len(roots), 4)
        close = {"atol": 2e-4 * max(1, float(x.detach().abs().max())), "rtol": 1e-3}
        torch.testing.assert_close(ours, x[roots], **close)
        torch.testing.assert_close(
            gradients(encoder, ours, direction), gradients(encoder, x[roots], direction), **close
        )
        exact = Layerwise(source, {"node": np.sort(roots).astype(np.int32)}, Space(config._config)).embed(
            encoder.eval()
        )["node"]
        torch.testing.assert_close(exact[roots], x[roots], **close)


@pytest.mark.parametrize("name", CONVS)
@settings(max_examples=5)
@given(seed=st.integers(0, 10**6), directed=st.booleans(), learned=st.booleans())
def test_heterogeneous_blocks_disjoint_samples_and_layerwise_agree(name, seed, directed, learned):
    with temporary_job() as job:
        random_graph(job, seed, 9, 14, edge_features=True, weights=True, two_types=True)
        if learned:
            del job.dataset["nodes"]["item"]["features"]
        model = f"model_config={{conv: {{name: {name}}}, norm: layer, residual: true, dropout: 0.3}}"
        config, source = load(job, model, fanout(-1, -1), f"{DIRECTED}={directed}")
        encoder = Encoder(config).eval()
        everything = {
            node_type: np.arange(len(nodes), dtype=np.int32) for node_type, nodes in source.data.graph.nodes.items()
        }
        for node_type, exact in Layerwise(source, everything, Space(config._config)).embed(encoder).items():
            alone = torch.cat(
                [encoder(batch_of(source, [root], node_type=node_type)) for root in everything[node_type]]
            )
            for sampled in (
                alone,
                encoder(batch_of(source, everything[node_type], disjoint=True, node_type=node_type)),
            ):
                torch.testing.assert_close(sampled, exact, atol=1e-4, rtol=1e-4)


def test_plain_sage_is_pygs_graphsage(job):
    x, edges = random_graph(job, 0, 12, 40)
    config, source = load(job, fanout(-1, -1, -1), f"{DIRECTED}=true")
    encoder, theirs = Encoder(config), pyg.GraphSAGE(5, 8, 3, 4)
    assert sum(weight.numel() for weight in encoder.parameters()) == sum(
        weight.numel() for weight in theirs.parameters()
    )
    for layer, conv in zip(encoder.layers, theirs.convs):
        conv.lin_l.weight, conv.lin_r.weight = layer.conv.neighbours[KIND].weight, layer.conv.roots["node"].weight
        conv.lin_l.bias = layer.conv.biases["node"][0]
    torch.testing.assert_close(
        encoder(batch_of(source, range(12))), theirs(x, torch.stack([edges["src"], edges["dst"]]))
    )


@pytest.mark.parametrize("name", ["gcn", "gin", "gine"])
def test_a_sampled_sum_has_the_size_of_the_whole_sum(job, name):
    job.write("nodes.csv", "id,x,y,split\n0,2,0,train\n" + "".join(f"{leaf},1,1,train\n" for leaf in range(1, 41)))
    job.write("edges.csv", {"src": range(1, 41), "dst": [0] * 40})
    config, few = load(job, f"model_config.conv.name={name}", fanout(3))
    _, every = load(job, fanout(-1))
    encoder = Encoder(config)
    torch.testing.assert_close(encoder(batch_of(few, [0])), encoder(batch_of(every, [0])))


@pytest.mark.parametrize("two_types", [False, True])
@pytest.mark.parametrize(
    "conv",
    [
        "GCNConv",
        "TAGConv",
        "SGConv",
        "GraphConv",
        "EdgeConv",
        "GINConv",
        "RGCNConv",
        "SAGEConv, args: {aggr: max}",
        "ChebConv, args: {K: 2}",
        "APPNP, args: {K: 2, alpha: 0.1}",
        "HANConv",
    ],
)
def test_pyg_convs_by_class_path_train(job, conv, two_types):
    random_graph(job, 1, 10, 25, edge_features=True, weights=True, two_types=two_types)
    config, source = load(job, f"model_config.conv={{name: torch_geometric.nn.{conv}}}", fanout(3, 3))
    encoder = Encoder(config)
    out = encoder(batch_of(source, [1, 4, 7]))
    assert out.shape == (3, 4)
    assert any(gradient.abs().sum() > 0 for gradient in gradients(encoder, out, torch.randn(3, 4)).values())


def test_a_conv_that_reads_degrees_gets_the_whole_sample(job):
    random_graph(job, 2, 20, 40)
    config, source = load(job, "model_config.conv.name=torch_geometric.nn.GCNConv", fanout(2, 2))
    encoder, batch = Encoder(config), batch_of(source, [3, 5])
    first, second = (layer.conv.conv for layer in encoder.layers)
    expected = second(first(batch.graph.x, batch.graph.edge_index).relu(), batch.graph.edge_index)
    torch.testing.assert_close(encoder(batch), expected[batch.root_node_indices])
