"""A node's result depends on the model and its own neighbourhood, and on nothing else."""

import json
import shutil

import numpy as np
import pytest
from harness import Job, assert_close, edge_table

DIRECTED = "shared_config.is_graph_directed=true"


def shuffle(path):
    header, *rows = path.read_text().splitlines()
    path.write_text("\n".join([header, *np.random.default_rng(0).permutation(rows)]) + "\n")


@pytest.mark.parametrize(
    "sets",
    [
        ["model_config.conv.name=gcn"],
        ["inferencer_config.mode=sampled", "dataset_config.sampling.num_neighbors=[3, 2]"],
        ["model_config.conv.name=torch_geometric.nn.GCNConv", "dataset_config.sampling.num_neighbors=[3, 2]"],
    ],
    ids=["layerwise", "sampled", "untrimmed"],
)
def test_results_do_not_depend_on_batch_size_ranks_or_row_order(job, sets):
    job.communities(60)
    job.run(*sets)
    before = job.embeddings()
    for name in ("nodes.csv", "edges.csv"):
        shuffle(job.folder / name)
    # A new node that sorts first changes every other node's number.
    with (job.folder / "nodes.csv").open("a") as file:
        file.write("a,0,0,\n")
    job.infer("inferencer_config.inference_batch_size=7", nproc=2)
    after = job.embeddings()
    del after["a"]
    assert_close(after, before)


def test_training_does_not_depend_on_row_order(job):
    job.communities()
    job.train()
    before = job.weights()
    for name in ("nodes.csv", "edges.csv"):
        shuffle(job.folder / name)
    job.train()
    assert_close(job.weights(), before)


def changed(job, name, old, new, node_type="node"):
    """The ids whose embeddings change with an edit of a table."""
    before = job.embeddings(node_type)
    job.write(name, (job.folder / name).read_text().replace(old, new))
    job.infer()
    return {key for key, value in job.embeddings(node_type).items() if not np.allclose(value, before[key], atol=1e-6)}


def test_messages_follow_directed_edges_and_an_isolated_node_keeps_to_itself(job):
    job.write("edges.csv", "src,dst\na,b\n")
    job.run(DIRECTED)
    assert changed(job, "nodes.csv", "a,1,", "a,9,") == {"a", "b"}
    assert changed(job, "nodes.csv", "b,2,", "b,9,") == {"b"}
    assert changed(job, "nodes.csv", "d,4,", "d,9,") == {"d"}


@pytest.mark.parametrize("conv", ["gat", "gcn", "torch_geometric.nn.GCNConv"])
def test_self_loops_never_join_two_types(job, conv):
    job.write("items.csv", "id,z\n0,1\n1,2\n")
    job.write("edges.csv", "src,dst\na,1\n")
    job.dataset["nodes"]["item"] = {"uri": "items.csv", "features": ["z"]}
    job.edges["dst_node_type"] = "item"
    job.run(f"model_config.conv.name={conv}")
    assert changed(job, "nodes.csv", "b,2,", "b,9,", "item") == set()
    assert changed(job, "nodes.csv", "a,1,", "a,9,", "item") == {"1"}
    assert changed(job, "items.csv", "0,1", "0,5", "item") == {"0"}


def test_a_copied_model_keeps_learned_vectors_by_id_and_flags_new_nodes(job, tmp_path):
    job.write("edges.csv", "src,dst\na,itemB\nb,9\n")
    job.dataset["edges"] = [edge_table("node", "buys", "item", "edges.csv")]
    job.run()
    other = Job(tmp_path / "elsewhere")
    shutil.copytree(job.out / "model", other.folder / "model")
    other.write("nodes.csv", "id,x\na,1\nb,2\nz,3\n")
    other.write("edges.csv", "src,dst\nz,itemA\na,itemB\nb,9.0\n")
    other.config = {"dataset_config": {"nodes": {"node": {"uri": "nodes.csv"}}, "edges": job.dataset["edges"]}}
    other.infer("shared_config={output_dir: out, trained_model_metadata: {trained_model_uri: model}}")
    assert {key: row["is_new"] for key, row in other.results("item").items()} == {
        "itemA": True,
        "itemB": False,
        "9.0": False,
    }
    after = other.embeddings("item")
    assert np.isfinite(after.pop("itemA")).all()
    after["9"] = after.pop("9.0")
    assert_close(after, job.embeddings("item"))


def test_a_model_that_is_absent_damaged_newer_or_for_other_tables_is_refused(job):
    assert "there is no model here" in job.refused(command="inferencer")
    job.train()
    assert {path.suffix for path in (job.out / "model").rglob("*.*")} <= {
        ".json",
        ".yaml",
        ".safetensors",
        ".parquet",
        ".npy",
    }
    assert "was trained on the types" in job.refused("dataset_config.edges.0.relation=other", command="inferencer")
    assert "the model has 2 layers" in job.refused("dataset_config.sampling.num_neighbors=[5]", command="inferencer")
    job.write("out/model/model.safetensors", b"cut")
    assert "damaged" in job.refused(command="inferencer")
    job.write("out/model/manifest.json", json.dumps({"format_version": 99}))
    assert "Upgrade gigl-like" in job.refused(command="inferencer")


def test_layerwise_is_refused_where_it_would_be_wrong(job):
    sets = ["model_config.conv.name=torch_geometric.nn.TAGConv", "inferencer_config.mode=layerwise"]
    assert "Use mode: auto or sampled" in job.refused(*sets, command="trainer")
