"""What a link task must not see: its targets, held-out edges, and false negatives."""

import numpy as np
import pytest
import torch
from harness import assert_close, edge_table, stored_edges
from hypothesis import given, settings
from hypothesis import strategies as st
from in_process import batch_of, fanout, link_batches, load, random_graph, temporary_job
from link_jobs import BUYS, TASK, add_table, as_links, as_shop, purchases

from gigl_like.config.graph_types import EdgeType
from gigl_like.data.store.links import Pairs
from gigl_like.nn import Encoder
from gigl_like.sampling.sampler import sample
from gigl_like.sampling.view import View

DIRECTED = "shared_config.is_graph_directed=true"


def named(batch):
    """A link batch under the user's ids: its links, each link's negatives, and the edges of its graph."""
    graph, drawn = batch._data.graph, batch._closed_sample()
    ids = {name: graph.nodes[name].ids.take(nodes.numpy()).to_numpy() for name, nodes in drawn.nodes.items()}
    sources = ids[batch.edge_type[0]][batch.root_node_indices.numpy()]
    candidates = ids[batch.edge_type[2]][batch.candidate_indices.numpy()]
    links = list(zip(sources, candidates[batch.positives.numpy()]))
    negatives = [set(candidates[row]) for row in batch.is_negative.numpy()]
    edges = {
        (ids[kind.src][a], kind.relation, ids[kind.dst][b])
        for kind, each in drawn.edges.items()
        for a, b in each.edge_index().t().tolist()
    }
    return links, negatives, edges


@pytest.mark.parametrize("split", ["column", "time"])
def test_changing_test_edges_leaves_the_trained_weights_unchanged(job, split):
    as_shop(job)
    edges = purchases()
    edges["amount"] = np.arange(480.0)
    job.edges["features"] = ["amount"]
    if split == "time":
        edges["t"] = np.array([{"train": 0, "val": 1000, "test": 2000}[each] for each in edges["split"]]) + np.arange(
            480
        )
        job.edges["time"], job.dataset["split"] = "t", {"time": {"val": 1000, "test": 2000}}
    weights = []
    for is_changed in (False, True):
        for row in np.flatnonzero(np.array(edges["split"]) == "test") if is_changed else ():
            edges["src"][row], edges["dst"][row], edges["amount"][row] = f"u{row % 90}", f"a{row % 7}", 1e5
        job.write("edges.csv", edges)
        job.train("trainer_config.num_epochs=4", "model_config.conv=gcn", "trainer_config.should_run_baselines=false")
        weights.append((job.weights(), job.json("metrics.json")["val"]))
    assert_close(weights[0][0], weights[1][0], 0)
    assert weights[0][1] == weights[1][1]


def test_a_random_graph_scores_at_chance_even_with_its_reverse_as_a_second_table(job):
    as_shop(job)
    job.dataset["split"] = {"hash": {"val": 0.1, "test": 0.4}}
    edges = purchases(300, 200, tastes=1)
    job.write("edges.csv", edges)
    add_table(job, "item", "bought_by", "user", {"src": edges["dst"][::-1], "dst": edges["src"][::-1]})
    job.train("trainer_config.num_epochs=20", "trainer_config.early_stop_patience=0")
    found, (buys, bought_by) = job.json("dataset.json"), job.json("dataset.json")["edges"]
    assert buys["held_out"] == bought_by["held_out"] == found["splits"]["val"] + found["splits"]["test"]
    assert set(found["links"][0]["test"]["overlap"].values()) == {0}
    assert job.json("metrics.json")["test"]["roc_auc"] == pytest.approx(0.5, abs=0.05)


def test_a_catalogue_that_is_known_only_from_its_links_does_not_give_them_away(job):
    as_shop(job)
    job.dataset["split"] = {"hash": {"val": 0.1, "test": 0.3}}
    job.write("edges.csv", purchases(200, 2000, tastes=1, each=10))
    assert "only held-out links reveal" in job.train("trainer_config.num_epochs=6")
    assert job.json("metrics.json")["test"]["roc_auc"] < 0.5
    job.write("items.csv", {"id": [f"i{item}" for item in range(2000)]})
    job.train("trainer_config.num_epochs=6", "dataset_config.nodes.item.uri=items.csv")
    assert job.json("metrics.json")["test"]["roc_auc"] == pytest.approx(0.5, abs=0.05)


