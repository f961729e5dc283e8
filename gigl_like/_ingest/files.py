"""Finds the files behind a `uri`, and opens them."""

import bz2
import codecs
import glob
import gzip
import hashlib
import io
import json
import lzma
import posixpath
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Any

import fsspec
import pyarrow as pa

from gigl_like._config.config import Config
from gigl_like._config.errors import InputError, quote, suggest
from gigl_like._runtime.remote import require_file_system


def _only_member(file: IO[bytes]) -> IO[bytes]:
    archive = zipfile.ZipFile(file)
    members = [name for name in archive.namelist() if not name.startswith("__MACOSX/") and not name.endswith("/")]
    if len(members) != 1:
        raise zipfile.BadZipFile(f"the archive holds {len(members)} files, not one")
    try:
        return archive.open(members[0])
    except RuntimeError as error:  # A password, or a method of compression that Python lacks.
        raise zipfile.BadZipFile(error) from None


_DECOMPRESSORS: dict[str, Callable[[Any], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _only_member,
    ".zst": lambda file: pa.CompressedInputStream(file, "zstd"),
}
_UNREAD = (".xlsx", ".xls", ".ods", ".npy", ".npz", ".pkl", ".avro", ".orc", ".feather", ".arrow", ".tar", ".tgz")
_READ_ERRORS = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, pa.ArrowException)


@dataclass(frozen=True)
class File:
    filesystem: fsspec.AbstractFileSystem
    path: str
    name: str  # For messages.

    @property
    def suffix(self) -> str:
        """The suffix under any compression."""
        stem, suffix = posixpath.splitext(self.path.lower())
        return posixpath.splitext(stem)[1] if suffix in _DECOMPRESSORS else suffix

    @contextmanager
    def binary(self) -> Iterator[IO[bytes]]:
        decompress = _DECOMPRESSORS.get(posixpath.splitext(self.path.lower())[1])
        try:
            with self.filesystem.open(self.path, "rb") as file:
                yield decompress(file) if decompress else file
        except _READ_ERRORS as error:
            raise InputError(f"{self.name}: cannot be read: {error}. Check that the file is whole.") from None

    @contextmanager
    def text(self, encoding: str) -> Iterator[IO[str]]:
        """With every kind of line end as `\\n`, and no byte-order mark."""
        codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
        with self.binary() as file:
            try:
                yield io.TextIOWrapper(file, codec)
            except UnicodeError as error:
                raise InputError(
                    f"{self.name}: this is not {encoding} text ({getattr(error, 'reason', error)}). "
                    "Set the table's encoding field, such as encoding: cp1252 or encoding: utf-16."
                ) from None


def find_files(config: Config, path: str, uri: str) -> list[File]:
    """In order of name. Within a folder or a glob, names that begin with `_` or `.` are markers and not data."""
    is_url = "://" in uri
    if is_url:
        require_file_system(uri)
    try:
        filesystem, location = (
            fsspec.core.url_to_fs(uri, use_listings_cache=False) if is_url else (fsspec.filesystem("file"), uri)
        )
        found = [location] if filesystem.isfile(location) else _expand(filesystem, location)
    except Exception as error:  # Each storage client has errors of its own.
        raise config.error(f"{path}.uri", f"cannot open {uri}: {error}") from None
    if not found:
        folder, name = posixpath.split(location)
        hint = "Paths in a config start from its folder."
        if filesystem.isdir(location):
            hint = "The folder has no data files."
        elif filesystem.isdir(folder):
            hint = suggest(name, sorted(map(posixpath.basename, filesystem.ls(folder, detail=False))))
        raise config.error(f"{path}.uri", f"no file at {uri}. Correct the uri. {hint}")
    files = [File(filesystem, each, filesystem.unstrip_protocol(each) if is_url else each) for each in sorted(found)]
    for file in files:
        if file.suffix in _UNREAD:
            raise InputError(f"{file.name}: {quote(file.suffix)} is not read. Save it as Parquet, CSV or JSON Lines.")
    return files


def contents(tables: Mapping[str, list[File]]) -> str:
    """A hash that is the same wherever the tables are moved to."""
    found = {}
    for path, files in tables.items():
        root = posixpath.commonpath([each.path for each in files])
        found[path] = [[each.path[len(root) :], _checksum(each)] for each in files]
    return hashlib.sha256(json.dumps(found, sort_keys=True).encode()).hexdigest()


def _checksum(file: File) -> str:
    """An object store's own stands in, and spares a download."""
    try:
        facts = file.filesystem.info(file.path)
        if tag := facts.get("crc32c") or facts.get("ETag"):
            return f"{facts['size']} {tag}"
        with file.filesystem.open(file.path, "rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"{file.name}: cannot be read: {error}. Check the file.") from None


def _expand(filesystem: fsspec.AbstractFileSystem, location: str) -> list[str]:
    root = location.rstrip("/")
    while root and posixpath.dirname(root) != root and not filesystem.isdir(root):
        root = posixpath.dirname(root)
    if filesystem.isdir(posixpath.join(root, "_delta_log")):
        raise ValueError("a Delta table keeps the files of rows that were deleted. Export it as plain Parquet.")
    # The folders that exist are literal, even with brackets in their names.
    rest = location[len(root) :]
    matches = filesystem.glob(glob.escape(root) + rest) if rest.strip("/") else [root]
    found = {each for match in matches for each in filesystem.find(match)}
    return [each for each in found if not any(part.startswith(("_", ".")) for part in each[len(root) :].split("/"))]
