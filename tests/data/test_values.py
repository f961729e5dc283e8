"""A value is read as what it means, or refused: numbers as people write them, damaged ids, and Parquet's types."""

import decimal

import numpy as np
import pyarrow as pa
import pytest
from harness import edge_table, stored_edges
from table_reading import column_of, numbers, prepare
from table_reading import read as read

from gigl_like import InputError
from gigl_like.data.guessing.columns import Holds, describe
from gigl_like.data.tables import values


def tsv(*cells, other="1"):
    return "id\tx\tunused\n" + "".join(f"n{row}\t{cell}\t{other}\n" for row, cell in enumerate(cells))


def amounts(table):
    return [row[0] for row in numbers(table)]


def test_numbers_as_people_write_them(read):
    for cells, expected in [
        (["1,5", "2.500", "1.234.567,25", "-,5"], [1.5, 2500, 1234567.25, -0.5]),
        (["3,555.49", "1,200", "12,34,567"], [3555.49, 1200, 1234567]),
        (["1\u00a0234,5", "12 000", "1'000"], [1234.5, 12000, 1000]),
        (["$280.53", "$-77.00", "-$5", "($1,000.50)", "7"], [280.53, -77, -5, -1000.5, 7]),
        (["1.234,50 €", "3,5- €"], [1234.5, -3.5]),
        (["(3)", "4-", "\uff15", "\u22121e3"], [-3, -4, 5, -1000]),
        (["2.500", "1.125"], [2.5, 1.125]),
        (["12.345 €", "500 €"], [12345, 500]),
        (["$1,019", "$2,500"], [1019, 2500]),
        (["$3.459", "$4"], [3.459, 4]),
        ([" $-   ", " $8,516.29 ", "$ (2.50)"], [0, 8516.29, -2.5]),
        (["-   €", "2,50 €"], [0, 2.5]),
        (["49%", "-2,5 %", "0", "(7%)"], [0.49, -0.025, 0, -0.07]),
        (["Y", "n", "TRUE"], [1, 0, 1]),
        (["yes", "0", "1.0"], [1, 0, 1]),
    ]:
        assert amounts(read(tsv(*cells))) == expected, cells
    assert amounts(read('id,x\na,"1,206"\nb,5\n')) == [1206, 5]
    assert amounts(read('id,x,y\na,"1,206","0,5"\nb,5,1\n')) == [1.206, 5]
    assert amounts(read(tsv("1,200", "5", other="0.25"))) == [1200, 5]
    assert amounts(read(tsv("1,200", "5", other="0,25"))) == [1.2, 5]
    assert amounts(read('{"id": 1, "x": 2.125}\n{"id": 2, "x": "2.125"}', "t.jsonl", decimal_mark="comma")) == [
        2.125,
        2125,
    ]


def test_a_doubtful_mark_is_refused_until_it_is_set(read):
    for text, point, comma in [
        (tsv("2.500", "900", other="0,25"), 2.5, 2500),
        (tsv("2.500", "900").replace("\t", ";"), 2.5, 2500),
        (tsv("2,500", "900"), 2500, 2.5),
        (tsv("2.500 €", "3.100 €"), 2.5, 2500),
        (tsv("2.500 €", "900 €", other="0.25"), 2.5, 2500),
    ]:
        with pytest.raises(InputError, match=r"line 2: x .* may be in thousands.* decimal_mark"):
            amounts(read(text))
        assert [amounts(read(text, decimal_mark=mark))[0] for mark in ("point", "comma")] == [point, comma]


def test_what_only_looks_like_a_number_is_refused(read):
    for cells in (
        ["5", "2019_2020"],
        ["5", "N"],
        ["1", "T"],
        ["2.5", "yes"],
        ["$5", "€5"],
        ["5", "5%"],
        ["5", "1,2,3"],
    ):
        with pytest.raises(InputError, match=r"line 3: x .* is not a number"):
            amounts(read(tsv(*cells)))
    with pytest.raises(InputError, match="is not a list of numbers"):
        amounts(read(tsv("[2019_2020, 1]")))


def write_visits(job, *shops):
    job.write("visits.csv", "src,dst\n" + "".join(f'a,"{shop}"\n' for shop in shops))
    job.dataset["edges"] = [edge_table("node", "visits", "shop", "visits.csv")]


