"""Turns the files and folders that `init` is given into one `uri` for each table."""

import collections
import glob
import itertools
import os
import posixpath
import re
from collections.abc import Callable
from pathlib import Path

from fsspec import AbstractFileSystem

from gigl_like.config.errors import InputError
from gigl_like.data.guessing.names import names_negatives
from gigl_like.data.ingest.splits import SPLIT_WORDS, named_in
from gigl_like.data.tables.columns import is_glob
from gigl_like.data.tables.listing import is_delta_table, list_files, open_location
from gigl_like.runtime.remote import require_file_system

_DOCUMENT = re.compile(
    r"(readme|licen[sc]e|copying|notice|changelog|citation)(\.txt)?|.*\.(md|rst|pdf|html?|docx?|png|jpe?g|svg|ya?ml"
    r"|toml|py|ipynb|sh|sql|log|bib)",
    re.IGNORECASE,
)
_SPLIT = "|".join(sorted(SPLIT_WORDS, key=len, reverse=True))
# What tells the files of one table apart: the name of a split or a partition, a number, or the id of their job.
_UUID = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_PART = re.compile(rf"((?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))(?i:{_SPLIT})(?![a-z])|(?<==)[^/]+(?=/)|{_UUID}|[0-9]+)")


def list_tables(given: list[str], are_alike: Callable[[list[str]], bool]) -> tuple[list[str], list[str]]:
    """The uris of the tables, and the files that are none, such as a README.

    `are_alike` says whether some files have the same columns.
    """
    tables, documents, loose = list[str](), list[str](), list[str]()
    for uri in dict.fromkeys(uri if "://" in uri else os.path.normpath(Path(uri).absolute()) for uri in given):
        paths = _files_at(uri)
        if not is_glob(uri):  # A folder with partitions is one table, so that those written later are read too.
            owners = {path: _partitioned_folder(uri, path) for path in paths}
            tables += dict.fromkeys(filter(None, owners.values()))
            if paths and not (paths := [path for path in paths if not owners[path]]):
                continue
        # A lone folder may be a whole data set, whose tables happen to have the same columns.
        may_be_parts = len(given) > 1 or is_glob(uri) or len(set(map(_template, paths))) == 1 < len(paths)
        if not paths or (paths != [uri] and may_be_parts and _are_parts(paths, are_alike)):
            tables.append(uri)  # Where there is no file, reading says so.
        else:
            documents += filter(_is_document, paths)
            loose += itertools.filterfalse(_is_document, paths)
    groups = collections.defaultdict(list)
    for path in dict.fromkeys(loose):
        groups[_template(path)].append(path)
    for group in groups.values():
        are_splits = len({frozenset(named_in(path)) for path in group}) > 1
        if len(group) > 1 and (are_splits or are_alike(group)):
            tables.append(_glob_of(group))
        else:
            tables += group
    return tables, documents


def _partitioned_folder(uri: str, path: str) -> str:
    """The folder above the first `key=value` that lies between the two, or else an empty string."""
    top = uri.rstrip("/")
    folders = path.removeprefix(f"{top}/").split("/")[:-1] if path.startswith(f"{top}/") else []
    for depth, folder in enumerate(folders):
        if "=" in folder:
            return "/".join([top, *folders[:depth]])
    return ""


def _template(path: str) -> tuple[str, ...]:
    return tuple(_PART.split(path)[::2])


def _are_parts(paths: list[str], are_alike: Callable[[list[str]], bool]) -> bool:
    are_negatives = {names_negatives(posixpath.basename(path)) for path in paths}
    return len(are_negatives) == 1 and not any(map(_is_document, paths)) and are_alike(paths)


def _is_document(path: str) -> bool:
    return bool(_DOCUMENT.fullmatch(posixpath.basename(path)))


def _files_at(uri: str) -> list[str]:
    if uri.startswith(("http://", "https://")):
        return [uri]
    if is_url := "://" in uri:
        require_file_system(uri)
    try:
        filesystem, location = open_location(uri)
        paths = _with_delta_tables(filesystem, location)
    except Exception as error:  # Each storage client has errors of its own.
        raise InputError(f"cannot open {uri}: {error}") from None
    if paths == [location]:
        return [uri]
    return list(map(filesystem.unstrip_protocol, paths)) if is_url else paths


def _with_delta_tables(filesystem: AbstractFileSystem, location: str) -> list[str]:
    """As `list_files`, but a folder may hold Delta tables."""
    children = sorted(filesystem.ls(location, detail=False)) if filesystem.isdir(location) else []
    if not any(is_delta_table(filesystem, child) for child in children):
        return list_files(filesystem, location)
    shown = [child for child in children if not posixpath.basename(child).startswith((".", "_", "~$"))]
    return [path for child in shown for path in list_files(filesystem, child)]


def _glob_of(paths: list[str]) -> str:
    """`[tv][aer][als]*.csv` for train.csv, valid.csv and test.csv. A plain `*.csv` might match other tables."""
    pattern = ""
    for pieces in zip(*map(_PART.split, paths)):
        if len(set(pieces)) == 1:
            pattern += glob.escape(pieces[0])
        else:
            pattern += "".join(map(_any_of, list(zip(*pieces))[:3])) + "*"
    if set(_files_at(pattern)) != set(paths):
        raise InputError(
            f"{', '.join(paths[:5])} seem to be the parts of one table. Put them in a folder, and give it."
        )
    return pattern


def _any_of(letters: tuple[str, ...]) -> str:
    choices = "".join(sorted(set(letters)))
    return f"[{choices}]" if choices.isalnum() else "?"
