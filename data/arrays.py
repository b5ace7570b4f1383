"""Names for the kinds of NumPy array that stages exchange."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]
Bools = NDArray[np.bool_]
Floats = NDArray[np.floating[Any]]
Hashes = NDArray[np.uint64]
Ints = NDArray[np.integer[Any]]


def for_kernel(array: Array, kind: DTypeLike) -> Array:
    """The array in one type and layout: a kernel is compiled anew for each that it meets."""
    return np.require(array, kind, ["C", "W"])
