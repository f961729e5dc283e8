"""Questions about protobuf fields, asked in a way that every supported runtime answers."""

from typing import Any

from google.protobuf.descriptor import FieldDescriptor

from gigl_like.config.proto import rules_pb2

STRUCT = "google.protobuf.Struct"
TEXT_LIST = "google.protobuf.ListValue"  # Unlike a repeated field, it tells `[]` from no value.


def rule_of(field: FieldDescriptor) -> rules_pb2.Rule:
    options: Any = field.GetOptions()
    return options.Extensions[rules_pb2.rule]


def is_map(field: FieldDescriptor) -> bool:
    return field.message_type is not None and field.message_type.GetOptions().map_entry


def is_list(field: Any) -> bool:
    # protobuf 6 added `is_repeated`, and 7 removed `label`.
    repeated = field.is_repeated if hasattr(field, "is_repeated") else field.label == FieldDescriptor.LABEL_REPEATED
    return repeated and not is_map(field)


def element(field: Any) -> Any:
    """The field that describes a map's values; any other field describes its own."""
    return field.message_type.fields_by_name["value"] if is_map(field) else field


def holds_sections(field: Any) -> bool:
    """Whether its values are messages of the config, with fields and rules of their own."""
    message_type = element(field).message_type
    return message_type is not None and message_type.full_name not in (STRUCT, TEXT_LIST)


def sections(field: Any, value: Any) -> list[tuple[str, Any]]:
    """The messages of the config in a field's value, each with what it adds to the field's dotted path."""
    if not holds_sections(field):
        return []
    if is_map(field):
        return [(f".{key}", item) for key, item in sorted(value.items())]
    if is_list(field):
        return [(f".{index}", item) for index, item in enumerate(value)]
    return [("", value)]
