"""SQL that reads a column in a role: as ids, numbers, vectors or categories."""

from gigl_like._config.errors import InputError, quote
from gigl_like._ingest.table import Table

INTEGER = r"(0|-?[1-9][0-9]*)"  # The one way to write each integer: `09` is not 9.
_NAN = "'NaN'::DOUBLE"
_MISSING_WORDS = "('', 'na', 'n/a', '#n/a', '<na>', 'nan', 'null', 'none', '\\n')"


def is_integer(sql_type: str) -> bool:
    return sql_type.endswith(("INT", "INTEGER"))


def is_fraction(sql_type: str) -> bool:
    return sql_type in ("FLOAT", "DOUBLE") or (sql_type.startswith("DECIMAL") and sql_type.endswith(")"))


def without_zero_fraction(text: str) -> str:
    """`9.0`, as spreadsheets and pandas write an integer, becomes `9`."""
    return rf"CASE WHEN regexp_full_match({text}, '{INTEGER}\.0+') THEN split_part({text}, '.', 1) ELSE {text} END"


def identifier(table: Table, name: str) -> tuple[str, str]:
    """The expression for a column of ids, NULL where blank, and its type: BIGINT, UBIGINT or VARCHAR."""
    column, kind = table.column(name), table.type_of(name)
    if kind in ("FLOAT", "DOUBLE"):
        limit = 2 ** (24 if kind == "FLOAT" else 53)
        table.refuse(
            name,
            f"NOT isnan({column}) AND ({column} <> floor({column}) OR abs({column}) >= {limit})",
            "is a floating-point number that may have lost digits",
            "Write the ids as integers or text.",
        )
        return f"try_cast({column} AS BIGINT)", "BIGINT"
    if is_integer(kind):
        return (column, kind) if kind == "UBIGINT" else (f"{column}::BIGINT", "BIGINT")
    _require_scalar(table, name, "an id")
    if kind == "BLOB":
        table.refuse(
            name, f"{column} IS NOT NULL AND try(decode({column})) IS NULL", "is not text", "Write ids as text."
        )
        column = f"decode({column})"
    return f"nullif({column}::VARCHAR, '')", "VARCHAR"


def category(table: Table, name: str) -> str:
    """Text that is the same whichever format held the value. NULL where it is missing."""
    _require_scalar(table, name, "a category or label")
    column, kind = table.column(name), table.type_of(name)
    if kind in ("FLOAT", "DOUBLE"):
        column = f"nullif({column}, {_NAN})"
    text = f"nullif(nfc_normalize({column}::VARCHAR), '')"
    return f"CASE WHEN lower({text}) IN ('true', 'false') THEN lower({text}) ELSE {without_zero_fraction(text)} END"


def number(table: Table, name: str) -> str:
    """A DOUBLE: NaN where the value is missing, and NULL where it is something other than a number."""
    column, kind = table.column(name), table.type_of(name)
    if kind == "BOOLEAN" or is_integer(kind) or is_fraction(kind):
        return f"coalesce({column}::DOUBLE, {_NAN})"
    text = f"{column}::VARCHAR"
    digits = f"replace({text}, ',', '.')" if table.has_decimal_commas else text
    return f"""coalesce(try_cast({digits} AS DOUBLE), CASE
        WHEN {text} IS NULL OR lower({text}) IN {_MISSING_WORDS} THEN {_NAN}
        WHEN lower({text}) IN ('true', 'yes') THEN 1 WHEN lower({text}) IN ('false', 'no') THEN 0 END)"""


def vector(table: Table, name: str) -> str:
    """A list of numbers: empty where the value is missing, and NULL where it is something else."""
    column, kind = table.column(name), table.type_of(name)
    if kind == "VARCHAR":
        return f"CASE WHEN lower(coalesce({column}, '')) IN {_MISSING_WORDS} THEN [] ELSE try({column}::DOUBLE[]) END"
    return f"CASE WHEN {column} IS NULL THEN [] ELSE try({column}::{'FLOAT' if kind == 'FLOAT[]' else 'DOUBLE'}[]) END"


def find_vectors(table: Table, names: list[str]) -> set[str]:
    """The columns that hold lists, as such or as text like `[1, 2]`."""
    found = {name for name in names if table.type_of(name).endswith("]")}
    if text := [name for name in names if table.type_of(name) == "VARCHAR"]:
        tests = ", ".join(f"bool_or(starts_with({table.column(name)}, '['))" for name in text)
        found |= {name for name, is_list in zip(text, table.db.one(f"SELECT {tests} FROM {table.sql}")) if is_list}
    return found


def refuse_mixed_separators(table: Table, name: str) -> None:
    """Beside `2,5`, the value `1.234` may be 1234."""
    column = table.column(name)
    if table.has_decimal_commas and table.db.one(f"SELECT bool_or(contains({column}, ',')) FROM {table.sql}")[0]:
        problem = "has a point, in a column with decimal commas"
        table.refuse(name, f"contains({column}, '.')", problem, "Write numbers with no thousands separator.")


def _require_scalar(table: Table, name: str, role: str) -> None:
    if table.type_of(name).endswith("]") or table.type_of(name).startswith(("STRUCT", "MAP")):
        raise InputError(
            f"{table.name}: column {quote(name)} holds {table.type_of(name)}, but {role} is a single value. "
            "Give each value a column of its own."
        )
