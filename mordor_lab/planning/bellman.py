"""The Bellman backup, and the synchronous sweep of value iteration.

    Q(s, a) = R(s, a) + γ Σ T(s, a, s') V(s')      summed over the successors s'
    V(s)    ← max Q(s, a) over the legal actions a

T is the transition probability, and R(s, a) = Σ T(s, a, s') R(s, a, s') is the
expected reward.

`sweep_values` runs when you pass `iterations=`, and at γ = 1. Otherwise gauss_seidel.py
applies the same backup in place, which converges sooner to the same values.
"""

import numpy as np

from mordor_lab.planning.model import Model


def compute_backup(
    model: Model, V: np.ndarray, gamma: float | np.ndarray
) -> np.ndarray:
    """Return Q by [action, state]: the first formula, a one-step lookahead from V."""
    next_values = V.take(model.successors)
    Q = model.compute_expectation(next_values)
    Q *= gamma  # in place, because allocating costs as much as the arithmetic
    Q += model.rewards
    return Q


def sweep_values(model: Model, V: np.ndarray, gamma: float) -> np.ndarray:
    """Return a new V for every state from the old V alone: the second formula."""
    Q = compute_backup(model, V, gamma)
    new_V = np.where(model.is_nonterminal, Q.max(axis=0), 0)
    return np.append(new_V, 0)  # V[END]


def run_sweeps(model: Model, gamma: float, sweep_count: int) -> np.ndarray:
    """Sweep from V = 0, which gives the optimal values for a horizon of sweep_count."""
    V = np.zeros(model.num_states + 1)  # the extra entry is V[END]
    for _ in range(sweep_count):
        V = sweep_values(model, V, gamma)
    return V
