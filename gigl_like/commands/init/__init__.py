"""Writes a first config for some tables, and marks each guess. Unlike ingest, it may guess: the user reads it."""

import re
from pathlib import Path

from gigl_like.commands.init.config_fields import config_fields
from gigl_like.commands.init.sources import read_sources
from gigl_like.commands.init.structure import guess_graph
from gigl_like.commands.init.task import guess_task
from gigl_like.commands.init.yaml_text import config_text
from gigl_like.config.errors import InputError
from gigl_like.data.tables.database import temporary_database
from gigl_like.runtime import terminal


def init(tables: list[str], labels: list[str], output: Path) -> None:
    """Raises InputError if `output` exists, or if the tables make no job."""
    if output.exists() or output.is_symlink():
        raise InputError(f"{output} exists. Remove it, or give another --output.")
    with temporary_database() as db:
        sources, remarks = read_sources(db, tables, labels)
        graph = guess_graph(sources, labels)
        task = guess_task(graph, labels)
        text = config_text(config_fields(graph, task, remarks), output.absolute().parent.resolve())
    try:
        content = text.encode()
        output.parent.mkdir(parents=True, exist_ok=True)
        with output.open("xb") as file:
            file.write(content)
    except (OSError, UnicodeError) as error:
        raise InputError(f"{output}: cannot be written: {error}. Give another --output.") from None
    for number, line in enumerate(text.splitlines(), 1):
        if doubt := re.search("# guess: (.*could not tell.*|left out the (file|table) .*)", line):
            terminal.say(f"Line {number}: {doubt[1]}", "yellow")
    terminal.say(f"Wrote {output}. Check the lines marked `guess`, then: gigl-like run --gbml-config {output}")
