"""From a file and `--set` overrides to a checked config."""

import json
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import platformdirs
import yaml

from gigl_like.config.check import check
from gigl_like.config.compose import MAX_BYTES
from gigl_like.config.config import Config
from gigl_like.config.errors import InputError, quote, require_known_format
from gigl_like.config.fields import STRUCT, TEXT_LIST, is_list, is_map, rule_of, sections
from gigl_like.config.gigl import Translation, translate
from gigl_like.config.graph_types import LINK_TASK
from gigl_like.config.missing_tables import what_to_add
from gigl_like.config.parser import Parser
from gigl_like.config.proto.gbml_config_pb2 import GbmlConfig
from gigl_like.config.query.settings import check_database, has_query, refuse_password
from gigl_like.config.relations import name_relations
from gigl_like.config.times import default_split

FORMAT_VERSION = 1
_MAP, _TEXT = "tag:yaml.org,2002:map", "tag:yaml.org,2002:str"
_SPEC_OVERRIDE = re.compile(r"trainer_config\W.*?cls_path[=:] *([\w.]+)")
_SURROGATE_PAIR = re.compile(r"\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}", re.IGNORECASE)


def default_cache_dir() -> str:
    return platformdirs.user_cache_dir("gigl-like")


def checked_config(
    file: Path,
    overrides: Sequence[str] = (),
    add_tables: Callable[[Config], None] | None = None,
    text: str | None = None,
) -> Config:
    """Fills in the defaults that do not depend on the data. Raises InputError.

    `add_tables` fills in those of `dataset_config.pyg`. With `text`, the file is not read, and only names the config.
    """
    config = overridden_config(file, overrides, text)
    for section in (config.pb.trainer_config, config.pb.inferencer_config, config.pb.shared_config):
        section.SetInParent()
    shared = config.pb.shared_config
    shared.output_dir = shared.output_dir or str(Path("gigl-like-output").absolute())
    shared.cache_dir = shared.cache_dir or default_cache_dir()
    if add_tables and config.pb.dataset_config.pyg.name:
        add_tables(config)
    name_relations(config)
    split = config.pb.dataset_config.split
    config.is_split_default = not split.WhichOneof("kind") or (split.HasField("time") and not split.time.val)
    has_database = config.pb.dataset_config.HasField("database") or has_query(config.pb)
    if not has_database:
        default_split(config)
    refuse_password(config.pb.dataset_config.database.uri)
    fill_defaults(config)
    require_known_format(file, config.pb.format_version, FORMAT_VERSION)
    if has_database:  # The rest is checked once the query has given the tables.
        check_database(config)
    elif not is_check_deferred(config):
        check(config)
    return config


def overridden_config(file: Path, overrides: Sequence[str], text: str | None = None) -> Config:
    """What the file and the overrides say, and no more."""
    named = [match[1] for match in map(_SPEC_OVERRIDE.match, overrides) if match]
    config = read_config(file, named[-1] if named else "", text)
    if "dataset_config.split.column" in config.places and not config.pb.dataset_config.split.WhichOneof("kind"):
        raise config.error("dataset_config.split.column", "column has no value. Name the column, or remove split.")
    for override in overrides:
        _override(config, override)
    return config


def fill_defaults(config: Config) -> None:
    _complete(config, config.pb, "")


def is_check_deferred(config: Config) -> bool:
    """A config of graphs with no task may leave `smiles` and `graph_id` to the model, and is checked later."""
    return config.pb.dataset_config.HasField("graphs") and not config.pb.task_metadata.WhichOneof("task")


def read_config(file: Path, spec: str = "", text: str | None = None) -> Config:
    """What the file says and no more. `spec` is a class path that will override the trainer's."""
    config = Config(GbmlConfig(), file)
    text = _read_text(file) if text is None else text
    parser = Parser(str(file), config.folder, config.places)
    if (root := parser.compose(text)) is not None:
        _check_format(file, root)
        translation = translate(root, spec)
        parser.message(config.pb, root)
        config.spellings = parser.spellings
        _apply(config, translation, parser.place, is_override=False)
    return config


def default_of(field: Any) -> Any:
    """None if its rule gives none."""
    if not (rule := rule_of(field)).HasField("default"):
        return None
    return Parser("default", Path(), {}).scalar(field, yaml.ScalarNode("", rule.default), field.name)


def _check_format(file: Path, root: yaml.Node) -> None:
    """Before any field is read, since a newer format may have others."""
    if not isinstance(root, yaml.MappingNode):
        return
    for key, value in root.value:
        if key.value in ("format_version", "formatVersion") and re.fullmatch("[0-9]{1,9}", str(value.value)):
            require_known_format(file, int(value.value), FORMAT_VERSION)


