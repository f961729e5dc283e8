"""Graph tasks, from tables and from SMILES."""

import numpy as np
import pyarrow.parquet as pq
import pytest
import torch
import torch_geometric.nn as pyg
from graph_jobs import RINGS, table_graphs, use_graphs
from harness import assert_close
from hypothesis import given
from hypothesis import strategies as st
from in_process import fanout, load, temporary_job
from torch_geometric.data import Batch

from gigl_like.config.graph_types import GRAPHS
from gigl_like.nn import Encoder, edge_messages
from gigl_like.nn.terms import Term
from gigl_like.targets import target_of


def molecules(job, **more):
    """`y` is whether a molecule has chlorine, and `size` its chain's length."""
    rows = [
        (end + "C" * size + ring, end == "Cl", size + 0.5) for ring in RINGS for size in range(4) for end in ("Cl", "O")
    ]
    job.write("molecules.csv", dict(zip(("smiles", "y", "size"), map(list, zip(*rows)))))
    use_graphs(job, {"uri": "molecules.csv", "smiles": "smiles"} | more)


def results(job):
    return {row["id"]: row for row in pq.read_table(job.out / "inference/graphs").to_pylist()}


@given(st.integers(0, 99), st.lists(st.integers(0, 5), min_size=2, max_size=6).filter(any))
def test_a_batch_is_what_pyg_collates_and_a_graphs_result_is_its_own(seed, sizes):
    with temporary_job() as job:
        graphs = table_graphs(job, seed, sizes)
        config, source = load(job, fanout(-1, -1), "model_config={conv: gine, readout: [sum, mean, attention]}")
        rows, encoder = np.random.default_rng(seed).permutation(len(sizes)), Encoder(config)
        target = target_of(config._config, source.data.graph)
        batch = target.batch(source, GRAPHS, rows, "classes", 0, False, {})
        ours, theirs = batch.graph, Batch.from_data_list([graphs[row] for row in rows])
        assert torch.equal(ours.x, theirs.x) and torch.equal(ours.batch, theirs.batch)
        edges = [sorted(torch.cat([each.edge_index.T, each.edge_attr], 1).tolist()) for each in (ours, theirs)]
        assert edges[0] == edges[1] and batch.labels.tolist() == (rows % 2).tolist()
        alone = torch.cat([encoder(target.batch(source, GRAPHS, row[None], None, 0, True, {})) for row in rows])
        torch.testing.assert_close(encoder(batch), alone, atol=1e-5, rtol=1e-4)
        nodes = encoder.embed_nodes(batch)["node"].relu()
        pooled = [pyg.global_add_pool(nodes, ours.batch, len(rows)) / max(np.mean(sizes), 1)]
        pooled.append(pyg.global_mean_pool(nodes, ours.batch, len(rows)))
        pooled.append(pyg.AttentionalAggregation(encoder.readout.gates["node"])(nodes, ours.batch, dim_size=len(rows)))
        expected = encoder.readout.join.nodes(torch.cat(pooled, dim=1))
        torch.testing.assert_close(encoder(batch), expected, atol=1e-5, rtol=1e-4)


@given(st.integers(0, 999), st.integers(1, 600), st.booleans(), st.booleans())
def test_fused_edge_messages_and_their_gradients_are_the_plain_ones(seed, count, has_own, has_coef):
    torch.manual_seed(seed)
    ptr = torch.cat([torch.zeros(1).long(), torch.randint(4, (count,)).cumsum(0)])
    col, edge_x = torch.randint(count, (ptr[-1],)).int(), torch.randn(ptr[-1], 3).relu()
    x, weight, bias = (torch.randn(shape, requires_grad=True) for shape in ((count, 5), (5, 3), (5,)))
    coef, scale = torch.rand(len(col)) if has_coef else None, torch.rand(count)
    own = (torch.randperm(count).int(), torch.rand(count)) if has_own else ()
    fused = edge_messages.message_sums(Term(x, ptr, col, coef, scale, *own), edge_x, weight, bias)
    messages = (x[col] + edge_x @ weight.T + bias).relu() * (coef[:, None] if has_coef else 1)
    plain = torch.zeros(count, 5).index_add(0, torch.repeat_interleave(ptr.diff()), messages) * scale[:, None]
    plain = plain + x[own[0]] * own[1][:, None] if has_own else plain
    grad = torch.randn(count, 5)
    found = [(each, *torch.autograd.grad(each, (x, weight, bias), grad)) for each in (fused, plain)]
    torch.testing.assert_close(*found, atol=1e-3, rtol=1e-4)


