"""Compares the time columns with each other, with the split, and with those that a model was trained on.

One column alone cannot show that it was misread: 960417 is a good number of seconds, until it stands beside 1996-05-17.
"""

import itertools
import time

import numpy as np

from gigl_like.config.dates import SECOND, YEAR
from gigl_like.config.errors import InputError
from gigl_like.config.graph_types import labelled_edge_types, ranked_types
from gigl_like.config.times import iso, split_end, split_instants
from gigl_like.data.ingest.time_columns import DoubtfulColumn
from gigl_like.data.ingest.workspace import Workspace
from gigl_like.data.store.clock import TimeColumn

_SMALL_COUNT = 10**8 * SECOND  # Steps, years and YYMMDD dates are all less than this, when they are taken for seconds.
_DECADE = 10 * YEAR
_REMEDY = "Correct the times, or the table's time_format: for example '%y%m%d' for 960417, or '%Y' for 1996."


def check_time_columns(work: Workspace) -> None:
    """Refuses two columns whose ranges cannot belong together, and numbers that look like dates."""
    columns = work.timeline.columns
    for (key, column), (_, other) in itertools.permutations(columns.items(), 2):
        # Birth dates may come long before any event, and so may the founding of a firm.
        is_far_apart = not key.startswith("nodes.") and _is_long_before(column, other, _DECADE)
        is_mixed = column.is_counted != other.is_counted and (_is_bare_number(column) or _is_bare_number(other))
        if _is_misread_beside(column, other) or (is_far_apart and is_mixed):
            raise _mismatch(column, _describe(other), other)
    if work.saved:
        trained = work.saved.clock.timeline.columns if work.saved.clock else {}
        for key in sorted(columns.keys() & trained.keys()):
            if _is_misread_beside(columns[key], trained[key]) or _is_misread_beside(trained[key], columns[key]):
                raise _mismatch(columns[key], f"in training it ran {_range(trained[key])}", trained[key])
        return
    examples = [columns[key] for key in example_keys(work) if key in columns]
    has_events = examples and not any(key.startswith("nodes.") for key in example_keys(work))
    for column in columns.values():
        if has_events and all(_is_long_before(own, column, YEAR) for own in examples):
            raise _mismatch(column, f"{_describe(examples[0])}, so no example would see any of its rows", examples[0])
    for column in columns.values():
        if isinstance(column, DoubtfulColumn):
            formats = " or ".join(map(repr, column.formats))
            raise InputError(
                f"{column.title} holds numbers such as {column.last // SECOND}, which may be dates or seconds. "
                f"Set the table's time_format to seconds, or for dates to {formats}, and keep their leading zeros."
            )


def check_split(work: Workspace) -> None:
    """Refuses a time split that leaves nothing to train on, or nothing to score."""
    instants, keys = split_instants(work.config), example_keys(work)
    if work.saved or not instants or not keys or not work.timeline.columns.keys() >= set(keys):
        return
    if instants[0] == split_end(work.config):  # A refit holds nothing out.
        return
    columns = [work.timeline.columns[key] for key in keys]
    earliest, latest = min(column.earliest for column in columns), max(column.latest for column in columns)
    if earliest < instants[0] <= latest:
        return
    problem = (
        f"validation begins at {iso(instants[0])}, but the examples' times, {columns[0].title}, run from "
        f"{iso(earliest)} to {iso(latest)}{' when read as seconds since 1970' if _is_bare_number(columns[0]) else ''}."
    )
    if instants[0] <= earliest:
        outcome = "So the training split is empty. Correct the split, or the table's time_format."
    else:
        outcome = (
            "So nothing is held out. Correct the split, or the table's time_format. "
            "To train on every example, set split: {hash: {val: 0, test: 0}}."
        )
    raise work.config.error("dataset_config.split.time.val", f"{problem} {outcome}")


def check_new_times(title: str, times: np.ndarray | None, trained: TimeColumn | None) -> None:
    """For the rows of a request, which `title` names. `trained` is their column, as the model was trained on it."""
    if times is None or trained is None:
        return
    if trained.first > _DECADE:
        is_misread = (times > 0) & (times < YEAR)
    else:
        is_misread = (times > _DECADE + trained.last) & _is_stuck_in_1970(trained)
    if is_misread.any():
        raise InputError(
            f"{title}: a time was read as {iso(times[is_misread][0])}, but in training {_describe(trained)}. "
            "Write times as that table does."
        )


def example_keys(work: Workspace) -> list[str]:
    """The timeline's keys for the columns that give the examples their times."""
    config = work.config.pb
    dataset = config.dataset_config
    node_types = set(config.task_metadata.node_based_task_metadata.supervision_node_types)
    keys = [f"label_tables.{name}" for name in dataset.label_tables]
    node_types -= set(dataset.label_tables)
    for edge_type in (*ranked_types(config), *labelled_edge_types(config)):
        if f"edges.{edge_type}" in work.timeline.columns:
            keys.append(f"edges.{edge_type}")
        else:
            node_types |= {edge_type.src, edge_type.dst}
    keys += [f"nodes.{name}" for name in node_types if name in dataset.nodes and dataset.nodes[name].time]
    return sorted(keys)


def _is_misread_beside(column: TimeColumn, other: TimeColumn) -> bool:
    """Whether `column` is stuck in 1970 beside real times, or `other` lies far beyond both it and today."""
    if _is_stuck_in_1970(column):
        has_real_dates = not other.is_counted and max(-other.first, other.last) > _DECADE
        return other.first > _DECADE or (column.is_counted and has_real_dates)
    today = int(time.time()) * SECOND
    return _is_long_before(column, other, YEAR) and column.last < today + YEAR < other.first


def _is_stuck_in_1970(column: TimeColumn) -> bool:
    """Zeros alone mean "always". Timestamps get there too, when a program makes them from numbers in the wrong unit."""
    if column.time_format.lower() == "seconds" or column.first == column.last == 0:
        return False
    if column.is_counted:
        return max(-column.first, column.last) < _SMALL_COUNT
    return column.first >= 0 and column.last < YEAR


def _is_long_before(column: TimeColumn, other: TimeColumn, least_gap: int) -> bool:
    return other.first - column.last > max(column.last - column.first, other.last - other.first, least_gap)


def _is_bare_number(column: TimeColumn) -> bool:
    return column.is_counted and not column.time_format


def _range(column: TimeColumn) -> str:
    reading = f" when read as {column.time_format or 'seconds'} since 1970" if column.is_counted else ""
    return f"from {iso(column.first)} to {iso(column.last)}{reading}"


def _describe(column: TimeColumn) -> str:
    return f"{column.title} runs {_range(column)}"


def _mismatch(column: TimeColumn, contrast: str, other: TimeColumn) -> InputError:
    remedy = _REMEDY
    if _is_bare_number(column) or _is_bare_number(other):
        remedy += " If the numbers are seconds since 1970, set time_format: seconds."
    return InputError(f"{_describe(column)}, but {contrast}. These times cannot belong together. {remedy}")
