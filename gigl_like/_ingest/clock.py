"""Fits the scale of a graph's times, and finds its present."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from gigl_like._config.graph_types import EdgeType, link_types, message_types
from gigl_like._config.times import SECOND
from gigl_like._ingest.edge_rows import EdgeRows
from gigl_like._ingest.workspace import Workspace
from gigl_like._store.arrays import TRAIN, chunks
from gigl_like._store.clock import Clock

_TIMES = 1 << 22  # The usual gap is measured on the first of the distinct times.


def fit_clock(work: Workspace, tables: Mapping[EdgeType, EdgeRows]) -> Clock | None:
    """None if no node or edge has a time."""
    kinds = [
        kind
        for kind, table in message_types(work.config.pb).items()
        if (table in tables and tables[table].spec.time) or kind.src in work.node_times
    ]
    if not (kinds or work.node_times):
        return None
    work.db.run(f"CREATE TABLE {(seen := work.db.new_name())} (time BIGINT)")
    for rows in tables.values():
        times = rows.times(work, "src", "dst")
        for part in () if times is None else chunks(len(times)):
            found = pa.table({"time": np.unique(times[part][rows.known_in[part] == TRAIN])})  # type: ignore[index]
            work.db.connection.from_arrow(found).insert_into(seen)
    distinct = f"FROM (SELECT DISTINCT time FROM {seen})"
    count, span = work.db.one(f"SELECT count(*), max(time) - min(time) {distinct}")
    earliest = work.db.arrow(f"SELECT time {distinct} ORDER BY time LIMIT {_TIMES}").column(0).to_numpy()
    span, tick = (span, int(np.median(np.diff(earliest)))) if count > 1 else (SECOND, SECOND)
    return Clock(sorted(work.node_times), kinds, span, tick)


def present(work: Workspace, tables: Mapping[EdgeType, EdgeRows], clock: Clock) -> int:
    """One tick after the latest time. With daily data, the latest edges are then a day old, as they are in training.

    Where links have times, nodes do not count: a catalogue may list what is yet to come.
    """
    times = [
        work.db.kept(rows.pairs.time, ~rows.is_held_out) for rows in tables.values() if rows.pairs.time is not None
    ]
    if not any(tables[kind].spec.time for kind in link_types(work.config.pb)):
        times += work.node_times.values()
    return max((int(each.max()) for each in times if len(each)), default=0) + clock.tick
