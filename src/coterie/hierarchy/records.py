"""Arrays of records, which kernels read and write by field."""

import numpy as np
from numpy.typing import NDArray

Records = NDArray[np.void]
