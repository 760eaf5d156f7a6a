from itertools import accumulate

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.planning_envs import (
    convert_to_toy_text,
    make_deterministic,
    make_two_state_cycle,
    solve_linear,
)
from support.reference import make_toy_text_env

from mordor import q_learning
from mordor_env import LEFT, RIGHT, UP, MordorEnv
from mordor_lab import GridWorld, evaluate_policy, value_iteration
from mordor_lab.gridworld.env import EXIT


def test_values_match_manual_calculation():
    env = GridWorld("-1 S . 1 #", noise=0)
    V = evaluate_policy(env, [EXIT, LEFT, RIGHT, EXIT, -1], gamma=0.5)
    assert V == pytest.approx([-1, -0.5, 0.5, 1, 0], abs=1e-6)


def test_uniform_policy_matches_sutton_and_barto():
    grid = GridWorld("0S..\n....\n....\n...0", noise=0, living_reward=-1)
    probabilities = grid.masks / grid.masks.sum(axis=1, keepdims=True)
    for env in (grid, convert_to_toy_text(grid)):
        top_row = evaluate_policy(env, probabilities, 1)[:4]
        assert top_row == pytest.approx([0, -14, -20, -22])


def test_suboptimal_policy_matches_linear_solve():
    lake = make_toy_text_env("FrozenLake")
    policy = np.arange(16) % 4
    policy_values = solve_linear(lake.unwrapped.P, policy, 0.9)
    assert evaluate_policy(lake, policy) == pytest.approx(policy_values, abs=1e-6)


@pytest.mark.parametrize(
    ("layout", "policy", "message"),
    [
        ("S 1", [UP], r"needs shape \(2,\) or \(2, 5\)"),
        ("S 1", [UP, UP], r"policy\[1\] is 0, but only actions \[4\] are legal"),
        ("S 1", [-1, EXIT], r"policy\[0\] is -1"),
        ("S", [[1, 0, 0, 0, 1]], "legal in state 0"),
        ("S", [[2, -1, 0, 0, 0]], "probabilities that sum to 1"),
        ("S", [[0.5, 0, 0, 0, 0]], "probabilities that sum to 1"),
    ],
)
def test_rejects_invalid_policy(layout, policy, message):
    with pytest.raises(ValueError, match=message):
        evaluate_policy(GridWorld(layout), policy)


def test_uniform_policy_on_taxi_needs_P_without_the_mask():
    taxi = make_toy_text_env("Taxi").unwrapped
    uniform = np.full((500, 6), 1 / 6)
    with pytest.raises(ValueError, match="action_mask .* pass env.unwrapped.P"):
        evaluate_policy(taxi, uniform, 0.99)
    V = evaluate_policy(taxi.P, uniform, 0.99)
    assert V @ taxi.initial_state_distrib == pytest.approx(-384.804, abs=5e-4)


@pytest.mark.parametrize("env", [MordorEnv(), GridWorld("book", living_reward=-1)])
def test_P_accepts_minus_one_in_terminal_states(env):
    policy = value_iteration(env).policy
    assert -1 in policy
    expected = solve_linear(env.P, policy, 0.9)
    assert evaluate_policy(env.P, policy) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(("reward", "expected"), [(-1, -np.inf), (0, 0), (1, np.inf)])
def test_undiscounted_loop_affects_only_its_own_state(reward, expected):
    env = GridWorld("S . 1", noise=0, living_reward=reward)
    V = evaluate_policy(env, [LEFT, RIGHT, EXIT], 1)
    assert V.tolist() == [expected, reward + 1, 1]


def test_undiscounted_value_of_learned_cliff_walking_policy():
    env = make_toy_text_env("CliffWalking")
    _, policy, _ = q_learning(300, [], 1, 0.1, env=env, alpha=0.5, seed=0)
    V = evaluate_policy(env, policy, 1)
    assert V[36] == -13 and V.min() == -np.inf


def test_undiscounted_value_of_learned_taxi_policy():
    env = make_toy_text_env("Taxi")
    _, policy, _ = q_learning(3000, [], 0.99, 0.5, env=env, alpha=1, seed=0)
    V = evaluate_policy(env, policy, 1)
    is_initial = env.unwrapped.initial_state_distrib > 0
    assert V[is_initial].mean() == pytest.approx(7.93) and V.min() == -np.inf


def test_undiscounted_loops_of_both_signs_are_undefined_only_if_both_reachable():
    P = [[make_deterministic(0, reward=1)], [make_deterministic(1, reward=-5)]]
    assert evaluate_policy(P, [0, 0], 1).tolist() == [np.inf, -np.inf]
    P.append([[(0.5, 0, 0, False), (0.5, 1, 0, False)]])
    with pytest.raises(ValueError, match="state 2 is undefined"):
        evaluate_policy(P, [0, 0, 0], 1)


@given(st.integers(0, 2**32))
def test_undiscounted_values_match_long_horizon_returns(seed):
    rng = np.random.default_rng(seed)
    size = 8  # the last state is absorbing
    T = np.zeros((size, size))
    for state in range(size - 1):
        T[state, rng.integers(size)] += 0.5
        T[state, rng.choice([T[state].argmax(), rng.integers(size)])] += 0.5
    T[-1, -1] = 1
    R = np.append(rng.normal(size=size - 1) * rng.integers(2, size=size - 1), 0)
    P = [[[(p, t, R[s], False) for t, p in enumerate(T[s])]] for s in range(size)]

    # 840 is a multiple of every possible period.
    powers = list(accumulate([np.eye(size)] + [T] * 5 * 840, np.matmul))
    limiting_distribution = np.mean(powers[-840:], axis=0)
    gain = limiting_distribution @ R
    is_reached = limiting_distribution > 1e-9
    is_increasing = (is_reached & (gain > 1e-9)).any(axis=1)
    is_decreasing = (is_reached & (gain < -1e-9)).any(axis=1)
    if (is_increasing & is_decreasing).any():
        with pytest.raises(ValueError, match="undefined"):
            evaluate_policy(P, [0] * size, 1)
    else:
        expected = np.sum(powers, axis=0) @ R
        expected[is_increasing] = np.inf
        expected[is_decreasing] = -np.inf
        assert evaluate_policy(P, [0] * size, 1) == pytest.approx(expected, abs=1e-6)


def test_undiscounted_oscillating_return_is_undefined():
    with pytest.raises(ValueError, match="state 0 oscillates"):
        evaluate_policy(make_two_state_cycle(1, -1), [0, 0], 1)
