"""Guesses which tables hold nodes, edges and graphs, from the columns' names and the ids that they share."""

from gigl_like.commands.init.ends import choose_ends, likely_ends, type_ends
from gigl_like.commands.init.graph import Attachment, Edges, End, Graph, Nodes
from gigl_like.commands.init.keys import find_key, is_own_id, named_ends, names_table, references, referent
from gigl_like.commands.init.labels import find_labels
from gigl_like.commands.init.sources import Source
from gigl_like.config.errors import InputError, quote
from gigl_like.data.guessing.columns import Column, Holds
from gigl_like.data.guessing.names import fresh_name, names_labels, subject, words_of

Keys = dict[Source, Column | None]
Labels = dict[Source, list[Column]]


def guess_graph(sources: list[Source], label_names: list[str]) -> Graph:
    labels = {source: find_labels(source.columns, label_names) for source in sources}
    if all(source.holding(Holds.SMILES) and not named_ends(source) for source in sources):
        return _molecules(sources, labels)
    keys = {source: find_key(source) for source in sources}
    graph = Graph(nodes=[Nodes(_type_name(source, key), source, key) for source, key in keys.items() if key])
    _set_aside_copies(graph, labels)
    for nodes in list(graph.nodes):
        if _holds_edges(nodes, graph.nodes, keys, bool(labels[nodes.source])):
            graph.nodes.remove(nodes)
    _find_graphs(graph)
    taken: set[str] = set()
    for nodes in graph.nodes:
        nodes.name = fresh_name(nodes.name, taken)
    placed = [graph.graphs, *(nodes.source for nodes in graph.nodes), *(table.source for table in graph.attachments)]
    _add_edge_tables(graph, [source for source in sources if source not in placed], keys, labels)
    _add_edge_columns(graph)
    _leave_out_unlinked(graph, labels)
    return graph


def _molecules(sources: list[Source], labels: Labels) -> Graph:
    chosen = max(sources, key=lambda source: bool(labels[source]))
    key = find_key(chosen)
    graph = Graph(graphs=chosen, graph_key=key if key and key.is_named_as_ids and key.is_unique else None)
    reason = "each table of molecules makes a job of its own, so give it to init alone"
    graph.unused = {source: reason for source in sources if source is not chosen}
    return graph


def _type_name(source: Source, key: Column) -> str:
    if key.is_named_as_ids and key.subject:
        return key.subject
    return subject(source.stem) or "node"


def _set_aside_copies(graph: Graph, labels: Labels) -> None:
    """Of tables with the same ids, such as features.csv and labels.csv, only one can be the node table."""

    def rank(nodes: Nodes) -> tuple[bool, int, bool, bool, int]:
        source = nodes.source
        is_named_for_it = nodes.name == (subject(source.stem) or "node") and not names_labels(source.stem)
        width = len(source.columns) - len(source.holding(Holds.SPLITS))
        return not _is_pairs(nodes), len(nodes.key.distinct), bool(labels[source]), is_named_for_it, width

    kept: list[Nodes] = []
    for nodes in sorted(graph.nodes, key=rank, reverse=True):
        owner = next((other for other in kept if _have_same_ids(nodes, other)), None)
        if not owner:
            if not named_ends(nodes.source) or nodes.key.subject:
                kept.append(nodes)
        elif not (_is_pairs(nodes) or named_ends(nodes.source) or references(nodes.source, kept, nodes.key)):
            graph.attachments.append(Attachment(nodes.source, nodes.key, owner))
    graph.nodes = [nodes for nodes in graph.nodes if nodes in kept]


def _have_same_ids(first: Nodes, second: Nodes) -> bool:
    if first.key.shared_with(second.key) <= 0.5 * len(first.key.distinct):
        return False
    if first.name == second.name or first.key.subject == subject(second.source.stem) != "":
        return True
    if first.key.subject and second.key.subject:
        return False
    # Small numbers are among any others, so one table must have no name of its own, as labels.csv has none.
    is_nameless = any(nodes.name == "node" and "node" not in nodes.source.stem.lower() for nodes in (first, second))
    return is_nameless or not second.key.counts_up


def _is_pairs(nodes: Nodes) -> bool:
    """In `paper_id, subject_id`, the first column is unique only by the way."""
    if is_own_id(nodes.source, nodes.key):
        return False
    others = [column for column in nodes.source.columns if column is not nodes.key]
    others = [column for column in others if column.holds not in (Holds.TIMES, Holds.SPLITS)]
    id_columns = [column for column in others if column.is_named_as_ids or column.is_named_as_entities]
    return len(id_columns) == 1 and len(others) <= 2


