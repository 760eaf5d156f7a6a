"""Sweeps at γ = 1, which may diverge, or converge to unattainable values."""

from dataclasses import replace

import numpy as np

from mordor_env import InvalidInputError
from mordor_lab.planning.bellman import compute_backup, sweep_values
from mordor_lab.planning.convergence import MAX_SWEEPS, NOT_CONVERGED, ConvergedValues
from mordor_lab.planning.model import END, Model

# Both are relative to the largest value.
CONVERGENCE_RTOL = 1e-14  # a smaller change is rounding error
DRIFT_RTOL = 1e-9  # a smaller drift is no proof that V is unbounded

# The divergence test is infrequent and bounded, so that it costs little.
FIRST_DIVERGENCE_TEST = 64  # a sweep count; the test repeats each time that doubles
SWEEPS_PER_ROUND = 4  # find_closed_set gets one round per this many sweeps


class UnboundedValuesError(InvalidInputError):
    """The values diverge to `limit`, ±inf, in `closed_set`, a mask of states."""

    def __init__(self, closed_set: np.ndarray, limit: float) -> None:
        super().__init__(closed_set, limit)  # so that it can be pickled
        self.closed_set = closed_set
        self.limit = limit

    def __str__(self) -> str:
        return (
            "the values are unbounded at gamma = 1: from state "
            f"{self.closed_set.argmax()}, the return diverges to {self.limit:+}; "
            "use a lower gamma"
        )


def sweep_until_converged(
    model: Model, initial_V: np.ndarray | float = 0.0
) -> ConvergedValues:
    """Sweep until V stops changing, or raise if it diverges or oscillates."""
    V = np.full(model.num_states + 1, initial_V)
    V_sum = np.zeros(len(V))
    next_test = FIRST_DIVERGENCE_TEST
    tested_V = V  # as of the last divergence test
    for sweep_count in range(1, MAX_SWEEPS + 1):
        previous_V = V
        V = sweep_values(model, previous_V, gamma=1)
        residual = abs(V - previous_V).max()
        if residual <= CONVERGENCE_RTOL * abs(V).max():  # the convergence test
            return ConvergedValues(V, sweep_count)

        if np.array_equal(V, tested_V):  # Brent's cycle detection
            raise InvalidInputError(
                "value iteration did not converge at gamma = 1: the value of state "
                f"{abs(V - previous_V).argmax()} oscillates; use a lower gamma"
            )
        V_sum += V
        if sweep_count == next_test:
            mean_V = V_sum / sweep_count  # V itself would hide periodic growth
            check_bounded(model, mean_V, max_rounds=sweep_count // SWEEPS_PER_ROUND)
            tested_V = V
            next_test *= 2
    raise InvalidInputError(NOT_CONVERGED)


def solve_from_below(model: Model) -> ConvergedValues:
    """Start from the values of the negative rewards alone, so none is overestimated."""
    negative_model = replace(model, rewards=np.minimum(model.rewards, 0))
    lower_bound = sweep_until_converged(negative_model)
    V, sweep_count = sweep_until_converged(model, initial_V=lower_bound.V)
    return ConvergedValues(V, lower_bound.sweep_count + sweep_count)


def check_bounded(model: Model, V: np.ndarray, max_rounds: int) -> None:
    """Raise if V can increase, or must decrease, without bound in some closed set."""
    drift = compute_backup(model, V, gamma=1) - V[:END]  # by [action, state]
    tolerance = DRIFT_RTOL * abs(V).max()
    is_increasing = model.legal & (drift > tolerance)
    is_decreasing = model.legal & (drift < -tolerance)

    # One increasing action is enough, because the agent will choose it.
    closed_set = find_closed_set(model, is_increasing, 1, max_rounds)
    if closed_set.any():
        raise UnboundedValuesError(closed_set, np.inf)

    # V keeps decreasing only if every legal action decreases it.
    legal_count = model.legal.sum(axis=0)
    closed_set = find_closed_set(model, is_decreasing, legal_count, max_rounds)
    if closed_set.any():
        raise UnboundedValuesError(closed_set, -np.inf)


def find_closed_set(
    model: Model, is_selected: np.ndarray, min_count: np.ndarray | int, max_rounds: int
) -> np.ndarray:
    """Return, by state, membership of the largest set that the agent need not leave.

    Each member has at least `min_count` selected actions that stay in the set. Each
    round removes the states that have too few. If the rounds run out first, nothing is
    proved, and the result is the empty set.
    """
    members = model.is_nonterminal
    for _ in range(max_rounds):
        is_staying = is_selected & find_staying_actions(model, members)
        remaining = members & (is_staying.sum(axis=0) >= min_count)
        if not remaining.any() or np.array_equal(remaining, members):
            return remaining
        members = remaining
    return np.zeros_like(members)


def find_staying_actions(model: Model, members: np.ndarray) -> np.ndarray:
    """Return, by [action, state], whether the next state is certain to be a member."""
    is_outside = np.append(~members, 1.0)  # END is outside too
    exit_probability = model.compute_expectation(is_outside[model.successors])
    return exit_probability == 0
