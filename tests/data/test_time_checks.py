"""The time columns of a job are checked as a whole, and decide together when a row becomes visible."""

import datetime as dt
from contextlib import nullcontext

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from harness import edge_table
from in_process import batch_of, fanout, load
from timed_jobs import neighbours, prepared, with_label_table

import gigl_like as gl
from gigl_like.config.errors import InputError

START = dt.datetime(2024, 1, 1, 9, tzinfo=dt.UTC)
DAY = 86_400 * 10**6


def written(time_format, days=range(40), start=START):
    times = [start + dt.timedelta(days=day) for day in days]
    return [int(time.timestamp()) if time_format == "%s" else time.strftime(time_format) for time in times]


def with_times(job, of_edges, of_labels=None, of_nodes=None):
    """Forty nodes in a ring, each with one label."""
    ids = np.arange(40)
    with_label_table(job, {"id": ids, "t": of_labels or written("%F %R"), "y": ids % 2}, "")
    job.write("edges.parquet", {"src": ids, "dst": (ids + 1) % 40, "t": of_edges})
    job.edges["uri"] = "edges.parquet"
    if of_nodes:
        job.write("nodes.csv", {"id": ids, "t": of_nodes})
        job.dataset["nodes"] = {"node": {"uri": "nodes.csv", "time": "t"}}


@pytest.mark.parametrize(
    ("of_edges", "time_format", "of_labels"),
    [
        (written("%y%m%d"), None, None),
        (written("%Y"), None, None),
        (written("%y%m%d"), None, written("%s")),
        (written("%F"), None, written("%y%m%d")),
        (written("%y%m%d%H%M"), None, None),  # As seconds, these are in 2046.
        (written("%s"), "milliseconds", None),
        (pa.array(written("%s"), pa.timestamp("ns")), None, None),
        (written("2567-%m-%d"), None, written("%F", start=START.replace(month=3))),
        (written("%F", start=START.replace(year=2020)), None, written("%F", start=START.replace(year=2010))),
    ],
)
def test_times_that_cannot_belong_together_are_refused(job, of_edges, time_format, of_labels):
    with_times(job, of_edges, of_labels)
    job.edges["time_format"] = time_format
    with pytest.raises(InputError, match=r"cannot belong together.* time_format") as refusal:
        prepared(job)
    assert "edges.parquet" in str(refusal.value) and "labels.csv" in str(refusal.value)


@pytest.mark.parametrize(
    ("of_edges", "time_format", "of_nodes"),
    [
        (written("%s"), None, written("%F", range(0, 20_000, 500), START.replace(year=1940))),
        (written("%s"), None, written("%F", start=START.replace(year=1999))),
        (written("%F"), None, written("%s", range(0, 20_000, 500), START.replace(year=1940))),
        (written("%F", start=START.replace(year=1990)), None, [0] * 40),
        (written("%y%m%d"), "%y%m%d", None),
        (written("%Y%m%d"), None, None),
        (list(range(40)), "seconds", None),
    ],
)
def test_births_old_histories_and_stated_formats_are_ordinary(job, of_edges, time_format, of_nodes):
    with_times(job, of_edges, of_nodes=of_nodes)
    job.edges["time_format"] = time_format
    assert prepared(job)[1].split_size("train") == 40


@pytest.mark.parametrize(
    ("of_edges", "time_format", "seen"),
    [
        (["2024-02-29", "2024-03-01", "2024-03-02"], None, [["ba"], ["ba", "ca"]]),
        (["29 Feb 2024", "1 Mar 2024", "2 Mar 2024"], None, [["ba"], ["ba", "ca"]]),
        (pa.array([19782, 19783, 19784], pa.date32()), None, [["ba"], ["ba", "ca"]]),
        ([f"2024-{day} 00:00-05:00" for day in ("02-29", "03-01", "03-02")], None, [["ba"], ["ba"]]),
        (["2024-02", "2024-03", "2024-04"], None, [["ba"], ["ba"]]),
        ([2023, 2024, 2025], "%Y", [["ba"], ["ba"]]),
        (["2024-02-29 12:00", "2024-03-01 00:00", "2024-03-02 00:00"], None, [["ba", "ca"], ["ba", "ca"]]),
    ],
)
def test_beside_finer_times_a_row_is_visible_from_the_end_of_its_period(job, of_edges, time_format, seen):
    with_label_table(job, "id,t,y\na,2024-03-01 09:00,0\na,2024-03-02 00:00,1\n", "")
    job.write("edges.parquet", {"src": list("bcd"), "dst": list("aaa"), "t": of_edges})
    job.edges.update(uri="edges.parquet", time_format=time_format)
    source = load(job, fanout(-1))[1]
    assert [neighbours(batch_of(source, [row])) for row in (0, 1)] == seen


