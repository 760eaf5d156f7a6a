"""Classify the optimal policy's behavior on Berkeley's bridge and discount grids."""

import math
from collections.abc import Iterator
from enum import Enum

import numpy as np

from mordor_env import UP
from mordor_lab.gridworld.env import EXIT, GridWorld
from mordor_lab.planning.solvers import value_iteration
from mordor_lab.planning.tie_breaking import compute_tie_tolerance, find_greedy_mask

NEAR_EXIT_REWARD = 1  # on both grids
FAR_EXIT_REWARD = 10
FLOAT_PRECISION = 1e-15

Trajectory = list[int]  # states, beginning with the start state


class Behavior(Enum):
    """What an optimal policy does on the discount grid. Each value is a label."""

    NEAR_BY_CLIFF = "near exit, by the cliff"
    NEAR_LONG_WAY = "near exit, the long way"
    FAR_BY_CLIFF = "far exit, by the cliff"
    FAR_LONG_WAY = "far exit, the long way"
    NEVER_EXITS = "never exits"
    JUMPS_OFF_CLIFF = "jumps off the cliff"
    WAITS_FOR_SLIP = "waits for a slip"
    DEPENDS_ON_TIE = "depends on a tie"


def is_crossing_optimal(noise: float, gamma: float) -> bool:
    """Return whether every optimal policy on the bridge leads to the far exit."""
    env = GridWorld("bridge", noise)
    Q, tolerance = compute_precise_q_values(env, gamma)
    is_greedy = find_greedy_mask(Q, tolerance)
    for trajectory in generate_greedy_trajectories(env, is_greedy, [env.start]):
        final_state = trajectory[-1]
        if Q[final_state, EXIT] != FAR_EXIT_REWARD:
            return False
    return True


def classify_optimal_policy(env: GridWorld, gamma: float) -> Behavior:
    """Return the behavior that all optimal policies share, or DEPENDS_ON_TIE."""
    Q, tolerance = compute_precise_q_values(env, gamma)
    is_greedy = find_greedy_mask(Q, tolerance)
    behaviors = set()
    for trajectory in generate_greedy_trajectories(env, is_greedy, [env.start]):
        behaviors.add(classify_trajectory(env, Q, gamma, tolerance, trajectory))
        if len(behaviors) > 1:  # return early: ties can give thousands of trajectories
            return Behavior.DEPENDS_ON_TIE
    return behaviors.pop()


def classify_trajectory(
    env: GridWorld,
    Q: np.ndarray,
    gamma: float,
    tolerance: float,
    trajectory: Trajectory,
) -> Behavior:
    """Classify one greedy trajectory on the discount grid."""
    final_state = trajectory[-1]
    if not is_exit_state(env, final_state):
        # An action into a wall can be a safe way to slip toward an exit. If so, its
        # value exceeds the return of collecting the living reward indefinitely.
        living_reward = env.model.rewards[UP, final_state]
        loop_return = living_reward / (1 - gamma)
        if Q[final_state].max() > loop_return + tolerance:
            return Behavior.WAITS_FOR_SLIP
        return Behavior.NEVER_EXITS

    exit_reward = Q[final_state, EXIT]
    right_of_start = env.start + 1
    is_by_cliff = right_of_start in trajectory
    if exit_reward == NEAR_EXIT_REWARD:
        return Behavior.NEAR_BY_CLIFF if is_by_cliff else Behavior.NEAR_LONG_WAY
    if exit_reward == FAR_EXIT_REWARD:
        return Behavior.FAR_BY_CLIFF if is_by_cliff else Behavior.FAR_LONG_WAY
    return Behavior.JUMPS_OFF_CLIFF


def generate_greedy_trajectories(
    env: GridWorld, is_greedy: np.ndarray, prefix: Trajectory
) -> Iterator[Trajectory]:
    """Yield every extension of `prefix` by greedy actions, assuming that none slips.

    A trajectory ends at an exit, or at the first state that it revisits.
    """
    state = prefix[-1]
    if is_exit_state(env, state) or state in prefix[:-1]:
        yield prefix
        return
    for action in np.flatnonzero(is_greedy[state]):
        next_state = env.model.successors[action, state]
        yield from generate_greedy_trajectories(env, is_greedy, [*prefix, next_state])


def is_exit_state(env: GridWorld, state: int) -> bool:
    """Return whether the exit action is legal in `state`."""
    return bool(env.masks[state][EXIT])


def compute_precise_q_values(env: GridWorld, gamma: float) -> tuple[np.ndarray, float]:
    """Compute the optimal Q to floating-point precision, and its tolerance for a tie.

    A low gamma shrinks real differences below value_iteration's tolerance of 1e-6.
    Each sweep multiplies the error by gamma, which gives the number of sweeps needed.
    """
    sweep_count = 1
    if gamma > 0:
        sweep_count = math.ceil(math.log(FLOAT_PRECISION, gamma))
    solution = value_iteration(env, gamma, iterations=sweep_count)
    return solution.Q, compute_tie_tolerance(solution.V, gamma, is_exact=True)
