from google.protobuf import descriptor_pb2 as _descriptor_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Optional as _Optional

DESCRIPTOR: _descriptor.FileDescriptor
RULE_FIELD_NUMBER: _ClassVar[int]
rule: _descriptor.FieldDescriptor

class Rule(_message.Message):
    __slots__ = ("required", "default", "choices", "at_least", "below", "path")
    REQUIRED_FIELD_NUMBER: _ClassVar[int]
    DEFAULT_FIELD_NUMBER: _ClassVar[int]
    CHOICES_FIELD_NUMBER: _ClassVar[int]
    AT_LEAST_FIELD_NUMBER: _ClassVar[int]
    BELOW_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    required: bool
    default: str
    choices: _containers.RepeatedScalarFieldContainer[str]
    at_least: float
    below: float
    path: bool
    def __init__(self, required: bool = ..., default: _Optional[str] = ..., choices: _Optional[_Iterable[str]] = ..., at_least: _Optional[float] = ..., below: _Optional[float] = ..., path: bool = ...) -> None: ...
