"""The estimators' inputs equal plain SQL, and hold nothing of a row's future or of its own label."""

import re

import duckdb
import numpy as np
import pandas as pd
import pytest
from harness import edge_table
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st
from in_process import CPU, fanout, temporary_job

from gigl_like.config.load import checked_config
from gigl_like.config.times import SECOND
from gigl_like.data.ingest.cache import prepared_graph
from gigl_like.estimators.inputs.aggregates import _duration
from gigl_like.estimators.inputs.table import Inputs
from gigl_like.estimators.state import from_bytes, to_bytes
from gigl_like.pipeline.setup.prepare import prepare
from gigl_like.pipeline.setup.runs import make_run
from gigl_like.runtime.ranks import Ranks
from gigl_like.targets import target_of

SEEDS = st.integers(0, 2**16)
UNSHRUNK = settings(phases=[Phase.explicit, Phase.generate])  # A smaller seed gives no simpler case.
START, HOUR = 1_700_000_000, 3600
SQL = {"mean": "avg({})", "sum": "coalesce(sum({}), 0)", "min": "min({})", "max": "max({})", "std": "stddev_pop({})"}
AGGREGATE = re.compile(
    r"(?P<role>src: |dst: |pair: )?(?P<statistic>\w+)"
    r"\(to(?: (?P<way>in|out))?(?:\.(?P<column>amount|node\.x))?(?:, (?P<span>[^)]+))?\)"
)


