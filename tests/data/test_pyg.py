"""Every attribute of PyG data reaches a table, is named in the log, or is refused."""

import shutil
from collections import Counter
from pathlib import Path

import pyarrow.parquet as pq
import pytest
import torch
from api_jobs import quick
from torch_geometric import EdgeIndex
from torch_geometric.data import Data, HeteroData, InMemoryDataset, TemporalData

import gigl_like as gl

PATH = torch.tensor([[0, 1, 2], [1, 2, 3]])
BOTH_WAYS = torch.cat([PATH, PATH.flip(0)], dim=1)


def path(**attributes):
    return Data(**{"x": torch.eye(4), "edge_index": PATH} | attributes)


def column(table, name):
    return table["uri"][name].to_pylist()


def messages(config):
    """How often each (source, destination, amount) is sent."""
    sent = Counter()
    for table in config["dataset_config"]["edges"]:
        for row in table["uri"].to_pylist():
            src, dst = (table["src_node_type"], row["src"]), (table["dst_node_type"], row["dst"])
            amount = row.get("edge_attr", [None])[0]
            sent[src, dst, amount] += 1
            if not config["shared_config"]["is_graph_directed"] and src != dst:
                sent[dst, src, amount] += 1
    return sent


@pytest.mark.parametrize("seed", range(40))
def test_each_edge_is_one_message_and_a_one_way_edge_is_sent_back(seed):
    torch.manual_seed(seed)
    data, expected = HeteroData(), Counter()
    data["a"].num_nodes = data["b"].num_nodes = 9
    shared_pairs = torch.stack([torch.randint(4, (6,)), torch.randint(4, 9, (6,))])
    for relation in ("one", "two", "three"):
        dst = "ab"[torch.randint(2, ())]
        index = shared_pairs if relation != "three" else shared_pairs[:, :5]
        forward, form = torch.rand(index.shape[1], 1), int(torch.randint(4, ()))
        back, order = torch.rand_like(forward) if form == 1 else forward, torch.randperm(len(forward))
        if form < 2 and dst == "a":
            listed = {("a", relation, "a"): (torch.cat([index, index.flip(0)], dim=1), torch.cat([forward, back]))}
        elif form < 3:
            listed = {(dst, f"rev_{relation}", "a"): (index.flip(0)[:, order], back[order])}
            listed["a", relation, dst] = (index, forward)
        else:
            listed = {("a", relation, dst): (index, forward)}
        for key, (edge_index, amounts) in listed.items():
            data[key].edge_index, data[key].edge_attr = edge_index, amounts
        for (src_id, dst_id), there, again in zip(index.T.tolist(), forward.tolist(), back.tolist()):
            expected[("a", src_id), (dst, dst_id), there[0]] += 1
            expected[(dst, dst_id), ("a", src_id), again[0]] += 1
    assert messages(gl.from_pyg(data)) == expected


@pytest.mark.parametrize("name", ["edge_attr", "edge_weight", "edge_type", "edge_time"])
def test_what_differs_by_direction_reaches_the_store(tmp_path, name):
    data = HeteroData()
    data["a"].x, data["a"].y, data["b"].num_nodes = torch.eye(4), torch.arange(4) % 2, 4
    data["a", "pays", "a"].update({"edge_index": BOTH_WAYS, name: torch.arange(6)})
    data["a", "uses", "b"].edge_index = PATH
    config = gl.from_pyg(data)
    counts = gl.prepare(gl.load_config(config, quick(tmp_path))).num_edges
    assert counts == {("a", "pays", "a"): 6, ("a", "uses", "b"): 3, ("b", "rev_uses", "a"): 3}
    assert config["dataset_config"]["edges"][0]["uri"].column(0).to_pylist() == list(range(6))


def test_known_attributes_are_inputs_and_the_others_are_named(capsys):
    precise = torch.tensor([[1e9], [1e9 + 1], [0], [1]], dtype=torch.float64)
    data = path(pos=precise, z=torch.arange(4), edge_type=torch.arange(3), edge_weight=torch.tensor([1.0, -1, 1]))
    data.update({"colour": torch.rand(4), "title": "mine", "edge_label": torch.ones(2), "edge_label_index": PATH})
    dataset = gl.from_pyg(data)["dataset_config"]
    nodes, edges = dataset["nodes"]["node"], dataset["edges"][0]
    assert (nodes["features"], nodes["categorical"], column(nodes, "pos")) == (["x", "pos"], ["z0"], precise.tolist())
    assert (edges["features"], edges["categorical"]) == (["edge_weight"], ["edge_type0"])
    assert "not read: edge_label, edge_label_index of the edges; colour, title of the graph" in capsys.readouterr().err


