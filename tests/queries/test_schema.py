"""What is found of a schema, what is asked, and how mistakes in a query are reported."""

import sqlite3
from contextlib import closing

import pyarrow.parquet as pq
import pytest
import yaml
from databases import CHURN, ask, compiled, day, examples, save, shop, with_lines

from gigl_like import InputError


def schema_of(config):
    return yaml.safe_load(config.to_yaml())["dataset_config"]["database"]["tables"]


def facts_of(config, table):
    return next(own["facts"] for own in config.compiled.summary if own["name"] == table)


def refusal(job, *sets):
    with pytest.raises(InputError) as raised:
        compiled(job, *sets)
    return str(raised.value)


def test_keys_times_and_roles_are_found(job):
    config = compiled(ask(job, tables=with_lines(shop())))
    schema = schema_of(config)
    keys = {name: table["primary_key"] for name, table in schema.items()}
    assert keys == {
        "customers": "customer_id",
        "products": "product_id",
        "orders": "order_id",
        "visits": "",
        "lines": "",
    }
    times = {name: table["time"] for name, table in schema.items()}
    assert times == {"customers": "joined_at", "products": "", "orders": "ordered_at", "visits": "time", "lines": ""}
    assert schema["orders"]["foreign_keys"] == {"customer_id": "customers", "product_id": "products"}
    assert [schema["customers"][role] for role in ("features", "categorical", "dates")] == [
        ["credit"],
        ["plan"],
        ["born"],
    ]
    assert facts_of(config, "lines")["time"] == ["that of orders"]


def test_blank_and_dangling_keys_are_counted_and_lose_no_order(job):
    orders = (tables := shop())["orders"]
    blank, dangling = (sum(row["product_id"] == key for row in orders) for key in (None, "p12"))
    config = compiled(ask(job, tables=tables))
    assert facts_of(config, "orders")["foreign keys"] == [
        "customer_id -> customers (6 dangling)",
        f"product_id -> products ({blank} blank, {dangling} dangling)",
    ]
    (edges,) = (table for table in config.pb.dataset_config.edges if table.relation == "orders")
    assert (
        len(pq.read_table(edges.uri)) == len(orders) - 6 and "6 from" in facts_of(config, "orders")["rows left out"][0]
    )


def test_a_resolved_config_compiles_to_the_same_job_and_can_be_corrected(job):
    first = compiled(ask(job))
    job.config = yaml.safe_load(first.to_yaml())
    assert "nodes" not in job.config["dataset_config"] and compiled(job).to_yaml() == first.to_yaml()
    job.config["dataset_config"]["database"]["tables"]["customers"]["ignore"] = ["PLAN"]
    assert not compiled(job).pb.dataset_config.nodes["customers"].categorical


def test_declared_keys_are_used_where_names_tell_nothing(job):
    with closing(sqlite3.connect(job.folder / "odd.db")) as connection, connection:
        connection.executescript(
            """CREATE TABLE "a ""b""; --" (n INTEGER, k INTEGER PRIMARY KEY);
            CREATE TABLE e (w REFERENCES "A ""b""; --", "it's x" INTEGER, at TEXT);
            CREATE VIEW totals AS SELECT w AS k, count(*) AS n FROM e GROUP BY w"""
        )
        connection.executemany('INSERT INTO "a ""b""; --" VALUES (?, ?)', [(9 - n, n) for n in range(10)])
        connection.executemany("INSERT INTO e VALUES (?, ?, ?)", [(n % 7, n % 10, str(day(n))) for n in range(60)])
    ask(job, """PREDICT SUM(e."it's x", 0, 1, weeks) FOR EACH `a "b"; --`.k""").dataset["database"]["uri"] = "odd.db"
    config = compiled(job)
    assert list(schema_of(config)) == ['a "b"; --', "e"] and schema_of(config)["e"]["foreign_keys"] == {
        "w": 'a "b"; --'
    }
    assert examples(config)[3, day(52)] == 9


def test_text_in_a_query_is_only_a_value(job):
    where = "products.aisle = 'x''); DROP TABLE t0; --'"
    query = f"PREDICT COUNT(orders.* WHERE {where}, 0, 7, days) FOR EACH customers.customer_id"
    assert set(examples(compiled(ask(job, query))).values()) == {0}


def test_two_plausible_times_are_a_question(job):
    tables = shop()
    tables["visits"] = [
        {"customer_id": row["customer_id"], "booked": row["time"], "arrived": row["time"]} for row in tables["visits"]
    ]
    assert 'may be "booked" or "arrived"' in refusal(ask(job, tables=tables))
    assert schema_of(compiled(job, "dataset_config.database.tables.visits.time=arrived"))["visits"]["dates"] == [
        "booked"
    ]