def test_a_window_keeps_a_roots_own_untimed_edge_to_an_old_node(job):
    job.write("nodes.csv", "id,x,y,split,t\na,1,0,train,1000\nb,2,1,train,1\nc,3,0,val,2\nd,4,1,test,990\n")
    job.write("edges.csv", "src,dst\na,b\nb,c\nb,d\n")
    job.nodes["time"] = "t"
    source = load(job, fanout(-1, -1), "dataset_config.sampling.window=20s")[1]
    assert neighbours(batch_of(source, [0])) == ["ba", "db"]


@pytest.mark.parametrize("strays", [["2042-02-01"], ["2025-02-01"], ["2999-12-31"] * 4, ["1970-01-02", "2024-04-01"]])
def test_a_few_stray_times_move_neither_the_present_nor_the_windows(job, strays):
    job.edges["time"] = "t"
    graphs = []
    for times in (written("%F") * 2, written("%F") * 2 + strays):
        job.write("edges.csv", {"src": ["a"] * len(times), "dst": ["b"] * len(times), "t": times})
        graphs.append(prepared(job)[1])
    plain, with_strays = graphs
    assert (with_strays.now, with_strays.schema.clock.span) == (plain.now, 39 * DAY)
    assert any(strays[-1] in tip for tip in with_strays.statistics()["tips"])


def test_the_next_period_moves_the_present_however_few_its_rows(job):
    job.edges["time"] = "t"
    times = written("%F", range(0, 150, 30)) * 20 + written("%F", [150])
    job.write("edges.csv", {"src": ["a"] * len(times), "dst": ["b"] * len(times), "t": times})
    assert prepared(job)[1].now > int(START.timestamp()) * 10**6 + 150 * DAY


def test_spark_timestamps_of_the_year_9999_are_refused_and_do_not_wrap_around(job):
    times = pa.array([dt.datetime(2024, 1, 1), dt.datetime(9999, 12, 31)], pa.timestamp("us"))
    edges = pa.table({"src": ["a", "b"], "dst": ["b", "c"], "t": times})
    pq.write_table(edges, job.folder / "edges.parquet", use_deprecated_int96_timestamps=True)
    job.edges.update(uri="edges.parquet", time="t")
    with pytest.raises(InputError, match=r'row 2: t "9999-12-31 .* stands for never'):
        prepared(job)


def with_disputes(job, name, values):
    """Timed nodes, and an untimed table with one more column."""
    ids = np.arange(40)
    job.write("nodes.csv", {"id": ids, "x": ids, "y": ids % 2, "t": written("%F %R"), "born": written("%F")})
    job.write("disputes.parquet", {"src": ids % 4, "dst": ids, name: values})
    job.nodes["time"] = "t"
    job.dataset.pop("split")
    job.dataset["edges"] = [
        edge_table("bank", "disputes", "node", "disputes.parquet"),
        edge_table("node", "in", "group", "nodes.csv") | {"src": "id", "dst": "x"},
    ]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("reported", written("%F %R")),
        ("reported", [*written("%d/%m/%y", range(39)), None]),
        ("reported", written("%d %b %Y %R BST")),
        ("reported", written("%s")),
        ("reported", [1000 * time for time in written("%s")]),
        ("reported", list(map(int, written("%Y%m%d")))),
        ("reportDate", written("%y%m%d")),
        ("created", written("%y%m%d", range(0, 400, 10))),
        ("date", list(map(int, written("%d%m%Y")))),
        ("reported", written("%b %Y")),
        ("reported", written("%m/%Y")),
        ("timestamp", [45_292.5 + day for day in range(40)]),
        ("reported", pa.array(written("%s"), pa.timestamp("s"))),
    ],
)
def test_an_untimed_table_with_unused_times_is_refused_until_it_says_which(job, name, values):
    with_disputes(job, name, values)
    with pytest.raises(InputError, match=rf'disputes.parquet has times in the column "{name}".* timeless: true'):
        prepared(job)
    job.dataset["edges"][0]["timeless"] = True
    assert prepared(job)[1].split_size("test") == 4


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("birth_date", written("%F")),
        ("licensed", written("%F", [0, 1, 2, 3] * 10, START.replace(year=1990))),
        ("case_id", written("%s")),
        ("handling_time", list(range(100, 140))),
        ("version", [f"1.{number}.3" for number in range(40)]),
        ("contest", [f"Cup {1980 + number}" for number in range(40)]),
        ("scores", [[1.0, 2.0]] * 40),
    ],
)
def test_a_nodes_dates_and_other_numbers_are_not_refused(job, name, values):
    with_disputes(job, name, values)
    assert prepared(job)[1].split_size("test") == 4


