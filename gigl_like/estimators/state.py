"""What an estimator saves: arrays and text, by name. The parts of a whole are kept under prefixes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import safetensors.numpy

State = Mapping[str, Any]


def nested(prefix: str, state: State) -> dict[str, Any]:
    return {f"{prefix}/{name}": value for name, value in state.items()}


def under(prefix: str, state: State) -> dict[str, Any]:
    return {name.removeprefix(f"{prefix}/"): value for name, value in state.items() if name.startswith(f"{prefix}/")}


def to_bytes(state: State) -> bytes:
    """As safetensors. A text is stored as the array of its UTF-8 bytes."""
    texts = {name: np.frombuffer(text.encode(), np.uint8) for name, text in state.items() if isinstance(text, str)}
    arrays = {name: np.array(array, order="C") for name, array in state.items() if name not in texts}
    return safetensors.numpy.save(nested("text", texts) | nested("array", arrays))


def from_bytes(content: bytes) -> State:
    stored = safetensors.numpy.load(content)
    return under("array", stored) | {name: array.tobytes().decode() for name, array in under("text", stored).items()}
