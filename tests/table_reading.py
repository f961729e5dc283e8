"""Reads tables and prepares graphs in the test's own process."""

import itertools

import numpy as np
import pytest

from gigl_like.config.config import Config
from gigl_like.config.load import checked_config
from gigl_like.config.proto.dataset_pb2 import NodeTable
from gigl_like.data.features.numeric import NumericColumns
from gigl_like.data.ingest.cache import prepared_graph
from gigl_like.data.tables.database import Database
from gigl_like.data.tables.files import find_files
from gigl_like.data.tables.table import Table


@pytest.fixture
def read(job):
    db, numbers = Database(job.folder), itertools.count()

    def load(content, name="t.csv", names=("id", "x"), is_streamed=False, **fields):
        """`content` is one file's, or a dict of a folder's files."""
        folder = f"train/{next(numbers)}"
        for file, text in (content if isinstance(content, dict) else {name: content}).items():
            job.write(f"{folder}/{file}", text.encode() if isinstance(text, str) else text)
        spec = NodeTable(uri=str(job.folder / folder), encoding="utf-8", **fields)
        table = Table(db, find_files(Config(None, job.folder), "", spec.uri), spec, names)
        table.load(*((names[:1], names[1:]) if is_streamed else [table.select(names)]))
        return table

    yield load
    db.connection.close()


def rows(table):
    return table.db.connection.execute(f"FROM {table.sql}").fetchall()


def numbers(table, names=("x",)):
    columns = NumericColumns(table, list(names), None)
    fitted = columns.fit(np.ones(len(table), bool))
    out = np.zeros((len(table), sum(each.width for each in fitted)))
    columns.apply(fitted, np.arange(len(table)), out)
    return out.tolist()


def column_of(table, name):
    return table.fetch(table.column(name)).to_pylist()


def prepare(job, *sets):
    return prepared_graph(checked_config(job.save(), list(sets)))
