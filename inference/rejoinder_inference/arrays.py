"""The kinds of array that pass between the text work and the networks."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Floats32 = NDArray[np.float32]
Indices = NDArray[np.int64]
Flags = NDArray[np.bool_]
Rows = NDArray[Any]  # a network's input or output, of any of those kinds
