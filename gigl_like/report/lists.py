"""A link model's lists: their scores by the length of a source's history, and a few of them beside those histories."""

import numpy as np

from gigl_like.data.store.graph import Graph
from gigl_like.inference.ranking import ScoredLists
from gigl_like.report.markup import Html, bars, card, grid, join, note, short, table, tag
from gigl_like.report.slices import bands
from gigl_like.report.subject import Omitted, Subject

_SAMPLES, _SHOWN_IDS = 8, 10


def section(subject: Subject) -> Html:
    ranked = subject.record.ranked
    if not (ranked and ranked.lists):
        raise Omitted("each link is scored on its own, and no lists are made")
    k = subject.run.config.pb.inferencer_config.top_k or min(ranked.cutoffs, key=lambda cutoff: abs(cutoff - 20))
    lengths = [_history_lengths(lists) for lists in ranked.lists]
    names = [f"{name}@{k}" for name in ("recall", "ndcg", "map")]
    values = [np.concatenate([lists.metrics[name] for lists in ranked.lists]) for name in names]
    groups = bands(np.concatenate(lengths))
    means = [[float(column[is_in].mean()) for column in values] for is_in in groups.values()]
    rows = (
        [name, int(is_in.sum()), bar, *own[1:]]
        for (name, is_in), own, bar in zip(groups.items(), means, bars([own[0] for own in means]))
    )
    by_length = card(
        "By the length of a source's history", table(["History", "Sources", *names], rows, "slices"), is_wide=True
    )
    samples = card("Some lists", _samples(subject.graph, ranked.lists[-1], lengths[-1]), is_wide=True)
    text = (
        f"For the sources that have {subject.record.split} links. A history is the distinct destinations of a source "
        "in the earlier splits. A listed destination is bold if the source went on to link to it."
    )
    return join(note(text), grid(by_length, samples))


def _history_lengths(lists: ScoredLists) -> np.ndarray:
    rows, _ = lists.period.links.known.pairs(lists.sources, lists.period.split - 1)
    return np.bincount(rows, minlength=len(lists.sources))


def _samples(graph: Graph, lists: ScoredLists, lengths: np.ndarray) -> Html:
    """Sources from the shortest history to the longest, chosen without regard to their scores."""
    period, rows = lists.period, []
    sources, destinations = graph.nodes[period.link_type.src], graph.nodes[period.link_type.dst]
    order = np.lexsort((sources.key[lists.sources], lengths))

    def ids(nodes: np.ndarray, bold: np.ndarray) -> Html:
        names = [short(node_id, 24) for node_id in destinations.ids.take(nodes[:_SHOWN_IDS]).to_pylist()]
        shown = [join(tag("b", name) if node in bold else name, " ") for node, name in zip(nodes, names)]
        return join(*shown, f"and {len(nodes) - _SHOWN_IDS:,} more" if len(nodes) > _SHOWN_IDS else "")

    for place in np.unique(((np.arange(_SAMPLES) + 0.5) / _SAMPLES * len(order)).astype(int)):
        row = order[place]
        source, listed = lists.sources[row], lists.heads[row][lists.heads[row] >= 0]
        history = period.links.known.pairs(np.array([source]), period.split - 1)[1]
        later, none = period.pairs.dst[period.pairs.src == source], np.empty(0)
        rows.append([short(sources.ids[source].as_py()), ids(history, none), ids(listed, later), ids(later, listed)])
    return table(["Source", "History", "The top of its list", "Held-out links"], rows, "lists")
