"""Linear algebra, roots and threads, with nothing of Gaussian processes in them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Floats = NDArray[Any]
"""In single or double precision."""
Mask = NDArray[np.bool_]
Indices = NDArray[np.intp]
Batched = Any
"""A number or, where θ is a batch with a row for each of several values, one for each row."""
