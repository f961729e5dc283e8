"""The demo's database."""

import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np

from gigl_like.commands.demo.tables import iso_times

_CUSTOMERS, _PRODUCTS, _DAYS = 400, 40, 270
_SCHEMA = """
    CREATE TABLE customers (customer_id INTEGER PRIMARY KEY, joined_at TEXT, plan TEXT);
    CREATE TABLE products (product_id INTEGER PRIMARY KEY, aisle TEXT, price REAL);
    CREATE TABLE orders (
        order_id INTEGER PRIMARY KEY, customer_id REFERENCES customers, product_id REFERENCES products,
        ordered_at TEXT, quantity INTEGER
    );
    CREATE TABLE complaints (customer_id REFERENCES customers, made_at TEXT, topic TEXT);
"""


def write_store(folder: Path) -> None:
    """Customers order at their own pace, mostly from one aisle, until they leave. Many complain shortly before."""
    if (file := folder.with_suffix(".sqlite")).exists():
        return
    random, customers = np.random.default_rng(0), np.arange(_CUSTOMERS)
    joined, is_premium = random.uniform(0, _DAYS - 60, _CUSTOMERS), random.random(_CUSTOMERS) < 0.3
    left = joined + 20 + random.exponential(np.where(is_premium, 400, 150))
    stay = np.minimum(left, _DAYS) - joined
    buyer = np.repeat(customers, random.poisson(stay * random.gamma(3, 0.04, _CUSTOMERS)))
    day = joined[buyer] + random.random(len(buyer)) * stay[buyer]
    buyer, day = buyer[np.argsort(day)], np.sort(day)
    aisles = np.array(["bakery", "dairy", "fruit", "drinks"])
    is_usual = random.random(len(buyer)) < 0.7
    aisle = np.where(is_usual, buyer, random.integers(len(aisles), size=len(buyer))) % len(aisles)
    product = aisle + len(aisles) * random.integers(_PRODUCTS // len(aisles), size=len(buyer))
    complained = np.where(random.random(_CUSTOMERS) < 0.7, left - random.uniform(0, 20, _CUSTOMERS), np.inf)
    unhappy = np.flatnonzero(complained < _DAYS)
    columns = {
        "customers": [customers, iso_times(joined), np.where(is_premium, "premium", "basic")],
        "products": [np.arange(_PRODUCTS), np.resize(aisles, _PRODUCTS), random.lognormal(1, 0.5, _PRODUCTS).round(2)],
        "orders": [np.arange(len(buyer)), buyer, product, iso_times(day), 1 + random.poisson(0.5, len(buyer))],
        "complaints": [unhappy, iso_times(complained[unhappy]), random.choice(["late", "damaged"], len(unhappy))],
    }
    with closing(sqlite3.connect(file)) as connection, connection:
        connection.executescript(_SCHEMA)
        for name, arrays in columns.items():
            rows = zip(*(array.tolist() for array in arrays))
            connection.executemany(f"INSERT INTO {name} VALUES ({', '.join('?' * len(arrays))})", rows)
