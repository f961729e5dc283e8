"""Every row of a file is read, or the error names its line: quotes, footers, JSON arrays, workbooks and folders."""

import csv
import datetime
import functools
import gzip
import http.server
import io
import json
import os
import threading

import openpyxl
import pytest
from harness import stored_edges
from hypothesis import given
from hypothesis import strategies as st
from table_reading import column_of, prepare, rows
from table_reading import read as read

from gigl_like import InputError
from gigl_like.data.tables import json_rows, lines
from gigl_like.data.tables.files import File

NAMES = ["id", "x", "note"]
DIRECTED = "shared_config.is_graph_directed=true"


def test_stray_quotes_lose_no_rows(read):
    notes = ['"so good', "plain", 'a 5"', '"Best" buy', '"a" "b"', 'said "hi"', '"never closed', "last"]
    expected = [(f"n{row}", str(row), note) for row, note in enumerate(notes)]
    for mark in ("\t", "::", "|"):
        text = "".join(mark.join(row) + "\n" for row in [NAMES, *expected])
        assert rows(read(text, names=NAMES)) == expected
    assert rows(read('"a\t1\t2\nb\t3\t4"\n', names=NAMES, columns=NAMES)) == [('"a', "1", "2"), ("b", "3", '4"')]
    assert rows(read('id\tx\n"a"\t"1\n2"\n', "t.tsv")) == [("a", "1\n2")]
    assert rows(read('id\tx\n"a"\t1\n', "t.tsv", quoting="none")) == [('"a"', "1")]


def test_quotes_that_may_hide_rows_are_refused_until_quoting_is_set(read):
    text = 'id,x\na,1\nb,"so good\nc,3\nd,a 5"\n'
    with pytest.raises(InputError, match=r"line 3: a quote opens .* quoting: none"):
        read(text)
    assert column_of(read(text, quoting="none"), "id") == list("abcd")
    assert column_of(read(text, quoting="standard"), "id") == list("ab")
    assert column_of(read(text + 'e,"two\nlines"\n'), "id") == list("abe")
    with pytest.raises(InputError, match="line 3: a quote opens"):
        read((text + 'e,"two\nlines"\n').replace(",", "\t"))


@given(
    st.lists(st.tuples(*[st.text('ab"\r\n,;\t |', max_size=6).map(lambda text: f"<{text}>")] * 2), max_size=6),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.integers(1, 40),
)
def test_what_the_csv_module_writes_comes_back_at_any_chunk_size(read, monkeypatch, written, mark, line_end, chunk):
    monkeypatch.setattr(lines, "CHUNK", chunk)
    text, starts = "id" + mark + "x" + line_end, []
    for row in written:
        starts.append(1 + len(lines.LINE_END.findall(text)))
        csv.writer(out := io.StringIO(), delimiter=mark).writerow(row)
        text += out.getvalue().removesuffix("\r\n") + line_end
    table = read(text, quoting="standard")
    assert rows(table) == written
    assert [int(table.place(row).rsplit(" ", 1)[1]) for row in range(len(written))] == starts


def test_separators_and_headers(read):
    films = "1::Up, Up, and Away: Two::a|b\n2::Heat::b\n3::Big::c\n"
    assert rows(read(films, "t.dat", NAMES, columns=NAMES))[0] == ("1", "Up, Up, and Away: Two", "a|b")
    assert rows(read("id::x\na::1\n", "t.dat")) == [("a", "1")]
    for mark in "\t;":
        assert rows(read(f"a{mark}1,5\nb{mark}2,5\n", "t.txt", columns=["id", "x"])) == [("a", "1,5"), ("b", "2,5")]
    for name in ("sum\n(EUR)", "Sum (EUR)"):
        table = read('Report\nid,"sum\r\n(EUR)",y\na,1,0\n', names=["id", name])
        assert rows(table) == [("a", "1")] and table.place(0).endswith("line 4")
    with pytest.raises(InputError, match="line 3: this is the header, but the lines above it look like rows"):
        read("n1,5\nn2,6\nid,x\nn3,7\n")


