"""Guesses which tables hold nodes, edges, graphs and splits, from the columns' names and the ids that they share."""

import re
from dataclasses import dataclass, field

from gigl_like._config.errors import InputError
from gigl_like._pipeline.init.columns import Column, words_of
from gigl_like._pipeline.init.sources import Source

_END_PAIRS = [("src", "dst"), ("source", "target"), ("source", "destination"), ("src", "dest"), ("from", "to")]
_END_PAIRS += [("head", "tail"), ("sender", "receiver"), ("citing", "cited"), ("follower", "followee")]
_END_PAIRS += [("parent", "child"), ("start", "end"), ("u", "v")]
# Words that say what a column or a file is for, and not what it is about.
_ROLES = {word for pair in _END_PAIRS for word in pair} | {"id", "node", "edge", "column", "friend", "table", "a", "b"}


@dataclass(eq=False)
class Nodes:
    name: str
    source: Source
    key: Column
    graph_id: Column | None = None


@dataclass(eq=False)
class End:
    column: Column
    node_type: str
    nodes: Nodes | None  # None for a type that is known from its edges.

    @property
    def unknown(self) -> int:
        return len(self.column.distinct) - self.column.found_in(self.nodes.key) if self.nodes else 0


@dataclass(eq=False)
class Edges:
    relation: str
    source: Source
    src: End
    dst: End
    is_of_node_table: bool = False


@dataclass
class Graph:
    nodes: list[Nodes] = field(default_factory=list)
    edges: list[Edges] = field(default_factory=list)
    graphs: Source | None = None
    graph_key: Column | None = None
    split_table: Nodes | None = None
    unused: list[Source] = field(default_factory=list)


def guess_graph(sources: list[Source]) -> Graph:
    if len(sources) == 1 and sources[0].of_kind("smiles") and not _named_ends(sources[0]):
        key = _key(sources[0])
        return Graph(graphs=sources[0], graph_key=key if key and key.is_named_as_ids and key.is_unique else None)
    keyed = [Nodes(_type_name(each, key), each, key) for each in sources if (key := _own_key(each))]
    # Payments may have ids of their own, and still be edges between accounts.
    for each in list(keyed):
        others = [other for other in keyed if other is not each]
        if _references(each.source, others, each.key if each.key.is_named_as_ids else None)[1:] and not any(
            _references(other, [each], None) for other in sources if all(other is not one.source for one in keyed)
        ):
            keyed.remove(each)
    graph = Graph()
    for each in keyed:
        is_splits = len(each.source.columns) == 1 + len(each.source.of_kind("split")) > 1
        if is_splits and any(each.key.found_in(other.key) for other in keyed if other is not each):
            graph.split_table = each
        else:
            graph.nodes.append(each)
    _find_graphs(graph)
    taken: set[str] = set()
    for each in graph.nodes:
        each.name = _fresh(each.name, taken)
    relations: set[str] = set()
    for source in sources:
        if all(source is not each.source for each in keyed):
            ends = _ends(source, graph, taken)
            graph.edges.append(Edges(_fresh("_".join(words_of(source.stem)) or "to", relations), source, *ends))
    for each in graph.nodes:
        for column in _references(each.source, graph.nodes, each.key):
            if column.is_named_as_ids and column is not each.graph_id and (other := _referent(column, graph.nodes)):
                src, dst = End(each.key, each.name, each), End(column, other.name, other)
                relation = _fresh("_".join(["has", *words_of(column.name)]).removesuffix("_id"), relations)
                graph.edges.append(Edges(relation, each.source, src, dst, is_of_node_table=True))
    if graph.edges:
        linked = [end.nodes for each in graph.edges for end in (each.src, each.dst)]
        graph.unused = [each.source for each in graph.nodes if each not in linked]
        graph.nodes = [each for each in graph.nodes if each in linked]
    return graph


def row_ids(edges: Edges) -> Column | None:
    """A column by which an edge table names its own rows."""
    others = (each for each in edges.source.columns if each not in (edges.src.column, edges.dst.column))
    return next((each for each in others if each.is_named_as_ids and each.is_unique), None)


def _subject(name: str) -> str:
    """`user` for `src_user_id` and `Users`; nothing for `id_1`."""
    words = (re.sub(r"(?<=\w[^sui])s$", "", re.sub(r"(?<=[^v])ies$", "y", word)) for word in words_of(name))
    return "_".join(word for word in words if word not in _ROLES)[:40]


def _type_name(source: Source, key: Column) -> str:
    return (key.is_named_as_ids and _subject(key.name)) or _subject(source.stem) or "node"


def _fresh(name: str, taken: set[str]) -> str:
    found = next(each for number in range(len(taken) + 1) if (each := f"{name}{number or ''}") not in taken)
    taken.add(found)
    return found


def _is_own_name(source: Source, column: Column) -> bool:
    return column.is_named_as_ids and _subject(column.name) in ("", _subject(source.stem))


