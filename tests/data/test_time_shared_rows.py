"""Tables that read the same rows share their times and labels. Other sheets of a workbook do not."""

import numpy as np
import openpyxl
import pytest
from harness import edge_table
from timed_jobs import prepared

from gigl_like.config.errors import InputError

IDS = np.arange(40)
PAYMENTS = {"id": IDS, "x": IDS % 3, "y": IDS % 2, "t": IDS, "settled": IDS + 5, "src": IDS % 4, "dst": IDS % 5}


def write_workbook(job, **sheets):
    book = openpyxl.Workbook()
    for name, columns in sheets.items():
        sheet = book.create_sheet(name)
        for row in [list(columns), *zip(*(values.tolist() for values in columns.values()))]:
            sheet.append(row)
    book.save(job.folder / "book.xlsx")


def with_payments(job, uri):
    job.write("payments/1.csv", PAYMENTS)
    job.nodes.update(uri="payments/1.csv", time="t")
    job.dataset.pop("split")
    job.dataset["edges"] = [
        edge_table("card", "makes", "node", uri) | {"dst": "id"},
        edge_table("card", "visits", "terminal", uri),
    ]


@pytest.mark.parametrize("uri", ["payments/1.csv", "payments", "payments/*.csv", "link.csv"])
def test_edges_between_a_timed_nodes_parents_take_its_time(job, uri):
    with_payments(job, uri)
    (job.folder / "link.csv").symlink_to("payments/1.csv")
    assert [table.time for table in prepared(job)[0].pb.dataset_config.edges] == ["", "t"]


def test_rows_with_two_times_are_refused(job):
    with_payments(job, "payments")
    job.dataset["edges"].append(edge_table("terminal", "settles", "card", "payments") | {"time": "settled"})
    with pytest.raises(InputError, match=r'"t" and "settled". Set time'):
        prepared(job)


@pytest.mark.parametrize("is_named", [False, True])
def test_another_sheet_has_neither_the_labels_nor_the_times(job, is_named):
    nodes = {name: PAYMENTS[name] for name in ("id", "x", "y", "t")}
    write_workbook(job, nodes=nodes, edges={"src": IDS, "dst": IDS // 2})
    job.dataset.pop("split")
    job.nodes.update(uri="book.xlsx", time="t", sheet="nodes" if is_named else None)
    job.edges.update(uri="book.xlsx", sheet="edges" if is_named else None)
    assert prepared(job)[1].split_size("test") == 4
    write_workbook(job, nodes=nodes, edges={"src": IDS, "dst": IDS // 2, "step": IDS})
    with pytest.raises(InputError, match='has times in the column "step"'):
        prepared(job)


def test_a_held_out_link_hides_no_row_of_another_sheet(job):
    write_workbook(job, buys={"src": IDS % 7, "dst": IDS}, knows={"a": IDS % 7, "b": IDS // 7})
    job.dataset.pop("nodes")
    job.dataset["split"] = {"hash": {"val": 0.3, "test": 0.3}}
    job.dataset["edges"] = [
        edge_table("user", "buys", "item", "book.xlsx"),
        edge_table("user", "knows", "user", "book.xlsx") | {"src": "a", "dst": "b"},
    ]
    buys = {"src_node_type": "user", "relation": "buys", "dst_node_type": "item"}
    job.config["task_metadata"] = {
        "node_anchor_based_link_prediction_task_metadata": {"supervision_edge_types": [buys]}
    }
    job.config.setdefault("shared_config", {})["is_graph_directed"] = True
    counts = {kind.relation: len(edges.source) for kind, edges in prepared(job)[1].edges.items()}
    assert counts["buys"] < counts["knows"] == 40