def test_totals_and_notes_are_never_data(read):
    text = "id,x,note\na,1,p\nb,2,q\n"
    for footer, count in [
        ("Total,3,\n,,\nSource: the ledger,,\n", 2),
        ("TOTAL,3,\nAverage,1.5,\nPrinted by:,Ann,\n", 3),
        ("Sum,3,\nall in euros\n", 2),
        ("Exported on Monday,,\n", 1),
        ("All,3,2\n", 1),
        ("Average,1.5,\n", 1),
    ]:
        with pytest.raises(InputError, match=f"line 4: .* footer_rows: {count} "):
            read(text + footer)
        assert column_of(read(text + footer, footer_rows=count), "id") == ["a", "b"]
    with pytest.raises(InputError, match="footer_rows: 2 "):
        read(text + "Total,3,\nend\n", footer_rows=1)
    assert column_of(read(text + "sum,3,\nc,4,r\nd,,\n"), "id") == ["a", "b", "sum", "c", "d"]


def test_a_last_row_named_max_is_a_summary_only_among_numbered_ids(read):
    assert len(read("id,x\nAnn,1\nMax,2\n")) == 2
    with pytest.raises(InputError, match=r"line 4: .* footer_rows: 2 "):
        read("id,x\nn1,1\nn2,2\nMin,1\nMax,2\n")


def test_json_keys_that_differ_in_case_are_one_column_unless_a_row_has_both(read):
    text = '{"id": "a", "x": 1}\n{"ID": "b", "X ": 2}\n'
    assert rows(read(text, "t.jsonl")) == [("a", "1"), ("b", "2")]
    assert column_of(read(text + '{"id": "c", "x": 3, "X ": 4}', "t.jsonl"), "x") == ["1", None, "3"]


def test_every_line_is_accounted_for(job):
    job.write("edges.csv", "Ties\n\nsrc,dst\na,b\n\n,\nsrc,dst\nb,c\nend\n")
    skipped = prepare(job, "dataset_config.edges.0.footer_rows=1").statistics()["lines_skipped"]
    expected = {"lines_above_rows": 2, "blank_rows": 2, "repeated_headers": 1, "footer_rows": 1}
    assert skipped == {"dataset_config.edges.0": expected}


def test_a_matrix_market_size_line_is_no_edge(job, read):
    entries, names = "".join(f"{row + 1} {row} 7\n" for row in range(1, 25)), ["src", "dst"]
    banner = "%%MatrixMarket matrix coordinate integer general\n%made up\n"
    for name, top in [("t.mtx", banner), ("t.mtx", ""), ("t.txt", "")]:
        assert len(read(f"{top}25 25 24\n{entries}", name, names)) == 24
    assert len(read(f"25 25 7\n{entries}", "t.txt", names, columns=[*names, "w"])) == 25
    assert rows(read(banner + "3 3 1\n2 1\n", "t.mtx", names, columns=names)) == [("2", "1")]
    with pytest.raises(InputError, match="gives 30 entries, but 24 follow"):
        read(f"{banner}25 25 30\n{entries}", "t.mtx", names)
    job.write("nodes.csv", "id,x,y,split\n1,1,0,train\n2,2,1,train\n")
    job.edges["uri"] = job.write("e.mtx", banner.replace("general", "symmetric") + "2 2 1\n2 1 5\n").name
    assert len(stored_edges(prepare(job))) == 2
    with pytest.raises(InputError, match="lists only half"):
        prepare(job, DIRECTED)


@pytest.mark.parametrize("chunk", [7, 1 << 20])
def test_a_json_array_of_objects(read, monkeypatch, chunk):
    monkeypatch.setattr(json_rows, "CHUNK", chunk)
    objects = [{"id": "a]\r", "x": 1.25}, {"x": [1, 2], "id": 10**20}]
    for indent in (None, 1):
        table = read(json.dumps(objects, indent=indent), "t.json")
        assert [(name, value.replace(" ", "")) for name, value in rows(table)] == [
            ("a]\r", "1.25"),
            (str(10**20), "[1,2]"),
        ]
    assert table.place(1).endswith("line 6")
    for text, message in [
        (json.dumps(objects)[:-1], "not a whole JSON object"),
        ('[{"id": 1, "x": 1},\n 5]', "line 2: not a JSON object"),
        ('[{"id": 1, "x": 1}]\n[{"id": 2, "x": 1}]', "not a JSON object"),
        ('{"id": {"0": "a"}, "x": {"0": 1}}', "holds whole columns"),
    ]:
        with pytest.raises(InputError, match=message):
            read(text, "t.json")


def workbook(merged=None, **sheets):
    book = openpyxl.Workbook()
    for name, sheet_rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in sheet_rows:
            sheet.append(row)
    if merged:
        sheet.merge_cells(merged)
    book.save(content := io.BytesIO())
    return content.getvalue()


