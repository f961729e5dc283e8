"""The config's fixed defaults. A checkpoint is named by the settings that differ from them, and so depends on them."""

from gigl_like.config.fields import rule_of
from gigl_like.config.proto import dataset_pb2, gbml_config_pb2


def current() -> dict[str, str]:
    """By message and field, as in `HashSplit.val`."""
    return {
        f"{message.name}.{field.name}": rule_of(field).default
        for module in (dataset_pb2, gbml_config_pb2)
        for message in module.DESCRIPTOR.message_types_by_name.values()
        for field in message.fields
        if rule_of(field).HasField("default")
    }
