"""Reads Planetoid's Python 2 pickles, without letting one name anything but arrays and containers."""

import collections
import pickle
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse

_ALLOWED = {
    ("__builtin__", "list"): list,
    ("collections", "defaultdict"): collections.defaultdict,
    ("numpy", "dtype"): np.dtype,
    ("numpy", "ndarray"): np.ndarray,
    ("numpy.core.multiarray", "_reconstruct"): np.empty(0).__reduce__()[0],  # It has no public name.
    ("scipy.sparse.csr", "csr_matrix"): scipy.sparse.csr_matrix,
}


class _ArrayUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module, name) not in _ALLOWED:
            raise pickle.UnpicklingError(f"{module}.{name} is not allowed in a data file.")
        return _ALLOWED[module, name]


def read_pickle(file: Path) -> Any:
    """Raises UnpicklingError if the file names any other class or function."""
    with file.open("rb") as stream:
        return _ArrayUnpickler(stream, encoding="latin1").load()