def _holds_edges(nodes: Nodes, tables: list[Nodes], keys: Keys, has_labels: bool) -> bool:
    """Payments may have ids of their own, and still be edges between accounts."""
    for source, key in keys.items():
        if source is not nodes.source and nodes in references(source, tables, key).values():
            return False
    others = [table for table in tables if table is not nodes]
    known = references(nodes.source, others, nodes.key)
    if len(known) > 2:  # As nodes, the rows keep all their links.
        return False
    if len(known) == 2 or named_ends(nodes.source) or _is_pairs(nodes):
        return True
    if not nodes.key.is_named_as_ids and references(nodes.source, others, None).keys() - known.keys():
        return True  # The key is another table's, and is unique only by the way.
    if has_labels and is_own_id(nodes.source, nodes.key):
        return False
    return len(likely_ends(nodes.source, others, nodes.key)) >= 2


def _find_graphs(graph: Graph) -> None:
    for table in graph.nodes:
        if not {"graph", "molecule"}.intersection(table.name.split("_")):
            continue
        for nodes in graph.nodes:
            named = (column for column in nodes.source.columns if column.may_be_ids and column.subject == table.name)
            nodes.graph_id = next((column for column in named if referent(column, [table])), None)
        if any(nodes.graph_id for nodes in graph.nodes):
            graph.nodes.remove(table)
            graph.graphs, graph.graph_key = table.source, table.key
            return


def _add_edge_tables(graph: Graph, sources: list[Source], keys: Keys, labels: Labels) -> None:
    columns = [column for source in sources for column in source.columns if column.may_be_ids]
    named = {nodes for nodes in graph.nodes if any(names_table(column, nodes) for column in columns)}
    relations: set[str] = set()
    for source in sources:
        key = keys[source]
        if key and len(likely_ends(source, graph.nodes, key)) < 2:
            key = None
        known = references(source, graph.nodes, key)
        is_label_table = len(known) == 1 and source.holding(Holds.TIMES) and labels[source]
        pair = choose_ends(source, graph.nodes, key, labels[source])
        if pair and not (is_label_table and len(likely_ends(source, graph.nodes, key)) < 2 and not named_ends(source)):
            relation = fresh_name("_".join(words_of(source.stem))[:60] or "to", relations)
            graph.edges.append(type_ends(relation, source, pair, graph.nodes, named))
        elif known:
            graph.attachments.append(Attachment(source, *next(iter(known.items()))))
        else:
            reason = "no column tells the rows apart, as a node's id does, and no two could be the ends of an edge"
            graph.unused[source] = reason
    if not (graph.nodes or graph.edges):
        source, reason = next(iter(graph.unused.items()))
        raise InputError(f"{source.table.name}: {reason}. Add a column of ids, or give the tables that it refers to.")


def _add_edge_columns(graph: Graph) -> None:
    """A node table's column of other nodes' ids is an edge type too."""
    bare_types = {end.node_type for edges in graph.edges for end in (edges.src, edges.dst) if not end.nodes}
    has_edge_tables = bool(graph.edges)
    for nodes in graph.nodes:
        relations = {edges.relation for edges in graph.edges if edges.src.nodes is nodes}
        known = references(nodes.source, graph.nodes, nodes.key)
        likely = likely_ends(nodes.source, graph.nodes, nodes.key)
        # A payment's card and terminal are nodes though no table lists them. A product's maker is just a category.
        is_event = len(known) < 2 <= len(likely) and not has_edge_tables
        for column in sorted(likely, key=nodes.source.columns.index):
            if column is nodes.graph_id:
                continue
            if column in known:
                dst = End(column, known[column].name, known[column])
            elif column.subject in bare_types or (is_event and column.subject and not column.is_unique):
                if any(column.subject == table.name for table in graph.nodes):
                    continue
                dst = End(column, column.subject, None)
            else:
                continue
            relation = fresh_name("_".join(["has", *column.words])[:60].removesuffix("_id"), relations)
            graph.edges.append(Edges(relation, nodes.source, End(nodes.key, nodes.name, nodes), dst, of_nodes=nodes))


def _leave_out_unlinked(graph: Graph, labels: Labels) -> None:
    linked = [end.nodes for edges in graph.edges for end in (edges.src, edges.dst)]
    if not graph.edges:
        linked += sorted(graph.nodes, key=lambda nodes: not labels[nodes.source])[:1]
    for nodes in graph.nodes:
        if nodes not in linked:
            graph.unused[nodes.source] = f"no edge uses the ids in its column {quote(nodes.key.name)}"
    graph.nodes = [nodes for nodes in graph.nodes if nodes in linked]
