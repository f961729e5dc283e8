"""`lightgcn` equals PyG's LightGCN on the whole graph, however it is run, and refuses the settings that it lacks."""

import numpy as np
import pytest
import torch
import torch_geometric.nn as pyg
from harness import assert_close
from hypothesis import given, settings
from hypothesis import strategies as st
from in_process import batch_of, fanout, link_batches, load, random_graph, temporary_job
from link_jobs import as_shop, purchases

import gigl_like as gl
from gigl_like.config.errors import InputError
from gigl_like.inference.layerwise import Layerwise
from gigl_like.inference.tables import Space
from gigl_like.nn import Encoder

LIGHTGCN = "model_config.conv.name=lightgcn"
EQUAL_WIDTHS = "model_config.out_dim=8"
DIRECTED = "shared_config.is_graph_directed"


def inputs_of(encoder, source):
    """By type, the inputs of all nodes in the store's order."""
    return {
        name: encoder.node_inputs._rows(source.data, name, torch.arange(len(nodes), dtype=torch.int32))
        for name, nodes in source.data.graph.nodes.items()
    }


def pyg_lightgcn(x, edge_index, hops, weight=None):
    model = pyg.LightGCN(*x.shape, num_layers=hops)
    del model.embedding.weight
    model.embedding.weight = x  # So that gradients reach our parameters.
    return model.get_embedding(edge_index, weight)


def dense_lightgcn(x, graph, hops):
    """A normalised matrix for each edge type. Between two types, a source's degree is its out-degree."""
    matrices = {}
    for edge_type, edges in graph.edges.items():
        matrix = np.zeros((len(x[edge_type.dst]), len(x[edge_type.src])), np.float32)
        destinations = np.repeat(np.arange(len(matrix)), np.diff(edges.indptr))
        np.add.at(matrix, (destinations, edges.source), 1 if edges.weight is None else edges.weight)
        degrees = np.outer(matrix.sum(axis=1), matrix.sum(axis=1 if edge_type.src == edge_type.dst else 0))
        matrices[edge_type] = torch.from_numpy(matrix / np.sqrt(np.where(degrees > 0, degrees, np.inf)))
    layers = [x]
    for _ in range(hops):
        current = {name: torch.zeros_like(rows) for name, rows in x.items()}
        for edge_type, matrix in matrices.items():
            current[edge_type.dst] = current[edge_type.dst] + matrix @ layers[-1][edge_type.src]
        layers.append(current)
    return {name: torch.stack([layer[name] for layer in layers]).mean(dim=0) for name in x}


def assert_same_with_gradients(encoder, ours, expected):
    direction = torch.randn_like(ours)
    gradients = [
        torch.autograd.grad(out, list(encoder.parameters()), direction, retain_graph=True, materialize_grads=True)
        for out in (ours, expected)
    ]
    torch.testing.assert_close(ours, expected, atol=1e-5, rtol=1e-4)
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


def assert_every_path_gives(expected, encoder, config, source):
    """In shared and separate samples, and layer by layer, for every other node of each type."""
    for name, rows in expected.items():
        roots = np.arange(0, len(rows), 2, dtype=np.int32)
        for disjoint in (False, True):
            ours = encoder(batch_of(source, roots, disjoint=disjoint, node_type=name))
            assert_same_with_gradients(encoder, ours, rows[roots])
        exact = Layerwise(source, {name: roots}, Space(config._config)).embed(encoder)[name]
        torch.testing.assert_close(exact[roots], rows[roots], atol=1e-5, rtol=1e-4)


