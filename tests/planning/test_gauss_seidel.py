import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.planning_envs import (
    generate_grids,
    make_deterministic,
    make_env,
    make_two_state_cycle,
    solve_linear,
)
from support.reference import make_winding_layout

from mordor_lab import GridWorld, evaluate_policy, value_iteration
from mordor_lab.planning import gauss_seidel


def match_within_tolerance(expected):
    return pytest.approx(expected, abs=1e-6)


def make_random_table(seed, size):
    """Return a P with two actions of two transitions each, of which 1% terminate."""
    rng = np.random.default_rng(seed)

    def sample_transition():
        done = rng.random() < 0.01
        return 0.5, rng.integers(size), rng.normal(), done

    return [
        {
            0: [sample_transition(), sample_transition()],
            1: [sample_transition(), sample_transition()],
        }
        for _ in range(size)
    ]


@given(generate_grids(), st.sampled_from([0, 0.5, 0.9, 0.99]))
def test_values_converge_within_tolerance(env, gamma):
    solution = value_iteration(env, gamma)
    policy_values = solve_linear(env.P, solution.policy, gamma)
    best = value_iteration(env, gamma, iterations=3000).V
    assert solution.V == match_within_tolerance(policy_values)
    assert solution.V == match_within_tolerance(best)
    assert evaluate_policy(env, solution.policy, gamma) == match_within_tolerance(
        policy_values
    )


@pytest.mark.parametrize("gamma", [0, 0.5, 0.99])
@pytest.mark.parametrize("seed", range(5))
def test_large_random_models_match_linear_algebra(seed, gamma):
    env = make_env(make_random_table(seed, size=300))  # enough for more than one block
    Q, policy, V, _ = value_iteration(env, gamma)
    policy_values = solve_linear(env.P, policy, gamma)
    assert V == match_within_tolerance(policy_values)
    assert V == match_within_tolerance(Q.max(axis=1))
    assert evaluate_policy(env, policy, gamma) == match_within_tolerance(policy_values)


def test_long_corridor_converges_in_few_sweeps():
    env = GridWorld(make_winding_layout(41))  # the exit is 880 steps from the start
    solution = value_iteration(env, 0.99)
    plain = value_iteration(env, 0.99, iterations=2000)
    assert solution.V == match_within_tolerance(plain.V)
    assert solution.iterations < 200


def test_small_residual_alone_is_not_convergence():
    # No sweep changes V by more than 1e-7, but the changes add up to 500 times that.
    V = value_iteration(make_two_state_cycle(1e-7, 0), 0.999).V
    assert V[0] == match_within_tolerance(1e-7 / (1 - 0.999**2))


def test_zero_reward_loop_beats_reward_followed_by_larger_penalty():
    P = [
        [make_deterministic(1)],
        [make_deterministic(0), make_deterministic(2, reward=1)],
        [make_deterministic(2, reward=-2, done=True)],
    ]
    assert value_iteration(make_env(P)).V == match_within_tolerance([0, 0, -2])


def test_exceeding_max_sweeps_raises(monkeypatch):
    monkeypatch.setattr(gauss_seidel, "MAX_SWEEPS", 100)
    with pytest.raises(ValueError, match="did not converge"):
        value_iteration(make_two_state_cycle(1, 0), 0.999)
