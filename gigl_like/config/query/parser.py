"""Parses a query, and checks what does not depend on the database."""

import math
import re
from decimal import Decimal
from functools import cache
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedCharacters, UnexpectedToken, v_args

from gigl_like.config.dates import DAY, SECOND, YEAR
from gigl_like.config.errors import quote, suggest
from gigl_like.config.query.terms import (
    Aggregate,
    Column,
    Comparison,
    Condition,
    Logic,
    Query,
    QueryMistake,
    Span,
    Value,
    comparisons,
)

_GRAMMAR = r"""
start: _PREDICT operand [test] [_RANK _TOP NUMBER] _FOR _EACH column [_WHERE any] [_ASSUMING any] ";"?

?operand: column | aggregate
aggregate: NAME "(" column [_WHERE any] "," NUMBER "," NUMBER "," NAME CLOSE
column: (NAME | QUOTED_NAME) "." (NAME | QUOTED_NAME | STAR)

?any: all (_OR all)*
?all: term (_AND term)*
?term: operand test -> comparison
    | NOT term -> negation
    | "(" any CLOSE -> brackets
test: OPERATOR value -> compares
    | _IS [NOT] NULL -> is_null
    | [NOT] _IN "(" value ("," value)* CLOSE -> is_in
?value: NUMBER | TEXT | QUOTED_NAME | TRUTH

_PREDICT.2: /PREDICT\b/i
_RANK.2: /RANK\b/i
_TOP.2: /TOP\b/i
_FOR.2: /FOR\b/i
_EACH.2: /EACH\b/i
_WHERE.2: /WHERE\b/i
_ASSUMING.2: /ASSUMING\b/i
_OR.2: /OR\b/i
_AND.2: /AND\b/i
_IS.2: /IS\b/i
_IN.2: /IN\b/i
NOT.2: /NOT\b(?!\s*\.)/i
NULL.2: /NULL\b/i
TRUTH.2: /(TRUE|FALSE)\b/i
OPERATOR: /<=|>=|<>|!=|==|[=<>]/
NUMBER: /[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)(e[-+]?[0-9]{1,3})?/i
NAME: /[^\W\d]\w*/
QUOTED_NAME: /"([^"]|"")*"|`([^`]|``)*`/
TEXT: /'([^']|'')*'/
STAR: "*"
CLOSE: ")"
%ignore /\s+/
"""
_DESCRIPTIONS = {
    "NAME": "a name",
    "QUOTED_NAME": "a name",
    "TEXT": "text in single quotes",
    "NUMBER": "a number",
    "TRUTH": "TRUE or FALSE",
    "OPERATOR": "a comparison such as = or >",
    "STAR": '"*"',
    "CLOSE": '")"',
    "LPAR": '"("',
    "COMMA": '","',
    "DOT": '"." (a column is written as table.column)',
    "SEMICOLON": "the end of the query",
    "$END": "the end of the query",
}
_FUNCTIONS = ("COUNT", "SUM", "AVG", "MIN", "MAX", "LIST_DISTINCT")
_UNITS = {"minutes": 60 * SECOND, "hours": 3600 * SECOND, "days": DAY, "weeks": 7 * DAY}
_MOST_NESTING = 100
_MOST_LISTED = 1_000_000


def parse(text: str) -> Query:
    """Raises QueryMistake."""
    try:
        query: Any = _parser().parse(text)
    except UnexpectedToken as error:
        at_end = error.token.type == "$END"
        start = len(text.rstrip()) if at_end else error.token.start_pos or 0
        raise _unexpected(text, start, error.accepts or error.expected) from None
    except UnexpectedCharacters as error:
        raise _unexpected(text, error.pos_in_stream or 0, error.allowed) from None
    _check_target(query)
    _check_conditions(query)
    return query


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", transformer=_Terms())