@pytest.mark.parametrize(
    ("name", "first_day", "is_refused"), [("order_date", 0, True), ("order_date", -50, False), ("opened", 0, False)]
)
def test_an_orders_date_on_its_lines_is_a_time(job, name, first_day, is_refused):
    with_disputes(job, name, written("%F", [first_day + 10 * bank for bank in range(4)] * 10))
    job.write("banks.csv", {"id": np.arange(4), "x": np.arange(4)})
    job.dataset["nodes"]["bank"] = {"uri": "banks.csv", "features": ["x"]}
    with pytest.raises(InputError, match=f'has times in the column "{name}"') if is_refused else nullcontext():
        prepared(job)


@pytest.mark.parametrize("time_format", ["%d%m%Y", "%m%d%Y", "%y%m%d", "%Y%m"])
def test_numbers_that_look_like_dates_are_refused_until_the_format_is_given(job, time_format):
    times = written(time_format, range(0, 800, 20), START.replace(year=1999))
    with_times(job, times, times)
    with pytest.raises(InputError, match=f"may be dates or seconds.* time_format .*'{time_format}'"):
        prepared(job)
    for given in (time_format, "seconds"):
        job.edges["time_format"] = job.dataset["label_tables"]["node"]["time_format"] = given
        prepared(job)


@pytest.mark.parametrize(
    "steps", [range(40), range(1980, 2020), range(110_100, 110_500, 10), [10_800, 21_600, 32_400, 32_400] * 10]
)
def test_steps_are_not_taken_for_dates(job, steps):
    with_times(job, list(steps), list(steps))
    assert prepared(job)[1].split_size("train") == 40


@pytest.mark.parametrize(
    ("text", "instant"),
    [
        ("2023/02", "2023-02-01T00:00Z"),
        ("2/2023", "2023-02-01T00:00Z"),
        ("Feb-2023", "2023-02-01T00:00Z"),
        ("2023-02-13T09", "2023-02-13T09:00Z"),
        ("02/13/2023 12 AM", "2023-02-13T00:00Z"),
        ("13 Feb 2023 3pm", "2023-02-13T15:00Z"),
        ("2023-02-13 10:00:00 +0000 UTC", "2023-02-13T10:00Z"),
        ("2023-02-13 10:00:00 +0100 CET", "2023-02-13T09:00Z"),
        ("Mon Feb 13 2023 10:00:00 GMT+0100 (Central European Standard Time)", "2023-02-13T09:00Z"),
    ],
)
def test_a_time_with_one_reading_needs_no_format(job, text, instant):
    with_times(job, [text] * 40)
    columns = prepared(job)[1].schema.clock.timeline.columns
    assert {column.latest for key, column in columns.items() if key.startswith("edges.")} == {
        dt.datetime.fromisoformat(instant).timestamp() * 10**6
    }


def test_later_tables_and_requests_are_read_and_seen_as_in_training(job):
    """Training's dates show that the day comes first, and that they are bare dates. One later row shows neither."""
    ids = np.arange(40)
    nodes = {"id": ids, "x": ids % 3, "y": ids % 2, "t": written("%F %R")}
    edges = {"src": ids, "dst": ids // 2, "t": written("%d/%m/%Y")}
    job.write("nodes.csv", nodes)
    job.write("edges.csv", edges)
    job.nodes["time"] = job.edges["time"] = "t"
    job.dataset.pop("split")
    job.train("trainer_config.num_epochs=1")
    predictor = gl.Predictor(job.save(), device="cpu")

    def embedding(*dates):
        rows = [{"src": 1, "t": date} for date in dates]
        return predictor.predict_new({"id": 40, "x": 1, "t": "2024-02-10 09:00"}, {"to": rows}).embedding

    assert embedding("10/02/2024") == embedding() != embedding("09/02/2024")
    with pytest.raises(InputError, match=r"was read as 1970.* in training"):
        predictor.predict_new({"id": 40, "x": 1, "t": 240210})
    job.write("nodes.csv", {"id": [1, 40], "x": [1, 1], "t": ["2024-01-02 09:00", "2024-02-10 09:00"]})
    results = []
    for rows in ("", "1,40,10/02/2024\n", "1,40,09/02/2024\n"):
        job.write("edges.csv", f"src,dst,t\n{rows}")
        results.append(gl.Predictor(job.save(), device="cpu").predict([40])[0].embedding)
    assert results[0] == results[1] != results[2]