def test_numbers_that_may_be_times_are_a_question(job):
    tables = shop()
    for row in tables["visits"]:
        row["time"] = None
        row["came_at"] = 45292 + row["customer_id"] % 90
    assert "visits.came_at may say when its rows came" in refusal(ask(job, tables=tables))
    config = compiled(
        job, "dataset_config.database.tables.visits={time: came_at, time_formats: {came_at: spreadsheet_days}}"
    )
    assert min(pq.read_table(config.pb.dataset_config.nodes["visits"].uri)["came_at"].to_pylist()) == day(9)


def test_two_plausible_parents_are_a_question(job):
    tables = shop()
    tables["staff"] = [{"staff_id": row["customer_id"], "grade": 1} for row in tables["customers"]]
    tables["notes"] = [{"sender_id": row["customer_id"], "time": day(3)} for row in tables["customers"] * 2]
    assert 'notes.sender_id may refer to "customers" or to "staff"' in refusal(ask(job, tables=tables))
    config = compiled(job, "dataset_config.database.tables.notes.foreign_keys.sender_id=customers")
    assert "notes" in config.pb.dataset_config.nodes and "staff" not in config.pb.dataset_config.nodes


def test_two_ways_to_the_entity_are_a_question(job):
    tables = shop()
    tables["gifts"] = [{"sender_id": 100 + n % 5, "receiver_id": 110 + n % 9, "time": day(n)} for n in range(100)]
    ask(job, "PREDICT COUNT(gifts.*, 0, 14, days) FOR EACH customers.customer_id", tables)
    assert "both gifts.receiver_id and gifts.sender_id lead" in refusal(job)
    counts = examples(compiled(job, "task_metadata.predictive_query.via=[gifts.sender_id]"))
    assert {customer for (customer, _), count in counts.items() if count} == set(range(100, 105))


def test_what_is_rewritten_with_each_order_is_no_input(job):
    tables = shop()
    tables["stats"] = []
    for row in tables["customers"]:
        own = [order for order in tables["orders"] if order["customer_id"] == row["customer_id"]] or tables["orders"]
        latest = max(own, key=lambda order: order["ordered_at"])
        row |= {"seen": latest["ordered_at"], "top_order_id": latest["order_id"], "last_login": day(len(own))}
        row |= {"spend": sum(order["amount"] or 0 for order in own)}
        tables["stats"].append({"customer_id": row["customer_id"], "n": len(own), "score": len(own) % 3})
        del row["joined_at"]
    schema = schema_of(compiled(ask(job, tables=tables)))
    assert sorted(schema["customers"]["ignore"]) == ["last_login", "seen", "spend", "top_order_id"]
    assert (schema["customers"]["time"], schema["stats"]["ignore"], schema["stats"]["features"]) == (
        "",
        ["n"],
        ["score"],
    )
    for row, customer in zip(tables["stats"], tables["customers"]):
        row["updated_at"] = customer["seen"]
    assert "seem to be rewritten" in refusal(ask(job, tables=tables))


def test_orders_are_never_dated_by_their_customers(job):
    tables = with_lines(shop())
    for row in tables["orders"]:
        row["closed_at"] = row.pop("ordered_at")
    assert schema_of(compiled(ask(job, tables=tables)))["orders"]["time"] == "closed_at"
    assert "a window needs times" in refusal(job, "dataset_config.database.tables.orders.time=''")


def test_ids_that_only_fill_a_keys_range_are_a_question(job):
    tables = shop()
    for number, row in enumerate(tables["visits"]):
        row |= {"session_id": 100 + number % 60, "guide_id": 1 + number % 8}
    tables["staff"] = [{"staff_id": number, "grade": number % 2} for number in range(1, 9)]
    assert 'visits.guide_id may refer to "staff"' in refusal(ask(job, tables=tables))
    visits = schema_of(compiled(job, "dataset_config.database.tables.visits.foreign_keys.guide_id=''"))["visits"]
    assert visits["categorical"] == ["session_id", "guide_id"]


def test_a_predicted_foreign_key_is_no_edge(job):
    config = compiled(ask(job, "PREDICT orders.product_id FOR EACH orders.order_id"))
    assert (
        "products" not in config.pb.dataset_config.nodes and config.pb.trainer_config.cls_path == "node_classification"
    )


