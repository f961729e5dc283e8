"""Turns SIGTERM and Ctrl-C into a request that can be met at a safe moment."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def interrupted_by_sigterm(can_resume: Callable[[], bool]) -> Iterator[None]:
    """SIGTERM raises KeyboardInterrupt, as Ctrl-C does, if the run can resume. Otherwise it ends the process as usual.

    A rank is left as it is, since a handler cannot run while it waits in a collective.
    """

    def handle(number: int, _: Any) -> None:
        signal.signal(number, signal.SIG_DFL)
        if can_resume():
            raise KeyboardInterrupt
        signal.raise_signal(number)

    if "RANK" in os.environ or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, handle)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


@contextmanager
def stop_requests(on_request: Callable[[], None] = lambda: None) -> Iterator[Callable[[], bool]]:
    """Yields a test of whether one has come. A second Ctrl-C interrupts at once. An ignored signal stays ignored."""
    received: list[int] = []

    def handle(number: int, _: Any) -> None:
        if number == signal.SIGINT and number in received:
            raise KeyboardInterrupt
        received.append(number)
        on_request()

    numbers = (signal.SIGTERM, signal.SIGINT) if threading.current_thread() is threading.main_thread() else ()
    before = {number: signal.signal(number, handle) for number in numbers if signal.getsignal(number) != signal.SIG_IGN}
    try:
        yield lambda: bool(received)
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