def test_molecules_are_learned_and_bad_smiles_shift_nothing(job):
    molecules(job, morgan_bits=64, features=["size"])
    job.config["model_config"]["hidden_dim"] = 32
    job.run(
        "trainer_config={num_epochs: 30, should_run_baselines: true}", "inferencer_config.embedding_formats=[npy, tsv]"
    )
    first, metrics = results(job), job.scores()
    assert list(first) == list(range(80)) and metrics["test"]["roc_auc"] > 0.9
    assert list(metrics["baselines"]) == ["majority_class", "no_graph"]
    vectors = np.array([each["embedding"] for each in first.values()], np.float32)
    assert np.array_equal(np.load(job.out / "inference/npy/graphs/embeddings.npy"), vectors)
    assert (job.out / "inference/npy/graphs/ids.txt").read_text().split() == list(map(str, first))
    assert np.array_equal(np.loadtxt(job.out / "inference/tsv/graphs/part-00000.tsv", np.float32)[:, 1:], vectors)
    bad = ["C1CC", "", "CC O", "CC\u00e9C", "C(C)(C)(C)(C)C"]
    job.write("new.csv", {"smiles": [*bad, "Clc1ccccc1", "C", "[Na+].[Cl-]"], "size": [0.5] * 8})
    log = job.infer("dataset_config.graphs.uri=new.csv")
    assert "5 SMILES" in log
    assert list(results(job)) == [5, 6, 7]
    assert_close({"": results(job)[5]["probabilities"]}, {"": first[0]["probabilities"]})


def test_a_blank_smiles_keeps_its_number(job):
    molecules(job)
    job.train()
    for text in (
        "smiles\nCCO\n\nCCC\nxx\nC\n",
        'smiles\nCCO\n""\nCCC\nxx\nC',
        "smiles,n\nCCO,1\n,\nCCC,2\nxx,3\nC,4\n\n",
    ):
        job.write("molecules.csv", text)
        job.infer()
        assert list(results(job)) == [0, 2, 4]


def test_scaffolds_go_largest_first_and_ties_to_the_later_one(job):
    smiles = [
        "CC1CC1",
        "C1CCC1",
        "c1ccccc1",
        "Cc1ccccc1",
        "bad",
        "Oc1ccccc1",
        "CCC",
        "O",
        "C1CCCC1",
        "C1CCOC1",
        "C1CCCCC1",
    ]
    job.write("molecules.csv", {"name": [f"m{9 - row}" for row in range(11)], "smiles": smiles, "y": np.arange(11) % 2})
    use_graphs(
        job, {"uri": "molecules.csv", "smiles": "smiles", "id": "name"}, split={"scaffold": {"val": 0.2, "test": 0.2}}
    )
    graph = job.prepare()
    found = {
        name: {9 - int(each[1:]) for each in graph.graphs.ids.take(graph.split(name)[GRAPHS]).to_pylist()}
        for name in ("train", "val", "test")
    }
    assert found == {"train": {2, 3, 5, 6, 7, 10}, "val": {8, 9}, "test": {0, 1}}
    assert graph.statistics()["graphs"]["unparsed_smiles"] == [{"row": 4, "smiles": "bad"}]


def test_several_targets_with_gaps_and_graphs_with_no_edges(job):
    use_graphs(job, {"uri": "graphs.csv", "id": "g"}, ["t*"], {"column": "split"})
    job.write("graphs.csv", "g,t1,t2,split\nA,1.5,,train\nB,,2.5,train\nC,3.5,4.5,train\nD,1,,test\nE,,,test\n")
    job.write("nodes.csv", "id,g\n1,A\n2,A\n3,B\n4,C\n5,D\n")
    job.write("edges.csv", "src,dst\n1,2\n")
    job.dataset.update(nodes={"node": {"uri": "nodes.csv", "graph_id": "g"}}, edges=[job.edges])
    assert "1 graphs have no nodes" in job.run()
    found, test = results(job), job.scores()["test"]
    assert list(found) == list("ABCDE") and test["count"] == 1
    assert test["mae"] == pytest.approx(abs(found["D"]["prediction"][0] - 1), abs=1e-5)
    job.write("edges.csv", "src,dst\n1,2\n2,3\n")
    assert 'line 3: src "2" is in another graph' in job.refused()
    job.write("nodes.csv", "id,g\n1,A\n2,Z\n")
    assert 'line 3: g "Z" is not in' in job.refused()


@pytest.mark.parametrize(
    "spec", ["graph_classification", "graph_regression", "masked_pretraining", "contrastive_pretraining"]
)
def test_the_graph_specs_keep_the_contract(job, spec):
    molecules(job)
    assert "keeps the contract" in job.command("gigl-like check-spec", f"trainer_config.cls_path={spec}")


def test_bbbp_runs_as_published(job, public_data):
    file = public_data.path("moleculenet/BBBP.csv")
    use_graphs(job, {"uri": str(file), "id": "num", "smiles": "smiles"}, ["p_np"], {"scaffold": {}})
    job.run("trainer_config={num_epochs: 1, batch_size: 256}")
    assert len(results(job)) + len(job.json("dataset.json")["graphs"]["unparsed_smiles"]) == 2050