def shops(job, *sets):
    return sorted(prepare(job, *sets).nodes["shop"].ids.to_pylist())


@pytest.mark.parametrize("null", ["NULL", "\\N", "NA", "nan", "NIL", ".", "N.A.", "#DIV/0!", "(blank)", "NaT"])
def test_a_null_is_no_node_until_the_config_says_so(job, null):
    write_visits(job, "Na", null, null)
    with pytest.raises(InputError, match=r"line 3: dst .* spelling of null.*2 such rows.* drop.* real_ids"):
        prepare(job)
    graph = prepare(job, "dataset_config.edges.0.on_unknown_node=drop")
    assert graph.nodes["shop"].ids.to_pylist() == ["Na"] and graph.statistics()["edges"][0]["dropped"] == 2
    job.dataset["edges"][0]["real_ids"] = [null]
    assert shops(job) == sorted(["Na", null])


def test_rounded_ids_and_totals_are_refused(job):
    for damaged in ("4.00012E+15", "1,23457E+11", "1.23457e+06", "4E+15", "12345678901234568.0", "Subtotal"):
        write_visits(job, "s1", damaged, "s2", "s3")
        with pytest.raises(InputError, match=r"line 3: dst .* (lost digits|row of totals).* real_ids"):
            prepare(job)
    job.dataset["edges"][0]["real_ids"] = ["Subtotal"]
    assert "Subtotal" in shops(job)
    exact = ["1e+05", "5e12345", "1e10", "1.2345678E7", "1.234567E7", "total", "part"]
    write_visits(job, *exact)
    assert shops(job) == sorted(exact)


def test_a_carriage_return_stays_in_an_id(job):
    job.write("nodes.csv", b'id,x,y,split\r\n"a\rb",1,0,train\r\n"a\nb",2,1,train\r\n"c\r",3,1,train\r\n')
    job.write("edges.csv", b'src,dst\n"a\rb","c\r"\n')
    assert ("a\rb", "c\r") in [edge[:2] for edge in stored_edges(prepare(job))]


def parts(*columns):
    return {f"{number}.parquet": {"id": range(len(column)), "x": column} for number, column in enumerate(columns)}


def test_parquet_parts_of_different_types(read):
    table = read(parts(pa.array([0.1, 2], pa.float32()), pa.array([0.1, float(np.float32(0.1)), 2])))
    assert table.fetch(values.category(table, "x")).to_pylist() == ["0.1", "2", "0.1", "0.1", "2"]
    with pytest.raises(InputError, match="may have lost digits"):
        values.identifier(read(parts(pa.array([2.0**25], pa.float32()), pa.array([1.0]))), "x")
    for signed, unsigned, expected in [(-1, 5, [-1, 5]), (1, 2**63, [1, 2**63]), (-1, 2**63, ["-1", str(2**63)])]:
        assert column_of(read(parts(pa.array([signed]), pa.array([unsigned], pa.uint64()))), "x") == expected


def test_wide_decimals_and_tensors(read):
    decimals = [decimal.Decimal(text) for text in ("2.5", "0", "-100", "1.125")]
    for precision, scale in [(20, 3), (76, 38), (50, 3)]:
        assert amounts(read(parts(pa.array(decimals, pa.decimal256(precision, scale))))) == [2.5, 0, -100, 1.125]
    wide = read(parts(pa.array([10**40, 0], pa.decimal256(76, 20))))
    assert column_of(wide, "x") == [str(10**40), "0"]
    for dtype in (np.float32, np.int64):
        tensors = pa.FixedShapeTensorArray.from_numpy_ndarray(np.arange(8, dtype=dtype).reshape(2, 2, 2))
        for is_streamed in (False, True):
            assert numbers(read(parts(tensors), is_streamed=is_streamed)) == [[0, 1, 2, 3], [4, 5, 6, 7]]
    for column in ([[[1.0], [2.0]]], [{"a": 1}], [b"\xff"], pa.array([5], pa.duration("s"))):
        with pytest.raises(InputError, match="is not a"):
            numbers(read(parts(column)))


def test_init_takes_percentages_for_numbers(read):
    column = describe(read(tsv("49%", "5%", "NA", "12.5%")), "x", may_be_times=True)
    assert (column.holds, column.numbers.tolist()) == (Holds.NUMBERS, [0.05, 0.125, 0.49])
