"""SQL that reads a column in a role: as ids, numbers, vectors or categories."""

from gigl_like._config.errors import InputError, quote
from gigl_like._ingest.database import literal
from gigl_like._ingest.table import Table

INTEGER = r"(0|-?[1-9][0-9]*)"  # The one way to write each integer: `09` is not 9.
_NAN = "'NaN'::DOUBLE"
MISSING_WORDS = ("", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "\\n")
TRUE_WORDS, FALSE_WORDS = ("true", "yes", "t", "y"), ("false", "no", "f", "n")
_MISSING_WORDS = f"({', '.join(map(literal, MISSING_WORDS))})"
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
        WHEN lower({text}) IN {TRUE_WORDS} THEN 1 WHEN lower({text}) IN {FALSE_WORDS} THEN 0
        ELSE try_cast(replace({digits}, '\u2212', '-') AS DOUBLE) END)"""


def vector(table: Table, name: str) -> str:
    """A list of numbers: empty where the value is missing, and NULL where it is something else."""
    column, kind = table.column(name), table.type_of(name)
    if kind == "VARCHAR":
        # The plain cast is quick. The rest is for what NumPy, PyTorch, Python and PostgreSQL print, and bare lists.
        bare = rf"regexp_replace({column}, '^(array|tensor)\(|(, *dtype=[\w.]+)?\)$|np\.\w+\(|\)', '', 'g')"
        inner = rf"regexp_replace(regexp_replace({bare}, '^[\[({{]?\s*|,?\s*[\]}}]?$', '', 'g'), 'None', 'nan', 'g')"
        items = rf"""CASE WHEN contains({column}, ',') THEN string_split({inner}, ',')
            ELSE regexp_split_to_array({inner}, '\s*;\s*|\s+') END"""
        return f"""CASE WHEN {column} IS NULL OR (strlen({column}) < 5 AND lower({column}) IN {_MISSING_WORDS}) THEN []
            ELSE coalesce(try({column}::DOUBLE[]), try(({items})::DOUBLE[])) END"""
    return f"CASE WHEN {column} IS NULL THEN [] ELSE try({column}::{'FLOAT' if kind == 'FLOAT[]' else 'DOUBLE'}[]) END"


def find_plain(table: Table, names: list[str]) -> set[str]:
    """The text columns of plain numbers and gaps. In a wide table, planning `number` for each would take seconds."""
    text = left = [name for name in names if table.type_of(name) == "VARCHAR"]
    for given in ("{0}", f"CASE WHEN lower({{0}}) NOT IN {_MISSING_WORDS} THEN {{0}} END"):
        groups, left = in_groups(left), []
        for group in groups:
            cells = (given.format(table.column(name)) for name in group)
            tests = ", ".join(f"count({cell}) = count(try_cast({cell} AS DOUBLE))" for cell in cells)
            answers = table.db.one(f"SELECT {tests} FROM {table.sql}")
            left += [name for name, is_plain in zip(group, answers) if not is_plain]
    return set(text) - set(left)


def in_groups(names: list[str]) -> list[list[str]]:
    """For one query each: DuckDB sets memory aside for every column of a query, however few the rows."""
    return [names[start : start + 256] for start in range(0, len(names), 256)]


def find_vectors(table: Table, names: list[str]) -> set[str]:
    """The columns that hold lists. Text without brackets counts only if most of it cannot be single numbers."""
    found = {name for name in names if table.type_of(name).endswith("]")}
    for name in (name for name in names if table.type_of(name) == "VARCHAR"):
        column = table.column(name)
        has_brackets, share = table.db.one(
            f"""SELECT bool_or(regexp_matches(text, '{_OPENING}')),
                avg((regexp_full_match(text, '{_LIST}') AND NOT regexp_full_match(text, '{_ONE_NUMBER}'))::INTEGER)
            FROM (SELECT {column} AS text FROM {table.sql} WHERE lower({column}) NOT IN {_MISSING_WORDS} LIMIT 1000)"""
        )
        if has_brackets or (share or 0) > 0.5:
            found.add(name)
    return found


def refuse_mixed_separators(table: Table, name: str) -> bool:
    """Beside `2,5`, the value `1.234` may be 1234. Returns whether the column has decimal commas."""
    column = table.column(name)
    if table.has_decimal_commas and table.db.one(f"SELECT bool_or(contains({column}, ',')) FROM {table.sql}")[0]:
        problem = "has a point, in a column with decimal commas"
        table.refuse(name, f"contains({column}, '.')", problem, "Write numbers with no thousands separator.")
        return True
    return False


def refuse_grouped_thousands(table: Table, name: str) -> None:
    """For a table that has decimal commas in other columns."""
    has_point = f"contains({table.column(name)}, '.')"
    is_grouped = rf"regexp_full_match({table.column(name)}, '-?[1-9]\d{{0,2}}\.\d{{3}}')"
    if table.db.one(f"SELECT bool_and({is_grouped}) FROM {table.sql} WHERE {has_point}")[0]:
        problem = "may be in thousands, since other columns have decimal commas"
        table.refuse(name, has_point, problem, "Write numbers with one decimal mark and no thousands separator.")


def _require_scalar(table: Table, name: str, role: str) -> None:
    if table.type_of(name).endswith("]") or table.type_of(name).startswith(("STRUCT", "MAP")):
        raise InputError(
            f"{table.name}: column {quote(name)} holds {table.type_of(name)}, but {role} is a single value. "
            "Give each value a column of its own."
        )