def test_a_date_that_follows_its_row_is_an_event_at_its_own_time(job):
    config = compiled(ask(job, tables=(tables := shop())))
    (returns,) = (table for table in config.pb.dataset_config.edges if table.relation == "orders.returned_at")
    times = pq.read_table(returns.uri)[returns.time].to_pylist()
    assert len(times) > 100 and set(times) <= {row["returned_at"] for row in tables["orders"]}


def test_a_key_that_matches_nothing_is_refused(job):
    tables = shop()
    for row in tables["orders"]:
        row["customer_id"] = f"c{row['customer_id']}"
    assert "written in two ways" in refusal(ask(job, tables=tables))
    message = refusal(job, "dataset_config.database.tables.orders.foreign_keys.customer_id=customers")
    assert "no value of orders.customer_id is in customers.customer_id" in message


@pytest.mark.parametrize("uri", ["host=/none password=hush", "me:hush@none/shop", "postgresql:///a?pass%77ord=hush"])
def test_a_password_is_refused_and_not_repeated(job, uri):
    message = refusal(ask(job), f"dataset_config.database.uri={uri}")
    assert "PGPASSWORD" in message and "hush" not in message


def test_a_repeated_primary_key_is_refused_at_its_row(job):
    tables = shop()
    tables["customers"].append(tables["customers"][3])
    save(tables, job.folder / "db", "csv")
    assert 'customers.csv, line 62: customer_id "103" is the primary key of an earlier row' in refusal(ask(job))


def test_a_stray_time_does_not_pass_for_the_present(job):
    tables = shop()
    tables["orders"][5]["ordered_at"] = day(7000)
    assert "The last of them would count as the present" in refusal(ask(job, tables=tables))
    assert max(t for _, t in examples(compiled(job, "dataset_config.split.time.end=2024-05-01"))) == day(121 - 14)


@pytest.mark.parametrize(
    ("query", "marked", "message"),
    [
        (CHURN.replace("orders.", "ordrs."), "ordrs", 'Did you mean "orders"?'),
        (CHURN.replace(".*", ".amont"), "amont", 'Did you mean "amount"?'),
        (CHURN.replace("COUNT", "CONT"), "CONT", 'Did you mean "COUNT"?'),
        (CHURN.replace("days", "dais"), "dais", "Write minutes, hours, days or weeks"),
        (CHURN.replace("EACH", "EAHC"), "EAHC", 'Did you mean "EACH"?'),
        (CHURN.replace("0, 14", "14, 0"), "14, 0", "must end after it starts"),
        (CHURN.replace("COUNT", "SUM"), "*", "only COUNT takes"),
        (CHURN.replace("customers.customer_id", "orders.customer_id"), "customer_id", "write customers.customer_id"),
        (CHURN.replace("orders.", "products."), "COUNT(products.*, 0, 14, days)", "a window needs times"),
        (CHURN + " WHERE COUNT(orders.*, 0, 7, days) > 0", "COUNT(orders.*, 0, 7, days)", "WHERE looks back"),
        (CHURN + " ASSUMING COUNT(orders.*, -7, 0, days) > 0", "COUNT(orders.*, -7, 0, days)", "looks forward"),
        (CHURN + " WHERE orders.amount > 0", "orders.amount", "no foreign keys lead"),
        (CHURN + " WHERE customers.born > 1990", "1990", "holds times"),
        (CHURN + " WHERE customers.credit = 'high'", "'high'", "holds numbers"),
        ("PREDICT orders.amount FOR EACH customers.customer_id", "orders", "of its own table"),
        (
            "PREDICT LIST_DISTINCT(orders.amount, 0, 7, days) RANK TOP 3 FOR EACH customers.customer_id",
            "amount",
            "no foreign key",
        ),
    ],
)
def test_a_mistake_is_marked_in_the_query(job, query, marked, message):
    *problem, shown, marks = refusal(ask(job, query, shop(orders=200))).splitlines()
    assert "job.yaml, line" in problem[0] and message in problem[0]
    assert shown[marks.index("^") : len(marks)] == marked


def test_a_key_names_a_table_whose_plural_ends_in_es(job):
    tables = shop()
    tables["branches"] = [{"id": n, "size": n * 1.5} for n in range(4)]
    tables["boxes"] = [{"id": n, "size": n * 2.5} for n in range(4)]
    for number, row in enumerate(tables["orders"]):
        row.update(branch_id=number % 4, box_id=number % 3)
    keys = schema_of(compiled(ask(job, tables=tables)))["orders"]["foreign_keys"]
    assert (keys["branch_id"], keys["box_id"]) == ("branches", "boxes")
