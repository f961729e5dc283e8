"""Lines and points on labelled axes, as SVG. Colours are classes of the page, so that they follow its theme."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from gigl_like.report.markup import Html, join, short, tag

COLOURS = 7
_WIDTH, _LEFT, _RIGHT, _TOP, _BELOW = 440, 62, 424, 10, 44
_MOST_VERTICES, _MOST_MARKED = 400, 30
_DASHES = ("none", "7 4", "2 4", "9 3 2 3")


@dataclass(frozen=True)
class Series:
    name: str
    x: np.ndarray | Sequence[float]
    y: np.ndarray | Sequence[float]
    # Its place in the palette, or None for grey. Dashes and shapes vary with it, so colour is never the only sign.
    colour: int | None = 0
    style: Literal["line", "marked", "points", "guide", "ring"] = "line"


@dataclass(frozen=True)
class Axis:
    label: str
    limits: tuple[float, float] | None = None
    scale: Literal["linear", "whole", "log"] = "linear"


class _Scale:
    def __init__(self, axis: Axis, values: np.ndarray, start: float, end: float) -> None:
        self._is_log, self._start, self._end = axis.scale == "log", start, end
        values = self._warp(np.array(axis.limits) if axis.limits else values)
        values = values[np.isfinite(values)]
        low, high = (float(values.min()), float(values.max())) if len(values) else (0, 1)
        if high - low <= 1e-9 * abs(high):
            margin = 1 if axis.scale != "linear" else abs(high) / 10 or 1
            low, high = low - margin, high + margin
        elif not axis.limits:
            low, high = low - (high - low) / 25, high + (high - low) / 25
        power = 10 ** math.floor(math.log10((high - low) / 6))
        step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= (high - low) / 6)
        step = step if axis.scale == "linear" else max(step, 1)
        ticks = np.arange(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1) * float(step)
        self.ticks, self._low, self._high = 10**ticks if self._is_log else ticks, low, high

    def __call__(self, values: np.ndarray | Sequence[float]) -> np.ndarray:
        share = (self._warp(np.asarray(values, float)) - self._low) / (self._high - self._low)
        return self._start + share * (self._end - self._start)

    def _warp(self, values: np.ndarray) -> np.ndarray:
        return np.log10(values) if self._is_log else values


def chart(x: Axis, y: Axis, series: Sequence[Series], height: int = 280) -> Html:
    """With a legend. Values that are not finite are left out, and long lines are thinned."""
    bottom = height - _BELOW
    across = _Scale(x, np.concatenate([drawn.x for drawn in series]), _LEFT, _RIGHT)
    up = _Scale(y, np.concatenate([drawn.y for drawn in series]), bottom, _TOP)
    parts = [tag("path", d=f"M{_LEFT} {_TOP}V{bottom}H{_RIGHT}", class_="axis")]
    for value, at in zip(across.ticks, across(across.ticks).round(1)):
        parts.append(tag("path", d=f"M{at} {_TOP}V{bottom}", class_="rule"))
        parts.append(tag("text", _tick(value), x=at, y=bottom + 17, text_anchor="middle"))
    for value, at in zip(up.ticks, up(up.ticks).round(1)):
        parts.append(tag("path", d=f"M{_LEFT} {at}H{_RIGHT}", class_="rule"))
        parts.append(tag("text", _tick(value), x=_LEFT - 6, y=at, dy=4, text_anchor="end"))
    parts.append(tag("text", short(x.label), x=(_LEFT + _RIGHT) / 2, y=height - 6, class_="label"))
    turned = f"translate(12 {(_TOP + bottom) / 2}) rotate(-90)"
    parts.append(tag("text", short(y.label, 36), transform=turned, class_="label"))
    for drawn in series:
        parts += _marks(drawn, np.c_[across(drawn.x), up(drawn.y)])
    described = f"{short(y.label)} against {short(x.label)}"
    picture = tag("svg", *parts, viewBox=f"0 0 {_WIDTH} {height}", role="img", aria_label=described, class_="chart")
    return join(picture, tag("ul", *map(_key, series), class_="legend"))


def _key(series: Series) -> Html:
    places = [[12, 7]] if series.style in ("points", "ring") else [[1, 7], [23, 7]]
    line = Series("", (), (), series.colour, "line") if series.style == "marked" else series
    return tag("li", tag("svg", *_marks(line, np.array(places)), viewBox="0 0 24 14"), short(series.name, 60))


def _marks(series: Series, places: np.ndarray) -> Iterator[Html]:
    places, style, number = places[np.isfinite(places).all(axis=1)], series.style, series.colour or 0
    colour = "grey" if series.colour is None else f"c{number % COLOURS}"
    if style != "points" and len(places) > _MOST_VERTICES:
        places = places[np.linspace(0, len(places) - 1, _MOST_VERTICES).round().astype(int)]
    pairs = [f"{x:.1f} {y:.1f}" for x, y in places.tolist()]
    dots = "".join(f"M{pair}h.01" for pair in pairs)
    if style == "points":
        shape, density = " square" if number % 2 else "", " many" if len(pairs) > 300 else ""
        yield tag("path", d=dots, class_=f"points {colour}{shape}{density}")
    elif style == "ring":
        yield from (tag("circle", cx=round(x, 1), cy=round(y, 1), r=5.5, class_="ring") for x, y in places.tolist())
    elif pairs:
        dashes = "4 4" if style == "guide" else _DASHES[number % len(_DASHES)]
        yield tag("path", d="M" + "L".join(pairs), class_=f"line {colour}", stroke_dasharray=dashes)
        if style == "marked" and len(pairs) <= _MOST_MARKED:
            yield tag("path", d=dots, class_=f"dots {colour}")


def _tick(value: float) -> str:
    for size, suffix in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if size <= abs(value) < 1e12 and len(text := f"{value / size:g}") <= 4:
            return text + suffix
    return f"{value:g}"
