"""What the flags of `gigl-like serve` say."""

from dataclasses import dataclass, field
from pathlib import Path

STOP_SECONDS = 5  # How long requests in progress have to finish, after SIGTERM or Ctrl-C.


@dataclass(frozen=True)
class Settings:
    """Each worker reads the config itself, so that a reload finds what it names then."""

    gbml_config: Path
    overrides: list[str]
    device: str
    host: str
    port: int
    workers: int
    max_queue: int
    journal: Path | None
    refresh_seconds: float
    token: str = field(default="", repr=False)
