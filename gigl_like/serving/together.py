"""Answers several clients' calls with one pass of the model, where each then gets what it would have got alone."""

import itertools
from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

from gigl_like.serving.errors import JournalError

if TYPE_CHECKING:
    from gigl_like.serving.predictor import Predictor

Arguments = dict[str, Any]


def group_of(predictor: "Predictor", method: str, arguments: Arguments) -> Hashable | None:
    """Calls with the same group can be answered together. It is None for one that must be answered alone."""
    if method == "append":
        return method
    if method == "predict":
        return method, arguments["node_type"]
    if method not in ("predict_edges", "predict_graphs") or arguments["explain"]:
        return None
    rows = arguments["rows"]
    if method == "predict_edges" and not predictor._can_score_apart(arguments["relation"], len(rows)):
        return None
    # A column that one call lacks must not pass for blank because another has it.
    return method, arguments.get("relation"), frozenset(itertools.chain.from_iterable(rows))


def answer_together(predictor: "Predictor", method: str, calls: list[Arguments]) -> list[Any]:
    """For each call of one group, its result or its exception. One that fails does not fail the others."""
    try:
        return _answers(predictor, method, calls)
    except Exception as error:
        if len(calls) == 1 or isinstance(error, JournalError):
            return [error] * len(calls)
    half = len(calls) // 2
    return answer_together(predictor, method, calls[:half]) + answer_together(predictor, method, calls[half:])


def _answers(predictor: "Predictor", method: str, calls: list[Arguments]) -> list[Any]:
    if method == "append":
        return predictor._append_each([(call["nodes"], call["edges"], call["key"]) for call in calls])
    if len(calls) == 1:
        return [getattr(predictor, method)(**calls[0])]
    field = "ids" if method == "predict" else "rows"
    joined = [item for call in calls for item in call[field]]
    if method == "predict_edges":
        results = iter(predictor._predict_edges(joined, calls[0]["relation"], 0, are_apart=True))
    else:
        results = iter(getattr(predictor, method)(**calls[0] | {field: joined}))
    return [list(itertools.islice(results, len(call[field]))) for call in calls]