class Read:
    """The inputs of all of a job's examples, by number, and fitted as in an `earlier` read."""

    def __init__(self, job, earlier=None):
        if earlier:
            self.config, self.graph = earlier.config, prepared_graph(earlier.config, earlier.graph.transforms_dir, True)
        else:
            self.config, self.graph = prepare(checked_config(job.save(), [fanout(5, 5)]), "cpu")
        target = target_of(self.config, self.graph)
        (root_type,) = target.root_types
        run = make_run(target, Ranks(0, 1, CPU))
        inputs = Inputs(run, root_type)
        inputs.load(from_bytes(earlier.state) if earlier else {})
        rows = np.arange(len(self.graph.labels[root_type].split), dtype=np.int32)
        block, _ = inputs.read(run.source, rows)
        self.state = to_bytes(inputs.save())
        self.table = pd.DataFrame(block.values, columns=block.names)
        assert self.table.columns.is_unique
        # The store has an order of its own. An example's number is among its features, if it has any.
        if "number" in self.table:
            numbers = self.table["number"].round()
        else:
            nodes, times = run.source.locate(root_type, rows)
            keys = zip(self.graph.nodes[root_type].ids.take(nodes).to_pylist(), times // SECOND)
            numbers = pd.read_parquet(job.folder / "labels.parquet").set_index(["id", "t"]).number[list(keys)]
        self.table = self.table.set_index(numbers.to_numpy(int)).sort_index()


def write(job, name, frame):
    frame.to_parquet(job.folder / f"{name}.parquet")


def splits(random, count):
    return np.r_[["train"] * 4, random.choice(["train", "val", "test"], count - 4, p=[0.7, 0.15, 0.15])]


def examples(random, count):
    y = np.r_[0, 1, 0, 1, random.integers(2, size=count - 4)]
    return pd.DataFrame({"number": np.arange(count, dtype=float), "y": y, "split": splits(random, count)})


def with_times(random, frame, has_ties=True):
    hours = random.integers(60, size=len(frame)) * 24 if has_ties else random.permutation(len(frame)) * 7
    frame["t"] = START + HOUR * hours
    frame["known"] = frame.t + 24 * HOUR * random.integers(4, size=len(frame))
    return frame


def random_edges(random, num_nodes, count):
    src = random.integers(num_nodes, size=count)
    amount = np.where(random.random(count) < 0.1, np.nan, random.uniform(10, 90, count).round(1))
    return pd.DataFrame({"src": src, "dst": (src + random.integers(1, num_nodes, count)) % num_nodes, "amount": amount})


def tables(job, kind, random, num_nodes=8, num_edges=80, is_timed=True, has_ties=True):
    """Configures labels on nodes, on rows of a label table, or on edges. Returns the tables, and the labelled one."""
    nodes = pd.DataFrame({"id": np.arange(num_nodes), "x": random.uniform(-50, 200, num_nodes).round(1)})
    frames = {"nodes": nodes, "edges": random_edges(random, num_nodes, num_edges)}
    job.nodes.update(uri="nodes.parquet")
    job.dataset["edges"] = [edges := edge_table("node", "to", "node", "edges.parquet", features=["amount"])]
    task = {"labels": ["y"]} | ({"known_at": "known"} if is_timed else {})
    job.config["task_metadata"] = {f"{'link' if kind == 'edges' else 'node'}_based_task_metadata": task}
    own = {"nodes": job.nodes, "edges": edges}.get(kind)
    if kind == "labels":
        frames["labels"] = pd.DataFrame({"id": random.integers(num_nodes, size=40)})
        job.dataset["label_tables"] = {"node": (own := {"uri": "labels.parquet"})}
    else:
        own["features"].append("number")
    frames[kind] = frames[kind].join(examples(random, len(frames[kind])))
    frames["edges"].loc[0, "amount"] = np.nan  # Training has a blank too.
    if is_timed:
        own["time"] = edges["time"] = "t"
        for name in dict.fromkeys(["edges", kind]):
            with_times(random, frames[name], has_ties)
    if kind == "labels":
        frames[kind] = frames[kind].drop_duplicates(["id", "t"])
    return frames


def read(job, frames, earlier=None):
    for name, frame in frames.items():
        write(job, name, frame)
    return Read(job, earlier)


def assert_equal_to_sql(found, frames, roots, is_timed):
    """`roots` has, by role, each example's `number`, its `node` and time `t`, and a pair's `other` end."""
    database = duckdb.connect(config={"threads": 1})
    database.register("nodes", frames["nodes"])
    database.register("edges", frames["edges"] if is_timed else frames["edges"].assign(t=0))
    clock = found.graph.schema.clock
    windows = {_duration(window): window / SECOND for window in clock.windows} if is_timed else {}
    checked = set()
    for role, own in roots.items():
        database.register("roots", own)
        wanted = {}
        for name in found.table:
            match = AGGREGATE.fullmatch(name)
            if (
                not match
                or (match["role"] or "") != role
                or match["statistic"] not in (*SQL, "count", "distinct", "degree")
            ):
                continue
            statistic, way, column, span = match.group("statistic", "way", "column", "span")
            conditions = [
                "true" if statistic in ("degree", "count") else "own_place <= 256",
                f"way = '{way}'" if way else "true",
            ]
            if span:
                conditions.append(f"own_place <= {span[5:]}" if span.startswith("last") else f"age <= {windows[span]}")
            value = f"case when {' and '.join(conditions)} then {(column or 'other').removeprefix('node.')} end"
            wanted[name] = (SQL | {"distinct": "count(distinct {})"}).get(statistic, "count({})").format(value)
        expected = database.sql(f"""
            with both_ways as (
                select dst as node, src as other, 'in' as way, amount, t from edges
                union all select src, dst, 'out', amount, t from edges
            ), seen as (
                select number, e.other, way, amount, x, r.t - e.t as age
                from roots r join both_ways e on r.node = e.node and e.t < r.t
                join (select id, x from nodes) n on n.id = e.other
            ), kept as (
                select seen.*, row_number() over (partition by number, way order by age) as own_place
                from seen join roots using (number) {"where seen.other = roots.other" if "other" in own else ""}
            )
            select {", ".join(f'{value} as "{name}"' for name, value in wanted.items())}
            from (select number from roots) left join kept using (number) group by number order by number
        """).df()
        for name in wanted:
            np.testing.assert_allclose(found.table[name], expected[name].astype(float), 1e-4, 1e-3, err_msg=name)
        checked |= set(wanted)
    return checked


@settings(UNSHRUNK, max_examples=5)
@given(SEEDS, st.integers(4, 25), st.integers(30, 90))
def test_a_nodes_aggregates_equal_sql(seed, num_nodes, num_edges):
    with temporary_job() as job:
        frames = tables(job, "nodes", np.random.default_rng(seed), num_nodes + 4, num_edges, is_timed=False)
        found, nodes = read(job, frames), frames["nodes"]
    roots = pd.DataFrame({"number": nodes.number, "node": nodes.id, "t": 1})
    checked = assert_equal_to_sql(found, frames, {"": roots}, is_timed=False)
    np.testing.assert_allclose(found.table["x"], nodes.x, atol=1e-3)
    assert {
        f"{name}(to {way}.{column})" for name in SQL for way in ("in", "out") for column in ("amount", "node.x")
    } <= checked
    assert {"degree(to)", "count(to in)", "count(to out)"} <= checked


@settings(UNSHRUNK, max_examples=4)
@given(SEEDS, st.integers(3, 12), st.integers(30, 120))
@example(0, 3, 900)  # Each node ends with more than 256 edges in each direction.
def test_a_timed_edges_aggregates_equal_sql(seed, num_nodes, num_edges):
    with temporary_job() as job:
        frames = tables(job, "edges", np.random.default_rng(seed), num_nodes, num_edges, has_ties=False)
        found, edges = read(job, frames), frames["edges"]
    src, dst = (edges[["number", "t"]].assign(node=edges[end]) for end in ("src", "dst"))
    roots = {"src: ": src, "dst: ": dst, "pair: ": dst.assign(other=edges.src)}  # "in" runs as the row does.
    checked = assert_equal_to_sql(found, frames, roots, is_timed=True)
    wanted = ["src: degree(to)", "dst: distinct(to in)", "src: mean(to out.amount, last 4)", "pair: count(to out)"]
    assert {*wanted, "dst: mean(to in.node.x)", "pair: mean(to in.amount)"} <= checked
    for pattern in (r"src: count\(to in, \d", r"dst: mean\(to out.amount, \d", r"pair: count\(to in, \d"):
        assert any(re.match(pattern, name) for name in checked), pattern


@settings(UNSHRUNK, max_examples=4)
@given(SEEDS)
def test_the_labels_that_an_edge_reads_are_those_of_training_that_were_known_before_it(seed):
    with temporary_job() as job:
        frames = tables(job, "edges", np.random.default_rng(seed))
        found = read(job, frames).table
    database = duckdb.connect(config={"threads": 1})
    database.register("edges", frames["edges"])
    for role, end in [("src", "src"), ("src", "dst"), ("dst", "src"), ("dst", "dst")]:
        expected = database.sql(f"""
            select avg(past.y) as share, count(past.y) as count
            from edges own left join edges past
                on past.{end} = own.{role} and past.known < own.t and past.split = 'train'
            group by own.number order by own.number
        """).df()
        np.testing.assert_allclose(found[f"{role}: mean(labels as {end}: y = 1)"], expected["share"], atol=1e-4)
        np.testing.assert_allclose(found[f"{role}: labelled(labels as {end})"], expected["count"])


def flipped(labels, where):
    return labels.mask(where, 1 - labels)


def assert_same(first, second, numbers):
    first, second = first.table.loc[numbers], second.table.loc[numbers]
    assert list(first) == list(second)
    for name in first:
        np.testing.assert_allclose(first[name], second[name], 1e-4, 1e-3, err_msg=name)


@pytest.mark.parametrize("kind", ["nodes", "labels", "edges"])
@settings(UNSHRUNK, max_examples=2)
@given(SEEDS, st.integers(20, 45))
def test_with_the_model_fixed_nothing_from_a_rows_own_time_on_changes_its_inputs(kind, seed, day):
    random, now = np.random.default_rng(seed), START + day * 24 * HOUR
    with temporary_job() as job:
        frames = tables(job, kind, random, 40 if kind == "nodes" else 8, 200)
        own = frames[kind]
        own.loc[own.index[-1], ["t", "known"]] = now
        frames[kind] = own = own.drop_duplicates(["id", "t"], keep="last") if kind == "labels" else own
        first = read(job, frames)
        changed = {name: frame.copy() for name, frame in frames.items()}
        for name, frame in changed.items():
            if "t" not in frame:
                continue
            is_later = (frame.t >= now) & (frame.index != own.index[-1] if name == kind else True)
            for column in {"amount", "x"} & set(frame):
                frame.loc[is_later, column] = random.uniform(10, 90, is_later.sum())
            if "y" in frame:
                frame.loc[frame.known >= now, "y"] ^= 1
            if name == "edges":
                more = frame[is_later].assign(src=frame.dst, dst=frame.src, t=now, known=now, number=-1.0)
                changed[name] = pd.concat([frame[~is_later | (random.random(len(frame)) < 0.5)], more])
        second = read(job, changed, first)
    assert_same(first, second, [*own.number[own.t < now], own.number.iloc[-1]])
    assert not first.table.equals(second.table)


@pytest.mark.parametrize("kind", ["nodes", "labels", "edges"])
@settings(UNSHRUNK, max_examples=2)
@given(SEEDS, st.integers(20, 45))
def test_a_label_is_no_input_until_after_it_is_known(kind, seed, day):
    """The inputs are fitted again, since a fitted model has its own copy of the labels."""
    now = START + day * 24 * HOUR
    with temporary_job() as job:
        frames = tables(job, kind, np.random.default_rng(seed), 60 if kind == "nodes" else 8, 300)
        own = frames[kind]
        own.loc[own.index[-3:], ["t", "known", "split"]] = now, now, "train"
        frames[kind] = own = own.drop_duplicates(["id", "t"]) if kind == "labels" else own
        first = read(job, frames)
        second = read(job, frames | {kind: own.assign(y=flipped(own.y, (own.known >= now) | (own.split != "train")))})
    assert_same(first, second, own.number[own.t <= now])
    assert not first.table.equals(second.table)


@pytest.mark.parametrize("kind", ["nodes", "labels", "edges"])
def test_timed_labels_with_no_known_at_are_no_inputs(job, kind):
    frames = tables(job, kind, np.random.default_rng(0), 30)
    del next(iter(job.config["task_metadata"].values()))["known_at"]
    first, second = (read(job, frames | {kind: frames[kind].assign(y=frames[kind].y ^ flip)}) for flip in (0, 1))
    assert_same(first, second, first.table.index)


@pytest.mark.parametrize("kind", ["nodes", "edges"])
@settings(UNSHRUNK, max_examples=4)
@given(SEEDS)
def test_no_row_reads_its_own_label_its_pairs_or_any_outside_training(kind, seed):
    with temporary_job() as job:
        frames = tables(job, kind, np.random.default_rng(seed), 30 if kind == "nodes" else 7, 120, is_timed=False)
        own = frames[kind]
        is_own = own.number == 0
        if kind == "edges":
            ends = own.loc[0, ["src", "dst"]].to_list()
            own.loc[4, ["src", "dst", "split"]], own.loc[5, ["dst", "src", "split"]] = (
                [*ends, "train"],
                [*ends, "train"],
            )
            is_own = own.src.isin(ends) & own.dst.isin(ends)
        else:
            frames["edges"].loc[0, ["src", "dst"]] = 0  # A loop leads straight back to the label.
        first = read(job, frames)
        held_out = read(job, frames | {kind: own.assign(y=flipped(own.y, own.split != "train"))})
        changed = read(job, frames | {kind: own.assign(y=flipped(own.y, is_own))})
    assert_same(first, held_out, own.number)
    assert_same(first, changed, own.number[is_own])
    assert not first.table.equals(changed.table)


@pytest.mark.parametrize("is_timed", [False, True])
def test_the_order_of_rows_changes_no_input_even_among_ties_and_long_lists(job, is_timed):
    frames = tables(job, "edges", np.random.default_rng(0), 3, 500, is_timed)
    first = read(job, frames)
    second = read(job, {name: frame.sample(frac=1, random_state=0) for name, frame in frames.items()})
    assert_same(first, second, first.table.index)
