"""Chooses the two ends of an edge table, and the type of the nodes at each."""

import itertools

from gigl_like.commands.init.graph import Edges, End, Nodes
from gigl_like.commands.init.keys import is_own_id, named_ends, names_table, references, referent
from gigl_like.commands.init.sources import Source
from gigl_like.config.errors import quote
from gigl_like.data.guessing.columns import Column, Holds
from gigl_like.data.guessing.names import CALENDAR_WORDS, CODE_WORDS, neo4j_type, subject


def likely_ends(source: Source, tables: list[Nodes], key: Column | None) -> list[Column]:
    """The columns that hold ids, by their names or by another table's. The likeliest come first."""
    known = references(source, tables, key)
    columns = [
        column
        for column in source.columns
        if column is not key
        and not (column.is_unique and is_own_id(source, column))
        and (column in known or column.is_named_as_ids or column.is_named_as_entities)
    ]
    return sorted(columns, key=lambda column: (column not in known, -len(column.distinct)))


def choose_ends(source: Source, tables: list[Nodes], key: Column | None, labels: list[Column]) -> list[Column]:
    """Two columns, or none where the rows seem to link nothing."""
    if pair := named_ends(source):
        return list(pair)
    likely = [column for column in likely_ends(source, tables, key) if column not in labels]
    others = [column for column in source.columns if column is not key and column not in labels and _may_be_end(column)]
    if len(likely) < 2 or not source.has_header:
        likely = _sharing_pair(others) or likely
    if len(likely) < 2:
        is_pair = len(source.columns) == 2
        # Beside a column of ids, a column that merely repeats is more often an attribute than a second end.
        fitting = [column for column in others if is_pair or not likely or column in source.columns[:2]]
        likely += [column for column in fitting if column not in likely]
    return sorted(likely[:2], key=source.columns.index) if len(likely) >= 2 else []


def type_ends(relation: str, source: Source, pair: list[Column], tables: list[Nodes], named: set[Nodes]) -> Edges:
    """`named` are the tables that some column names."""
    first, second = pair
    subjects = [first.subject, second.subject]
    if subjects == ["subject", "object"]:
        subjects = ["", ""]
    is_one_type = subjects[0] == subjects[1] or not all(subjects)
    if any(subjects) and {first.holds, second.holds} != {Holds.INTEGERS}:
        is_one_type = first.shared_with(second) > 0.1 * min(len(first.distinct), len(second.distinct))
    in_file_name = [nodes for word in subject(source.stem).split("_") for nodes in tables if nodes.name == word]
    referents: list[Nodes | None] = []
    for place, column in enumerate(pair):
        nodes = referent(column, tables, least=0.5)
        if nodes and nodes.key.counts_up and not names_table(column, nodes):
            # Each type may number its nodes from 0, so `author_id` is no paper just because the numbers fit.
            if column.subject and nodes in named:
                nodes = None
            elif len(in_file_name) == 2:
                nodes = referent(column, [in_file_name[place]], least=0.5) or nodes
        referents.append(nodes)
    ends = []
    for column, nodes, other in zip(pair, referents, referents[::-1]):
        if not nodes and is_one_type and other and column.shared_with(other.key):
            nodes = other
        if nodes:
            ends.append(End(column, nodes.name, nodes))
            continue
        name = (subjects[0] or subjects[1]) if is_one_type else column.subject
        name = name if name and source.has_header else "node"
        ends.append(End(column, f"other_{name}" if any(name == table.name for table in tables) else name, None))
    edges = Edges(relation, source, ends[0], ends[1], relation_column=_relation_column(source, pair))
    edges.remarks = _doubts(edges, tables, is_told=len(in_file_name) == 2)
    return edges


def _relation_column(source: Source, pair: list[Column]) -> Column | None:
    for place, column in enumerate(source.columns):
        is_between = place == 1 and not source.has_header and pair == source.columns[:3:2]
        is_named = {"relation", "rel", "predicate"}.intersection(column.words) or neo4j_type(column.name) == "type"
        # Paths such as /film/film/genre look like sets.
        may_be_names = column.may_be_ids or (column.holds is Holds.SETS and column.separator == "/")
        if column not in pair and may_be_names and len(column.distinct) > 1 and (is_named or is_between):
            return column
    return None


def _doubts(edges: Edges, tables: list[Nodes], is_told: bool) -> list[str]:
    doubts, ends = [], (edges.src, edges.dst)
    for end in ends:
        if is_told or not end.nodes or names_table(end.column, end.nodes):
            continue
        if rivals := [nodes.name for nodes in tables if nodes is not end.nodes and referent(end.column, [nodes])]:
            doubts.append(
                f"could not tell whose ids {quote(end.column.name)} holds: {' and '.join(rivals)} would fit as well "
                f"as {end.node_type}"
            )
    is_named = edges.source.has_header and named_ends(edges.source)
    is_one_type = edges.src.node_type == edges.dst.node_type
    for end in ends:
        is_known = is_named or is_one_type or end.nodes
        if not (is_known or end.column.is_named_as_ids or end.column.is_named_as_entities):
            doubts.append(
                f"could not tell whether {quote(end.column.name)} holds the ids of nodes, and took it that way"
            )
    are_numbers = all(end.column.holds is Holds.INTEGERS and not end.nodes for end in ends)
    if is_one_type and are_numbers and not is_named and not edges.relation_column:
        doubts.append(
            "could not tell whether both ends are of one type. If they are not, as with users and items that are "
            "each numbered from 1, give each end a node type of its own, here and in task_metadata"
        )
    return doubts


def _may_be_end(column: Column) -> bool:
    if not column.may_be_ids or len(column.distinct) < 2:
        return False
    is_described = column.is_named_as_amounts or (CALENDAR_WORDS | CODE_WORDS).intersection(column.words)
    return column.is_named_as_ids or column.holds is not Holds.INTEGERS or not is_described


def _sharing_pair(columns: list[Column]) -> list[Column]:
    """Two columns that hold the same ids, as a triple's head and tail do."""
    if len(columns) >= 3 and all(column.holds is Holds.INTEGERS for column in columns[:3]):
        # Any small numbers overlap. So they must also stand around a column of few values, the relation.
        head, relation, tail = columns[:3]
        is_triple = 2 * len(relation.distinct) < min(len(head.distinct), len(tail.distinct))
        return [head, tail] if is_triple and _overlap(head, tail) > 0.5 else []
    worded = [column for column in columns[:20] if column.holds is not Holds.INTEGERS and len(column.distinct) > 2]
    pairs = [pair for pair in itertools.combinations(worded, 2) if _overlap(*pair) > 0.1]
    return list(max(pairs, key=lambda pair: pair[0].shared_with(pair[1]), default=()))


def _overlap(first: Column, second: Column) -> float:
    return first.shared_with(second) / max(len(first.distinct), len(second.distinct))
