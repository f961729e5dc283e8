"""SQL that reads a column in a role: as ids, numbers, vectors or categories."""

from gigl_like.config.errors import InputError, quote
from gigl_like.data.tables.notation import MISSING_LIST, notation_of
from gigl_like.data.tables.table import Table

INTEGER = r"(0|-?[1-9][0-9]*)"  # The one way to write each integer: `09` is not 9.
_NAN = "'NaN'::DOUBLE"
_OPENING = r"^(\[|\{|array\(|tensor\()"
_ITEM = r"[-+]?(\d+\.?\d*|\.\d+|nan|inf)(e[-+]?\d+)?"
_LIST = rf"(?i)\(?\s*{_ITEM}((\s*[,;]\s*|\s+){_ITEM})+\s*\)?|\({_ITEM},\)"
# With a decimal comma, separated thousands, or an accountant's brackets.
_ONE_NUMBER = r"(?i)\(?[-+]?(\d{1,3}([,. ]\d{2,3})*[,. ]\d{3}|\d+)([.,]\d+)?(e[-+]?\d+)?\)?"


def is_integer(sql_type: str) -> bool:
    return sql_type.endswith(("INT", "INTEGER"))


def is_fraction(sql_type: str) -> bool:
    return sql_type in ("FLOAT", "DOUBLE") or (sql_type.startswith("DECIMAL") and sql_type.endswith(")"))


def without_zero_fraction(text: str) -> str:
    """`9.0`, as spreadsheets and pandas write an integer, becomes `9`."""
    return rf"CASE WHEN regexp_full_match({text}, '{INTEGER}\.0+') THEN split_part({text}, '.', 1) ELSE {text} END"


def identifier(table: Table, name: str) -> tuple[str, str]:
    """The expression for a column of ids, NULL where blank, and its type: BIGINT, UBIGINT or VARCHAR."""
    column, sql_type = table.column(name), table.type_of(name)
    if sql_type in ("FLOAT", "DOUBLE"):
        limit = 2 ** (24 if table.has_float32(name) else 53)
        is_inexact = f"NOT isnan({column}) AND ({column} <> floor({column}) OR abs({column}) >= {limit})"
        problem = "is a floating-point number that may have lost digits"
        table.refuse(name, is_inexact, problem, "Write the ids as integers or text.")
        return f"try_cast({column} AS BIGINT)", "BIGINT"
    if is_integer(sql_type):
        return (column, sql_type) if sql_type == "UBIGINT" else (f"{column}::BIGINT", "BIGINT")
    _require_scalar(table, name, "an id")
    if sql_type == "BLOB":
        is_binary = f"{column} IS NOT NULL AND try(decode({column})) IS NULL"
        table.refuse(name, is_binary, "is not text", "Write ids as text.")
        column = f"decode({column})"
    return f"nullif({column}::VARCHAR, '')", "VARCHAR"


def category(table: Table, name: str) -> str:
    """Text that is the same whichever format held the value. NULL where it is missing."""
    _require_scalar(table, name, "a category or label")
    column, sql_type = table.column(name), table.type_of(name)
    if sql_type in ("FLOAT", "DOUBLE"):
        column = f"nullif({column}, {_NAN})"
    if sql_type == "DOUBLE" and table.has_float32(name):
        column = as_float32_text(column)
    text = f"nullif(nfc_normalize({column}::VARCHAR), '')"
    return f"CASE WHEN lower({text}) IN ('true', 'false') THEN lower({text}) ELSE {without_zero_fraction(text)} END"


def as_float32_text(number: str) -> str:
    """Where some parts hold float32 and others float64, their 0.1 must be one category."""
    return f"CASE WHEN {number} = floor({number}) THEN {number}::VARCHAR ELSE {number}::FLOAT::VARCHAR END"


def number(table: Table, name: str, must_be_sure: bool = True) -> str:
    """A DOUBLE: NaN where the value is missing, and NULL where it is something other than a number.

    With `must_be_sure`, raises InputError if the column's decimal mark is in doubt.
    """
    column, sql_type = table.column(name), table.type_of(name)
    if sql_type == "BOOLEAN" or is_integer(sql_type) or is_fraction(sql_type):
        return f"coalesce({column}::DOUBLE, {_NAN})"
    notation, word = notation_of(table, name, must_be_sure), f"lower(trim({column}::VARCHAR))"
    cases = f"WHEN {column} IS NULL OR {word} IN {MISSING_LIST} THEN {_NAN}"
    if notation.true_words:
        cases += f" WHEN {word} IN {notation.true_words} THEN 1 WHEN {word} IN {notation.false_words} THEN 0"
    return f"coalesce(try_cast({notation.digits} AS DOUBLE), CASE {cases} END)"


def vector(table: Table, name: str) -> str:
    """A list of numbers: empty where the value is missing, and NULL where it is something else."""
    column, sql_type = table.column(name), table.type_of(name)
    if sql_type == "VARCHAR":
        # The plain cast is quick. The rest is for what NumPy, PyTorch, Python and PostgreSQL print, and bare lists.
        bare = rf"regexp_replace({column}, '^(array|tensor)\(|(, *dtype=[\w.]+)?\)$|np\.\w+\(|\)', '', 'g')"
        inner = rf"regexp_replace(regexp_replace({bare}, '^[\[({{]?\s*|,?\s*[\]}}]?$', '', 'g'), 'None', 'nan', 'g')"
        items = rf"""CASE WHEN contains({column}, ',') THEN string_split({inner}, ',')
            ELSE regexp_split_to_array({inner}, '\s*;\s*|\s+') END"""
        return f"""CASE WHEN {column} IS NULL OR (strlen({column}) < 5 AND lower({column}) IN {MISSING_LIST}) THEN []
            WHEN NOT contains({column}, '_') OR NOT regexp_matches({column}, '[0-9]_[0-9]')
            THEN coalesce(try({column}::DOUBLE[]), try(({items})::DOUBLE[])) END"""
    if sql_type.endswith(("][]", ")[]")) and not is_fraction(sql_type[:-2]):
        return f"CASE WHEN {column} IS NULL THEN []::DOUBLE[] END"
    list_type = "FLOAT[]" if sql_type == "FLOAT[]" else "DOUBLE[]"
    return f"CASE WHEN {column} IS NULL THEN [] ELSE try({column}::{list_type}) END"


def find_vectors(table: Table, names: list[str]) -> set[str]:
    """The columns that hold lists. Text without brackets counts only if most of it cannot be single numbers."""
    vectors = {name for name in names if table.type_of(name).endswith("]")}
    for name in (name for name in names if table.type_of(name) == "VARCHAR"):
        column = table.column(name)
        has_brackets, share = table.db.one(
            f"""SELECT bool_or(regexp_matches(text, '{_OPENING}')),
                avg((regexp_full_match(text, '{_LIST}') AND NOT regexp_full_match(text, '{_ONE_NUMBER}'))::INTEGER)
            FROM (SELECT {column} AS text FROM {table.sql} WHERE lower({column}) NOT IN {MISSING_LIST} LIMIT 1000)"""
        )
        if has_brackets or (share or 0) > 0.5:
            vectors.add(name)
    return vectors


def _require_scalar(table: Table, name: str, role: str) -> None:
    if table.type_of(name).endswith("]") or table.type_of(name).startswith(("STRUCT", "MAP")):
        raise InputError(
            f"{table.name}: column {quote(name)} holds {table.type_of(name)}, but {role} is a single value. "
            "Give each value a column of its own."
        )
