"""However a table is saved, it gives the same store, or a message that names the cause."""

import gzip
import json

import pyarrow as pa
import pytest
from harness import Job, stored_features

CLEAN = "id,x,y,split\na,1.5,0,train\nb,2,1,train\nc,3,0,val\nd,4,1,test\n"
ROWS = [dict(zip(["id", "x", "y", "split"], line.split(","))) for line in CLEAN.splitlines()[1:]]
EXPECTED = {"a": [1.5], "b": [2], "c": [3], "d": [4]}


@pytest.mark.parametrize(
    ("name", "content", "fields"),
    [
        ("n.tsv", CLEAN.replace(",", "\t"), {}),
        ("n.txt", CLEAN.replace(",", " "), {}),
        ("n.csv", CLEAN.replace(",", ";").replace("1.5", "1,5"), {}),
        ("n.csv", "\ufeff" + CLEAN.replace("\n", "\r\n", 2), {}),
        ("n.csv", "Export, May\n\n" + CLEAN.replace("id,x", " ID , X").replace("\nb,2", "\n\n  \n,,,\n b , 2 "), {}),
        ("n.csv", CLEAN.encode("utf-16"), {"encoding": "utf-16"}),
        ("n.csv.gz", gzip.compress(CLEAN.encode(), mtime=0), {}),
        ("n.csv", "# a remark\n" + CLEAN.split("\n", 1)[1], {"columns": ["id", "x", "y", "split"]}),
        ("n.jsonl", "".join(json.dumps(row | {"x": float(row["x"])}) + "\n" for row in ROWS), {}),
        ("x=9/g[1]'s.csv", CLEAN, {}),
    ],
)
def test_ordinary_forms_give_the_same_store(job, name, content, fields):
    job.write(name, content)
    job.nodes.update(uri=name, scaling="none", **fields)
    graph = job.prepare()
    assert stored_features(graph) == EXPECTED
    assert graph.nodes["node"].labels.classes.ravel().tolist() == [0, 1, 0, 1]


def test_a_spark_folder_with_markers_and_empty_parts(job):
    job.write("n/_SUCCESS", "")
    job.write("n/.part-0.crc", "junk")
    job.write("n/part-0.parquet", {"id": ["a", "b"], "x": [1.5, 2], "y": [0, 1], "split": ["train"] * 2})
    job.write("n/part-1.parquet", {name: pa.array([], pa.null()) for name in ROWS[0]})
    job.write(
        "n/part-2.parquet",
        {"x": [3, 4], "id": pa.array(["c", "d"]).dictionary_encode(), "y": [0, 1], "split": [None] * 2},
    )
    job.nodes.update(uri="n", scaling="none")
    assert stored_features(job.prepare()) == EXPECTED


def test_an_fsspec_url(job):
    job.nodes.update(uri=f"file://{job.write('n.csv', CLEAN)}", scaling="none")
    assert stored_features(job.prepare()) == EXPECTED


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "e,5,0,test,oops\n", "nodes.csv, line 6: 5 values where there are 4 columns"),
        (CLEAN.replace("1,train", '1,"train'), "nodes.csv, line 3: a quoted value does not end"),
        (CLEAN.replace("c,3", "c,three"), 'nodes.csv, line 4: x "three" is not a number'),
        (CLEAN.replace("id,x", "id,xx"), 'nodes.csv, line 1: there is no column "x". Did you mean "xx"?'),
        (CLEAN.replace("split", "split,x").replace("n\n", "n,1\n"), '2 columns are named "x"'),
        (CLEAN.replace("a,", "é,").encode("cp1252"), "Set the table's encoding field"),
        (CLEAN.replace(",", ";").replace("b;2", "b;2,5"), "has a point, in a column with decimal commas"),
        (CLEAN.replace("train", "test"), "no row of the training split"),
        ("id,x,y,split\n", 'there are no "node" nodes'),
    ],
)
def test_a_bad_table_is_refused_with_its_place(job, content, message):
    job.write("nodes.csv", content)
    assert message in job.refused()


def test_a_missing_or_damaged_file_is_named(job):
    assert f'no file at {job.folder}/node.csv. Correct the uri. Did you mean "nodes.csv"?' in job.refused(
        "dataset_config.nodes.node.uri=node.csv"
    )
    for name, content in (
        ("n.parquet", b"PAR1 cut short"),
        ("n.csv.gz", gzip.compress(CLEAN.encode(), mtime=0)[:-12]),
        ("n.jsonl", b'{"id": 1}\n{"id"'),
    ):
        job.write(name, content)
        assert name in job.refused(f"dataset_config.nodes.node.uri={name}")


def test_a_memory_limit_is_a_size(job):
    assert "is no size" in job.refused("dataset_config.memory_limit=lots")
    assert len(stored_features(job.prepare("dataset_config.memory_limit=500MB"))) == 4


def test_column_names_stay_text(job):
    name = "x\"; DROP TABLE t0; -- [/b] '"
    job.write("nodes.csv", {"id": list("abcd"), name: [1.5, 2, 3, None], "y": [0, 1, 0, 1], "split": ["train"] * 4})
    job.nodes.update(features=[name], scaling="none")
    assert stored_features(job.prepare())["a"] == [1.5, 0]


def test_the_cache_follows_inputs_and_shaping_fields_only(job):
    first = job.prepare().folder
    assert job.prepare("trainer_config.seed=4", "dataset_config.sampling.num_neighbors=[3]").folder == first
    assert job.prepare("shared_config.is_graph_directed=true").folder != first
    (first / "nodes-0/dense.npy").unlink()
    assert len(stored_features(job.prepare())) == 4
    job.write("edges.csv", "src,dst\na,c\nb,c\nc,d\n")
    assert job.prepare().folder != first


def test_runs_that_start_together_build_once(tmp_path):
    job = Job(tmp_path)
    job.communities(20_000)
    started = [job.start("gigl-like", "prepare", "--gbml-config", str(path)) for path in [job.save()] * 3]
    results = [job.finish(*each) for each in started]
    assert [result.status for result in results] == [0, 0, 0]
    assert sum("Prepared the graph" in result.log for result in results) == 1
    assert len([each for each in (tmp_path / "cache/graphs").iterdir() if each.is_dir()]) == 1


def test_tips_point_at_what_looks_wrong(job):
    count = 60
    job.write(
        "nodes.csv", {"id": range(count), "x": range(count), "y": [1] + [0] * (count - 1), "split": ["train"] * count}
    )
    job.write("edges.csv", "src,dst\n0,1\n1,0\n")
    log = job.command("gigl-like prepare")
    for tip in ("58 of 60 node nodes have no edge", "imbalanced", "the val split is empty", "lists both directions"):
        assert tip in log


def test_a_glob_sees_the_columns_of_every_part(job):
    job.write("n/a.csv", "id,x1,y,split\na,1,0,train\n")
    job.write("n/b.csv", "id,x1,x2,y,split\nb,1,2,1,train\n")
    job.nodes.update(uri="n", features=["x*"])
    assert 'a.csv, line 1: there is no column "x2"' in job.refused()
