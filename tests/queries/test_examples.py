"""A query's examples, beside a plain reference that loops over the rows."""

import operator
from datetime import timedelta

import pyarrow.parquet as pq
import pytest
from databases import ask, compiled, day, examples, shop, with_lines
from harness import Job
from hypothesis import given, settings
from hypothesis import strategies as st

from gigl_like import InputError
from gigl_like.config.load import checked_config
from gigl_like.pipeline.setup import queries

TABLES = with_lines(shop(customers=12, orders=160, days=60))
CUSTOMERS = TABLES["customers"]
PRODUCTS = {row["product_id"]: row for row in TABLES["products"]}
ORDERS = {row["order_id"]: row for row in TABLES["orders"]}
OPERATORS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
SCHEMA = {"orders": {"known_at": {"refund": "returned_at"}}}

# A term is its text, and a function of a row, the time t, and the time that it is seen at (None for no limit).


def column(name):
    table, field = name.split(".")

    def value(row, t, seen_at):
        if table == "orders" and "ordered_at" not in row:
            row = ORDERS[row["order_id"]]
        if table == "products":
            row = PRODUCTS.get(row["product_id"], {})
        is_hidden = field == "refund" and seen_at and not (row["returned_at"] and row["returned_at"] <= seen_at)
        return None if is_hidden else row.get(field)

    return name, value


def literal(value):
    return "'" + value.replace("'", "''") + "'" if isinstance(value, str) else str(value)


@st.composite
def comparisons(draw, operand, values, forms=("compare", "compare", "in", "null")):
    (text, value), form = operand, draw(st.sampled_from(forms))
    if form == "null":
        is_not = draw(st.booleans())
        return f"{text} IS {'NOT ' * is_not}NULL", lambda *at: (value(*at) is None) != is_not
    if form == "in":
        listed = draw(st.lists(st.sampled_from(values), min_size=1, max_size=3))
        text, holds = f"{text} in ({', '.join(map(literal, listed))})", listed.__contains__
    else:
        name, bound = draw(st.sampled_from(sorted(OPERATORS))), draw(st.sampled_from(values))
        text, holds = f"{text} {name} {literal(bound)}", lambda own: OPERATORS[name](own, bound)
    return text, lambda *at: None if value(*at) is None else holds(value(*at))


def combined(name, first, second):
    def holds(*at):
        results, decisive = [first[1](*at), second[1](*at)], name == "OR"
        if decisive in results:
            return decisive
        return None if None in results else not decisive

    return f"({first[0]} {name} {second[0]})", holds


def negated(term):
    return f"NOT {term[0]}", lambda *at: None if term[1](*at) is None else not term[1](*at)


def conditions(tests):
    def more(terms):
        return terms.map(negated) | st.builds(combined, st.sampled_from(["AND", "OR"]), terms, terms)

    return st.recursive(tests, more, max_leaves=3)


FILTERS = conditions(
    comparisons(column("orders.amount"), [5, 9.5, 12])
    | comparisons(column("orders.refund"), [4, 10])
    | comparisons(column("products.aisle"), ["fruit", "it's"])
)


@st.composite
def aggregates(draw, starts, ends):
    """With its start and end, in days."""
    function = draw(st.sampled_from(["COUNT", "SUM", "AVG", "MIN", "MAX"]))
    name = draw(
        st.sampled_from(["orders.amount", "orders.refund", "lines.weight"] + ["orders.*"] * (function == "COUNT"))
    )
    start, end, where = draw(st.sampled_from(starts)), draw(st.sampled_from(ends)), draw(st.none() | FILTERS)

    def value(customer, t, _):
        seen_at, amounts = t if end <= 0 else None, []
        for row in TABLES[name.split(".")[0]]:
            order = ORDERS[row["order_id"]]
            is_inside = t + timedelta(start) < order["ordered_at"] <= t + timedelta(end)
            is_own = order["customer_id"] == customer["customer_id"]
            if is_own and is_inside and (not where or where[1](order, t, seen_at)):
                amounts.append(1 if name.endswith("*") else column(name)[1](row, t, seen_at))
        amounts = [amount for amount in amounts if amount is not None]
        if function in ("COUNT", "SUM"):
            return len(amounts) if function == "COUNT" else round(sum(amounts), 9)
        if amounts:
            return {"AVG": round(sum(amounts), 9) / len(amounts), "MIN": min(amounts), "MAX": max(amounts)}[function]

    unit, factor = draw(st.sampled_from([("days", 1), ("HOURS", 24)]))
    text = f"{function}({name}{f' WHERE {where[0]}' if where else ''}, {start * factor}, {end * factor}, {unit})"
    return (text, value), name.split(".")[0], start, end


