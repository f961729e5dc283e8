"""Hive's partitions: a folder named `key=value` gives a column that the files in it lack."""

from collections.abc import Sequence
from urllib.parse import unquote

from gigl_like.config.errors import InputError, quote
from gigl_like.data.tables.columns import Header, fold
from gigl_like.data.tables.files import File

_BLANK = "__HIVE_DEFAULT_PARTITION__"


def folder_column_names(files: Sequence[File]) -> list[str]:
    names = {fold(name): name for file in files for name, _ in _columns(file)}
    return list(names.values())


def names_beyond(headers: Sequence[Header], names: Sequence[str]) -> list[str]:
    """Those that no file has itself."""
    return [name for name in names if not any(name in header for header in headers)]


def has_folder_value(file: File, name: str) -> bool:
    return len(_values(file, name)) == 1


def folder_value(file: File, name: str) -> str | None:
    """It is text, so that an id keeps its zeros. The column's role decides how it is read."""
    values = _values(file, name)
    if not values:
        problem = f"it is in no folder that gives the column {quote(name)}, as the table's other files are"
        raise InputError(f"{file.name}: {problem}. Move it to one, or out of the table.")
    if len(values) > 1:
        raise InputError(f"{file.name}: two of its folders give the column {quote(name)}. Rename one.")
    return None if values[0] in ("", _BLANK) else values[0]


def _values(file: File, name: str) -> list[str]:
    return [value for key, value in _columns(file) if fold(key) == fold(name)]


def _columns(file: File) -> list[tuple[str, str]]:
    parts = (folder.partition("=") for folder in file.folders)
    return [(unquote(key), unquote(value)) for key, sign, value in parts if key and sign]
