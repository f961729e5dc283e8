"""How much memory a job may use, in bytes."""

import re

from gigl_like.config.config import Config
from gigl_like.config.errors import quote
from gigl_like.config.machine import cgroup_memory, host_memory


def usable_memory(config: Config) -> int:
    return memory_limit(config) or host_memory()


def memory_limit(config: Config) -> int | None:
    """The lower of the config's and the cgroup's. None if neither has one."""
    return min(filter(None, [_configured(config), cgroup_memory()]), default=None)


def _configured(config: Config) -> int | None:
    if not (text := config.pb.dataset_config.memory_limit):
        return None
    match = re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]{1,9})?) *([kmgt])(i?)b?", text.strip().lower())
    if match and (size := int(float(match[1]) * (1024 if match[3] else 1000) ** ("kmgt".index(match[2]) + 1))):
        return size
    raise config.error("dataset_config.memory_limit", f"{quote(text)} is no size. Write it as 2GB.")
