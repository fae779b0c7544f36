"""Prints what ppi-python makes of invented data. tests/core/test_estimates.py expects the same.

Its Numba needs an older NumPy than ours, so it runs apart:
uv run --no-project --with ppi-python==0.2.3 --with 'numba>=0.60' benchmarks/ppi_reference.py
"""

import numpy as np

LABELLED = 1000


def invented():
    """Gives 20,000 independent comments' labels and predictions."""
    level, lot = np.random.default_rng(0).random((2, 20_000))
    return (lot < level**3) * 1.0, level**2


if __name__ == "__main__":
    from ppi_py import ppi_mean_ci, ppi_mean_pointestimate

    label, predicted = invented()
    data = label[:LABELLED], predicted[:LABELLED], predicted[LABELLED:]
    print(ppi_mean_pointestimate(*data), *ppi_mean_ci(*data, alpha=0.05))