def test_other_containers_and_names_that_are_used_for_other_things(capsys):
    graphs = [
        path(x=torch.eye(4).to_sparse(), edge_index=EdgeIndex(PATH), y=number, train_mask=number > 1, z="mine")
        for number in range(4)
    ]
    dataset = gl.from_pyg(torch.utils.data.Subset(graphs, [3, 1]))["dataset_config"]
    assert (column(dataset["graphs"], "y"), column(dataset["graphs"], "split")) == ([3, 1], ["train", None])
    assert column(dataset["edges"][0], "dst") == [1, 2, 3, 5, 6, 7]
    assert "not read: z of the nodes" in capsys.readouterr().err


def test_ogbs_heterogeneous_layout_keeps_its_edge_attributes(capsys):
    cites = ("paper", "cites", "paper")
    data = Data(num_nodes_dict={"paper": 4}, edge_index_dict={cites: PATH}, edge_attr_dict={cites: torch.eye(3)})
    data.node_year = {"paper": torch.arange(4)}
    assert column(gl.from_pyg(data)["dataset_config"]["edges"][0], "edge_attr") == torch.eye(3).tolist()
    assert "not read: node_year of the paper nodes" in capsys.readouterr().err


def test_events_keep_their_times_labels_and_split():
    events = TemporalData(src=PATH[0], dst=PATH[1], t=torch.tensor([5, 6, 7]), msg=torch.eye(3), y=torch.arange(3))
    events.train_mask, events.test_mask = events.t < 7, events.t == 7
    dataset = gl.from_pyg(events)["dataset_config"]
    edges = dataset["edges"][0]
    assert (column(edges, edges["time"]), column(edges, "edge_label")) == ([5, 6, 7], [0, 1, 2])
    assert column(edges, dataset["split"]["column"]) == ["train", "train", "test"]


@pytest.mark.parametrize(
    ("labels", "expected"),
    [([-1, 0, 1, 1], [None, 0, 1, 1]), ([-1, 1, 1, -1], [-1, 1, 1, -1]), ([-2, -1, 0, 1], [-2, -1, 0, 1])],
)
def test_a_negative_label_is_missing_only_where_it_is_a_marker(labels, expected):
    assert column(gl.from_pyg(path(y=torch.tensor(labels)))["dataset_config"]["nodes"]["node"], "y") == expected


@pytest.mark.parametrize("shape", [(3,), (1, 3), (3, 1)])
def test_a_graph_has_one_row_of_labels_and_of_its_own_features(shape):
    labels = torch.rand(5, 3)
    graphs = gl.from_pyg([path(y=row.reshape(shape), u=row[:2]) for row in labels])["dataset_config"]["graphs"]
    assert [column(graphs, f"y{number}") for number in range(3)] == labels.T.tolist()
    assert column(graphs, *graphs["features"]) == labels[:, :2].tolist()


def test_labels_on_the_nodes_of_many_graphs_are_a_node_task(tmp_path):
    graphs = [path(y=torch.arange(4)[:, None] % 2, train_idx=torch.tensor([0, 1, 3])) for _ in range(3)]
    config = gl.from_pyg(graphs)
    assert column(config["dataset_config"]["edges"][0], "src") == [0, 1, 2, 4, 5, 6, 8, 9, 10]
    assert column(config["dataset_config"]["nodes"]["node"], "split") == ["train", "train", None, "train"] * 3
    assert gl.prepare(gl.load_config(config, quick(tmp_path))).splits["train"] == 9


