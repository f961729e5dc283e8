"""Writes a config as YAML, with a comment on each guess."""

import itertools
import math
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from gigl_like.commands.init.sources import Guess, Source
from gigl_like.config.errors import quote
from gigl_like.config.parser import BOOLEANS

Fields = dict[Any, Any]
REMARKS = ("#",)  # The key of a list of comments. It is no text, so that no column can have this name.
_HEADER = """\
# Written by gigl-like init. Check each line that is marked `guess`.
# Paths start from this file's folder. Fields that are left out have defaults.
"""
_MIN_RUN = 8
_MAX_LISTED = 50


def config_text(config: Fields, folder: Path) -> str:
    """`folder` is where the file will be."""
    return _HEADER + "".join(f"{line}\n" for line in _lines(config, folder))


def listed(names: list[str]) -> str:
    """For a comment."""
    runs = list(_with_runs(names))
    more = f" and the {len(runs) - _MAX_LISTED:,} after them" if len(runs) > _MAX_LISTED else ""
    return ", ".join(map(quote, runs[:_MAX_LISTED])) + more


def _lines(fields: Fields, folder: Path) -> Iterator[str]:
    for name, value in fields.items():
        if name == REMARKS:
            yield from map(_comment, value)
            continue
        start, note = f"{_scalar(name)}:", ""
        if isinstance(value, Guess):
            value, note = value.value, "  " + _comment(value.reason)
        if isinstance(value, Source):
            value = _uri(value.table.name, folder)
        if value in ({}, []):
            yield f"{start} {value}{note}"
        elif isinstance(value, dict):
            yield start + note
            yield from (f"  {line}" for line in _lines(value, folder))
        elif isinstance(value, list) and isinstance(value[0], dict):
            yield start + note
            for item in value:
                first, *others = _lines(item, folder)
                yield f"  - {first}"
                yield from (f"    {line}" for line in others)
        elif isinstance(value, list):
            names = list(map(_scalar, _with_runs(value) if name in ("columns", "features", "categorical") else value))
            rows = [", ".join(names[at : at + 6]) for at in range(0, len(names), 6)]
            if len(rows) == 1:
                yield f"{start} [{rows[0]}]{note}"
            else:
                yield from [f"{start} [{note}", *(f"  {row}," for row in rows), "  ]"]
        else:
            yield f"{start} {_scalar(value)}{note}"


def _uri(uri: str, folder: Path) -> str:
    if "://" in uri:
        return uri
    relative = os.path.relpath(uri, folder)
    if relative.startswith("../../../"):
        return uri
    return f"./{relative}" if relative.startswith("~") else relative


def _with_runs(names: list[str]) -> Iterator[str]:
    """`w1`, `w2` and so on to `w99` become `w{1..99}`."""

    def run_of(at: int) -> tuple[str, int]:
        numbered = re.fullmatch(r"([\w .-]{0,100}?)(0|[1-9][0-9]{0,8})", names[at])
        return (numbered[1], int(numbered[2]) - at) if numbered else ("{", at)

    for (prefix, offset), places in itertools.groupby(range(len(names)), run_of):
        run = list(places)
        if len(run) < _MIN_RUN:
            yield from (names[at] for at in run)
        else:
            yield f"{prefix}{{{run[0] + offset}..{run[-1] + offset}}}"


def _scalar(value: Any) -> str:
    """Text is quoted wherever any YAML reader could take it for something else."""
    if not isinstance(value, str):
        return str(value).lower()
    if re.fullmatch(r"([A-Za-z_/]|\.\.?/)[A-Za-z0-9_./-]*", value) and value.lower() not in (*BOOLEANS, "null"):
        return value
    return yaml.safe_dump(value, default_style='"', allow_unicode=True, width=math.inf).strip()


def _comment(text: str) -> str:
    """YAML ends a line at more characters than a newline."""
    return "# guess: " + "".join(letter if letter.isprintable() else " " for letter in text)