def _unexpected(text: str, start: int, terminals: set[str]) -> QueryMistake:
    wanted = sorted({_DESCRIPTIONS.get(terminal, terminal.lstrip("_")) for terminal in terminals})
    if "QUOTED_NAME" in terminals and "NAME" not in terminals:  # Here it is a value.
        wanted.remove("a name")
    if not (word := re.match(r"\w+|\S", text[start:])):
        return QueryMistake((start, start + 1), f"it ends too soon. Add {' or '.join(wanted)}.")
    problem = f"{quote(word[0])} cannot come here. Write {' or '.join(wanted)}."
    if word[0] in "'\"`" and word[0] not in text[start + 1 :]:
        problem = "this quote is never closed. Close it."
    elif (nearest := suggest(word[0], filter(str.isupper, wanted))).startswith("Did"):
        problem = f"{quote(word[0])} cannot come here. {nearest}"
    return QueryMistake((start, start + len(word[0])), problem)


@v_args(inline=True)
class _Terms(Transformer):
    """A method for each rule of the grammar. A test is a tuple: its operator, its values, and whether it is negated."""

    def start(self, target: Any, test: Any, top: Token | None, entity: Column, where: Any, assuming: Any) -> Query:
        if test and test[0].type != "OPERATOR":
            raise QueryMistake(_span(test[0]), "a target is compared with one value, by =, !=, <, <=, > or >=.")
        if top and not (top.isdecimal() and len(top) < 9 and 1 <= int(top) <= _MOST_LISTED):
            raise QueryMistake(_span(top), f"TOP takes a whole number from 1 to {_MOST_LISTED:,}.")
        compared: Any = self.comparison(target, test) if test else None
        return Query(target, compared, int(top or 0), entity, where, assuming)

    def column(self, table: Token, name: Token) -> Column:
        for token in (table, name):
            if not _unquoted(token):
                raise QueryMistake(_span(token), "a name cannot be empty.")
        return Column(_unquoted(table), "" if name.type == "STAR" else _unquoted(name), _span(table), _span(name))

    def aggregate(
        self, function: Token, column: Column, where: Any, start: Token, end: Token, unit: Token, close: Token
    ) -> Aggregate:
        if function.upper() not in _FUNCTIONS:
            raise QueryMistake(_span(function), f"{quote(function)} is no aggregate. {suggest(function, _FUNCTIONS)}")
        if not (length := _UNITS.get(unit.lower().removesuffix("s") + "s")):
            raise QueryMistake(_span(unit), f"{quote(unit)} is no unit. Write minutes, hours, days or weeks.")
        first, last = (int(Decimal(str(bound)) * length) for bound in (start, end))
        if first >= last:
            raise QueryMistake(_span(start, end), "the window must end after it starts. Put the lower number first.")
        if max(-first, last) > 1000 * YEAR:
            raise QueryMistake(_span(start, end), "a window cannot reach further than 1,000 years. Shorten it.")
        return Aggregate(function.upper(), column, where, first, last, _span(function, close))

    def compares(self, operator: Token, value: Token) -> tuple[Token, list[Token], bool]:
        return operator, [value], False

    def is_null(self, negation: Token | None, null: Token) -> tuple[Token, list[Token], bool]:
        return null.update(value="IS NULL"), [], bool(negation)

    def is_in(self, negation: Token | None, *tokens: Token) -> tuple[Token, list[Token], bool]:
        return tokens[-1].update(value="IN"), list(tokens[:-1]), bool(negation)

    def comparison(self, operand: Column | Aggregate, test: tuple[Token, list[Token], bool]) -> Condition:
        operator, values, is_negated = test
        span = _span(values[0], values[-1]) if values else _span(operator)
        name = {"==": "=", "<>": "!="}.get(str(operator), str(operator))
        compared = Comparison(operand, name, tuple(map(_value, values)), span)
        if len({isinstance(value, str) for value in compared.values}) > 1:
            raise QueryMistake(span, "the list mixes text and numbers. Put all of its values in quotes, or none.")
        if isinstance(operand, Aggregate) and any(isinstance(value, str) for value in compared.values):
            raise QueryMistake(span, "an aggregate is a number. Compare it with a number, without quotes.")
        return Logic("NOT", (compared,)) if is_negated else compared

    def negation(self, keyword: Token, part: Condition) -> Condition:
        return _not_too_deep(Logic("NOT", (part,)), keyword)

    def brackets(self, part: Condition, close: Token) -> Condition:
        return _not_too_deep(part, close)

    def any(self, *parts: Condition) -> Logic:
        return Logic("OR", parts)

    def all(self, *parts: Condition) -> Logic:
        return Logic("AND", parts)


