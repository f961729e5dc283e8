"""The parts of a parsed query. Two queries are equal if they differ only in spacing and letter case of keywords."""

from collections.abc import Iterator
from dataclasses import dataclass, field

Value = str | int | float
Span = tuple[int, int]  # Where a part begins and ends in the query's text.


class QueryMistake(Exception):
    """`in_query` turns it into an InputError that shows the place."""

    def __init__(self, span: Span, problem: str) -> None:
        super().__init__(problem)
        self.span = span


@dataclass(frozen=True)
class Column:
    table: str
    name: str  # Empty for `table.*`.
    table_span: Span = field(default=(0, 0), compare=False)
    name_span: Span = field(default=(0, 0), compare=False)

    @property
    def span(self) -> Span:
        return self.table_span[0], self.name_span[1]

    def __str__(self) -> str:
        return f"{self.table}.{self.name or '*'}"


@dataclass(frozen=True)
class Aggregate:
    """At a time t it covers the rows in (t + start, t + end]. Both are in microseconds."""

    function: str  # COUNT, SUM, AVG, MIN, MAX or LIST_DISTINCT.
    column: Column
    where: "Condition | None"
    start: int
    end: int
    span: Span = field(default=(0, 0), compare=False)


@dataclass(frozen=True)
class Comparison:
    operand: Column | Aggregate
    operator: str  # One of =, !=, <, <=, >, >=, IN and IS NULL.
    values: tuple[Value, ...]
    values_span: Span = field(default=(0, 0), compare=False)


@dataclass(frozen=True)
class Logic:
    operator: str  # AND, OR or NOT.
    parts: tuple["Condition", ...]


Condition = Comparison | Logic


@dataclass(frozen=True)
class Query:
    target: Column | Aggregate
    test: Comparison | None  # Of the target, which makes the query a classification.
    top_k: int  # For RANK, and otherwise 0.
    entity: Column
    where: Condition | None
    assuming: Condition | None

    @property
    def target_column(self) -> Column:
        return self.target.column if isinstance(self.target, Aggregate) else self.target

    @property
    def fills_column(self) -> bool:
        return isinstance(self.target, Column)

    @property
    def aggregates(self) -> list[Aggregate]:
        operands = [self.target, *(test.operand for test in (*comparisons(self.where), *comparisons(self.assuming)))]
        return list(dict.fromkeys(operand for operand in operands if isinstance(operand, Aggregate)))

    @property
    def horizon(self) -> int:
        """How long after its time an example is settled."""
        return max([0, *(aggregate.end for aggregate in self.aggregates)])


def comparisons(condition: Condition | None) -> Iterator[Comparison]:
    """Without those inside its aggregates."""
    if isinstance(condition, Comparison):
        yield condition
    elif condition:
        for part in condition.parts:
            yield from comparisons(part)
