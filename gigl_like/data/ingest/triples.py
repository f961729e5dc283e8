"""Numbers a knowledge graph's entities and relations, splits its triples, and holds some out of the adjacency."""

import itertools
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow.compute as pc

from gigl_like.config.graph_types import EdgeType
from gigl_like.config.relations import has_many_relations
from gigl_like.data.ingest import splits
from gigl_like.data.ingest.edge_rows import EdgeRows, EdgeTables
from gigl_like.data.ingest.links import first_split
from gigl_like.data.ingest.relations import relation_text
from gigl_like.data.ingest.workspace import Workspace
from gigl_like.data.store.arrays import NO_SPLIT, SPLITS, TRAIN, is_among, map_array, save_array
from gigl_like.data.store.schema import FIRST_CODE, UNKNOWN
from gigl_like.data.store.triples import Answers, KnowledgeGraph, Triples, name_hashes

_MOST_ENTITIES = 2**31 - 1


def write_triples(work: Workspace, tables: EdgeTables) -> dict[str, Any]:
    """Sets `known_in` and `is_held_out` in the tables. Returns what `dataset.json` says of any splits."""
    entities = _number_entities(work)
    relations, rows = _read_rows(work, tables, entities)
    split, known_in = np.full(len(rows), NO_SPLIT, np.int8), np.zeros(len(rows), np.int8)
    starts = list(itertools.accumulate((len(table.pairs) for table in tables.values()), initial=0))
    if work.has_supervision:
        for table, start, stop in zip(tables.values(), starts, starts[1:]):
            split[start:stop] = _given_split(work, table, relations, rows.relation[start:stop])
            known_in[start:stop] = np.maximum(table.known_in, split[start:stop])

    chosen, triple_of_row = _choose_copies(rows, split, known_in, work.splits_by_time)
    if not work.splits_by_time:  # A copy of a held-out triple would give it away.
        known_in = known_in[chosen][triple_of_row]
    for table, start, stop in zip(tables.values(), starts, starts[1:]):
        table.known_in, table.is_held_out = known_in[start:stop], known_in[start:stop] > TRAIN

    triples = rows[chosen]
    if work.saved:
        trained = work.saved.relations
    else:
        trained = sorted(relations[number] for number in np.unique(triples.relation[split[chosen] == TRAIN]))
    work.schema.relations, ordered = trained, [*trained, *sorted(set(relations) - set(trained))]
    numbers = {relation: number for number, relation in enumerate(ordered)}
    triples = replace(triples, relation=np.array([numbers[own] for own in relations], np.int32)[triples.relation])
    by_split = {name: triples[split[chosen] == code] for code, name in enumerate(SPLITS)}
    training = by_split["train"]
    work.schema.looped_relations = np.unique(training.relation[training.head == training.tail]).tolist()
    KnowledgeGraph(
        entities,
        ordered,
        np.isin(np.arange(len(ordered)), (work.saved or work.schema).looped_relations),
        by_split,
        Answers.of(triples, known_in[chosen]),
        np.concatenate([_known_in(work, tables, name) for name in entities]),
        *_codes(work, entities, training),
    ).save(work.layout.triples)
    if not work.has_supervision:
        return {}
    is_moved = (split != split[chosen][triple_of_row]) & (split != NO_SPLIT) & (not work.splits_by_time)
    return {
        "relations": len(relations),
        "repeated": len(rows) - len(triples),
        "in_two_splits": len(np.unique(triple_of_row[is_moved])),
        "of_new_relations": sum(int((by_split[name].relation >= len(trained)).sum()) for name in SPLITS[1:]),
    }


def _number_entities(work: Workspace) -> dict[str, range]:
    entities, start = {}, 0
    for name in work.layout.nodes:
        entities[name] = range(start, start := start + work.indexes[name].count)
    if start > _MOST_ENTITIES:
        problem = f"the graph has {start:,} entities, and the limit is {_MOST_ENTITIES:,}. Use fewer."
        raise work.config.error("dataset_config", problem)
    return entities


