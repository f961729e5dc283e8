"""The errors that the commands report without a traceback, and wording that their messages share."""

import difflib
import importlib
import json
import math
import re
from collections.abc import Iterable
from typing import Any

# What a terminal obeys and does not show: control characters but for tab and line feed, and changes of direction.
# Halves of surrogate pairs cannot be encoded at all.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_MAX_LINE, _MAX_MESSAGE = 2000, 20_000


def printable(message: str) -> str:
    """A message that is safe to show, whatever users' text it holds. Every error and line of the log passes here."""
    escaped = _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", message)
    return shorten("\n".join(shorten(line, _MAX_LINE) for line in escaped.split("\n")), _MAX_MESSAGE)


def shorten(text: str, limit: int) -> str:
    """Keeps both ends, since a message begins with the place and ends with the remedy."""
    if len(text) <= limit:
        return text
    kept = (limit - 5) // 2
    return f"{text[:kept]} ... {text[-kept:]}"


class _ReportedError(Exception):
    def __str__(self) -> str:
        return printable(super().__str__())


class InputError(_ReportedError):
    """Bad config or data. The message names the place and the remedy; the commands print it and exit with status 2."""

    exit_status = 2


class RunError(_ReportedError):
    """A failure that its message explains in full, such as a lost rank. The commands exit with status 1."""

    exit_status = 1


class RequirementMissed(RunError):
    """A model was trained and not published, since it fell short on validation. The commands exit with status 3."""

    exit_status = 3


class Stopped(RunError):
    """The run was asked to stop, by SIGTERM or Ctrl-C. The commands exit with status 75, which means "try again"."""

    exit_status = 75


def require_known_format(place: object, version: int, newest: int) -> None:
    if version > newest:
        raise InputError(f"{place}: this has format {version}, and the newest known is {newest}. Upgrade gigl-like.")


def import_extra(module: str, extra: str, purpose: str) -> Any:
    """A module that one of the package's extras brings. Raises InputError, saying what to install."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(
            f"{purpose} needs the {extra} extra ({error}). In gigl-like's checkout, run: pip install '.[{extra}]'"
        ) from None


def quote(value: object) -> str:
    """A user's value, short and with control characters visible."""
    text = str(value)
    return printable(json.dumps(text if len(text) <= 80 else text[:77] + "...", ensure_ascii=False))


def shown_size(size: float) -> str:
    return f"{size / 2**30:,.1f} GiB" if size >= 2**30 else f"{math.ceil(size / 2**20):,} MiB"


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else lists them."""
    by_lower = {choice.lower(): choice for choice in known}
    if close := difflib.get_close_matches(name.lower(), by_lower, n=1):
        return f"Did you mean {quote(by_lower[close[0]])}?"
    if not by_lower:
        return "There are none to choose from."
    names = list(map(quote, by_lower.values()))
    return f"Choose from {', '.join(names[:15])}{', ...' if len(names) > 15 else '.'}"
