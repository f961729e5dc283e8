"""One self-contained page of a run's results."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from string import Template
from typing import Any

import torch

from gigl_like.config.graph_types import target_name
from gigl_like.report import audit, curves, data, embeddings, predictions, scores, settings, slices
from gigl_like.report.markup import Html, join, note, short, tag
from gigl_like.report.subject import Omitted, Subject
from gigl_like.runtime import terminal
from gigl_like.tasks.classification import Classification
from gigl_like.tasks.spec import ModelingTaskSpec

Section = Callable[[Subject], Html]

_FRAME = Template(Path(__file__).with_name("page.html").read_text(encoding="utf-8"))
_SECTIONS: dict[str, tuple[str, Section]] = {
    "scores": ("Scores", scores.section),
    "curves": ("Learning curves", curves.section),
    "predictions": ("Predictions", predictions.section),
    "slices": ("Scores by slice", slices.section),
    "embeddings": ("Embeddings", embeddings.section),
    "data": ("Data", data.section),
    "audit": ("Leakage audit", audit.section),
    "config": ("Config", settings.section),
}


def report(spec: ModelingTaskSpec, metrics: dict[str, Any]) -> str:
    """All ranks take part, and the first gets the page."""
    decide = spec._decide if isinstance(spec, Classification) else partial(torch.argmax, dim=-1)
    subject = Subject(spec._run, metrics, decide)
    if not spec._run.source.ranks.is_first:
        _drawn(*_SECTIONS["slices"], subject)  # It calls the spec's metrics, which may use collectives.
        return ""
    title, facts = _heading(spec, subject)
    links = (tag("a", name, href=f"#{key}") for key, (name, _) in _SECTIONS.items())
    body = join(
        tag("header", tag("p", "gigl-like report", class_="brand"), tag("h1", title), note(facts), tag("nav", *links)),
        *(
            tag("section", tag("h2", name), _drawn(name, draw, subject), id=key)
            for key, (name, draw) in _SECTIONS.items()
        ),
    )
    # A file's name may hold bytes that are not UTF-8.
    return _FRAME.substitute(title=join(title), body=body).encode(errors="replace").decode()


def _heading(spec: ModelingTaskSpec, subject: Subject) -> tuple[str, str]:
    run, schema, config = spec._run, subject.graph.schema, spec._run.config.pb
    kind = {"classes": "classification", "numbers": "regression", "none": "pre-training"}[run.labels]
    title = f"{target_name(config).title()} {'prediction' if schema.links else kind}"
    targets = [*map(str, schema.links), *(label.name for label in schema.labels if run.labels != "none")]
    if targets:
        title += f": {', '.join(map(short, targets[:3]))}" + f" and {len(targets) - 3:,} more" * (len(targets) > 3)
    size, ranks = sum(each.numel() for each in spec.model.parameters()), run.source.ranks
    facts = [short(run.config.file.name), short(config.trainer_config.cls_path, 80), f"{size:,} parameters"]
    return title, " · ".join([*facts, f"{ranks.size} {ranks.device.type} rank{'s' * (ranks.size > 1)}"])


def _drawn(name: str, draw: Section, subject: Subject) -> Html:
    try:
        return draw(subject)
    except Omitted as reason:
        return tag("p", f"Not shown: {reason}.", class_="omitted")
    except Exception as error:  # The model is not saved yet, and no section is worth losing it.
        problem = short(f"{type(error).__name__}: {error}", 200)
        terminal.tip(f"report.html lacks its section {name}, which could not be drawn ({problem}).")
        return tag("p", f"Not shown: it could not be drawn ({problem}).", class_="omitted")