def _read_text(file: Path) -> str:
    try:
        with file.open("rb") as stream:
            content = stream.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise InputError(f"{file}: the config is larger than the limit of 1 MiB. Check that it is not a table.")
        text = content.decode("utf-8-sig")
    except OSError as error:
        raise InputError(f"{file}: cannot read the config: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise InputError(f"{file}: the config is not UTF-8 text. Save it as UTF-8.") from None
    if file.suffix.lower() == ".json":  # JSON is YAML, but for tabs and for characters escaped as two halves.
        text = _SURROGATE_PAIR.sub(lambda pair: json.loads(f'"{pair[0]}"'), text.replace("\t", " "))
    return text


def _apply(config: Config, translation: Translation, place: Callable[[yaml.Node], str], is_override: bool) -> None:
    """In a file, a field of ours wins over GiGL's name for it."""
    if translation.refusals:
        lines = [f"{place(node)}: {problem}" for problem, node in translation.refusals]
        raise InputError("\n".join(filter(None, [*lines, "" if is_override else what_to_add(config.pb)])))
    own = [] if is_override else list(config.places)
    for path, value, node in translation.values:
        if LINK_TASK in path and config.pb.task_metadata.WhichOneof("task") != LINK_TASK:
            translation.notices.setdefault("they are for link tasks", []).append(node.value)
        elif path not in own and not (path.startswith("dataset_config.split.") and "dataset_config.split" in own):
            # GiGL's values are all text. Without its quotes, a number is read as one.
            text = value if isinstance(value, str) and re.fullmatch(r"[\w.+@-]+", value) else json.dumps(value)
            _set(config, place(node), path, text)
    for reason, names in translation.notices.items():
        config.notices.append(f"GiGL's {', '.join(dict.fromkeys(names))} ignored: {reason}.")


def _override(config: Config, override: str) -> None:
    source = f"--set {override}"
    dotted, equals, text = override.partition("=")
    if re.search("postgres(ql)?://", override) or dotted.strip().endswith("database.uri"):
        refuse_password(text or override)
    if not equals:
        raise InputError(f"{source}: write it as a.b.c=VALUE.")
    if not dotted.isprintable():
        raise InputError(f"--set {override!a}: the name holds a character that cannot be shown. Remove it.")
    root: Any = Parser(source, Path.cwd(), {}, has_lines=False).compose(text) or yaml.compose("null")
    for key in reversed(dotted.strip().split(".")):
        root = yaml.MappingNode(_MAP, [(yaml.ScalarNode(_TEXT, key), root)])
    translation = translate(root, config.pb.trainer_config.cls_path)
    if root.value:  # Otherwise all of it was GiGL's.
        keys = []
        for _ in dotted.split("."):
            name, root = root.value[0]
            keys.append(name.value)
        _set(config, source, ".".join(keys), root)
    _apply(config, translation, lambda _: source, is_override=True)


def _set(config: Config, source: str, dotted: str, value: str | yaml.Node) -> None:
    parser = Parser(source, Path.cwd(), config.places, has_lines=False)
    parser.spellings = config.spellings
    node: Any = parser.compose(value) if isinstance(value, str) else value
    keys = dotted.strip().replace("[", ".").replace("]", "").split(".")
    message: Any = config.pb
    path = ""
    while keys:
        field = parser.find(message, keys.pop(0), path, node)
        path = f"{path}.{field.name}".lstrip(".")
        if not keys:
            parser.field(message, field, node, path)
        elif field.message_type is None or field.message_type.full_name == TEXT_LIST:
            raise InputError(f"{source}: {path} has no parts. Set it whole.")
        elif is_list(field):
            items, index = getattr(message, field.name), keys.pop(0)
            if not (index.isdecimal() and int(index) < len(items)):
                raise InputError(f"{source}: {path} has {len(items)} items, numbered from 0, and no {quote(index)}.")
            message, path = items[int(index)], f"{path}.{int(index)}"
            if not keys:
                parser.message(message, node, path)
        elif is_map(field) or field.message_type.full_name == STRUCT:
            for key in reversed(keys):
                node = yaml.MappingNode(_MAP, [(yaml.ScalarNode(_TEXT, key), node)])
            parser.field(message, field, node, path)
            return
        else:
            message = getattr(message, field.name)


def _complete(config: Config, message: Any, path: str) -> None:
    """Applies each field's rule: its default, or that it is required."""
    given = {field.name for field, _ in message.ListFields()}
    for field in message.DESCRIPTOR.fields:
        rule, inner, value = rule_of(field), f"{path}.{field.name}".lstrip("."), getattr(message, field.name)
        if field.name in given:
            for suffix, section in sections(field, value):
                _complete(config, section, inner + suffix)
        elif rule.required:
            raise config.error(path, f"{inner} is required. Add it.")
        elif (default := default_of(field)) is not None:
            setattr(message, field.name, default)
