"""Reads `queries`: the questions that the inferencer puts to a knowledge graph."""

import numpy as np
import pyarrow.compute as pc

from gigl_like.config.config import Config
from gigl_like.config.errors import quote, suggest
from gigl_like.config.sizes import memory_limit
from gigl_like.data.ingest.node_index import NodeIndex
from gigl_like.data.ingest.relations import relation_text
from gigl_like.data.store.arrays import sorted_distinct
from gigl_like.data.store.graph import Graph
from gigl_like.data.store.links import pair_keys, unpack
from gigl_like.data.store.triples import Questions
from gigl_like.data.tables import values
from gigl_like.data.tables.database import temporary_database
from gigl_like.data.tables.files import find_files
from gigl_like.data.tables.table import Table

_PATH = "inferencer_config.queries"


def read_questions(config: Config, graph: Graph) -> Questions:
    """They are distinct. Raises InputError for an entity or a relation that the graph's tables lack."""
    spec = config.pb.inferencer_config.queries
    ends = {"src": spec.src, "dst": spec.dst} if spec.dst else {"src": spec.src or "src"}
    ends = {end: column for end, column in ends.items() if column}
    with temporary_database(memory_limit(config)) as db:
        table = Table(db, find_files(config, _PATH, spec.uri), spec, names := [*ends.values(), spec.relation])
        table.load(names)
        if not len(table):
            raise config.error(_PATH, f"{table.name} has no rows, so there is nothing to answer. Add some.")
        is_given = {
            end: table.numbers(f"{values.identifier(table, column)[0]} IS NOT NULL", bool)
            for end, column in ends.items()
        }
        first, count = next(iter(ends.values())), np.sum(list(is_given.values()), axis=0)
        table.refuse(first, count == 0, "", "Give the row the id of its head or its tail, or remove it.")
        remedy = "Leave blank the end that is asked for, or name only one of src and dst in queries."
        table.refuse(first, count == 2, f"is given together with {spec.dst}", remedy)
        keys = [_keys(table, graph, end, column, is_given[end]) for end, column in ends.items()]
    return Questions(*unpack(sorted_distinct(np.concatenate(keys))))


def _keys(table: Table, graph: Graph, end: str, column: str, is_given: np.ndarray) -> np.ndarray:
    """Those of the rows that give this end. Relations of one name may join several node types, and all are asked."""
    assert graph.triples
    relations, relation_column = graph.triples.relations, table.spec.relation
    text = table.fetch(relation_text(table, relation_column))
    names = pc.unique(text)
    name_of_row, numbers = pc.index_in(text, names).to_numpy(), {name: n for n, name in enumerate(names.to_pylist())}
    known = {relation.relation for relation in relations}
    if (is_unknown := np.array([name not in known for name in numbers])[name_of_row]).any():
        remedy = suggest(text[int(is_unknown.argmax())].as_py() or "", sorted(known))
        table.refuse(relation_column, is_unknown, "is no relation of the graph", remedy)

    keys, is_found = [], np.zeros(len(table), bool)
    for types in sorted({(relation.src, relation.dst) for relation in relations}):
        relation_of_name = np.full(len(names), -1)
        for number, relation in enumerate(relations):
            if (relation.src, relation.dst) == types and relation.relation in numbers:
                relation_of_name[numbers[relation.relation]] = number
        node_type, relation_of_row = types[end == "dst"], relation_of_name[name_of_row]
        nodes = NodeIndex.from_ids(table.db, graph.nodes[node_type].ids).find(table, column)
        is_asked = is_given & (nodes >= 0) & (relation_of_row >= 0)
        entities = nodes[is_asked] + graph.triples.entities[node_type].start
        keys.append(pair_keys(entities, 2 * relation_of_row[is_asked] + (end == "dst")))
        is_found |= is_asked
    problem = f"is not among the ids that can be a {'head' if end == 'src' else 'tail'} of its {quote(relation_column)}"
    table.refuse(column, is_given & ~is_found, problem, "Add it to the graph's tables, or remove the row.")
    return np.concatenate(keys)
