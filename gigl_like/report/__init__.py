"""One self-contained page of a run's results."""

from collections.abc import Callable
from pathlib import Path
from string import Template

from gigl_like.report import audit, curves, data, embeddings, lists, predictions, schema, scores, settings, slices
from gigl_like.report.markup import Html, join, note, short, tag
from gigl_like.report.subject import Omitted, Outcome, Subject
from gigl_like.run import Run
from gigl_like.runtime import terminal

Section = Callable[[Subject], Html]

_FRAME = Template(Path(__file__).with_name("page.html").read_text(encoding="utf-8"))
_SECTIONS: dict[str, tuple[str, Section]] = {
    "scores": ("Scores", scores.section),
    "curves": ("Learning curves", curves.section),
    "predictions": ("Predictions", predictions.section),
    "slices": ("Scores by slice", slices.section),
    "lists": ("Lists", lists.section),
    "embeddings": ("Embeddings", embeddings.section),
    "schema": ("Schema", schema.section),
    "data": ("Data", data.section),
    "audit": ("Leakage audit", audit.section),
    "config": ("Config", settings.section),
}


def report(outcome: Outcome, warnings: list[str], num_parameters: int) -> str:
    """All ranks take part, and the first gets the page."""
    subject = Subject(**vars(outcome), warnings=warnings)
    if not outcome.run.ranks.is_first:
        _drawn(*_SECTIONS["slices"], subject)  # It calls the spec's metrics, which may use collectives.
        return ""
    title, facts = _heading(outcome.run, num_parameters)
    applies = {"lists": bool(outcome.run.graph.links), "schema": bool(outcome.run.config.compiled)}
    shown = {key: section for key, section in _SECTIONS.items() if applies.get(key, True)}
    nav = tag("nav", *(tag("a", name, href=f"#{key}") for key, (name, _) in shown.items()))
    header = tag("header", tag("p", "gigl-like report", class_="brand"), tag("h1", title), note(facts), nav)
    sections = [
        tag("section", tag("h2", name), _drawn(name, draw, subject), id=key) for key, (name, draw) in shown.items()
    ]
    # A file's name may hold bytes that are not UTF-8.
    return _FRAME.substitute(title=join(title), body=join(header, *sections)).encode(errors="replace").decode()


def _heading(run: Run, num_parameters: int) -> tuple[str, str]:
    title, predicted = run.target.title()
    if predicted:
        title += f": {', '.join(map(short, predicted[:3]))}"
    if len(predicted) > 3:
        title += f" and {len(predicted) - 3:,} more"
    facts = [short(run.config.file.name), short(run.config.pb.trainer_config.cls_path, 80)]
    if num_parameters:
        facts.append(f"{num_parameters:,} parameters")
    return title, " · ".join([*facts, run.describe_ranks()])


def _drawn(name: str, draw: Section, subject: Subject) -> Html:
    try:
        return draw(subject)
    except Omitted as reason:
        return tag("p", f"Not shown: {reason}.", class_="omitted")
    except Exception as error:  # The model is not saved yet, and no section is worth losing it.
        problem = short(f"{type(error).__name__}: {error}", 200)
        terminal.tip(f"report.html lacks its section {name}, which could not be drawn ({problem}).")
        return tag("p", f"Not shown: it could not be drawn ({problem}).", class_="omitted")
