"""Explains the recommenders' part of a score: by leaving out each of the source's links, and by the ranker's inputs."""

from dataclasses import replace

import numpy as np

from gigl_like.estimators.blend import NETWORK
from gigl_like.estimators.recommenders.blend import RANKER, LinkBlend
from gigl_like.estimators.recommenders.ranker import Ranker
from gigl_like.inference.retrieval import Catalogue
from gigl_like.inference.scores import Request
from gigl_like.serving.explain import largest
from gigl_like.serving.results import Explanation

_MOST_TRIALS = 48  # Of the source's destinations, the latest.


def with_recommenders(
    of_network: Explanation, blend: LinkBlend, catalogue: Catalogue, source: int, dst: int, limit: int
) -> Explanation:
    """`of_network` explains the network's part of the score."""
    link_type, graph, run_source = catalogue.link_type, catalogue.graph, blend.run.source
    factors = {name: factor for name, factor in blend.factors.items() if name != NETWORK}
    scorers = {name: blend.members[name].predict_links(run_source, {}, {}).scorer(link_type) for name in factors}
    past, request = blend.pasts.at(link_type, run_source.as_of), Request(int(graph.nodes[link_type.src].key[source]))

    def value(asked: Request) -> float:
        query, pair = catalogue.request_query(source, asked), (np.zeros(1, np.int64), np.array([dst], np.int32))
        return sum(factors[name] * float(scorer(query).at(*pair)[0]) for name, scorer in scorers.items())

    rows = {name: pairs[(pairs.src == source) | (pairs.dst == source)] for name, pairs in past.relations.rows.items()}
    query, whole = catalogue.request_query(source, request), value(request)
    by_node = {(node_type, node_id): share for node_type, node_id, share in of_network.nodes}
    for node in list(dict.fromkeys(past.histories(query).dst[::-1].tolist()))[:_MOST_TRIALS]:
        links = rows[link_type]
        is_left_out = (links.dst == node) | ((links.src == node) & past.relations.is_one_type)
        share = whole - value(replace(request, edges=rows | {link_type: links[~is_left_out]}))
        key = link_type.dst, graph.nodes[link_type.dst].ids[node].as_py()
        by_node[key] = by_node.get(key, 0) + share
    inputs = []
    if RANKER in factors and isinstance(ranker := blend.members[RANKER], Ranker):
        shares = ranker.contributions(past, query, dst)
        inputs = [(RANKER, name, factors[RANKER] * share) for name, share in shares.items() if share]
    nodes = largest([(*key, share) for key, share in by_node.items()], limit)
    columns, value_of_all = of_network.columns[:limit], of_network.value + whole
    return replace(of_network, value=value_of_all, nodes=nodes, columns=columns, inputs=largest(inputs, limit))
