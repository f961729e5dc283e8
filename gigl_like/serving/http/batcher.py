"""Passes requests to the model's thread. Those that came while it was busy are answered together."""

import asyncio
import queue
from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from gigl_like.serving.errors import JournalError
from gigl_like.serving.http import metrics
from gigl_like.serving.together import answer_together, group_of

if TYPE_CHECKING:
    from gigl_like.serving.predictor import Predictor

_IDLE_SECONDS = 1  # An idle worker reads the journal this often, so that no request has much of it to wait for.


class _Call(NamedTuple):
    method: str
    arguments: dict[str, Any]
    answer: asyncio.Future[Any]


class Batcher:
    """Attributes:
    predictor: None until it is loaded. Calls wait for that.
    journal_problem: Why the journal could not be read, when that was last tried.
    """

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self._loop, self._calls, self._is_loaded = loop, queue.SimpleQueue[_Call](), asyncio.Event()
        self.predictor: Predictor | None = None
        self.journal_problem = ""

    # On the thread that speaks HTTP.

    async def call(self, method: str, arguments: Mapping[str, Any]) -> Any:
        """What the Predictor's method returns or raises."""
        self._calls.put(call := _Call(method, dict(arguments), self._loop.create_future()))
        return await call.answer

    async def loaded(self) -> "Predictor":
        await self._is_loaded.wait()
        assert self.predictor is not None
        return self.predictor

    def retire(self) -> None:
        if self.predictor:
            metrics.WORKERS.labels(self.predictor.model_id).set(0)

    # On the model's thread.

    def start(self, predictor: "Predictor") -> None:
        self.predictor = predictor
        metrics.WORKERS.labels(predictor.model_id).set(1)
        self._report_journal()
        self._loop.call_soon_threadsafe(self._is_loaded.set)

    def run(self) -> None:
        predictor = self.predictor
        assert predictor is not None
        while True:
            try:
                calls = [self._calls.get(timeout=_IDLE_SECONDS)]
            except queue.Empty:
                self._follow_journal(predictor)
                continue
            calls += [self._calls.get() for _ in range(self._calls.qsize())]
            groups: dict[Hashable, list[_Call]] = {}
            for call in calls:
                groups.setdefault(group_of(predictor, call.method, call.arguments) or id(call), []).append(call)
            for group in groups.values():
                answers = answer_together(predictor, group[0].method, [call.arguments for call in group])
                if self.journal_problem or isinstance(answers[0], JournalError):
                    self._follow_journal(predictor)
                self._report_journal()
                self._loop.call_soon_threadsafe(_settle, group, answers)

    def _follow_journal(self, predictor: "Predictor") -> None:
        try:
            with predictor._running_model():
                self.journal_problem = ""
        except JournalError as error:
            self.journal_problem = str(error)
        self._report_journal()

    def _report_journal(self) -> None:
        if self.predictor and (appending := self.predictor._appending).has_folder:
            metrics.POSITION.set(appending.position)
            metrics.SKIPPED.set(appending.num_skipped)


def _settle(calls: list[_Call], answers: list[Any]) -> None:
    metrics.BATCH_SIZES.observe(len(calls))
    for call, answer in zip(calls, answers):
        if call.answer.cancelled():
            continue
        if isinstance(answer, Exception):
            call.answer.set_exception(answer)
        else:
            call.answer.set_result(answer)
