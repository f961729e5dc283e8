"""One edge table of many relations."""

import numpy as np
from harness import edge_table
from link_jobs import as_links

import gigl_like


def as_relations(job, columns):
    job.write("edges.csv", columns)
    del job.edges["relation"]
    job.edges["relation_column"] = "link"


def test_a_thousand_relations_are_one_edge_type_and_the_model_tells_them_apart(job):
    """Only the relation of the edges that lead to a node tells its label."""
    random, count = np.random.default_rng(0), 3000
    y, dst = np.arange(count) % 2, np.repeat(np.arange(count), 4)
    splits = random.choice(["train", "val", "test"], count, p=[0.7, 0.1, 0.2])
    job.write("nodes.csv", {"id": np.arange(count), "x": random.normal(size=count), "y": y, "split": splits})
    links = [f"r{number}" for number in 2 * random.integers(500, size=len(dst)) + y[dst]]
    as_relations(job, {"src": random.integers(count, size=len(dst)), "dst": dst, "link": links})
    sets = ["shared_config.is_graph_directed=true", "dataset_config.sampling.num_neighbors=[4]"]
    job.run(*sets, "trainer_config={num_epochs: 8, optimizer: {args: {lr: 0.02}}}")
    assert job.json("metrics.json")["test"]["acc"] > 0.9
    assert len(job.json("dataset.json")["edges"]) == 1 and len(job.weights()) < 30


def test_a_link_task_takes_its_relation_from_the_table_and_the_rest_stay_as_messages(job):
    links = ["likes"] * 40 + ["knows"] * 10 + ["helps"] * 10
    ends = {"src": np.arange(60), "dst": (7 * np.arange(60) + 1) % 60}
    as_relations(job, ends | {"link": links, "split": ["test"] * 5 + ["val"] * 5 + ["train"] * 50})
    likes = edge_table("node", "likes", "node", "")
    del likes["uri"]
    as_links(job, supervision_edge_types=[likes])
    graph = job.prepare("shared_config.is_graph_directed=true")
    assert {edge_type.relation: len(edges.source) for edge_type, edges in graph.edges.items()} == {
        "likes": 30,
        "link": 20,
    }
    likes["relation"] = "like"
    assert "likes" in job.refused()


def test_a_new_node_is_predicted_from_the_relations_of_its_edges(job):
    as_relations(job, "src,dst,link\na,b,knows\nb,c,helps\nc,d,knows\n")
    job.run("model_config.conv=sage")
    predictor = gigl_like.Predictor(job.out / "config.yaml")
    same, other = (
        predictor.predict_new({"id": "d", "x": 4}, {"link": [{"src": "c", "link": name}]}).embedding
        for name in ("knows", "helps")
    )
    assert np.allclose(same, job.embeddings()["d"], atol=1e-5) and not np.allclose(same, other, atol=1e-3)


def test_a_row_with_no_relation_is_refused(job):
    as_relations(job, "src,dst,link\na,b,knows\nb,c,\n")
    assert "line 3" in job.refused()


def test_a_relation_is_taken_only_from_the_entry_with_the_same_ends(job):
    as_relations(job, "src,dst,town,link\na,b,x,knows\nb,c,y,helps\nc,d,y,knows\n")
    job.dataset["edges"].append(job.edges | {"dst_node_type": "town", "dst": "town"})
    knows = "{src_node_type: node, relation: knows, dst_node_type: node, num_neighbors: [2, 2]}"
    graph = job.prepare("shared_config.is_graph_directed=true", f"dataset_config.sampling.by_edge_type=[{knows}]")
    counts = {edge_type[1:]: len(edges.source) for edge_type, edges in graph.edges.items()}
    assert counts == {("knows", "node"): 2, ("link", "node"): 1, ("link", "town"): 3}


def test_a_timed_inverse_among_many_relations_is_held_out_with_its_link(job):
    src, dst = np.arange(20), np.arange(20) + 100
    columns = {"src": np.r_[src, dst, src, src], "dst": np.r_[dst, src, dst + 100, dst + 200]}
    columns |= {"link": ["likes"] * 20 + ["liked_by"] * 20 + ["sees"] * 40, "at": np.tile(1_700_000_000 + src, 4)}
    as_relations(job, columns | {"split": ["test"] * 5 + ["train"] * 75})
    job.edges["time"] = "at"
    as_links(job, supervision_edge_types=[{"src_node_type": "node", "relation": "likes", "dst_node_type": "node"}])
    graph = job.prepare("shared_config.is_graph_directed=true")
    assert [len(edges.source) for _, edges in sorted(graph.edges.items())] == [15, 55]