def _key(source: Source) -> Column | None:
    """A column named as the table's id may have a few repeats."""
    found = [
        column
        for column in source.columns
        if column.may_be_ids
        and not column.blanks
        and (column.is_unique or (_is_own_name(source, column) and len(column.distinct) > 0.7 * column.rows))
        and (column.is_named_as_ids or column.is_identifier or column is source.columns[0])
    ]
    return max(found, key=lambda column: (_is_own_name(source, column), column.is_named_as_ids), default=None)


def _own_key(source: Source) -> Column | None:
    """The key of a table that may hold nodes. In `paper_id, subject_id`, the first is unique only by the way."""
    if _named_ends(source):
        return None
    for column in source.columns[:1]:
        if _is_own_name(source, column) and column.is_unique:
            is_blank = f"{source.table.column(column.name)} IS NULL"
            source.table.refuse(column.name, is_blank, "", "Give the row an id, or remove it.")
    if not (key := _key(source)):
        return None
    return key if _is_own_name(source, key) or sum(each.is_named_as_ids for each in source.columns) < 2 else None


def _named_ends(source: Source) -> tuple[Column, Column] | None:
    columns = [each for each in source.columns if each.may_be_ids]
    for first, second in _END_PAIRS:
        for src in (each for each in columns if first in words_of(each.name)):
            wanted = [second if word == first else word for word in words_of(src.name)]
            for dst in (each for each in columns if words_of(each.name) == wanted):
                # `start_year` and `end_year` describe a node.
                if len(wanted) == 1 or src.is_named_as_ids or not _key(source) or src is source.columns[0]:
                    return src, dst
    alike = [each for each in columns if words_of(each.name) == words_of(source.columns[0].name)]
    is_pair = len(alike) == 2 and alike[0] is source.columns[0]  # Such as `id_1` and `id_2`.
    return (alike[0], alike[1]) if is_pair and (alike[0].is_named_as_ids or not alike[0].is_unique) else None


def _references(source: Source, nodes: list[Nodes], key: Column | None) -> list[Column]:
    """The columns that hold ids of these nodes. Small whole numbers are among any ids, so they need a name too."""
    found = []
    for column in source.columns if nodes else []:
        if column is not key and column.may_be_ids and (other := _referent(column, nodes)):
            is_named = column.is_named_as_ids and _subject(column.name) in ("", other.name)
            is_first = key is None and column in source.columns[:2] and len(column.distinct) > 2
            if column.kind != "integer" or is_named or is_first or column.name == other.key.name:
                found.append(column)
    return found


def _referent(column: Column, nodes: list[Nodes], least: float = 0.9) -> Nodes | None:
    """The table that has the column's name, or else the most of its values and the fewest others."""
    ranked = []
    for each in nodes:
        share = column.found_in(each.key) / len(column.distinct) if column is not each.key else 0
        is_named = _subject(column.name) == each.name
        if share >= least or (is_named and share):
            ranked.append(((is_named, share, -len(each.key.distinct)), each))
    return max(ranked, key=lambda pair: pair[0])[1] if ranked else None


def _find_graphs(graph: Graph) -> None:
    for table in graph.nodes:
        if {"graph", "molecule"} & set(table.name.split("_")):
            for each in (each for each in graph.nodes if each is not table):
                named = (one for one in each.source.columns if one.may_be_ids and _subject(one.name) == table.name)
                each.graph_id = next((one for one in named if _referent(one, [table])), None)
            if any(each.graph_id for each in graph.nodes):
                graph.nodes.remove(table)
                graph.graphs, graph.graph_key = table.source, table.key
                return


def _ends(source: Source, graph: Graph, taken: set[str]) -> tuple[End, End]:
    own = next((each for each in source.columns if _is_own_name(source, each) and each.is_unique), None)
    columns = [each for each in source.columns if each.may_be_ids and each is not own]
    known = _references(source, graph.nodes, own)
    likely = sorted(
        columns,
        key=lambda each: (
            each not in known,
            not each.is_named_as_ids,
            len(each.distinct) <= 2,
            each.is_named_as_ids and each.is_unique,
        ),
    )
    pair = _named_ends(source) or sorted(likely[:2], key=source.columns.index)
    if len(pair) < 2:
        raise InputError(
            f"{source.table.name}: no column tells the rows apart, as a node's id does, and no two could be the ends "
            "of an edge. Add a column of ids, or leave the table out."
        )
    tables = [_referent(column, graph.nodes, least=0.5) for column in pair]
    subjects = [_subject(column.name) for column in pair]
    is_one_type = not all(subjects) or subjects[0] == subjects[1]
    if any(column.kind != "integer" for column in pair):
        is_one_type = pair[0].found_in(pair[1]) > 0 if any(subjects) else is_one_type
    ends = []
    for column, subject, nodes, other in zip(pair, subjects, tables, tables[::-1]):
        # Each type may number its nodes from 0, so `author_id` is no paper just because the numbers fit.
        if nodes and column.kind == "integer" and not is_one_type and nodes.name != subject:
            nodes = None if nodes.name in subjects else nodes
        if not nodes and is_one_type and other and column.found_in(other.key):
            nodes = other
        name = nodes.name if nodes else (is_one_type and next(filter(None, subjects), "")) or subject or "node"
        ends.append(End(column, f"other_{name}" if not nodes and name in taken else name, nodes))
    return ends[0], ends[1]
