"""The resolved config."""

import re

from gigl_like.config.config import Config
from gigl_like.report.markup import Html, note, tag
from gigl_like.report.subject import Subject

_MOST_CHARACTERS = 30_000
# A page is passed around more freely than a config is, and these parts of a URL may hold a password or a signature.
_PRIVATE = re.compile(r"(?<=://)[^/\s]+(?=@)|(?<=[?&])[\w.-]+=[^&\s]+")


def section(subject: Subject) -> Html:
    return config_card(subject.run.config)


def config_card(config: Config) -> Html:
    text = _PRIVATE.sub("***", config.to_yaml())
    parts = [tag("summary", "The resolved config, with every default filled in"), tag("pre", text[:_MOST_CHARACTERS])]
    if len(text) > _MOST_CHARACTERS:
        parts.append(note("It is cut short here. config.yaml has it all."))
    return tag("details", *parts, class_="card")
