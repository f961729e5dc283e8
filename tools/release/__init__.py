"""Records what a release promises, in `tests/released/`, for the tests to hold every later one to it."""

from pathlib import Path

RELEASED = Path(__file__).resolve().parents[2] / "tests/released"
