"""Value iteration and policy evaluation. The Bellman backup is in bellman.py."""

from typing import NamedTuple

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike

from mordor_env import validate_fraction, validate_integer
from mordor_lab.planning import gauss_seidel, undiscounted
from mordor_lab.planning.bellman import compute_backup, run_sweeps
from mordor_lab.planning.model import END, Model
from mordor_lab.planning.model_loader import Table, load_model
from mordor_lab.planning.policy_evaluation import (
    build_policy_model,
    evaluate_undiscounted,
    parse_policy,
)
from mordor_lab.planning.tie_breaking import select_greedy_policy


class Solution(NamedTuple):
    """The result of value iteration.

    Attributes:
        Q: By [state, action], a one-step lookahead from V; -inf where illegal.
        policy: By state, greedy in Q; -1 where no action is legal.
        V: By state; 0 where no action is legal.
        iterations: The number of sweeps.
    """

    Q: np.ndarray
    policy: np.ndarray
    V: np.ndarray
    iterations: int


def value_iteration(
    env: gym.Env | Table, gamma: float = 0.9, *, iterations: int | None = None
) -> Solution:
    """Compute the optimal values and policy from a transition model.

    The policy is greedy in Q to within 1e-6. Among actions that close, it takes one
    that leads to a terminal state wherever that is better than looping, however far
    away it is. With `iterations` and γ < 1, ties simply go to the lowest action.

    Args:
        env: An env with a transition model, `P[state][action]`, or P itself.
        gamma: The discount factor, γ.
        iterations: The exact number of synchronous sweeps to make from V = 0. Without
            it, V converges to within 1e-6 for γ < 1. At γ = 1 the sweeps continue
            until V stops changing, and the policy attains that V.

    Returns:
        Q, the policy, V and the number of sweeps.

    Raises:
        ValueError: If an argument or the model is invalid, or V does not converge.
    """
    gamma = validate_fraction("gamma", gamma)
    model = load_model(env)
    if iterations is not None:
        sweep_count = validate_integer("iterations", iterations)
        return solve_finite_horizon(model, gamma, sweep_count)
    if gamma == 1:
        return solve_undiscounted(model)
    V, sweep_count = gauss_seidel.solve_values(model, gamma)
    Q = compute_backup(model, V, gamma)
    policy = select_greedy_policy(model, Q, gamma)
    return make_solution(model, Q, policy.actions, V, sweep_count)


def evaluate_policy(
    env: gym.Env | Table, policy: ArrayLike, gamma: float = 0.9
) -> np.ndarray:
    """Compute the expected return of a policy from each state.

    Args:
        env: An env with a transition model, `P[state][action]`, or P itself.
        policy: An action for each state, or probabilities by [state, action].
        gamma: The discount factor, γ.

    Returns:
        The policy's value in each state. At γ = 1 it is -inf or +inf where the return
        diverges.

    Raises:
        ValueError: If an argument or the model is invalid, or, at γ = 1, if a value is
            undefined: the return oscillates, or may diverge in either direction.
    """
    gamma = validate_fraction("gamma", gamma)
    model = load_model(env)
    policy_model = build_policy_model(model, parse_policy(model, policy))
    if gamma < 1:
        return gauss_seidel.solve_values(policy_model, gamma).V[:END]
    return evaluate_undiscounted(policy_model)


def solve_finite_horizon(model: Model, gamma: float, sweep_count: int) -> Solution:
    """Return the solution after exactly `sweep_count` synchronous sweeps."""
    V = run_sweeps(model, gamma, sweep_count)
    Q = compute_backup(model, V, gamma)
    policy = Q.argmax(axis=0)
    if gamma == 1:  # ties are so common that the lowest action would usually loop
        policy = select_greedy_policy(model, Q, gamma).actions
    return make_solution(model, Q, policy, V, sweep_count)


def solve_undiscounted(model: Model) -> Solution:
    """Return the converged solution for γ = 1."""
    V, sweep_count = undiscounted.sweep_until_converged(model)
    Q = compute_backup(model, V, gamma=1)
    policy = select_greedy_policy(model, Q, gamma=1)
    if policy.is_improper.any():
        # No policy attains this V. An early sweep overestimated a state that has a
        # zero-reward loop, and without discounting that error never decays.
        V, extra_sweep_count = undiscounted.solve_from_below(model)
        sweep_count += extra_sweep_count
        Q = compute_backup(model, V, gamma=1)
        policy = select_greedy_policy(model, Q, gamma=1)
    return make_solution(model, Q, policy.actions, V, sweep_count)


def make_solution(
    model: Model, Q: np.ndarray, policy: np.ndarray, V: np.ndarray, sweep_count: int
) -> Solution:
    """Convert the planner's arrays to the shapes that q_learning returns."""
    return Solution(
        Q=Q.T.copy(),
        policy=np.where(model.is_nonterminal, policy, -1),
        V=V[:END],
        iterations=sweep_count,
    )