def test_a_mirror_of_timed_links_must_not_come_before_them(job):
    as_shop(job)
    job.edges["time"], job.dataset["split"] = "t", {"time": {"val": 20, "test": 30}}
    job.write("edges.csv", "src,dst,t\nu,i,10\nv,j,15\nu,j,35\n")
    add_table(job, "item", "bought_by", "user", {"src": list("ijj"), "dst": list("uvu"), "t": [10, 15, 29]})
    assert "without its times" in job.refused()
    job.dataset["edges"][1].update(time="t", mirrors_targets=True)
    assert 'line 4: t "29" is before the edge' in job.refused()


def test_a_pair_its_reverse_and_its_copies_share_a_split(job):
    as_links(job)
    job.write("edges.csv", "src,dst,split\na,b,train\nb,a,test\na,b,val\nb,c,train\nc,d,\nc,c,train\nd,e,train\n")
    graph = job.prepare(DIRECTED)
    assert [edge[:2] for edge in stored_edges(graph)] == [("b", "c"), ("c", "c"), ("c", "d"), ("d", "e")]
    found = graph.statistics()
    assert found["splits"] == {"train": 2, "val": 0, "test": 2}
    assert "2 edges of node -to-> node have a reverse or a copy in a later split" in " ".join(found["tips"])
    src, dst = np.triu_indices(30, 1)
    job.write("edges.csv", {"src": np.r_[src, dst, src], "dst": np.r_[dst, src, dst]})
    found = job.prepare(DIRECTED, "dataset_config.split={hash: {}}").statistics()
    assert found["links"][0]["moved_to_a_later_split"] == found["links"][0]["test"]["overlap"]["node -to-> node"] == 0
    assert 50 < found["splits"]["test"] < 130


@pytest.mark.parametrize("sets", [[], [DIRECTED]])
def test_a_target_with_its_reverse_and_copies_is_not_in_its_batch(job, sets):
    as_links(job)
    job.write("edges.csv", "src,dst,split\na,b,train\nb,a,train\na,b,train\nb,c,train\nc,d,train\n")
    seen = set()
    for batch in link_batches(job, fanout(-1, -1), "trainer_config.batch_size=1", *sets):
        (link,), _, edges = named(batch)
        assert {frozenset(edge[::2]) for edge in edges} == set(map(frozenset, ["ab", "bc", "cd"])) - {frozenset(link)}
        seen.add(frozenset(link))
    assert len(seen) == 3


def test_a_mirror_table_is_matched_by_its_ends_and_another_relation_stays(job):
    as_shop(job)
    job.write("edges.csv", "src,dst,split\nu,i,train\nv,j,train\n")
    add_table(job, "item", "bought_by", "user", {"src": ["j", "i"], "dst": ["v", "u"]})
    add_table(job, "user", "views", "item", {"src": list("uuvvu"), "dst": list("ijikk")})

    def relations():
        found = map(named, link_batches(job, fanout(-1, -1), "trainer_config.batch_size=1", DIRECTED))
        return next(
            {name for a, name, b in edges if {a, b} == {"u", "i"}} for links, _, edges in found if ("u", "i") in links
        )

    assert relations() == {"views"}
    job.dataset["edges"][2]["mirrors_targets"] = True
    assert relations() == set()


def test_an_untimed_table_that_holds_most_links_is_a_mirror_whatever_else_it_holds(job):
    as_shop(job)
    edges, others = purchases(tastes=1), purchases(tastes=1, each=20, seed=1)
    job.write("edges.csv", edges)
    add_table(job, "user", "touches", "item", {end: edges[end][:300] + others[end] for end in ("src", "dst")})
    (links,) = job.prepare().statistics()["links"]
    assert links["mirrored_by"] == ["user -touches-> item"] and set(links["test"]["overlap"].values()) == {0}
    is_test = np.array(edges["split"]) == "test"  # Those alone are enough.
    job.write("touches.csv", {end: [*np.array(edges[end])[is_test], *others[end][:600]] for end in ("src", "dst")})
    assert job.prepare().statistics()["links"][0]["mirrored_by"] == ["user -touches-> item"]
    job.write("touches.csv", {end: edges[end][:300] + others[end] for end in ("src", "dst")})
    job.write("edges.csv", edges | {"t": np.arange(480)})
    job.edges["time"], job.dataset["split"] = "t", {"time": {"val": 400, "test": 440}}
    assert "user -touches-> item repeats user -buys-> item without its times" in job.refused()


ORDERS = """\
    src,dst,shop,amount,seen,t,split
    u,i,s,1,1,11,train
    u,j,s,2,2,12,train
    v,i,s,4,3,13,train
    u,k,r,8,4,25,val
    v,j,r,16,5,35,test
"""


