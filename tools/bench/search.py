"""Top 20 for many sources among ten times as many destinations: approximate search beside exact search."""

import json
import time
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import torch

import gigl_like as gl
from gigl_like.pipeline.setup.for_inference import load_model, open_saved_job
from gigl_like.pipeline.setup.prepare import graph_of
from gigl_like.runtime.ranks import Ranks
from gigl_like.targets.link_lists import write_lists
from gigl_like.targets.links import LinkTarget
from tools.bench.suites import Bench

_TOPICS, _WIDTH, _LINKS = 2000, 32, 10
_EXACT_SHARE = 10  # Exact search costs the same for each source, so one in this many is timed.


def search(bench: Bench) -> None:
    """The embeddings are those of a trained model. The time is that of writing the lists, with the index's building."""
    num_items, num_users = 2 * bench.nodes, bench.nodes // 5
    config = gl.load_config(_write_job(bench.folder / f"search-{bench.nodes}", num_users, num_items))
    gl.train(config, device="cpu")
    job = open_saved_job(config)
    target = job.target(graph_of(job.config, "cpu", job.saved))
    assert isinstance(target, LinkTarget)
    model, (link_type,) = load_model(job, target, Ranks(0, 1, torch.device("cpu"))), target.graph.links
    users = np.arange(len(target.graph.nodes["user"]))
    predicted, seconds = model.predict_links(model.run.source, target.catalogue_nodes({"user": users})), {}
    folder = Path(config.output_uri) / "lists"
    for method, share in (("exact", _EXACT_SHARE), ("approximate", 1)):
        job.config.pb.inferencer_config.top_k_search, start = method, time.perf_counter()
        catalogues, sources = [target.catalogue(link_type)], {link_type: users[::share]}
        write_lists(job.config, predicted, catalogues, sources, model.run.ranks, folder, target.stamp)
        seconds[method] = share * (time.perf_counter() - start)
    recall = json.loads((folder / "top_k_search.json").read_bytes())[str(link_type)]["recall"]
    print(f"\n### Top 20 for {num_users:,} sources among {num_items:,} destinations\n")
    print("| Search | Seconds | Times as fast | Recall |\n|---|--:|--:|--:|")
    for method, own_recall in (("exact", 1), ("approximate", recall)):
        print(f"| {method} | {seconds[method]:.1f} | {seconds['exact'] / seconds[method]:.1f} | {own_recall:.3f} |")


def _write_job(folder: Path, num_users: int, num_items: int) -> dict[str, Any]:
    """An item's features lie around its topic's, and a user buys from two topics."""
    folder.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(0)
    topics = random.standard_normal((_TOPICS, _WIDTH), np.float32)
    features = topics[np.arange(num_items) % _TOPICS] + random.standard_normal((num_items, _WIDTH), np.float32) / 2
    vectors = pa.FixedSizeListArray.from_arrays(features.ravel(), _WIDTH)
    pq.write_table(pa.table({"id": np.arange(num_items), "x": vectors}), folder / "items.parquet")
    users = np.repeat(np.arange(num_users), _LINKS)
    topic = random.integers(_TOPICS, size=(num_users, 2))[users, random.integers(2, size=len(users))]
    place = (random.random(len(users)) ** 2 * (num_items // _TOPICS)).astype(int)  # Some items are more popular.
    pq.write_table(pa.table({"src": users, "dst": place * _TOPICS + topic}), folder / "buys.parquet")
    buys = {"src_node_type": "user", "relation": "buys", "dst_node_type": "item", "uri": str(folder / "buys.parquet")}
    return {
        "dataset_config": {
            "nodes": {"item": {"uri": str(folder / "items.parquet"), "features": ["x"]}},
            "edges": [buys],
            "split": {"hash": {"val": 0, "test": 0}},
        },
        "task_metadata": {"node_anchor_based_link_prediction_task_metadata": {}},
        "model_config": {"estimators": ["network"]},
        "trainer_config": {"num_epochs": 1, "ratio": {"train": 0.2}},
        "inferencer_config": {"top_k": 20},
        "shared_config": {"output_dir": str(folder / "out"), "cache_dir": str(folder / "cache")},
    }