@settings(max_examples=15)
@given(
    seed=st.integers(0, 10**6),
    count=st.integers(2, 14),
    density=st.integers(1, 4),
    hops=st.integers(1, 3),
    weights=st.booleans(),
    directed=st.booleans(),
)
def test_one_node_type_equals_pyg(seed, count, density, hops, weights, directed):
    with temporary_job() as job:
        _, edges = random_graph(job, seed, count, density * count, weights=weights)
        del job.nodes["features"]
        config, source = load(job, LIGHTGCN, EQUAL_WIDTHS, fanout(*[-1] * hops), f"{DIRECTED}={directed}")
        edge_index, weight = torch.stack([edges["src"], edges["dst"]]), edges["w"]
        if not directed:
            back = edges["src"] != edges["dst"]
            edge_index = torch.cat([edge_index, edge_index.flip(0)[:, back]], dim=1)
            weight = torch.cat([weight, weight[back]])
        encoder = Encoder(config)
        expected = pyg_lightgcn(inputs_of(encoder, source)["node"], edge_index, hops, weight if weights else None)
        assert_every_path_gives({"node": expected}, encoder, config, source)


def shop_in_pyg(encoder, source, pairs, hops):
    """Users and then items as the nodes of one graph, whose edges are `pairs` of their numbers, both ways."""
    x = inputs_of(encoder, source)
    edge_index = torch.tensor(sorted(pairs)).t() + torch.tensor([[0], [len(x["user"])]])
    both_ways = torch.cat([edge_index, edge_index.flip(0)], dim=1)
    embeddings = pyg_lightgcn(torch.cat([x["user"], x["item"]]), both_ways, hops)
    return {"user": embeddings[: len(x["user"])], "item": embeddings[len(x["user"]) :]}


def training_pairs(graph, columns):
    users, items = (graph.nodes[name].ids.to_pylist() for name in ("user", "item"))
    rows = zip(columns["src"], columns["dst"], columns["split"])
    return {(users.index(user), items.index(item)) for user, item, split in rows if split == "train"}


@pytest.mark.parametrize("hops", [1, 2, 3])
def test_users_and_items_equal_pyg_and_have_only_their_vectors_to_learn(job, hops):
    as_shop(job)
    job.write("edges.csv", columns := purchases())
    config, source = load(job, LIGHTGCN, EQUAL_WIDTHS, fanout(*[-1] * hops))
    encoder = Encoder(config)
    assert set(encoder.state_dict()) == {f"node_inputs.types.<{name}>.vectors.0.weight" for name in ("user", "item")}
    expected = shop_in_pyg(encoder, source, training_pairs(source.data.graph, columns), hops)
    assert_every_path_gives(expected, encoder, config, source)


def test_a_training_batch_has_the_degrees_of_the_graph_without_its_links(job):
    as_shop(job)
    job.write("edges.csv", columns := purchases())
    sets = (LIGHTGCN, EQUAL_WIDTHS, fanout(-1, -1), "trainer_config.batch_size=32")
    (config, source), batch = load(job, *sets), link_batches(job, *sets)[0]
    encoder, nodes = Encoder(config), batch._closed_sample().nodes
    users, candidates = nodes["user"][batch.root_node_indices], nodes["item"][batch.candidate_indices]
    hidden = set(zip(users.tolist(), candidates[batch.positives].tolist()))
    expected = shop_in_pyg(encoder, source, training_pairs(source.data.graph, columns) - hidden, 2)
    expected_rows = torch.cat([expected["user"][users], expected["item"][candidates]])
    assert_same_with_gradients(encoder, torch.cat(encoder(batch)), expected_rows)


@settings(max_examples=15)
@given(seed=st.integers(0, 10**6), hops=st.integers(1, 3), directed=st.booleans(), is_looped=st.booleans())
def test_several_types_with_features_equal_dense_matrices(seed, hops, directed, is_looped):
    with temporary_job() as job:
        random_graph(job, seed, 9, 14, edge_features=True, weights=True, two_types=True)
        del job.dataset["nodes"]["item"]["features"]
        if not is_looped:  # In a directed graph, no edge then leads to `node`.
            job.dataset["edges"].remove(job.edges)
        config, source = load(job, LIGHTGCN, fanout(*[-1] * hops), f"{DIRECTED}={directed}")
        encoder = Encoder(config)
        maps = encoder.layers[0].conv.input_maps
        x = {name: rows @ maps[name].weight.t() for name, rows in inputs_of(encoder, source).items()}
        assert_every_path_gives(dense_lightgcn(x, source.data.graph, hops), encoder, config, source)


