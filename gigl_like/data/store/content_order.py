"""Orders edges that have the same ends and time by their inputs, so that a row's place does not depend on its file."""

import numpy as np


def content_keys(dense: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """float64, one for each row. It is a weighted sum and no hash, so that a last digit's rounding changes no order."""
    inputs = np.hstack([dense, codes], dtype=np.float64)
    inputs *= np.sqrt(np.arange(inputs.shape[1]) + np.pi)
    return inputs.sum(axis=1)
