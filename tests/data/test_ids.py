"""Ids come back exactly, once each, and a row that cannot be placed is never dropped in silence."""

import json

import numpy as np
import pyarrow as pa
import pytest
from harness import edge_table, stored_edges, stored_features

from gigl_like import InputError
from gigl_like.config.load import checked_config

DIRECTED = "shared_config.is_graph_directed=true"


def write_nodes(job, ids, name="nodes.csv"):
    count = len(ids)
    job.write(name, {"id": ids, "x": range(count), "y": [row % 2 for row in range(count)], "split": ["train"] * count})
    job.nodes.update(uri=name, scaling="none")


def pairs(graph):
    return [(src, dst) for src, dst, _ in stored_edges(graph)]


def test_text_ids_survive_to_the_output(job):
    ids = [
        "007",
        "07",
        "7",
        "1.1",
        "1.10",
        "1",
        "1.0",
        "NA",
        "null",
        str(2**53),
        str(2**53 + 1),
        "1" * 22,
        "C#",
        'a,"b"',
        "é'; --",
    ]
    write_nodes(job, ids)
    job.write("edges.csv", "src,dst\n007,7\n NA ,null\n1.0,1\n")
    assert sorted(pairs(job.prepare(DIRECTED))) == [("007", "7"), ("1.0", "1"), ("NA", "null")]
    job.run()
    assert sorted(job.results()) == sorted(ids)


@pytest.mark.parametrize("ids", [pa.array([2**53, 2**53 + 1, -5]), pa.array([2**64 - 1, 2**64 - 2, 0], pa.uint64())])
def test_integer_ids_stay_integers(job, ids):
    write_nodes(job, ids, "nodes.parquet")
    job.write("edges.csv", f"src,dst\n{ids[0]},{ids[1]}\n")
    job.run()
    assert sorted(job.results()) == sorted(ids.to_pylist())
    assert job.json("dataset.json")["edges"][0]["self_loops"] == 0


@pytest.mark.parametrize(
    ("name", "ids"),
    [
        ("nodes.parquet", [2, 9, 10]),
        ("nodes.parquet", [2.0, 9.0, 10.0]),
        ("nodes.csv", ["2", "9", "10"]),
        ("nodes.csv", ["2.0", "9.0", "10.0"]),
    ],
)
def test_an_integer_matches_however_it_was_typed_but_not_with_leading_zeros(job, name, ids):
    write_nodes(job, ids, name)
    job.write("edges.csv", "src,dst\n2,9.0\n9,10\n")
    assert pairs(job.prepare(DIRECTED)) == [(ids[0], ids[1]), (ids[1], ids[2])]
    job.write("edges.csv", "src,dst\n2,10\n2,09\n")
    assert 'edges.csv, line 3: dst "09" is not in' in job.refused()


def test_a_blank_id_is_reported_with_its_line(job):
    job.write("nodes.csv", 'id,x,y,split\n"a\nb",1,0,train\n\n,2,1,train\n')
    assert "nodes.csv, line 5: id is blank" in job.refused()


def test_float_ids_that_may_have_lost_digits_are_refused(job):
    write_nodes(job, [1.0, 2.0**53], "nodes.parquet")
    assert "nodes.parquet, row 2: id" in job.refused()


def test_two_types_may_share_an_id_and_a_type_needs_no_table(job):
    write_nodes(job, ["1", "2"])
    job.write("edges.csv", "src,dst\n1,1\n2,9\n")
    job.write("more.csv", "src,dst\n1,9.0\n2,8\n")
    job.dataset["edges"] = [
        edge_table("node", "uses", "type", "edges.csv"),
        edge_table("node", "a.b", "type", "more.csv"),
    ]
    job.run()
    assert (sorted(job.results()), sorted(job.results("type"))) == (["1", "2"], ["1", "8", "9"])
    assert [each["self_loops"] for each in job.json("dataset.json")["edges"]] == [0, 0]
    assert job.table("type").column_names == ["id", "embedding", "is_new", "model_id"]


def test_a_repeated_id_names_both_files_unless_a_policy_is_set(job):
    job.write("parts/0.csv", "id,x,y,split\na,1,0,train\nb,2,1,train\n")
    job.write("parts/1.csv", "split,y,x,id\ntrain,0,3,c\ntrain,0,9,a\nval,1,4,d\n")
    job.nodes.update(uri="parts", scaling="none")
    message = job.refused()
    assert '1.csv, line 3: id "a" is also at' in message and "0.csv, line 2" in message and "on_duplicate_id" in message
    for policy, value in (("keep_first", 1), ("keep_last", 9)):
        graph = job.prepare(f"dataset_config.nodes.node.on_duplicate_id={policy}")
        assert stored_features(graph) == {"a": [value], "b": [2], "c": [3], "d": [4]}
        assert graph.statistics()["nodes"]["node"]["duplicates_dropped"] == 1


def test_a_dangling_edge_is_refused_or_dropped_with_its_features(job):
    job.write("edges.csv", "src,dst,amount\na,b,10\na,ghost,20\nb,c,30\nd,,40\n")
    job.edges.update(features=["amount"], weight="amount", scaling="none")
    message = job.refused()
    assert (
        'edges.csv, line 3: dst "ghost" is not in' in message
        and "(2 such rows)" in message
        and "on_unknown_node: drop" in message
    )
    graph = job.prepare("dataset_config.edges.0.on_unknown_node=drop", DIRECTED)
    (edges,) = graph.edges.values()
    found = [
        (src, dst, edges.attributes.dense[edges.row[at], 0], edges.weight[at]) for src, dst, at in stored_edges(graph)
    ]
    assert found == [("a", "b", 10, 10), ("b", "c", 30, 30)]
    assert graph.statistics()["edges"][0]["dropped"] == 2


