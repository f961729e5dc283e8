"""What follows from a schema alone: which tables have times, and how they are joined."""

from gigl_like.data.query.schema.names import Schema, parents_of

Path = tuple[tuple[str, str], ...]  # Foreign keys, each as its table and column, from a child up to an ancestor.


def children_of(schema: Schema, parent: str) -> list[tuple[str, str]]:
    """Each as a table and its foreign key."""
    return [
        (name, column)
        for name in sorted(schema)
        for column, referred in parents_of(schema[name]).items()
        if referred == parent
    ]


def ancestors_of(schema: Schema, name: str) -> set[str]:
    """It holds the table itself only if foreign keys lead back to it."""
    ancestors: set[str] = set()
    waiting = [name]
    while waiting:
        new = set(parents_of(schema[waiting.pop()]).values()) - ancestors
        ancestors |= new
        waiting += new
    return ancestors


def time_parents(schema: Schema, name: str) -> dict[str, str]:
    """By foreign key, the parents whose times a row may take. A parent that is also a descendant gives none."""
    if schema[name].timeless:
        return {}
    return {
        column: parent
        for column, parent in parents_of(schema[name]).items()
        if name not in ancestors_of(schema, parent) and is_timed(schema, parent)
    }


def is_timed(schema: Schema, name: str) -> bool:
    return bool(schema[name].time or time_parents(schema, name))


def holds_events(schema: Schema, name: str) -> bool:
    """Whether its times tell when something happened to its parents. Those of a table with none tell a beginning."""
    if schema[name].time:
        return bool(parents_of(schema[name]))
    return any(holds_events(schema, parent) for parent in time_parents(schema, name).values())


def distances_from(schema: Schema, start: str) -> dict[str, int]:
    """In foreign keys, followed either way. Tables that cannot be reached are left out."""
    distances, waiting = {start: 0}, [start]
    for name in waiting:
        for other in (*parents_of(schema[name]).values(), *(child for child, _ in children_of(schema, name))):
            if other not in distances:
                distances[other] = distances[name] + 1
                waiting.append(other)
    return distances


def shortest_paths(schema: Schema, child: str, ancestor: str, avoided: tuple[str, str] | None = None) -> list[Path]:
    """All that have at least one foreign key, and do not take the `avoided` one."""
    paths: list[tuple[Path, str]] = [((), child)]
    visited: set[str] = set()
    while paths:
        visited |= {end for _, end in paths}
        longer = [
            ((*path, (end, column)), parent)
            for path, end in paths
            for column, parent in parents_of(schema[end]).items()
            if (end, column) != avoided
        ]
        if arrived := [path for path, end in longer if end == ancestor]:
            return arrived
        paths = [(path, end) for path, end in longer if end not in visited]
    return []
