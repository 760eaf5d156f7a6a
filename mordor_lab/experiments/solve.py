"""Solve an env by value iteration or by Q-learning, with results in one format."""

from typing import NamedTuple

import numpy as np

from mordor import format_count, q_learning
from mordor_env import TabularEnv
from mordor_lab.experiments.berkeley import run_berkeley_q_learning
from mordor_lab.planning.solvers import value_iteration
from mordor_lab.planning.tie_breaking import compute_tie_tolerance, find_greedy_mask

# The limit on sweeps times states for an early sample. Without it, following the
# values across a long grid takes quadratic time. It suffices for a 270 x 270 grid.
MAX_STATE_UPDATES = 20_000_000


class ValueEstimate(NamedTuple):
    """The result of value iteration or of Q-learning."""

    label: str  # such as "After 2 sweeps"
    V: np.ndarray
    Q: np.ndarray  # by [state, action]; -inf where the action is illegal
    policy: np.ndarray  # -1 where no action is legal
    gamma: float

    def find_greedy_actions(self) -> np.ndarray:
        """Return a mask by [state, action], to within the planner's tolerance."""
        return find_greedy_mask(self.Q, compute_tie_tolerance(self.V, self.gamma))


def run_value_iteration(
    env: TabularEnv, gamma: float, sweep_count: int | None
) -> ValueEstimate:
    """Run `sweep_count` sweeps of value iteration or, if it is None, converge."""
    solution = value_iteration(env, gamma, iterations=sweep_count)
    label = "Exact values"
    if sweep_count is not None:
        label = f"After {format_count(sweep_count, 'sweep')}"
    return ValueEstimate(label, solution.V, solution.Q, solution.policy, gamma)


def run_q_learning(
    env: TabularEnv,
    num_episodes: int,
    gamma: float,
    epsilon: float,
    alpha: float | None,
    seed: int,
) -> ValueEstimate:
    """Run the assignment's Q-learning or, if `alpha` is given, Berkeley's."""
    learner = q_learning if alpha is None else run_berkeley_q_learning
    Q, policy, [V] = learner(
        num_episodes,
        [num_episodes],
        gamma,
        epsilon,
        env=env,
        seed=seed,
        alpha=alpha,
        progress=True,
    )
    Q = np.where(env.masks, Q, -np.inf)  # mask illegal actions, as value_iteration does
    label = f"Q-learning after {format_count(num_episodes, 'episode')}"
    return ValueEstimate(label, V, Q, policy, gamma)


def sample_early_sweeps(
    env: TabularEnv, gamma: float, sample_count: int, sweep_limit: int | None
) -> list[ValueEstimate]:
    """Sample value iteration at even intervals while values propagate over the grid.

    The samples end before `sweep_limit`, and on a very large grid before its far side.
    """
    propagation_sweeps = get_longest_side(env) + 1  # values advance one cell per sweep
    max_sweeps = MAX_STATE_UPDATES // len(env.cells)
    last_sweep = min(propagation_sweeps, max_sweeps)
    last_sweep = max(last_sweep, sample_count)  # so that no sample repeats
    estimates = []
    for sweep_count in np.linspace(1, last_sweep, sample_count, dtype=int):
        if sweep_limit is None or sweep_count < sweep_limit:
            estimates.append(run_value_iteration(env, gamma, sweep_count))
    return estimates


def get_longest_side(env: TabularEnv) -> int:
    """Return the larger of the grid's height and width, in cells."""
    return max(len(env.layout), len(env.layout[0]))
