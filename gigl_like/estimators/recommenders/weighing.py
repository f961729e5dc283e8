"""Weighs a link job's estimators on validation, by the likelihood of its links under a softmax of the summed scores."""

from collections.abc import Iterator

import numpy as np
from scipy import optimize

from gigl_like.data.store.links import Pairs, pair_keys
from gigl_like.estimators.blend import NETWORK
from gigl_like.estimators.recommenders.blend import RANKER, LinkBlend
from gigl_like.estimators.recommenders.shortlist import PairSample
from gigl_like.inference.ranking import join
from gigl_like.inference.retrieval import Catalogue
from gigl_like.inference.scores import Query, blocks
from gigl_like.targets.links import LinkTarget

Array = np.ndarray
_MOST_SOURCES, _PROPOSED_SHARE, _NUM_UNIFORM = 3000, 0.5, 30
_LEAST_WEIGHT = 0.01


def weigh(blend: LinkBlend) -> None:
    """Sets its weights and scales. All ranks take part. The ranker stands for the estimators that are its inputs."""
    names = [name for name in blend.estimators if name in (NETWORK, RANKER) or RANKER not in blend.members]
    preferred = RANKER if RANKER in names else names[0]  # If validation cannot tell.
    weights, scales = np.array([float(name == preferred) for name in names]), np.ones(len(names))
    if len(names) > 1 and (parts := list(_validation_scores(blend, names))):
        scores, is_link, stands_for, is_first = join(parts)
        if is_link.any():
            scales = scores.std(axis=0).clip(min=1e-12)
            fitted = softmax_weights(scores / scales, is_link, stands_for, np.flatnonzero(is_first))
            if fitted.any():
                fitted[fitted < _LEAST_WEIGHT * fitted.sum()] = 0
                weights = fitted / fitted.sum()
    chosen = (
        dict.fromkeys(blend.estimators, 0.0) | dict(zip(names, weights.tolist())),
        dict(zip(names, scales.tolist())),
    )
    blend.weights, blend.scales = blend.run.ranks.broadcast_object(chosen)


def softmax_weights(scores: Array, is_link: Array, stands_for: Array, starts: Array) -> Array:
    """Weights of 0 or more for the columns of `scores`. A source's pairs begin at each of `starts`."""
    source = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(scores)))
    num_links = np.bincount(source, is_link)
    wanted, offsets = is_link / num_links.clip(min=1)[source], np.where(is_link, 0, np.log(stands_for))
    has_links = num_links > 0

    def loss(weights: Array) -> tuple[float, Array]:
        logits = scores @ weights + offsets
        logits -= np.maximum.reduceat(logits, starts)[source]
        totals = np.add.reduceat(odds := np.exp(logits), starts)
        value = np.log(totals[has_links]).sum() - wanted @ logits
        gradient = (odds * (has_links / totals)[source] - wanted) @ scores
        return value / has_links.sum(), gradient / has_links.sum()

    width = scores.shape[1]
    return optimize.minimize(loss, np.full(width, 1 / width), jac=True, bounds=[(0, 100)] * width).x


def _validation_scores(blend: LinkBlend, names: list[str]) -> Iterator[tuple[Array, ...]]:
    """By block: the scores [pairs, names], `is_link` and `stands_for` of a sample, and where each source begins."""
    run, random = blend.run, np.random.default_rng(0)
    assert isinstance(run.target, LinkTarget)
    val = run.target.held_out("val").thinned(_MOST_SOURCES)
    for period, seen_from, nodes in val.instants(run.eval_source):
        by_name, _ = blend.predict_each(names, seen_from, nodes)
        catalogue = val.rivals(period, nodes) if val.is_by_event else val.listed(period, nodes)
        since = period.links.destination_since
        if not catalogue.is_candidate.any():
            continue
        for query, links in _queries(catalogue, period.pairs, val.is_by_event):
            scores = {name: predicted.scorer(period.link_type)(query) for name, predicted in by_name.items()}
            sample = PairSample.draw(query, blend.proposed(scores), links, since, _PROPOSED_SHARE, _NUM_UNIFORM, random)
            values = np.column_stack([own.at(sample.rows, sample.dst) for own in scores.values()])
            yield values.astype(np.float64), sample.is_link, sample.stands_for, np.diff(sample.rows, prepend=-1) > 0


def _queries(catalogue: Catalogue, links: Pairs, is_by_event: bool) -> Iterator[tuple[Query, Array]]:
    """Each with the keys of its rows' links."""
    sources, row_of = (links.src, np.arange(len(links))) if is_by_event else np.unique(links.src, return_inverse=True)
    for block in blocks(len(sources), len(catalogue.is_listed)):
        own = slice(*row_of.searchsorted([block.start, block.stop]))
        times = links.time[block] if is_by_event and links.time is not None else None
        yield catalogue.query(sources[block], times), pair_keys(row_of[own] - block.start, links.dst[own])
