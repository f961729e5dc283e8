"""One version of a Delta table, and its copy in the cache as plain Parquet."""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from gigl_like.config.errors import InputError, import_extra
from gigl_like.runtime import terminal
from gigl_like.runtime.holds import Hold, held_or_built

ROWS = "rows.parquet"
_READER = Path(__file__).with_name("delta_reader.py")


@dataclass(frozen=True)
class DeltaVersion:
    uri: str
    number: str
    digest: str  # It is the same wherever the table is moved to.


def latest_version(uri: str) -> DeltaVersion:
    import_extra("deltalake", "delta", f"the Delta table {uri}")
    return DeltaVersion(uri, *_run_reader(uri).split())


def copy_of(version: DeltaVersion, cache_dir: Path) -> Hold:
    """A folder with the file `ROWS`. A table is read several times, and the library's order of rows may vary."""

    def copy(work: Path) -> Path:
        terminal.say(f"Reading version {version.number} of the Delta table {version.uri}")
        (work / "copy").mkdir()
        _run_reader(version.uri, version.number, str(work / "copy" / ROWS))
        return work / "copy"

    return held_or_built(cache_dir / "databases" / version.digest, copy)


def _run_reader(uri: str, *arguments: str) -> str:
    # `deltalake` takes a path for a URL, in which `#` and `%` have meanings.
    path = uri.removeprefix("file://")
    url = uri if "://" in path else Path(path).absolute().as_uri()
    # With -P, the modules beside the reader hide none of Python's own.
    done = subprocess.run([sys.executable, "-P", _READER, url, *arguments], capture_output=True, text=True, check=False)
    if done.returncode:
        cause = " ".join(done.stderr.split())[:500].rstrip(".") or f"its reader ended with status {done.returncode}"
        raise InputError(f"{uri}: this Delta table cannot be read: {cause}. Check the table and your access to it.")
    return done.stdout