def test_a_type_that_only_some_graphs_have_is_kept():
    graphs = [HeteroData({"a": {"x": torch.eye(4)}, "y": torch.tensor(number)}) for number in range(3)]
    graphs[1]["b"].x, graphs[1]["a", "to", "b"].edge_index = torch.eye(4), PATH
    dataset = gl.from_pyg(graphs)["dataset_config"]
    assert (column(dataset["edges"][0], "src"), column(dataset["edges"][0], "dst")) == ([4, 5, 6], [1, 2, 3])
    assert column(dataset["nodes"]["b"], "graph") == [1] * 4 and column(dataset["graphs"], "y") == [0, 1, 2]


class Paths(InMemoryDataset):
    raw_file_names = ("labels.txt",)

    def __init__(self, root):
        super().__init__(root)
        labels = Path(self.raw_paths[0]).read_text()
        self.data, self.slices = self.collate([path(y=torch.tensor([int(label)])) for label in labels])

    def get_idx_split(self):
        return {"train": torch.tensor([0, 1]), "valid": torch.tensor([2]), "test": torch.tensor([3])}


def test_a_reordered_data_set_keeps_each_graph_in_its_split(job):
    job.write("raw/labels.txt", "0123")
    graphs = gl.from_pyg(Paths(str(job.folder))[[3, 0, 2]])["dataset_config"]["graphs"]
    assert dict(zip(column(graphs, "y"), column(graphs, "split"))) == {3: "test", 0: "train", 2: "val"}


def test_a_named_data_set_is_converted_again_if_it_or_its_tables_change(job):
    def labels(config):
        return pq.read_table(gl.load_config(config).pb.dataset_config.graphs.uri)["y"].to_pylist()

    job.config = {"dataset_config": {"pyg": {"name": "test_pyg.Paths", "args": {"root": "data"}}}}
    job.config["shared_config"] = {"cache_dir": "cache"}
    job.write("data/raw/labels.txt", "0101")
    assert labels(job.save()) == [0, 1, 0, 1]
    job.write("data/raw/labels.txt", "11000")
    assert labels(job.save()) == [1, 1, 0, 0, 0]
    resolved = gl.load_config(job.save()).to_yaml()
    next(job.folder.glob("cache/pyg/*/2.parquet")).write_bytes(b"")
    assert labels(job.write("out/config.yaml", resolved)) == [1, 1, 0, 0, 0]
    shutil.rmtree(job.folder / "cache")
    assert labels(job.write("out/config.yaml", resolved.replace("/pyg/", "/pyg/older"))) == [1, 1, 0, 0, 0]


class Shop(InMemoryDataset):
    def __init__(self):
        super().__init__()
        data = HeteroData({"a": {"x": torch.eye(4)}, "b": {"x": torch.eye(4)}})
        data["a", "knows", "a"].edge_index, data["a", "buys", "b"].edge_index = BOTH_WAYS, PATH
        self.data, self.slices = self.collate([data])


def test_a_config_that_asks_for_a_directed_graph_gets_every_listed_edge(tmp_path):
    named = {"dataset_config": {"pyg": {"name": "test_pyg.Shop"}}, "shared_config": {"is_graph_directed": True}}
    edges = gl.load_config(named, quick(tmp_path)).pb.dataset_config.edges
    assert [pq.read_table(table.uri).num_rows for table in edges] == [6, 3]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([path(y=torch.rand(4))] * 2, r"shape \[1, 4\] for labels of the graph, or \[4, 1\]"),
        ([path(), path(edge_attr=torch.rand(3))], "graph 0 has no edge_attr"),
        ([path(y=torch.rand(2)), path(y=torch.rand(3))], "2 values a row in graph 0, and 3 in graph 1"),
        (path(edge_attr=torch.rand(5, 2)), r"edge_attr has shape \[5, 2\], and there are 3 edges"),
        (path(x=torch.eye(6), edge_index=BOTH_WAYS, time=torch.arange(6)), "node_time or edge_time"),
        (path(y=["a", "b", "a", "b"]), "y of the nodes is not an array of real numbers"),
        (path(y=torch.arange(4), train_mask=torch.ones(2, dtype=torch.bool)), "train_mask is neither"),
        (HeteroData({"a": {"x": torch.eye(2)}, ("a", "to", "a"): {"adj_t": torch.eye(2)}}), "ToSparseTensor"),
        ([], "no graphs"),
    ],
)
def test_what_cannot_be_read_one_way_is_refused_by_name(data, message):
    with pytest.raises(gl.InputError, match=message):
        gl.from_pyg(data)
