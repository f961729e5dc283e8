"""Many ways to save one table, each read in this process: the same values, or a message that names the cause."""

import gzip
import re

import numpy as np
import pyarrow as pa
import pytest
from harness import stored_edges, stored_features
from hypothesis import given
from hypothesis import strategies as st
from table_reading import numbers, rows
from table_reading import read as read

from gigl_like import InputError
from gigl_like.config.load import checked_config
from gigl_like.config.proto.dataset_pb2 import FileSplit
from gigl_like.data.ingest import splits
from gigl_like.data.ingest.cache import prepared_graph

CLEAN = "id,x\na,1\nb,2\n"
ROWS = [("a", "1"), ("b", "2")]


def column(*values):
    return "id,x\n" + "".join(f'{row},"{value}"\n' for row, value in enumerate(values))


def test_forms_that_give_the_same_rows(read):
    named = {"columns": ["id", "x"]}
    for content, fields in [
        ("sep=;\r\nid;x\r\na;1\r\nb;2", {}),
        ("sep=:\na:1\nb:2\n", named),
        ("  id     x\n   a   1 \n   b     2\n", {}),
        ('a    1\n"b"  2  \n', named),
        ("id,x\na,1\n\ufeffid,x\nb,2\nID, X\n", {}),
        ("# Nodes: 2\n# id\tx\n# more\na\t1\nb\t2\n", {}),
        ("#id x\na 1\nb 2\n", {}),
        ("% sym unweighted\na 1\nb 2\n", named),
        ("# x,id\nid,x\na,1\nb,2\n", {}),
        ("#,id,x\n1,a,1\n2,b,2\n", {}),
        ("\n" * 300 + "a,1\nb,2\n", named),
        ('id,x,note\na,"1","one\n\ntwo"\nb,2,\n', {}),
        ("a,7,8,1\nb,7,8,2\n", {"columns": ["id", "w{09..10}", "x"]}),
        (CLEAN + "Total,3\n,\nExported on Monday\n\n", {"footer_rows": 2}),
        ('{"id": "a", "x": 1}\n{"x": 2, "id": "b"}\nend\n', {"name": "t.jsonl", "footer_rows": 1}),
        ({"_SUCCESS": "", "p-0.csv.gz": gzip.compress(b""), "p-1.csv": "id,x\n", "p-2.csv": CLEAN, "_t/p": "?"}, {}),
    ]:
        assert rows(read(content, **fields)) == ROWS, content
    assert rows(read('id x\n"a  b"   1\n')) == [("a  b", "1")]
    assert rows(read("id y x\na  1\n", delimiter=" ")) == [("a", "1")]
    assert rows(read('id,x\na,""\n')) == [("a", None)]
    assert rows(read("0,1\n0,1\n", names=["0", "1"])) == [("0", "1")]


def test_what_is_dropped_is_asked_for_or_counted(read):
    table = read({"0.csv": CLEAN + "Total,3\n", "1.csv": CLEAN + CLEAN + "Sum,6\n"}, footer_rows=1)
    assert len(table) == 6 and table.lines_skipped == {"footer_rows": 2, "repeated_headers": 1}
    assert table.place(4).endswith("1.csv, line 5")
    assert rows(read(CLEAN + "Total,3\n", footer_rows=0))[-1] == ("Total", "3")
    assert rows(read(CLEAN + "total,partial\n"))[-1] == ("total", "partial")


def test_what_is_ambiguous_names_its_field(read):
    for content, fields, message in [
        (CLEAN + "\nGrand Total:,3\n,\n", {}, "line 5: the last row, .* looks like totals .*footer_rows: 1"),
        (CLEAN + "(2 rows)\n", {}, "line 4: 1 values .* set footer_rows"),
        (CLEAN, {"footer_rows": 3}, "footer_rows is 3, but the file has 2 rows"),
        ({"t.parquet": {"id": [1], "x": [1]}}, {"footer_rows": 1}, "footer_rows is for text files"),
        (CLEAN + "x,id\n3,c\n", {}, 'line 4: "x,id" may be a second header'),
        ("id\na\nid\nb\n", {"names": ["id"]}, "line 3: .* may be a second header"),
        ("id x\na 1\n# end\n", {}, "line 3: this may be a remark or a row"),
        ("id y x\na  1\n", {}, 'delimiter: " "|no column'),
        ("a,1\nb,2\n", {}, "If the file has no header, name its columns"),
        ("a,1\n", {"columns": ["id", "x", "w{1..2}"]}, "into the 4 values .* it seems to have 2"),
        ({"t/_delta_log/0.json": "{}", "t/p.csv": CLEAN}, {}, "a Delta table, which keeps"),
    ]:
        with pytest.raises(InputError, match=message):
            read(content, **fields)


def test_json_lines_keep_numbers_as_written(read):
    lines = ['{"id": 1.10, "x": [1.0, 2]}', r'{"note": "\": 2.50, \\", "id":1.1}', '{"id" : 1e3, "x": ":0.10"}']
    assert rows(read("\n".join(lines), "t.jsonl")) == [("1.10", "[1.0,2]"), ("1.1", None), ("1e3", ":0.10")]


def test_vectors_and_booleans_as_people_save_them(read):
    forms = ["[1, -2]", "[ 1.\n -2.]", "(1, -2)", "{1,-2}", "1 -2", "1,-2", "1;-2", "array([1., -2.], dtype=float32)"]
    forms += ["tensor([1., -2.])", "[np.float64(1.0), np.float64(-2.0)]", "[1e+00 -2e+00]"]
    table = read({"t.parquet": {"id": [0]} | {f"x{at}": [form] for at, form in enumerate(forms)}}, names=["x*"])
    assert numbers(table, table.select(["x*"])) == [[1, -2] * len(forms)]
    assert numbers(read(column("1,2,3", "1,200,300", "NA", "4,5,6")))[1:3] == [[1, 200, 300, 0], [0, 0, 0, 1]]
    assert numbers(read(column("TRUE", "False", "Yes", "NO", "t", "F"))) == [[1], [0]] * 3