def test_parallel_edges_are_kept_or_summed(job):
    job.write("edges.csv", "src,dst,w\na,b,2\na,b,5\nb,a,10\na,a,1\n")
    job.edges["weight"] = "w"

    def weights(*sets):
        graph = job.prepare(*sets)
        return sorted((src, dst, next(iter(graph.edges.values())).weight[at]) for src, dst, at in stored_edges(graph))

    assert weights() == [("a", "a", 1)] + [(*pair, weight) for pair in ("ab", "ba") for weight in (2, 5, 10)]
    assert weights("dataset_config.edges.0.parallel_edges=sum") == [("a", "a", 1), ("a", "b", 17), ("b", "a", 17)]
    job.write("edges.csv", "src,dst,w\na,b,2\na,b,-1\n")
    assert 'line 3: w "-1" is not a weight' in job.refused()


def test_an_empty_edge_table_warns_and_leaves_the_models_shape(job):
    job.write("refunds.csv", "src,dst,amount\na,b,3\n")
    job.dataset["edges"].append(edge_table("node", "refund", "node", "refunds.csv", features=["amount"]))
    job.train()
    shapes = {name: each.shape for name, each in job.weights().items()}
    job.write("refunds.csv", "src,dst,amount\n")
    assert "node -refund-> node has no edges" in job.run()
    assert {name: each.shape for name, each in job.weights().items()} == shapes


def test_a_split_table_works_across_parts(job):
    for part in range(3):
        job.write(f"parts/{part}.parquet", {"id": [part, part + 3], "x": [1, 2], "y": [0, 1]})
    job.write("split.csv", "id,split\n3,Train\n1,valid\n5,test\n0,train\n")
    job.write("edges.csv", "src,dst\n0,1\n")
    job.nodes["uri"], job.dataset["split"] = "parts/*.parquet", {"table": {"uri": "split.csv"}}
    assert {name: each.tolist() for name, each in job.prepare().nodes["node"].labels.splits.items()} == {
        "train": [0, 3],
        "val": [1],
        "test": [5],
    }
    for rows, message in (
        ("0,train\n0,test\n", "differs from the split"),
        ("9,train\n", 'id "9" is not in'),
        ("0,tarin\n", "is not a split"),
    ):
        job.write("split.csv", "id,split\n" + rows)
        assert message in job.refused()


def test_a_node_keeps_its_hash_split_as_the_data_grows(job):
    job.dataset["split"] = {"hash": {"val": 0.2, "test": 0.3}}
    job.write("edges.csv", "src,dst\n500,501\n")

    def splits(ids, name):
        write_nodes(job, ids, name)
        nodes = job.prepare().nodes["node"]
        return {str(nodes.ids[each]): split for split, members in nodes.labels.splits.items() for each in members}

    before, after = splits(list(range(500, 900)), "nodes.csv"), splits(list(range(2000)), "nodes.parquet")
    assert before.items() <= after.items()
    assert [list(after.values()).count(split) / 2000 for split in ("val", "test")] == pytest.approx(
        [0.2, 0.3], abs=0.03
    )


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_random_graphs_give_every_awkward_id_back_once(job, suffix):
    """Each graph is a node type of one job, with a feature that says which row a node came from."""
    random, expected = np.random.default_rng(list(suffix.encode())), {}
    pieces = [*"0019.,;|\"'\\#-e\t\n ", ".0", "NA", "null", "true", "id", "é", "e\u0301", "中", "😀", "9" * 20]

    def write(name, columns):
        rows = (json.dumps(dict(zip(columns, row))) + "\n" for row in zip(*columns.values()))
        job.write(f"{name}.{suffix}", "".join(rows).encode() if suffix == "jsonl" else columns)
        return f"{name}.{suffix}"

    job.dataset.update(nodes={}, edges=[])
    for name in ("node", "b", "c", "d"):
        drawn = ("".join(random.choice(pieces, random.integers(1, 4))).strip() for _ in range(random.integers(8, 60)))
        ids = list(dict.fromkeys(filter(None, drawn)))
        links = [(ids[src], ids[dst]) for src, dst in random.integers(len(ids), size=(len(ids), 2))]
        rows = range(len(ids))
        nodes = write(name, {"id": ids, "x": rows, "y": [row % 2 for row in rows], "split": ["train"] * len(ids)})
        edges = write(f"{name}-edges", dict(zip(("src", "dst"), zip(*links))))
        job.dataset["nodes"][name] = {"uri": nodes, "features": ["x"], "scaling": "none"}
        job.dataset["edges"].append(edge_table(name, "to", name, edges))
        expected[name] = ids, links
    graph = job.prepare(DIRECTED)
    job.run(DIRECTED, "trainer_config.num_epochs=1")
    for number, kind in enumerate(graph.edges):
        ids, links = expected[kind.src]
        assert stored_features(graph, kind.src) == {each: [row] for row, each in enumerate(ids)}
        assert sorted(edge[:2] for edge in stored_edges(graph, number)) == sorted(links)
        assert sorted(job.results(kind.src)) == sorted(ids)


def test_names_stay_text_and_inside_the_output_folder(job):
    for name in ("../up", "/tmp", "..", "a\\b"):
        job.edges["dst_node_type"] = name
        with pytest.raises(InputError, match="cannot name a node type"):
            checked_config(job.save())
    name = "t'; DROP TABLE t0; --"
    job.edges.update(dst_node_type=name, relation="../../up")
    job.run("trainer_config.num_epochs=1")
    assert sorted(job.results(name)) == list("bcd")
    assert not list(job.folder.rglob("up*")) and not list(job.folder.parent.glob("up*"))
