"""Block Gauss–Seidel value iteration, for γ < 1.

A synchronous sweep reads only the old V, so values propagate one step per sweep. Here
the states are partitioned into blocks by their distance to termination: with 10 blocks,
one holds the states 1, 11, 21, ... steps away, and the next those at 2, 12, 22, ...
The blocks are updated in order and in place, so each reads the values that the previous
one has just written, and values propagate 10 steps per sweep. At γ = 0.99, an open
300 × 300 grid then needs 145 sweeps, not 815, and a quarter of the time. A corridor
that winds through a 101 × 101 grid needs 105, not 1,514, and a tenth of the time.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mordor_env import InvalidInputError
from mordor_lab.planning.bellman import compute_backup
from mordor_lab.planning.convergence import (
    MAX_SWEEPS,
    NOT_CONVERGED,
    VALUE_TOLERANCE,
    ConvergedValues,
)
from mordor_lab.planning.graph import compute_terminal_distances
from mordor_lab.planning.model import END, Model

# More blocks need fewer sweeps, but each block costs a few numpy calls. These two
# scales set the trade-off in count_blocks. They affect the speed, not the accuracy.
STATE_COUNT_SCALE = 256
DISTANCE_SCALE = 32

# The convergence test costs up to half as much as a sweep, so it follows a batch of
# sweeps. The batches start small, so that the last one adds few needless sweeps.
MAX_SWEEPS_PER_TEST = 4
MAX_EXTRA_SWEEP_FRACTION = 1 / 8

ROUNDING_RTOL = 1e-15  # relative to the largest value


class Block(NamedTuple):
    """States that are updated together."""

    model: Model  # for these states alone; its successors are indices into V
    discounts: np.ndarray  # by [action, state], to use as γ
    indices: slice  # of these states in V


def solve_values(model: Model, gamma: float) -> ConvergedValues:
    """Return the optimal values, to within VALUE_TOLERANCE."""
    distances = compute_model_distances(model)
    partition = partition_states(model, distances)

    # During the sweeps, V holds the nonterminal states block by block, so that each
    # block is one slice. A terminal state has value 0, so it shares END's index.
    order = np.concatenate(partition)
    index_of = np.full(model.num_states + 1, END)
    index_of[order] = np.arange(len(order))

    blocks = []
    for states in partition:
        if len(states) > 0:
            blocks.append(make_block(model, states, index_of, gamma))
    initial_V = estimate_initial_values(model, order, distances, gamma)
    V, sweep_count = sweep_until_converged(blocks, initial_V, gamma)
    return ConvergedValues(V[index_of], sweep_count)


def sweep_until_converged(
    blocks: list[Block], initial_V: np.ndarray, gamma: float
) -> ConvergedValues:
    """Sweep the blocks until V passes the convergence test."""
    V = np.append(initial_V, 0)
    error_bound = np.inf  # on the distance from V to the optimal values
    sweep_count = 0
    while sweep_count < MAX_SWEEPS:
        extra_sweep_count = int(sweep_count * MAX_EXTRA_SWEEP_FRACTION)
        batch_size = min(1 + extra_sweep_count, MAX_SWEEPS_PER_TEST)
        for _ in range(batch_size - 1):
            sweep_blocks(blocks, V)
        previous_V = V.copy()
        sweep_blocks(blocks, V)
        sweep_count += batch_size

        # The convergence test. A sweep is a γ-contraction, so all later changes sum
        # to at most residual × (γ + γ² + ...).
        residual = abs(V - previous_V).max()
        residual_bound = residual * gamma / (1 - gamma)
        has_stalled = residual_bound >= error_bound
        if has_stalled and residual < ROUNDING_RTOL * abs(V).max():
            return ConvergedValues(V, sweep_count)  # the limit of float precision
        # Each sweep also shrinks the previous bound by γ, whatever the rounding error.
        error_bound = min(residual_bound, error_bound * gamma**batch_size)
        if error_bound < VALUE_TOLERANCE:
            return ConvergedValues(V, sweep_count)
    raise InvalidInputError(NOT_CONVERGED)


def sweep_blocks(blocks: list[Block], V: np.ndarray) -> None:
    """Update V in place, one block after another."""
    for model, discounts, indices in blocks:
        Q = compute_backup(model, V, discounts)
        np.maximum.reduce(Q, out=V[indices])  # Q.max(axis=0), with less overhead


def compute_model_distances(model: Model) -> np.ndarray:
    """Return each state's distance to END, with every successor counted as an edge."""
    states = np.flatnonzero(model.is_nonterminal)
    targets = model.successors.take(states, axis=-1)
    sources = np.broadcast_to(states, targets.shape)
    return compute_terminal_distances(
        sources.ravel(), targets.ravel(), model.num_states
    )


def partition_states(model: Model, distances: np.ndarray) -> list[np.ndarray]:
    """Return the nonterminal states of each block. Some blocks may be empty."""
    states = np.flatnonzero(model.is_nonterminal)
    block_count = count_blocks(distances[states], model.num_states)
    block_of = distances[states] % block_count
    return [states[block_of == block] for block in range(block_count)]


def count_blocks(distances: np.ndarray, num_states: int) -> int:
    """Return more blocks for a model with more states, or with longer paths."""
    has_path = distances <= num_states
    max_distance = distances[has_path].max(initial=0)
    size = len(distances) / STATE_COUNT_SCALE + max_distance / DISTANCE_SCALE
    return 1 + int(np.sqrt(size))


def make_block(
    model: Model, states: np.ndarray, index_of: np.ndarray, gamma: float
) -> Block:
    """Return the block of `states`, with its self-transitions eliminated."""
    legal = model.legal.take(states, axis=-1)
    used_actions = np.any(legal, axis=1)  # most blocks of a grid have no exit action
    submodel = model.select(used_actions, states)

    # With a self-transition of probability p, as into a wall, Q = R + γ (p Q + rest).
    # Sweeps approach that Q slowly, so solve for it: Q = (R + γ rest) / (1 - γ p).
    # Redirecting self-transitions to END, whose value is 0, leaves only the rest.
    is_self_transition = submodel.successors == states
    self_probability = submodel.compute_expectation(is_self_transition.astype(float))
    scale = 1 / (1 - gamma * self_probability)
    successors = np.where(is_self_transition, END, index_of[submodel.successors])
    rewards = submodel.rewards * scale
    submodel = replace(submodel, successors=successors, rewards=rewards)

    start = index_of[states[0]]
    return Block(submodel, gamma * scale, slice(start, start + len(states)))


def estimate_initial_values(
    model: Model, states: np.ndarray, distances: np.ndarray, gamma: float
) -> np.ndarray:
    """Return a low initial V for `states`, because overestimates decay slowly.

    It is min(best_reward, recurring_reward) / (1 - γ), the return from receiving that
    reward at every step. With a living reward of -1 and γ = 0.9, open cells start at
    -10. It need not be a lower bound, because the sweeps converge from any V.
    """
    best_reward = model.rewards.max(axis=0)[states]
    cannot_terminate_now = distances[states] != 1
    recurring_reward = 0.0  # or a positive reward that all such states can receive
    if cannot_terminate_now.any():
        recurring_reward = max(best_reward[cannot_terminate_now].min(), 0)
    return np.minimum(best_reward, recurring_reward) / (1 - gamma)
