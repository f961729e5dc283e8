"""The memory and cores that this process may use. A container, Slurm or systemd limits them through its cgroup."""

import math
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

import psutil

_MEMBERSHIP = Path("/proc/self/cgroup")
_CGROUPS = Path("/sys/fs/cgroup")


def host_memory() -> int:
    return psutil.virtual_memory().total


def cgroup_memory() -> int | None:
    """In bytes. None if there is no limit below the host's memory."""
    limits = []
    for group in _cgroups("memory"):
        limits += _numbers(group / "memory.max") + _numbers(group / "memory.limit_in_bytes")
    return min((limit for limit in limits if limit < host_memory()), default=None)


def cores() -> int:
    """The physical ones, within this process's affinity and CPU quota."""
    from joblib import cpu_count  # It knows the affinity, but only the quota of the outermost cgroup.

    limits = [cpu_count(), psutil.cpu_count(logical=False) or cpu_count()]
    for group in _cgroups("cpu"):
        quota = _numbers(group / "cpu.max")
        quota = quota or _numbers(group / "cpu.cfs_quota_us") + _numbers(group / "cpu.cfs_period_us")
        if len(quota) == 2:
            limits.append(math.ceil(quota[0] / quota[1]))
    return min(limits)


def _cgroups(controller: str) -> Iterator[Path]:
    """This process's groups and all those above them. Version 2 has one tree, and version 1 one for each controller."""
    for line in _text(_MEMBERSHIP).splitlines():
        _, controllers, name = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            tree, group = _CGROUPS / controller if controllers else _CGROUPS, PurePosixPath(name.lstrip("/"))
            yield from (tree / path for path in (group, *group.parents))


def _numbers(file: Path) -> list[int]:
    """No limit is written as `max` or -1, and is left out."""
    return [int(word) for word in _text(file).split() if word.isdecimal()]


def _text(file: Path) -> str:
    with suppress(OSError):
        return file.read_text(encoding="utf-8", errors="replace")
    return ""
