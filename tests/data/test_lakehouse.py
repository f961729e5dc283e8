"""Folders with Hive's partitions, and Delta tables."""

import subprocess
import sys

import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
import yaml
from table_reading import prepare, rows
from table_reading import read as read

from gigl_like import InputError
from gigl_like.data.ingest import build


def change_delta(job, code):
    """In another process, since the tests fork. `nodes` is the table of nodes.parquet."""
    start = "import pyarrow.parquet as pq; from deltalake import *; nodes = pq.read_table('nodes.parquet')"
    subprocess.run([sys.executable, "-c", f"{start}; {code}"], cwd=job.folder, check=True)


def stored_ids(graph):
    return graph.nodes["node"].ids.to_pylist()


@pytest.mark.parametrize("form", ["parquet", "csv"])
def test_partitioned_nodes_give_the_scores_of_one_file(job, form):
    nodes = job.communities() | {"town": ["a/b", "c=d 50%", None] * 40}
    job.write(f"nodes.{form}", nodes)
    job.nodes.update(uri=f"nodes.{form}", categorical=["town"])
    job.train()
    expected = job.scores()
    by = ["split", "y", "town"]
    ds.write_dataset(pa.table(nodes), job.folder / "parts", format=form, partitioning=by, partitioning_flavor="hive")
    job.nodes["uri"] = "parts"
    job.train("shared_config.output_dir=second")
    job.out = job.folder / "second"
    assert job.scores() == expected


def test_a_folders_value_is_text_and_a_files_own_column_wins(read):
    parts = {"id=007/x=9/p.csv": "x,z\n1,0\n2,0\n", "id=it%27s/x=9/p.csv": "x,z\n3,0\n"}
    assert rows(read(parts)) == [("007", "1"), ("007", "2"), ("it's", "3")]
    assert rows(read(parts, names=["id"])) == [("007",), ("007",), ("it's",)]
    assert rows(read({"x=1/p.jsonl": '{"id": "a"}', "x=/p.jsonl": '{"id": "b"}'})) == [("b", None), ("a", "1")]


def test_a_glob_passes_over_a_folders_column(read):
    assert read({"label=1/p.csv": "id,x\na,1\n"}).select(["*"]) == ["id", "x"]


def test_a_file_outside_the_partitions_is_named(read):
    with pytest.raises(InputError, match=r'stray.csv: it is in no folder that gives the column "x"'):
        read({"x=1/p.csv": "id\na\n", "stray.csv": "id\nb\n"})
    with pytest.raises(InputError, match="two of its folders"):
        read({"x=1/x=2/p.csv": "id\na\n"})


def test_a_delta_table_is_read_without_its_deleted_rows(job):
    job.write("nodes.parquet", nodes := job.communities())
    job.nodes["uri"] = "nodes.parquet"
    job.train()
    expected = job.scores()
    job.write(
        "nodes.parquet", {name: [*values, values[0]] for name, values in nodes.items()} | {"id": [*nodes["id"], "gone"]}
    )
    change_delta(job, "write_deltalake('lake', nodes, partition_by=['split'])")
    (job.folder / "my%20 #lake").symlink_to("lake")
    job.nodes["uri"] = "my%20 #lake"
    assert "gone" in stored_ids(prepare(job))
    change_delta(job, "DeltaTable('lake').delete(\"id = 'gone'\")")
    assert "version 1 of the Delta table" in job.train("shared_config.output_dir=second")
    job.out = job.folder / "second"
    assert job.scores() == expected and "Using the prepared graph" in job.command("gigl-like prepare")
    job.nodes["uri"] = "my%20 #lake/split=train"
    assert "Give that folder itself" in job.refused()


def test_a_commit_while_a_delta_table_is_read_is_left_for_the_next_run(job, monkeypatch):
    job.write("nodes.parquet", job.communities())
    change_delta(job, "write_deltalake('lake', nodes)")
    job.nodes["uri"], real_build = "lake", build.build

    def build_after_a_commit(*arguments):
        change_delta(job, "DeltaTable('lake').update({'x': 'x + 1'})")
        real_build(*arguments)

    before = prepare(job, "shared_config.cache_dir=" + str(job.folder / "other")).contents
    with monkeypatch.context() as patch:
        patch.setattr(build, "build", build_after_a_commit)
        assert prepare(job).contents == before
    assert prepare(job).contents != before


def test_a_delta_table_that_has_lost_a_file_is_refused(job):
    job.write("nodes.parquet", job.communities())
    change_delta(job, "write_deltalake('lake', nodes, partition_by=['split'])")
    next(job.folder.glob("lake/split=val/*.parquet")).unlink()
    job.nodes["uri"] = "lake"
    assert "this Delta table cannot be read" in job.refused()


@pytest.mark.parametrize("form", ["delta", "hive"])
def test_init_names_each_table_of_a_lake_by_its_folder(job, form):
    nodes = pq.read_table(job.write("nodes.parquet", job.communities()))
    if form == "delta":
        change_delta(job, "write_deltalake('lake/nodes', nodes, partition_by=['split', 'y'])")
    else:
        pq.write_to_dataset(nodes, job.folder / "lake/nodes", ["split", "y"])
    job.write("lake/edges/batch=a/0.csv", (job.folder / "edges.csv").read_text())
    result = job.finish(*job.start("gigl-like", "init", "lake"))
    assert result.status == 0, result.log
    job.config = yaml.safe_load((job.folder / "gbml_config.yaml").read_text())
    dataset = job.config["dataset_config"]
    assert [table["uri"] for table in (*dataset["nodes"].values(), *dataset["edges"])] == ["lake/nodes", "lake/edges"]
    assert dataset["split"] == {"column": "split"}
    assert list(job.prepare().schema.labels[0].classes) == [0, 1]