@st.composite
def random_queries(draw):
    target, table, start, end = draw(aggregates([0, 0, 2], [5, 7]))
    if draw(st.booleans()):
        target = draw(comparisons(target, [0, 1, 8], ["compare"]))
    own = comparisons(column("customers.plan"), ["basic"]) | comparisons(column("customers.credit"), [10, 12.5])
    past = aggregates([-20, -6], [0, -1]).flatmap(lambda drawn: comparisons(drawn[0], [0, 1, 8]))
    where, assuming, horizon = draw(st.none() | conditions(own | past)), None, end
    if draw(st.booleans()):
        later, _, _, later_end = draw(aggregates([0, 1], [3, 9]))
        assuming, horizon = draw(comparisons(later, [0, 1, 8])), max(end, later_end)
    return target, where, assuming, table, timedelta(end - start), timedelta(horizon)


def reference_times(table, step, horizon, split, most):
    last = max(ORDERS[row["order_id"]]["ordered_at"] for row in TABLES[table])
    first = min(*(row["ordered_at"] for row in TABLES["orders"]), *(row["time"] for row in TABLES["visits"]))
    val, test = split or (last - 2 * horizon, last - horizon)
    times = [t for t in (val - n * step for n in range(1, 99)) if first <= t and t + horizon <= val]
    times += [t for t in (val + n * step for n in range(most)) if t + horizon <= test]
    return times + [t for t in (test + n * step for n in range(most)) if t + horizon <= last]


@pytest.fixture(scope="module")
def shared_job(tmp_path_factory):
    return ask(Job(tmp_path_factory.mktemp("examples")), tables=TABLES)


@settings(max_examples=40)
@given(random_queries(), st.sampled_from([None, (day(30), day(44))]), st.sampled_from([1, 99]))
def test_random_queries_have_the_references_examples(shared_job, query, split, most):
    target, where, assuming, table, step, horizon = query
    text = f"predict {target[0]} for each customers.customer_id"
    text += (f" WHERE {where[0]}" if where else "") + (f" ASSUMING {assuming[0]}" if assuming else "")
    expected = {
        (customer["customer_id"], t): target[1](customer, t, None)
        for t in reference_times(table, step, horizon, split, most)
        for customer in CUSTOMERS
        if customer["joined_at"] <= t
        and (not where or where[1](customer, t, t))
        and (not assuming or assuming[1](customer, t, None))
        and target[1](customer, t, None) is not None
    }
    job = ask(shared_job, text, schema=SCHEMA, max_eval_times=most)
    if split:
        job.dataset["split"] = {"time": {"val": split[0].isoformat(), "test": split[1].isoformat()}}
    if not expected:
        with pytest.raises(InputError, match="no example with an answer"):
            compiled(job)
    else:
        assert examples(compiled(job)) == pytest.approx({key: float(label) for key, label in expected.items()})


def test_a_sum_of_money_is_exact(job):
    tables = shop()
    tables["orders"] += [tables["orders"][1] | {"order_id": -n, "customer_id": 7, "amount": 0.1 * n} for n in (1, 2)]
    tables["customers"].append(tables["customers"][0] | {"customer_id": 7, "joined_at": day(-5)})
    labels = examples(
        compiled(ask(job, "PREDICT SUM(orders.amount, 0, 9, days) FOR EACH customers.customer_id", tables))
    )
    assert {label for (customer, _), label in labels.items() if customer == 7} == {0, 0.3}


def test_a_date_in_where_is_blank_until_it_has_passed(job):
    tables = shop()
    for number, row in enumerate(tables["customers"]):
        row["cancelled_at"] = day(70) if number == 0 else None
    tables["customers"][0]["joined_at"] = day(-5)
    query = "PREDICT COUNT(orders.*, 0, 7, days) FOR EACH customers.customer_id WHERE customers.cancelled_at IS NULL"
    times = [t for customer, t in examples(compiled(ask(job, query, tables))) if customer == 100]
    assert day(63) < max(times) < day(71)


def test_a_columns_examples_are_picked_as_of_their_own_times(job):
    query = "PREDICT customers.plan FOR EACH customers.customer_id ASSUMING COUNT(orders.*, 0, 3, days) > 0"
    tables = shop()
    expected = {
        (row["customer_id"], row["joined_at"]): row["plan"]
        for row in tables["customers"]
        for order in tables["orders"]
        if row["plan"] and order["customer_id"] == row["customer_id"]
        if row["joined_at"] < order["ordered_at"] <= row["joined_at"] + timedelta(3)
    }
    assert expected and examples(compiled(ask(job, query, tables))) == expected


def test_the_formula_1_query_has_relbenchs_labels(public_data):
    config = queries.for_training(checked_config(public_data.job("f1_dnf")))
    rows = pq.read_table(public_data.path("rel_f1_labels/driver-dnf.parquet")).to_pylist()
    assert examples(config) == {(row["driverId"], row["date"]): row["did_not_finish"] for row in rows}
