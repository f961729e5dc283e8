"""A small shop's database, saved in each of the forms that a query reads, and the ways that tests ask it."""

import shutil
import sqlite3
from contextlib import closing
from datetime import datetime, timedelta

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from gigl_like.config.load import checked_config
from gigl_like.pipeline.setup import queries

START = datetime(2024, 1, 1)
CHURN = "PREDICT COUNT(orders.*, 0, 14, days) = 0 FOR EACH customers.customer_id"
QUICK = ["trainer_config.num_epochs=2", "model_config.hidden_dim=8", "trainer_config.should_run_baselines=false"]


def day(number):
    return START + timedelta(days=float(number))


def shop(seed=0, customers=60, orders=900, days=140):
    """Lists of rows, by table. Times fall on quarters of a day, so that many lie on the edge of a window."""
    random = np.random.default_rng(seed)

    def sometimes(value, share=0.08):
        return None if random.random() < share else value

    pace = random.gamma(1, 1, customers) + 0.05
    joined = np.where(random.random(customers) < 0.7, -5, random.integers(days // 2, size=customers))
    tables = {
        "customers": [
            {
                "customer_id": 100 + number,
                "joined_at": day(joined[number]),
                "born": sometimes(day(-int(random.integers(7000, 20000)))),
                "plan": sometimes("premium" if pace[number] > 1 else "basic"),
                "credit": sometimes(int(random.integers(5, 50)) / 2),
            }
            for number in range(customers)
        ],
        "products": [
            {"product_id": f"p{number}", "aisle": ["fruit", "dairy", "it's"][number % 3], "price": 1 + number / 4}
            for number in range(12)
        ],
        "orders": [],
    }
    for number in range(orders):
        buyer = random.choice(customers, p=pace / pace.sum())
        time = random.integers(4 * max(joined[buyer], 0), 4 * days) / 4
        is_returned = random.random() < 0.2
        tables["orders"].append(
            {
                "order_id": number,
                "customer_id": 100 + int(buyer) if number % 150 else 999,
                "product_id": sometimes(f"p{(buyer + random.geometric(0.5)) % 13}", 0.02),
                "ordered_at": day(time),
                "amount": sometimes(int(random.integers(1, 200)) / 10),
                "returned_at": day(time + random.integers(1, 40) / 4) if is_returned else None,
                "refund": int(random.integers(1, 20)) if is_returned else None,
            }
        )
    tables["visits"] = [
        {
            "customer_id": row["customer_id"],
            "time": row["ordered_at"] - timedelta(hours=6),
            "pages": row["order_id"] % 7,
        }
        for row in tables["orders"][::3]
    ]
    return tables


def with_lines(tables):
    """Orders are then nodes, and their lines have no time of their own."""
    lines = [
        {"order_id": row["order_id"], "weight": n + row["order_id"] % 5} for row in tables["orders"] for n in (1, 2)
    ]
    return tables | {"lines": lines[:-40:3]}


def until(tables, time):
    """The database as it was then."""
    kept = {"products": tables["products"]}
    for name, column in (("customers", "joined_at"), ("orders", "ordered_at"), ("visits", "time")):
        kept[name] = [dict(row) for row in tables[name] if row[column] <= time]
    for row in kept["orders"]:
        if row["returned_at"] and row["returned_at"] > time:
            row["returned_at"] = row["refund"] = None
    if "lines" in tables:
        orders = {row["order_id"] for row in kept["orders"]}
        kept["lines"] = [row for row in tables["lines"] if row["order_id"] in orders]
    return kept


def save(tables, place, form="parquet"):
    """`place` is a folder for parquet and csv, and a file for sqlite and duckdb."""
    frames = {name: pa.Table.from_pylist(rows) for name, rows in tables.items()}
    if form == "sqlite":
        with closing(sqlite3.connect(place)) as connection, connection:
            for name, frame in frames.items():
                connection.execute(f"CREATE TABLE {name} ({', '.join(frame.column_names)})")
                rows = [[str(v) if isinstance(v, datetime) else v for v in row.values()] for row in tables[name][::-1]]
                connection.executemany(f"INSERT INTO {name} VALUES ({', '.join('?' * frame.num_columns)})", rows)
    elif form == "duckdb":
        with duckdb.connect(place) as connection:
            for name, frame in frames.items():
                connection.from_arrow(frame).create(name)
    else:
        shutil.rmtree(place, ignore_errors=True)
        place.mkdir()
        for name, frame in frames.items():
            (pq.write_table if form == "parquet" else pyarrow.csv.write_csv)(frame, place / f"{name}.{form}")
    return place


def ask(job, query=CHURN, tables=None, schema=None, **settings):
    """Makes the job one of this query, on the folder `db`."""
    if tables is not None or not (job.folder / "db").exists():
        save(tables or shop(), job.folder / "db")
    job.config = {
        "dataset_config": {"database": {"uri": "db", "tables": schema or {}}},
        "task_metadata": {"predictive_query": {"query": query, **settings}},
        "shared_config": {"output_dir": "out", "cache_dir": "cache"},
    }
    job.dataset = job.config["dataset_config"]
    return job


def compiled(job, *sets):
    """The config with its tables and task, in this process."""
    return queries.for_training(checked_config(job.save(), list(sets)))


def examples(config):
    """By id and time, the label."""
    return {(row["id"], row["time"]): row["label"] for row in pq.read_table(config.compiled.examples).to_pylist()}


def predictions(job):
    return pq.read_table(job.out / "inference/predictions").sort_by("id")
