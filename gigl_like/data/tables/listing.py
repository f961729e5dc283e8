"""Lists the files of a folder or a glob: every one, or an error."""

import fnmatch
import os
import posixpath
from collections.abc import Iterator, Sequence
from contextlib import suppress

import fsspec
from fsspec.implementations.local import LocalFileSystem

MAX_FILES = 1_000_000
_DELTA_LOG = "_delta_log"
_LAKE_FOLDERS = {_DELTA_LOG: "a Delta", ".hoodie": "a Hudi", "metadata": "an Iceberg"}


def open_location(uri: str) -> tuple[fsspec.AbstractFileSystem, str]:
    """The file system, and the path within it."""
    protocol, is_url, _ = uri.partition("://")
    if not is_url:
        return fsspec.filesystem("file"), uri
    is_chain = "::" in protocol or protocol in ("zip", "tar") or "://" in uri.partition("::")[2]
    if "::" in uri and not is_chain:  # fsspec takes every `::` for a link between two file systems.
        filesystem, _ = fsspec.core.url_to_fs(uri.replace("::", "__"), use_listings_cache=False)
        return filesystem, filesystem._strip_protocol(uri)
    return fsspec.core.url_to_fs(uri, use_listings_cache=False)


def list_files(filesystem: fsspec.AbstractFileSystem, location: str) -> list[str]:
    """In order of name. A Delta table counts as one file. Raises ValueError, or the storage client's own error."""
    if filesystem.isfile(location) or is_delta_table(filesystem, location):
        return [location]
    root = root_of(filesystem, location)
    patterns = [part for part in location[len(root) :].split("/") if part]
    if patterns and not any(sign in "".join(patterns) for sign in "*?["):
        return []
    _refuse_lake_above(filesystem, root)
    paths: dict[str, str] = {}  # A file that two links lead to is read once.
    for path in _walk(filesystem, root, patterns, set()):
        paths.setdefault(_real_path(filesystem, path), path)
        if len(paths) > MAX_FILES:
            raise ValueError(
                f"there are more than {MAX_FILES:,} files, which is the limit. Join them into larger ones."
            )
    return sorted(paths.values())


def is_delta_table(filesystem: fsspec.AbstractFileSystem, location: str) -> bool:
    return filesystem.isdir(posixpath.join(location, _DELTA_LOG))


def root_of(filesystem: fsspec.AbstractFileSystem, location: str) -> str:
    """The folder before any glob. The folders that exist are literal, even with brackets in their names."""
    root = location.rstrip("/")
    while root and posixpath.dirname(root) != root and not filesystem.isdir(root):
        root = posixpath.dirname(root)
    return root


def _walk(
    filesystem: fsspec.AbstractFileSystem, folder: str, patterns: Sequence[str], visited: set[tuple[str, int]]
) -> Iterator[str]:
    """fsspec's own `find` and `glob` pass over a linked folder, and one that they cannot list.

    `patterns` has one glob for each level below `folder`. Past the last, everything matches.
    """
    if (visit := (_real_path(filesystem, folder), len(patterns))) in visited:
        return
    visited.add(visit)
    pattern, deeper = (patterns[0], patterns[1:]) if patterns else ("*", patterns)
    if pattern == "**":
        yield from _walk(filesystem, folder, deeper, visited)
        deeper = patterns
    for entry in sorted(filesystem.ls(folder, detail=True), key=lambda entry: entry["name"]):
        path = entry["name"].rstrip("/")
        name = posixpath.basename(path)
        if path == folder.rstrip("/"):  # An object store may list a folder's own marker.
            continue
        is_folder = entry["type"] == "directory" or (entry.get("islink") and filesystem.isdir(path))
        if is_folder and name in _LAKE_FOLDERS:
            _refuse_lake(filesystem, path)
        is_marker = name.startswith((".", "~$")) or (name.startswith("_") and "=" not in name)
        if is_marker or not fnmatch.fnmatchcase(name, pattern):
            continue
        if is_folder:
            yield from _walk(filesystem, path, deeper, visited)
        elif not deeper:
            yield path


def _real_path(filesystem: fsspec.AbstractFileSystem, path: str) -> str:
    return os.path.realpath(path) if isinstance(filesystem, LocalFileSystem) else path


def _refuse_lake_above(filesystem: fsspec.AbstractFileSystem, folder: str) -> None:
    """A `uri` may name one partition of a lake's table, or its `data` folder."""
    folder = _real_path(filesystem, folder)
    while (parent := posixpath.dirname(folder)) not in ("", folder) and not parent.endswith(":"):
        folder = parent
        for name in _LAKE_FOLDERS:
            path, is_there = posixpath.join(folder, name), False
            with suppress(Exception):  # Access is often granted to one folder alone.
                is_there = filesystem.isdir(path) and bool(filesystem.ls(path))
            if is_there:
                _refuse_lake(filesystem, path)


def _refuse_lake(filesystem: fsspec.AbstractFileSystem, marker: str) -> None:
    table, name = posixpath.split(marker)
    if name == "metadata" and not any(".metadata.json" in path for path in filesystem.ls(marker, detail=False)):
        return
    remedy = "Give that folder itself as the table." if name == _DELTA_LOG else "Export it as plain Parquet."
    raise ValueError(
        f"{table} is {_LAKE_FOLDERS[name]} table, which keeps the files of rows that were changed or deleted. {remedy}"
    )