def test_features_as_wide_as_the_embedding_still_have_a_map_to_learn(job):
    random_graph(job, 0, 9, 14)
    config, _ = load(job, LIGHTGCN, fanout(-1, -1), "model_config={hidden_dim: 5, out_dim: 5}")
    assert [weight.shape for weight in Encoder(config).parameters()] == [(5, 5)]


def test_a_sampled_sum_has_the_size_of_the_whole_sum(job):
    job.write("nodes.csv", "id,x,y,split\n0,2,0,train\n" + "".join(f"{leaf},1,1,train\n" for leaf in range(1, 41)))
    job.write("edges.csv", {"src": range(1, 41), "dst": [0] * 40})
    (config, few), (_, every) = load(job, LIGHTGCN, fanout(3)), load(job, fanout(-1))
    encoder = Encoder(config)
    torch.testing.assert_close(encoder(batch_of(few, [0])), encoder(batch_of(every, [0])))


@pytest.mark.parametrize("features", [["x"], []])
def test_a_padded_sample_gives_what_a_ragged_one_does(job, features):
    """Given a memory budget, a CPU pads its samples as a GPU does."""
    random_graph(job, 0, 14, 40, weights=True, two_types=True)
    job.nodes["features"] = features
    sets = (LIGHTGCN, EQUAL_WIDTHS, fanout(2, 2, 2))
    (config, ragged), (_, padded) = load(job, *sets), load(job, *sets, budget=10**9)
    encoder, batch = Encoder(config), batch_of(padded, [5, 2, 13])
    assert batch._draw_padded
    assert_same_with_gradients(encoder, encoder(batch), encoder(batch_of(ragged, [5, 2, 13])))


@pytest.mark.parametrize(
    ("setting", "problem"),
    [
        ("model_config.dropout=0.1", "lightgcn has no dropout. Remove dropout, set it to 0"),
        ("model_config={norm: layer}", "lightgcn has no layer norm. Remove norm, set it to none"),
        ("model_config.residual=true", "lightgcn has no skip connections. Remove residual, set it to false"),
        ("model_config.conv.args.heads=2", "has no argument"),
    ],
)
def test_what_it_cannot_honour_is_refused(job, setting, problem):
    with pytest.raises(InputError, match=problem):
        Encoder(load(job, "model_config.conv.name=LightGCN", fanout(2), setting)[0])


def test_a_link_job_learns_and_is_served_as_written(job):
    as_shop(job)
    job.write("edges.csv", purchases())
    job.config["model_config"]["conv"] = {"name": "lightgcn"}
    job.config["trainer_config"]["num_epochs"] = 30
    job.dataset["sampling"] = {"num_neighbors": [-1, -1]}
    job.run()
    assert job.json("metrics.json")["test"]["recall@10"] > 0.8  # Chance gives under 0.3.
    exact = job.embeddings("user")
    served = gl.Predictor(job.save(), device="cpu").predict(list(exact), node_type="user")
    assert_close({user: own.embedding for user, own in zip(exact, served)}, exact)
    job.infer("inferencer_config.mode=sampled")
    assert_close(job.embeddings("user"), exact)


def test_neither_a_tasks_defaults_nor_a_warm_start_turn_on_what_it_lacks(job):
    job.communities()
    job.train("model_config.conv.name=sage", "shared_config.output_dir=sage")
    job.run(LIGHTGCN, "trainer_config.warm_start_uri=sage/model")
    resolved = (job.out / "model/config.yaml").read_text()
    assert all(f"  {line}\n" in resolved for line in ("dropout: 0.0", "norm: none", "residual: false"))
    again = ("trainer_config.warm_start_uri=out/model", "shared_config.output_dir=again", "model_config.dropout=0.5")
    assert "lightgcn has no dropout" in job.refused(*again, command="trainer")
