"""Tells whether a categorical column holds sets, and splits them."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gigl_like._ingest.columns import fold
from gigl_like._ingest.database import literal
from gigl_like._ingest.table import Table

_USUAL_SEPARATORS = (",", ";", "/", "+", " ")
_MAX_VALUES_READ = 5000


def holds_sets(table: Table, name: str, is_training: np.ndarray) -> bool:
    """By the config, or else by the training rows. Raises InputError if they seem to be joined by another separator."""
    column, sql_type = table.column(name), table.type_of(name)
    if sql_type != "VARCHAR":
        return sql_type.endswith("]")
    if (separator := _given_separator(table, name)) is not None:
        return bool(separator)
    distinct = pc.unique(table.fetch(column).filter(pa.array(is_training))).drop_null()
    if pc.any(pc.match_substring(distinct, "|")).as_py():
        return True
    is_list = table.fetch(f"{column} IS NULL OR {_as_list(column)} IS NOT NULL").to_numpy()
    # Braces with no comma in them may be around a GUID.
    if is_training.any() and is_list[is_training].all() and not _all_match(distinct, r"^\{[^,]*\}$"):
        return True
    texts = distinct[:_MAX_VALUES_READ].to_pylist()
    for separator in _USUAL_SEPARATORS:
        if example := _joined_example(texts, separator):
            key = json.dumps(name, ensure_ascii=False)
            table.refuse(
                name,
                f"{column} = {literal(example)}",
                f'may be a set of categories joined by "{separator}"',
                f'If so, give the table sets: {{{key}: {{separator: "{separator}"}}}}. '
                'If it is one category, give separator: "" there.',
            )
    return False


def set_items(table: Table, name: str) -> str:
    """SQL for each row's values, as a list of text."""
    column = table.column(name)
    if table.type_of(name).endswith("]"):
        return f"{column}::VARCHAR[]"
    separator = _given_separator(table, name) or "|"
    return f"coalesce({_as_list(column)}, string_split({column}::VARCHAR, {literal(separator)}))"


def _given_separator(table: Table, name: str) -> str | None:
    separators = {fold(key): entry.separator for key, entry in getattr(table.spec, "sets", {}).items()}
    return separators.get(fold(name))


def _as_list(column: str) -> str:
    """A list as JSON, Python, NumPy or PostgreSQL writes it. NULL for other text."""
    text = f"{column}::VARCHAR"
    with_commas = rf"regexp_replace({text}, '''\s+''', ''', ''', 'g')"  # NumPy writes none.
    return rf"""CASE WHEN starts_with({text}, '[') THEN try({with_commas}::VARCHAR[])
        WHEN regexp_full_match({text}, '\{{[^:]*\}}|\([''"].*[''"],?\)|\(\)')
        THEN try(('[' || rtrim({text}[2:-2], ',') || ']')::VARCHAR[]) END"""


def _all_match(texts: pa.Array, pattern: str) -> bool:
    return bool(pc.all(pc.match_substring_regex(texts, pattern)).as_py())


def _joined_example(texts: list[str], separator: str) -> str | None:
    """One of these distinct texts, if they are mixes of a few parts.

    A set's members take any place in it. The parts of `Dark Blue` or `Austin, TX` each keep to their own.
    """
    splits = {text: [part.strip() for part in text.split(separator) if part.strip()] for text in texts}
    joined = [text for text, parts in splits.items() if len(parts) > 1]
    leading = {parts[0] for parts in splits.values() if parts}
    following = {part for parts in splits.values() for part in parts[1:]}
    members = leading | following
    if len(joined) < 3 or len(texts) <= len(members) or 2 * len(leading & following) <= len(members):
        return None
    lengths = {len(parts) for parts in splits.values()}
    if lengths == {2}:  # Pairs, such as routes.
        return None
    if all(member.isdigit() for member in members) and (len(lengths) == 1 or max(lengths) == 2):
        return None  # Dates such as `1/5/24`, or numbers such as `1,5`.
    return joined[0]
