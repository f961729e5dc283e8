"""One self-contained page of a run's results."""

import html
import json
from typing import Any

from gigl_like._spec.spec import ModelingTaskSpec


def report(spec: ModelingTaskSpec, metrics: dict[str, Any]) -> str:
    """All ranks take part, and the first gets the page."""
    return f"<!doctype html><pre>{html.escape(json.dumps(metrics, indent=1))}</pre>"