def shop_edges(graph):
    """Sorted (user, shop) pairs."""
    number = list(map(str, graph.edges)).index("user -visits-> shop")
    return sorted(edge[:2] for edge in stored_edges(graph, number))


def test_every_edge_of_a_held_out_row_is_hidden(job):
    task = as_shop(job)
    job.write("edges.csv", ORDERS)
    job.dataset["edges"].append(visits := edge_table("user", "visits", "shop", "edges.csv") | {"dst": "shop"})
    trained = [("u", "s"), ("u", "s"), ("v", "s")]
    assert shop_edges(job.prepare()) == trained
    assert len(shop_edges(job.prepare("dataset_config.edges.1.mirrors_targets=false"))) == 5
    # The rows of a mirror are held-out rows too.
    job.write("log.csv", ORDERS)
    visits["uri"] = "log.csv"
    job.dataset["edges"].append(edge_table("user", "touches", "item", "log.csv"))
    assert shop_edges(job.prepare()) == trained
    # So is a row whose other edge has an earlier time, or is itself to be predicted.
    job.dataset["edges"].pop()
    visits.update(uri="edges.csv", time="seen")
    job.edges["time"], job.dataset["split"] = "t", {"time": {"val": 20, "test": 30}}
    task["supervision_edge_types"].append(BUYS | {"relation": "visits", "dst_node_type": "shop"})
    job.write("shops.csv", "id\nr\ns\n")
    graph = job.prepare("dataset_config.nodes.shop.uri=shops.csv")
    assert shop_edges(graph) == trained and graph.split_size("train") == 6


@pytest.mark.parametrize("sets", [[], ["dataset_config.edges.0.time=t", "dataset_config.edges.1.timeless=true"]])
def test_a_batch_hides_the_edges_of_its_own_rows_and_no_others(job, sets):
    as_shop(job)
    job.write("edges.csv", ORDERS)
    job.dataset["edges"].append(edge_table("user", "visits", "shop", "edges.csv", weight="amount") | {"dst": "shop"})
    graph = load(job, *sets)[1].data.graph
    ((link_type, links),), visits = graph.links.items(), EdgeType("user", "visits", "shop")
    users, shops, times = np.arange(2, dtype=np.int32), np.arange(2, dtype=np.int32), np.zeros(2, np.int64)
    left = []
    for row in range(3):
        view = View(graph).without(link_type, links.splits["train"][row : row + 1])
        left.append([*view.in_degree(visits.reverse(), users, times), view.in_degree(visits, shops, times).sum()])
    assert left == [[2, 4, 6], [1, 4, 5], [3, 0, 3]]


def test_negatives_are_of_the_right_type_and_never_training_links(job):
    as_shop(job)
    job.dataset["nodes"] = {"item": {"uri": "items.csv"}}
    job.write("items.csv", "id\ni1\ni2\ni3\ni4\n")
    rows = [
        "u,i1,train",
        "u,i2,test",
        "w,i1,train",
        "w,i2,train",
        "w,i3,train",
        *(f"v,i{item},train" for item in range(1, 5)),
    ]
    job.write("edges.csv", "\n".join(["src,dst,split", *rows, *(f"x{user},i1,train" for user in range(50))]))
    ((links, negatives, _),) = map(named, link_batches(job, fanout(2)))
    expected = {"u": {"i2", "i3", "i4"}, "w": {"i4"}, "v": set(), "x": {"i2", "i3", "i4"}}
    assert len(links) == 58 and negatives == [expected[source[0]] for source, _ in links]
    assert job.prepare().statistics()["links"][0]["train"]["with_no_negative"] == 4


def test_in_batch_negatives_leave_out_the_sources_other_links(job):
    as_shop(job)
    job.write("edges.csv", "src,dst,split\nu,i1,train\nu,i2,train\nv,i1,train\nw,i3,\n")
    ((links, negatives, _),) = map(named, link_batches(job, fanout(2), f"{TASK}.num_uniform_negatives=0"))
    assert dict(zip(links, negatives)) == {("u", "i1"): set(), ("u", "i2"): set(), ("v", "i1"): {"i2"}}