def test_one_number_is_never_taken_for_a_vector(read):
    for values, expected in [(["1,5"], 1.5), (["1,200,300.5"], 1200300.5), (["1 200", "950"], 1200)]:
        assert numbers(read(column(*values)))[0] == [expected]
    for values in (["640 480"], ["(1,5)"], ["1, 5", "1,5", "2,5"]):
        with pytest.raises(InputError, match=r"line 2: x .* is not a number.* Write a number as 1234.5 and a vector"):
            numbers(read(column(*values)))
    for value in ("[1. 2. ... 9.]", "[1,5 2,5]", "[1,,2]"):
        with pytest.raises(InputError, match="is not a list of numbers"):
            numbers(read(column(value)))
    assert numbers(read("id;x\na;1,5\nb;1,200\n")) == [[1.5], [1.2]]
    with pytest.raises(InputError, match=r'y "15.000" may be in thousands'):
        numbers(read("id;x;y\na;1,5;15.000\nb;2;900\n", names=["x", "y"]), ["x", "y"])


def test_splits_as_separate_files(read):
    def split(*names, **globs):
        table = read(dict.fromkeys(names, CLEAN) | {"empty.csv": "id,x\n"})
        found = splits.by_file(table, FileSplit(**globs))
        assert found.dtype == np.int8 and (found[::2] == found[1::2]).all()
        return found[::2].tolist()

    assert split("Train.csv", "split=valid/part-0.csv", "test-00000-of-00002.csv") == [0, 1, 2]
    assert split("2023.csv", "train_late.csv", "val.csv", train="2023*", test="*_late.csv") == [0, 2, 1]
    for names, globs, message in [
        (["train.csv", "latest.csv"], {}, "latest.csv: this file's name puts it in no split"),
        (["train_val.csv"], {}, "puts it in train and val"),
        (["a.csv"], {"train": "*.csv", "test": "a*"}, "puts it in train and test"),
        (["train.csv"], {"val": "v*"}, 'no file matches split.files.val, "v\\*"'),
    ]:
        with pytest.raises(InputError, match=message):
            split(*names, **globs)


def test_a_snap_edge_list_and_a_totals_row_through_the_command(job):
    job.write("edges.txt.gz", gzip.compress(b"# Directed graph\n# Nodes: 4\n# FromNodeId\tToNodeId\na\tb\nc\td\n"))
    job.edges.update(uri="edges.txt.gz", src="FromNodeId", dst="ToNodeId")
    job.write("nodes.csv", (job.folder / "nodes.csv").read_text() + "Total,10,2,\n")
    assert "nodes.csv, line 6: the last row" in job.refused()
    graph = job.prepare("dataset_config.nodes.node.footer_rows=1", "shared_config.is_graph_directed=true")
    assert sorted(stored_features(graph)) == list("abcd")
    assert [edge[:2] for edge in stored_edges(graph)] == [("a", "b"), ("c", "d")]


@pytest.mark.parametrize(
    ("name", "nodes", "edges", "label", "expected"),
    [
        (
            "cora_raw",
            {"uri": "cora.content.gz", "columns": ["id", "word_{1..1433}", "topic"], "features": ["word_*"]},
            {"uri": "cora.cites", "columns": ["dst", "src"]},
            "topic",
            (2708, 1433, 5429, 7),
        ),
        (
            "facebook",
            {"uri": "facebook_target.csv.gz", "features": []},
            {"uri": "facebook_edges.csv.gz", "src": "id_1", "dst": "id_2"},
            "page_type",
            (22470, 0, 171002, 4),
        ),
    ],
    ids=["cora_raw", "facebook"],
)
def test_public_files_are_read_as_published(job, public_data, name, nodes, edges, label, expected):
    folder = public_data.path(name)
    job.nodes.update(nodes, uri=str(folder / nodes["uri"]))
    job.edges.update(edges, uri=str(folder / edges["uri"]))
    del job.dataset["split"]
    job.config["task_metadata"]["node_based_task_metadata"]["labels"] = [label]
    graph = prepared_graph(checked_config(job.save(), ["shared_config.is_graph_directed=true"]))
    counts, classes = graph.statistics()["nodes"]["node"], graph.schema.labels[0].classes
    assert (counts["count"], counts["feature_dim"], len(stored_edges(graph)), len(classes)) == expected


@given(
    st.lists(
        st.lists(st.none() | st.lists(st.none() | st.floats(-9, 9), max_size=3), min_size=1, max_size=3),
        min_size=1,
        max_size=3,
    ),
    st.sampled_from([pa.float32(), pa.float64()]),
)
def test_streamed_vectors_are_read_as_loaded_ones_are(read, parts, kind):
    found, files = [], {f"{at}.parquet": {"x": pa.array(part, pa.list_(kind))} for at, part in enumerate(parts)}
    for is_streamed in (False, True):
        table = read(
            {name: {"id": range(len(each["x"]))} | each for name, each in files.items()}, is_streamed=is_streamed
        )
        assert table.is_streamed("x") == is_streamed
        try:
            found.append(numbers(table))
        except InputError as error:
            found.append(re.sub(r'^.*/|".*"', "", str(error)))
    assert found[0] == found[1]
