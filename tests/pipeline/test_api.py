"""The Python API, with tables that are in memory and PyG's data."""

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import torch
from api_jobs import quick
from harness import assert_close
from torch_geometric.data import HeteroData
from torch_geometric.datasets import FakeDataset, KarateClub

import gigl_like as gl
from gigl_like.tasks import NodeClassification


def test_pandas_polars_and_arrow_tables_give_what_the_files_give(job):
    nodes = job.communities()
    nodes["id"][0] = "NA"
    job.write("nodes.csv", nodes)
    job.edges["on_unknown_node"] = "drop"
    job.run()
    indexed = pd.DataFrame(nodes).astype({"split": "category"}).sample(frac=1, random_state=0).set_index("id")
    for table in (indexed, pl.DataFrame(nodes), pa.table(nodes)):
        sets = {"dataset_config.nodes.node.uri": table, "trainer_config.cls_path": NodeClassification}
        config = gl.load_config(job.save(), sets | {"shared_config.output_dir": job.folder / "api"})
        assert gl.prepare(config).num_nodes == {"node": 120}
        assert gl.train(config).test == pytest.approx(job.json("metrics.json")["test"])
        found = gl.infer(config).nodes().to_pydict()
        assert_close(dict(zip(found["id"], found["embedding"])), job.embeddings())
    with pytest.raises(gl.InputError, match='Did you mean "num_epochs"'):
        gl.load_config(job.config, {"trainer_config.epochs": 3})


def test_pyg_graphs_and_data_sets_come_in_whole(tmp_path):
    club = KarateClub()[0]
    found = gl.prepare(gl.load_config(gl.from_pyg(club), quick(tmp_path)))
    assert (found.num_nodes, found.num_edges, found.splits["train"]) == ({"node": 34}, {("node", "to", "node"): 156}, 4)
    named = {"dataset_config": {"pyg": {"name": "torch_geometric.datasets.KarateClub"}}}
    gl.train(config := gl.load_config(named, quick(tmp_path)))
    assert gl.prepare(config).statistics == found.statistics
    assert gl.infer(tmp_path / "out/config.yaml").nodes()["id"].to_pylist() == list(range(34))

    shop = HeteroData()
    shop["user"].x, shop["user"].y, shop["item"].num_nodes = torch.randn(20, 3), torch.arange(20) % 3 - 1, 5
    shop["user", "buys", "item"].edge_index = torch.stack([torch.arange(20), torch.arange(20) % 4])
    shop["user", "buys", "item"].edge_attr = torch.rand(20, 2)
    shop["item", "rev_buys", "user"].edge_index = shop["user", "buys", "item"].edge_index.flip(0)
    shop["user", "follows", "user"].edge_index, shop["user"].train_mask = torch.tensor([[0], [1]]), torch.arange(9, 18)
    assert gl.prepare(gl.load_config(gl.from_pyg(shop), quick(tmp_path))).splits["train"] == 6
    gl.train(config := gl.load_config(gl.from_pyg(shop), quick(tmp_path / "shop")))
    assert gl.infer(config).nodes("item").num_rows == 5 and gl.Predictor(config).classes == [[0, 1]]

    many = FakeDataset(num_graphs=12, avg_num_nodes=6, num_channels=3, num_classes=2)
    many._data.y, many._data_list = torch.arange(12) % 2, None
    gl.train(config := gl.load_config(gl.from_pyg(many), quick(tmp_path / "many")))
    row, predictor = gl.infer(config).graphs().to_pylist()[7], gl.Predictor(config)
    assert predictor.predict([7])[0].probabilities == pytest.approx(row["probabilities"], abs=1e-5)
    assert len(predictor.explain(7, limit=99).nodes) == many[7].num_nodes