def _read_rows(work: Workspace, tables: EdgeTables, entities: dict[str, range]) -> tuple[list[EdgeType], Triples]:
    """The relations in order of name, and the rows of all tables, one table after another."""
    named = [_relations_of(table) for table in tables.values()]
    relations = sorted({relation for own, _ in named for relation in own})
    numbers = {relation: number for number, relation in enumerate(relations)}
    times = [own for table in tables.values() if (own := table.example_times(work)) is not None]
    return relations, Triples(
        np.concatenate([table.pairs.src + entities[edge_type.src].start for edge_type, table in tables.items()]),
        np.concatenate([np.array([numbers[relation] for relation in own], np.int32)[places] for own, places in named]),
        np.concatenate([table.pairs.dst + entities[edge_type.dst].start for edge_type, table in tables.items()]),
        np.concatenate(times) if len(times) == len(tables) else None,
    )


def _relations_of(rows: EdgeRows) -> tuple[list[EdgeType], np.ndarray]:
    """The table's relations, and each row's place among them."""
    if not has_many_relations(rows.spec):
        return [rows.edge_type], np.zeros(len(rows.pairs), np.int32)
    text = rows.table.fetch(relation_text(rows.table, rows.spec.relation_column)).filter(rows.is_kept)
    names = pc.unique(text)
    relations = [rows.edge_type._replace(relation=name) for name in names.to_pylist()]
    return relations, pc.index_in(text, names).to_numpy()


def _given_split(work: Workspace, rows: EdgeRows, relations: list[EdgeType], numbers: np.ndarray) -> np.ndarray:
    """A hash keeps (a, r, b) with (b, r, a), since in a symmetric relation they are one fact."""
    split = work.config.pb.dataset_config.split
    if not split.HasField("hash"):
        return rows.split(work)
    return splits.by_hash(splits.pair_hashes(rows.pair_hashes(work), name_hashes(relations)[numbers]), split.hash)


def _choose_copies(
    rows: Triples, split: np.ndarray, known_in: np.ndarray, is_by_time: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The row that stands for each distinct triple, in their order, and the triple of each row.

    It is the copy in the latest split. Under a time split it is the earliest, after which the triple is no news.
    """
    preference = [-split] if rows.time is None else [rows.time, -split]
    if is_by_time:
        preference = [*preference[:-1], known_in]
    order = np.lexsort((*preference, rows.tail, rows.relation, rows.head))
    ordered, is_first = rows[order], np.ones(len(rows), bool)
    is_first[1:] = np.any([np.diff(column) != 0 for column in (ordered.head, ordered.relation, ordered.tail)], axis=0)
    triple_of_row = np.empty(len(rows), np.int64)
    triple_of_row[order] = np.cumsum(is_first) - 1
    return order[is_first], triple_of_row


def _known_in(work: Workspace, tables: EdgeTables, name: str) -> np.ndarray:
    if name in work.config.pb.dataset_config.nodes:
        return work.period(work.node_times.get(name), work.indexes[name].count)
    return first_split(work, tables, name)


def _codes(work: Workspace, entities: dict[str, range], training: Triples) -> tuple[np.ndarray, int]:
    """Each entity's code, and how many there are. The model keeps a hash of the id of each entity that it learns."""
    codes = np.full(sum(map(len, entities.values())), UNKNOWN, np.int32)
    is_trained, first = np.zeros(len(codes), bool), FIRST_CODE
    is_trained[training.head] = is_trained[training.tail] = True
    for name, numbers in entities.items():
        own, keys = slice(numbers.start, numbers.stop), map_array(work.layout.nodes[name], "key")
        if not work.saved:
            save_array(work.transforms, work.layout.learned_ids[name], np.sort(keys[is_trained[own]]))
        learned = map_array(work.transforms, work.layout.learned_ids[name])
        codes[own] = np.where(is_among(keys, learned), first + learned.searchsorted(keys), UNKNOWN)
        first += len(learned)
    return codes, first