def test_a_workbook_keeps_its_values(read):
    day, noon = datetime.date(2024, 5, 1), datetime.datetime(2024, 5, 1, 12)
    cells = [[7, 0.1], ["two\nlines", True], [123456789012345, day], ["007", noon], [4e15 + 10, "#DIV/0!"], [8, None]]
    data = [["Report"], [], [None, "id", "x"], *([None, *row] for row in cells)]
    table = read(workbook(notes=[["Read me"]], data=data, merged="C8:C9"), "t.xlsx")
    assert column_of(table, "id") == ["7", "two\nlines", "123456789012345", "007", "4.00000000000001e+15", "8"]
    assert column_of(table, "x") == ["0.1", "true", "2024-05-01", "2024-05-01 12:00:00", "#DIV/0!", "#DIV/0!"]
    assert table.place(2).endswith('t.xlsx, sheet "data", row 6')
    twice = workbook(may=[["id", "x"], ["a", 1]], june=[["id", "x"], ["b", 2]])
    assert rows(read(twice, "t.xlsx", sheet="june")) == [("b", "2")]
    for content, fields, message in [
        (twice, {}, '"may", "june". Set the table\'s sheet'),
        (twice, {"sheet": "jun"}, 'Did you mean "june"'),
        (twice[:-30], {}, "cannot be read as an Excel workbook"),
        (workbook(data=[["id", "x"], ["a", "=1+1"]]), {}, "row 2: x .* a formula with no saved result"),
        (workbook(data=[["id", "x"], ["a", 1], ["Total", 1]]), {}, "row 3: the last row"),
        (workbook(data=[["id", "x"], *[[]] * 3000, {"XFD": 1}]), {}, "limit of 30,000,000 cells"),
    ]:
        with pytest.raises(InputError, match=message):
            read(content, "t.xlsx", **fields)


def test_a_folder_gives_every_file_or_an_error(job, monkeypatch):
    job.write("a::b/day=1/0.csv", "src,dst\na,b\n")
    (job.folder / "a::b/day=2").symlink_to(job.write("elsewhere/0.csv", "src,dst\nc,d\n").parent)
    for uri in ("a::b", "a::b/*/*.csv", "a::b/**/*.csv", f"file://{job.folder}/a::b"):
        job.edges["uri"] = uri
        assert len(stored_edges(prepare(job, DIRECTED))) == 2

    def scandir(path, real=os.scandir):
        if str(path).endswith("day=2"):
            raise PermissionError(13, "Permission denied", path)
        return real(path)

    monkeypatch.setattr(os, "scandir", scandir)  # Permissions do not bind root.
    with pytest.raises(InputError, match=r"Permission denied.*day=2"):
        prepare(job)


def test_a_lake_table_and_a_failed_export_are_refused(job):
    for marker, lake in [(".hoodie/1.commit", "Hudi"), ("metadata/v1.metadata.json", "Iceberg")]:
        job.write(f"{lake}/{marker}", "{}")
        job.write(f"{lake}/data/0.csv", "src,dst\na,b\n")
        for uri in (lake, f"{lake}/data/*.csv"):
            with pytest.raises(InputError, match=f"{lake} table, which keeps"):
                prepare(job, f"dataset_config.edges.0.uri={job.folder / uri}")
    job.write("edges.csv", "")
    with pytest.raises(InputError, match="the file is empty"):
        prepare(job)
    assert not stored_edges(prepare(job, "dataset_config.edges.0.columns=[src, dst]"))


def test_a_url_may_have_a_query_and_counts_as_changed(job):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=job.folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            job.edges["uri"] = f"http://127.0.0.1:{server.server_port}/e.csv.gz?v=1&to=a.json"
            for end in "bc":
                job.write("e.csv.gz", gzip.compress(f"src,dst\na,{end}\n".encode()))
                assert [edge[:2] for edge in stored_edges(prepare(job, DIRECTED))] == [("a", end)]
            (job.folder / "e.csv.gz").unlink()
            with pytest.raises(InputError, match=r"e\.csv\.gz"):
                prepare(job)
        finally:
            server.shutdown()


def test_a_storage_clients_own_error_is_one_line(job, monkeypatch):
    from gcsfs.retry import HttpError

    class Failing(io.BytesIO):
        def read(self, size=-1):
            raise HttpError({"code": 503, "message": "Try again"})

    monkeypatch.setattr(File, "_open", lambda file: Failing())
    with pytest.raises(InputError, match=r"nodes\.csv: cannot be read: HttpError: Try again"):
        prepare(job)
