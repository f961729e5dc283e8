"""Writes a first config for some tables, and marks each guess. Unlike ingest, it may guess: the user reads it."""

import tempfile
from pathlib import Path

from gigl_like._config.config import Config
from gigl_like._config.errors import InputError
from gigl_like._ingest.database import Database
from gigl_like._pipeline.init.graph import guess_graph
from gigl_like._pipeline.init.sources import read_sources
from gigl_like._pipeline.init.task import guess_task
from gigl_like._pipeline.init.text import config_text
from gigl_like._proto.gbml_config_pb2 import GbmlConfig
from gigl_like._runtime import terminal


def init(tables: list[str], labels: list[str], output: Path) -> None:
    """Raises InputError if `output` exists, or if the tables make no job."""
    if output.exists() or output.is_symlink():
        raise InputError(f"{output} exists. Remove it, or give another --output.")
    with tempfile.TemporaryDirectory(prefix="gigl-like-") as scratch:
        db = Database(Path(scratch))
        try:
            sources = read_sources(db, Config(GbmlConfig(), Path("gigl-like init")), tables, labels)
            graph = guess_graph(sources)
            text = config_text(graph, guess_task(graph, labels), output)
        finally:
            db.connection.close()
    try:
        content = text.encode()
        output.parent.mkdir(parents=True, exist_ok=True)
        with output.open("xb") as file:
            file.write(content)
    except (OSError, UnicodeError) as error:
        raise InputError(f"{output}: cannot be written: {error}. Give another --output.") from None
    terminal.say(f"Wrote {output}. Check the lines marked `guess`, then: gigl-like run --gbml-config {output}")
