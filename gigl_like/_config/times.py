"""Instants and durations in a config, as microseconds."""

import re
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from gigl_like._config.config import Config
from gigl_like._config.errors import quote

SECOND = 10**6
DAY = 86_400 * SECOND
# Seconds since 1970 pass this in the year 5138, so a larger number is in some other unit.
MAX_SECONDS = 10**11
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_UNITS = {
    1: ("", "s", "sec", "second", "seconds"),
    60: ("min", "minute", "minutes"),
    3600: ("h", "hour", "hours"),
    86_400: ("d", "day", "days"),
    604_800: ("w", "week", "weeks"),
}


def split_instants(config: Config) -> tuple[int, int] | None:
    """When validation and test begin, under a time split."""
    if not config.pb.dataset_config.split.HasField("time"):
        return None
    return _instant(config, "val"), _instant(config, "test")


def window(config: Config) -> int | None:
    if not (text := config.pb.dataset_config.sampling.window):
        return None
    if found := re.fullmatch(r"([0-9]{1,11}(?:\.[0-9]+)?) *([a-z]*)", text.strip().lower()):
        for seconds, names in _UNITS.items():
            if found[2] in names and 0 < Decimal(found[1]) * seconds < MAX_SECONDS:
                return max(1, int(Decimal(found[1]) * seconds * SECOND))
    problem = f"{quote(text)} is no duration. Write it as 90s, 15min, 12h, 30d or 8w."
    raise config.error("dataset_config.sampling.window", problem)


def iso(time: int) -> str:
    return (_EPOCH + timedelta(microseconds=int(time))).isoformat().replace("+00:00", "Z")


def _instant(config: Config, name: str) -> int:
    text = getattr(config.pb.dataset_config.split.time, name).strip()
    try:
        if re.fullmatch(r"-?[0-9]{1,11}(\.[0-9]+)?", text):
            return int(Decimal(text) * SECOND)
        if not re.match("[0-9]{4}-", text):  # A longer number, which could pass for a date with no dashes.
            raise ValueError
        found = datetime.fromisoformat(text.removesuffix(" UTC"))
    except ValueError:
        problem = f"{quote(text)} is no instant. Write it as 2024-05-01, 2024-05-01T09:30:00Z or seconds since 1970."
        raise config.error(f"dataset_config.split.time.{name}", problem) from None
    return (found.replace(tzinfo=found.tzinfo or UTC) - _EPOCH) // timedelta(microseconds=1)
