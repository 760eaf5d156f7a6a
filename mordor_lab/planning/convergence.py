"""Shared by the convergence tests in gauss_seidel.py (γ < 1) and undiscounted.py."""

from typing import NamedTuple

import numpy as np

VALUE_TOLERANCE = 5e-7  # for γ < 1: half of the 1e-6 that the manual promises
MAX_SWEEPS = 1_000_000
NOT_CONVERGED = (
    f"value iteration did not converge in {MAX_SWEEPS:,} sweeps; use a lower gamma"
)


class ConvergedValues(NamedTuple):
    """The values at which the sweeps stopped."""

    V: np.ndarray  # by state, followed by V[END]
    sweep_count: int
