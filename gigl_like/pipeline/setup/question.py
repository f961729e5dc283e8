"""The config of one question to a database, as `gigl-like predict` and `gigl_like.predict` make it."""

from collections.abc import Sequence
from pathlib import Path

import yaml

from gigl_like.config.config import Config
from gigl_like.config.errors import InputError
from gigl_like.config.load import checked_config, overridden_config
from gigl_like.config.query.settings import refuse_password
from gigl_like.pipeline.outputs.jobs import refuse_other_job
from gigl_like.runtime import remote, terminal
from gigl_like.runtime.staging import make_folder

_FILE = "query.yaml"
_HEADER = "# Written by gigl-like predict, which replaces it. To keep changes, take out this line.\n"


def question_config(database: str, query: str, overrides: Sequence[str]) -> Config:
    """It is written to `output_dir` with no default filled in, so that running that file later trains on newer rows."""
    refuse_password(database)
    if database.lstrip().upper().startswith("PREDICT "):
        raise InputError("the database comes before the query. Give them in that order.")
    fields = {
        "dataset_config": {"database": {"uri": database}},
        "task_metadata": {"predictive_query": {"query": query}},
    }
    text, name = yaml.safe_dump(fields, allow_unicode=True), Path("gigl-like predict")
    asked, config = overridden_config(name, overrides, text), checked_config(name, overrides, text=text)
    config.places = {path: place for path, place in config.places.items() if place.startswith("--set")}
    asked.pb.shared_config.output_dir = config.output_uri
    make_folder(config.output_dir, "shared_config.output_dir")
    with remote.storage_errors(file := remote.place(config.output_uri) / _FILE, InputError):
        if file.exists() and not file.read_bytes().startswith(_HEADER.strip().encode()):
            raise InputError(
                f"{file}: the query's config would replace this file. Run it with gigl-like run, or move it."
            )
        refuse_other_job(config)
        remote.make_parent(file)
        file.write_text(_HEADER + asked.to_yaml().partition("\n")[2], encoding="utf-8")
    terminal.say(f"Wrote the config to {file}")
    return config
