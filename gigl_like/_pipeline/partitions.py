"""Joins a rank's share of a partitioned graph to the others'. Both functions are collectives."""

from typing import Any

from gigl_like._config.errors import InputError
from gigl_like._runtime import terminal
from gigl_like._runtime.ranks import Host, Ranks
from gigl_like._sampling.partitioned import answer_views
from gigl_like._spec.spec import ModelingTaskSpec
from gigl_like._store.graph import Graph
from gigl_like._store.sharded import Peers
from gigl_like._store.shares import SHARE
from gigl_like.nn._sharded_vectors import shard_vectors


def meet(host: Host, graph: Graph) -> Ranks:
    ranks = host.meet()
    ranks.wait(is_patient=True)  # For the inferencer's graph, if they met to train.
    # Hosts read the tables on their own, and a node's number is its place among the ids.
    counts = ranks.gather(
        [[len(each), int(each.key.sum())] for each in graph.nodes.values()]
        + [each["count"] for each in graph.statistics()["edges"]]
        if ranks.size > 1
        else []
    )
    if differing := [rank for rank, each in enumerate(counts) if each != counts[0]]:
        raise InputError(f"rank {differing[0]} has other nodes or edges than rank 0. Give every host the same tables.")
    if (graph.folder / SHARE).exists():
        graph.peers = Peers(graph, host.exchange())
        answer_views(graph.peers)
        ranks.wait()
        for name, nodes in graph.nodes.items():
            dense: Any = nodes.attributes.dense
            dense.keep_hottest(graph.heat(name))
        terminal.say(f"Each rank holds one of {graph.peers.count} partitions")
    return ranks


def share_out_vectors(spec: ModelingTaskSpec, is_training: bool) -> None:
    """A spec's own loop, and ZeRO, need every rank to have the same parameters."""
    source, is_own_loop = spec._run.source, type(spec).train is not ModelingTaskSpec.train
    is_replicated = is_training and (is_own_loop or spec._run.config.pb.trainer_config.should_shard_optimizer)
    if source.data.graph.peers and not is_replicated:
        shard_vectors(spec.model, source.data.graph.peers)
        source.ranks.wait()
