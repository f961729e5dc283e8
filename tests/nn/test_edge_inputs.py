"""A spec's own model can read an edge column with too many categories for `edge_attr`."""

import numpy as np
import torch
from harness import edge_table
from in_process import fanout, load

from gigl_like.config.graph_types import EdgeType
from gigl_like.nn import EdgeInputs, Encoder
from gigl_like.targets import target_of

TO, PLAIN = EdgeType("node", "to", "node"), EdgeType("node", "plain", "node")


def test_each_category_has_its_vector_in_the_graph_and_among_the_roots(job):
    job.communities(40)
    numbers = np.arange(700)
    ends = {"src": [f"n{number % 40}" for number in numbers], "dst": [f"n{number % 37}" for number in numbers]}
    shops = {"number": numbers % 70 * 1.0, "shop": [f"s{number % 70}" for number in numbers]}
    job.write("sales.csv", ends | shops | {"y": numbers % 2, "split": ["train"] * 700})
    job.edges.update(uri="sales.csv", features=["number"], categorical=["shop"], scaling="none")
    job.dataset["edges"].append(edge_table(*PLAIN, "edges.csv"))
    job.config["task_metadata"] = {
        "link_based_task_metadata": {
            "labels": ["y"],
            "supervision_edge_types": [{"src_node_type": "node", "relation": "to", "dst_node_type": "node"}],
        }
    }
    config, source = load(job, fanout(-1))
    target = target_of(config._config, source.data.graph, "classes")
    inputs, batch = EdgeInputs(config), target.batch(source, TO, np.arange(100), "classes", 0, False, {})
    edge_x, own = inputs(batch), inputs.of_roots(batch)
    assert (inputs.dims[TO], inputs.dims[PLAIN]) == (1 + 8, 0)
    assert edge_x[PLAIN].shape == (batch.graph[tuple(PLAIN)].num_edges, 0)
    assert torch.equal(edge_x[TO][:, :1], batch.graph[tuple(TO)].edge_attr) and torch.equal(own[:, :1], batch.features)
    rows = torch.cat([edge_x[TO], own])
    assert len(rows.unique(dim=0)) == len(rows[:, 1:].unique(dim=0)) == 70  # One vector for each shop's number.
    assert rows.requires_grad
    assert "edge_inputs.<node,to,node>.vectors.0.weight" in Encoder(config).state_dict()