def _span(first: Token, last: Token | None = None) -> Span:
    return first.start_pos or 0, (last or first).end_pos or 0


def _unquoted(token: Token) -> str:
    if token.type in ("TEXT", "QUOTED_NAME"):
        return token[1:-1].replace(token[0] * 2, token[0])
    return str(token)


def _value(token: Token) -> Value:
    if token.type == "TRUTH":
        return int(token.upper() == "TRUE")
    if token.type != "NUMBER":
        return _unquoted(token)
    if not math.isfinite(float(token)):
        raise QueryMistake(_span(token), "this number is too large.")
    return int(token) if re.fullmatch(r"[-+]?[0-9]{1,30}", token) else float(token)


def _not_too_deep(condition: Condition, token: Token) -> Condition:
    if _depth(condition) > _MOST_NESTING:
        raise QueryMistake(_span(token), f"conditions are nested more than {_MOST_NESTING} deep. Flatten them.")
    return condition


def _depth(condition: Condition) -> int:
    return 1 + max(map(_depth, condition.parts)) if isinstance(condition, Logic) else 0


def _check_target(query: Query) -> None:
    target, entity = query.target, query.entity
    if not entity.name:
        raise QueryMistake(entity.name_span, "FOR EACH takes a table's primary key. Name that column.")
    is_list = isinstance(target, Aggregate) and target.function == "LIST_DISTINCT"
    if is_list != bool(query.top_k) or (is_list and query.test):
        problem = "a ranking is written as LIST_DISTINCT(table.foreign_key, start, end, unit) RANK TOP k."
        raise QueryMistake(target.span, problem)
    if isinstance(target, Column):
        _require_name(target)
    elif target.start < 0:
        raise QueryMistake(target.span, "the target looks forward, so its window must start at 0 or later.")


def _check_conditions(query: Query) -> None:
    for test in (*comparisons(query.where), *comparisons(query.assuming)):
        if isinstance(test.operand, Column):
            _require_name(test.operand)
        elif test.operand.function == "LIST_DISTINCT":
            raise QueryMistake(test.operand.span, "LIST_DISTINCT can only be the target. Use COUNT in a condition.")
    for test in comparisons(query.where):
        if isinstance(test.operand, Aggregate) and test.operand.end > 0:
            problem = "WHERE looks back, so its window must end at 0 or earlier. To look forward, use ASSUMING."
            raise QueryMistake(test.operand.span, problem)
    for test in comparisons(query.assuming):
        if isinstance(test.operand, Aggregate) and test.operand.start < 0:
            problem = "ASSUMING looks forward, so its window must start at 0 or later. To look back, use WHERE."
            raise QueryMistake(test.operand.span, problem)
    for aggregate in query.aggregates:
        if aggregate.function != "COUNT":
            _require_name(aggregate.column)
        for test in comparisons(aggregate.where):
            if isinstance(test.operand, Aggregate):
                raise QueryMistake(test.operand.span, "an aggregate cannot hold another. Compare a column here.")
            _require_name(test.operand)


def _require_name(column: Column) -> None:
    if not column.name:
        raise QueryMistake(column.name_span, "only COUNT takes table.*. Name a column.")