def test_a_negative_exists_at_its_links_time_and_an_earlier_event_of_the_pair_is_seen(job):
    as_shop(job)
    job.dataset["nodes"] = {"item": {"uri": "items.csv", "time": "t"}}
    job.edges["time"], job.dataset["split"] = "t", {"time": {"val": 50, "test": 60}}
    job.write("items.csv", "id,t\nold,0\nother,0\nnew,30\n")
    job.write("edges.csv", "src,dst,t\nu,old,10\nu,old,40\nu,old,70\n")
    found = sorted(
        (len(edges), negatives)
        for _, negatives, edges in map(named, link_batches(job, fanout(-1), f"{TASK}.num_snapshots=2"))
    )
    assert found == [(0, [{"other"}]), (2, [{"other", "new"}])]
    ((_, negatives, edges),) = map(named, link_batches(job, fanout(-1), f"{TASK}.num_snapshots=1"))
    assert sorted(map(len, negatives)) == [1, 2] and not edges
    assert job.prepare().statistics()["splits"] == {"train": 2, "val": 0, "test": 1}


def test_the_frequency_correction_is_each_candidates_chance_of_being_in_a_batch(job):
    as_shop(job)
    job.write("edges.csv", {"src": np.arange(200), "dst": np.arange(200) ** 2 // 2000, "split": ["train"] * 200})
    sets = [fanout(0), "trainer_config.batch_size=10", f"{TASK}.num_uniform_negatives=3"]
    counts, stated = np.zeros(20), np.zeros(20)
    for batch in link_batches(job, *sets, epochs=60):
        nodes = batch._closed_sample().nodes["item"][batch.candidate_indices]
        counts[nodes], stated[nodes] = counts[nodes] + 1, batch.log_frequency.exp()
    assert counts / 1200 == pytest.approx(stated, abs=0.05)


@pytest.mark.parametrize("conv", ["sage", "gcn", "gin"])
@settings(max_examples=6)
@given(seed=st.integers(0, 10**6), size=st.sampled_from([-1, 2]), flags=st.tuples(*[st.booleans()] * 3))
def test_hiding_edges_equals_a_graph_that_never_had_them(conv, seed, size, flags):
    """Degrees included, and with the fan-out filled from the edges that are left."""
    has_weights, is_directed, is_bipartite = flags
    with temporary_job() as job:
        _, edges = random_graph(job, seed, 10, 40, weights=has_weights)
        nodes = job.dataset["nodes"]
        as_links(job)
        job.dataset.update(
            nodes=nodes | ({"other": job.nodes} if is_bipartite else {}), split={"hash": {"val": 0, "test": 0}}
        )
        job.edges["dst_node_type"] = name = "other" if is_bipartite else "node"
        sets = [fanout(size, size), f"model_config.conv.name={conv}", *[DIRECTED] * is_directed]
        config, source = load(job, *sets)
        edges = {key: each.numpy() for key, each in edges.items()}
        targets, encoder = Pairs(edges["src"], edges["dst"])[edges["src"] != edges["dst"]][:6], Encoder(config)
        view = View(source.data.graph).without(*source.data.graph.links, targets)
        batch = batch_of(source, range(10), seed, node_type=name)
        batch._draw = lambda: sample(source.data, source.fanouts, {name: np.arange(10)}, seed, view=view)
        keys = np.r_[targets.keys, targets.reversed().keys[: 6 * (not is_bipartite)]]
        is_left = ~np.isin(Pairs(edges["src"], edges["dst"]).keys, keys)
        job.write("edges.parquet", {key: each[is_left] for key, each in edges.items()})
        expected = encoder(batch_of(load(job, *sets)[1], range(10), seed, node_type=name))
        torch.testing.assert_close(encoder(batch), expected, atol=1e-4, rtol=1e-4)


def test_an_edge_tasks_labels_cannot_come_in_through_another_table_of_the_same_edges(job):
    as_shop(job)
    job.config["task_metadata"] = {"link_based_task_metadata": {"supervision_edge_types": [BUYS], "labels": ["stars"]}}
    rows = purchases() | {"stars": np.arange(480) % 5}
    job.write("edges.csv", rows)
    add_table(job, "item", "bought_by", "user", rows, features=["stars"])
    job.dataset["edges"][1].update(src="dst", dst="src")
    assert 'item -bought_by-> user repeats the pairs of user -buys-> item and reads "stars"' in job.refused()
    assert "is the label" in job.refused("dataset_config.edges.1.uri=edges.csv")
    job.write("bought_by.csv", purchases(seed=1, tastes=1) | {"stars": rows["stars"]})
    assert job.prepare().edges[EdgeType("item", "bought_by", "user")].attributes.dense.shape == (480, 1)
