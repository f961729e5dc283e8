"""Refuses to predict from a feature column that has grossly changed in most of its rows.

A few extreme rows, a counter or an age that has grown, and a new season all pass. So does a new category.
"""

from gigl_like.config.config import Config
from gigl_like.config.errors import quote
from gigl_like.data.store.graph import Graph
from gigl_like.data.store.summaries import Summary, load_summaries
from gigl_like.data.tables.column_patterns import matches_any

_NEW_UNIT = 20  # The factor on both the size of the values and their spread.
_NEW_SIZE = 500  # The factor on their size alone. An age grows while its spread stays.
_CALENDAR_VALUES = 31  # With no more values than this, one of them in every row may be today's hour or day.
_FAR_SHIFT = 20  # In spreads, from the 10th percentile to the 90th.
_SENTINELS = (-1, -99, -999, -9999)
_MOST_LISTED = 20


def refuse_broken_feed(config: Config, graph: Graph) -> None:
    now, trained = load_summaries(graph)
    broken: list[tuple[str, str]] = []
    for owner, columns in now.items():
        for column, parts in columns.items():
            if matches_any(column, config.pb.inferencer_config.allowed_drift):
                continue
            for number, (part, then) in enumerate(zip(parts, trained.get(owner, {}).get(column, []))):
                if change := _gross_change(part, then):
                    place = f", at place {number - 1}," if number else ""
                    broken.append((column, f"{quote(column)} of {owner}{place} {change}"))
                    break
    if not broken:
        return
    changes = "; ".join(change for _, change in broken[:_MOST_LISTED])
    if len(broken) > _MOST_LISTED:
        changes += f"; and {len(broken) - _MOST_LISTED:,} more columns have changed"
    names = ", ".join(dict.fromkeys(quote(column) for column, _ in broken[:_MOST_LISTED]))
    raise config.error(
        "dataset_config",
        f"the features have drifted grossly from those of training: {changes}. Any earlier results are kept. "
        f"Correct the tables, or retrain. If the change is real, set inferencer_config.allowed_drift: [{names}].",
    )


def _gross_change(now: Summary, then: Summary) -> str | None:
    if then.filled - now.filled > 0.5 or (then.filled > 0.25 and not now.filled):
        return f"is blank in {1 - now.filled:.0%} of rows, against {1 - then.filled:.0%} in training"
    if _is_filler(now, then):
        return f"is {now.commonest:g} in {now.commonest_share:.0%} of rows"
    if not (now.sizes and then.sizes) or now.zeros - then.zeros > 0.5:  # Sizes are of the nonzero values alone.
        return None
    # Small whole numbers, or a few small values, within training's range may be a counter that has started again.
    has_restarted = (now.is_whole or now.distinct < min(10, then.distinct)) and then.low <= now.low
    if _is_far_larger(now, then) or (_is_far_larger(then, now) and not has_restarted):
        return f"has a typical size of {now.sizes[2]:.3g}, against {then.sizes[2] or then.sizes[3]:.3g} in training"
    if _has_shifted(now, then):
        return f"has a median of {now.median:.3g}, against {then.median:.3g} in training"
    return None


def _has_shifted(now: Summary, then: Summary) -> bool:
    """Whether a measurement lies far outside training's range. Whole numbers may be ages or counters, which move on."""
    if now.median is None or then.median is None or then.is_whole or not then.spread:
        return False
    margin = _FAR_SHIFT * then.spread
    return not then.low - margin <= now.median <= then.high + margin


def _is_filler(now: Summary, then: Summary) -> bool:
    """Whether most rows hold one value in place of their own, such as 0 or -999."""
    if now.commonest_share <= 0.5:
        return False
    value, width = now.commonest, then.high - then.low
    if value in _SENTINELS and then.low >= 0 and width:
        return True
    if then.distinct <= _CALENDAR_VALUES:
        return False
    if value == 0:
        return now.zeros - then.zeros > 0.5 and (then.zeros < 0.1 or now.zeros == 1)
    is_far = not then.low - 10 * width <= value <= then.high + 10 * width
    is_frozen = now.commonest_share > 0.9 and then.distinct > 0.5 * then.rows and then.low <= value <= then.high
    return is_far or is_frozen


def _is_far_larger(large: Summary, small: Summary) -> bool:
    """Whether every quartile has grown by the factor, or most values are that far above nearly all the others."""
    factor = _NEW_UNIT if large.spread >= _NEW_UNIT / 2 * small.spread else _NEW_SIZE
    quartiles = zip(large.sizes[1:4], small.sizes[1:4])
    return all(one > factor * other for one, other in quartiles) or large.sizes[2] > factor * small.sizes[4]
