"""The errors that the commands report without a traceback, and wording that their messages share."""

import difflib
import importlib
import json
from collections.abc import Iterable
from typing import Any


class InputError(Exception):
    """Bad config or data. The message names the place and the remedy; the commands print it and exit with status 2."""


class RunError(Exception):
    """A failure that its message explains in full, such as a lost rank. The commands exit with status 1."""


class Stopped(RunError):
    """The run was asked to stop, by SIGTERM or Ctrl-C."""


def require_known_format(place: object, version: int, newest: int) -> None:
    if version > newest:
        raise InputError(f"{place}: this has format {version}, and the newest known is {newest}. Upgrade gigl-like.")


def import_extra(module: str, extra: str, purpose: str) -> Any:
    """A module that one of the package's extras brings. Raises InputError, saying what to install."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(
            f"{purpose} needs the {extra} extra ({error}). Run: pip install 'gigl-like[{extra}]'"
        ) from None


def quote(value: object) -> str:
    """A user's value, short and with control characters visible."""
    text = str(value)
    return json.dumps(text if len(text) <= 80 else text[:77] + "...", ensure_ascii=False)


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else lists them."""
    by_lower = {each.lower(): each for each in known}
    if close := difflib.get_close_matches(name.lower(), by_lower, n=1):
        return f"Did you mean {quote(by_lower[close[0]])}?"
    if not by_lower:
        return "There are none to choose from."
    names = [quote(each) for each in by_lower.values()]
    return f"Choose from {', '.join(names[:15])}{', ...' if len(names) > 15 else '.'}"
