"""HTML from parts. Text is escaped unless it was made here."""

import html
import itertools
from collections.abc import Iterable, Sequence

_MOST_ROWS = 40


class Html(str):
    """Markup that needs no more escaping. Any string operation on it gives plain text again."""


def join(*parts: object) -> Html:
    return Html("".join(part if isinstance(part, Html) else html.escape(str(part)) for part in parts))


def tag(name: str, /, *children: object, **attributes: object) -> Html:
    """In an attribute's name `_` stands for `-`, and is dropped at the end."""
    pairs = (f' {key.strip("_").replace("_", "-")}="{html.escape(str(value))}"' for key, value in attributes.items())
    return Html(f"<{name}{''.join(pairs)}>{join(*children)}</{name}>")


def short(value: object, most: int = 48) -> str:
    """A user's value, cut in the middle since long names often differ at the end, with control characters visible."""
    text = str(value)
    text = text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in text)


def number(value: float | None) -> str:
    if value is None:
        return "—"
    if isinstance(value, int) or 1e3 <= abs(value) < 1e12:
        return f"{value:,.0f}"
    if abs(value) >= 10:
        return f"{value:.4g}"
    return f"{value:.3f}" if value == 0 or abs(value) >= 0.01 else f"{value:.2g}"


def note(*text: object) -> Html:
    return tag("p", *text, class_="note")


def card(title: str, *content: object, is_wide: bool = False) -> Html:
    return tag("figure", tag("figcaption", title), *content, class_="card wide" if is_wide else "card")


def grid(*cards: Html) -> Html:
    return tag("div", *cards, class_="grid")


def table(header: Sequence[object], rows: Iterable[Sequence[object]], style: str = "") -> Html:
    """A row's first cell is its name. Numbers are formatted, and a long table is cut."""

    def cell(value: object) -> object:
        if value is None or isinstance(value, int | float):
            return number(value)
        return value if isinstance(value, Html) else short(value, 100)

    shown = list(itertools.islice(rows, _MOST_ROWS + 1))
    head = tag("tr", *(tag("th", cell(title), scope="col") for title in header))
    body = (
        tag("tr", tag("th", cell(name), scope="row"), *(tag("td", cell(value)) for value in values))
        for name, *values in shown[:_MOST_ROWS]
    )
    whole = tag("div", tag("table", tag("thead", head), tag("tbody", *body), class_=style), class_="scroll")
    return join(whole, note(f"Only the first {_MOST_ROWS} rows are shown.")) if len(shown) > _MOST_ROWS else whole


def bars(values: Sequence[float | None], colours: Iterable[str] = ()) -> list[Html]:
    """Cells with a bar from 0 beside each number. Fractions are drawn against 1."""
    most = max([1.0, *(value for value in values if value is not None)])
    cells = []
    for value, colour in zip(values, itertools.chain(colours, itertools.repeat("c0"))):
        fill = tag("i", class_=colour, style=f"width:{max(value or 0, 0) / most:.1%}")
        cells.append(tag("span", tag("span", fill), tag("b", number(value)), class_="bar"))
    return cells
