"""Release 0.1.0 converted a PyG data set to another folder of the cache, with a `config.json` beside the tables."""

from pathlib import Path

from gigl_like.config.config import Config
from gigl_like.config.graph_types import target_name
from gigl_like.config.tables import graph_tables


def names_former_tables(config: Config) -> bool:
    """Whether this is one of its resolved configs. That needs no data set, and its `root` may be relative elsewhere."""
    cache = Path(config.pb.shared_config.cache_dir) / "pyg"
    files = [Path(table.uri) for table in graph_tables(config.pb).values()]
    return bool(files and target_name(config.pb)) and all(
        file.parent.parent == cache and file.exists() and file.with_name("config.json").exists() for file in files
    )
