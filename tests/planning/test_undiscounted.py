import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from support.planning_envs import generate_grids, make_two_state_cycle

from mordor_env import DOWN, LEFT
from mordor_lab import GridWorld, evaluate_policy, value_iteration
from mordor_lab.gridworld.env import EXIT
from mordor_lab.planning import undiscounted


def test_values_match_russell_and_norvig():
    V = value_iteration(GridWorld("book", living_reward=-0.04), 1).V
    published = [0.812, 0.868, 0.918, 0.705, 0.388]
    assert V[[0, 1, 2, 8, 11]] == pytest.approx(published, abs=5e-4)


def test_policy_does_not_loop_among_ties():
    env = GridWorld("discount", noise=0)
    solution = value_iteration(env, 1)
    assert solution.V[env.start] == 10
    assert evaluate_policy(env, solution.policy, 1).tolist() == solution.V.tolist()


@given(generate_grids(living_rewards=[0]))
def test_policy_attains_optimal_values(env):
    solution = value_iteration(env, 1)
    policy_values = evaluate_policy(env, solution.policy, 1)
    assert policy_values == pytest.approx(solution.V, abs=1e-6)


def test_self_loop_does_not_keep_overestimated_value():
    # Early sweeps see the +1 before the -100s. The optimal policy never leaves S.
    env = GridWorld("# -100 #\n# . -100\nS . 1\n# . -100\n# -100 #")
    assert value_iteration(env, 1, iterations=1000).V[env.start] > 0.5
    solution = value_iteration(env, 1)
    assert solution.V[env.start] == 0
    assert solution.policy[env.start] == LEFT


@pytest.mark.parametrize(
    ("env", "message"),
    [
        (GridWorld("book", living_reward=0.01), r"\+inf"),
        (GridWorld("cliff", noise=0.001, living_reward=0.1), r"\+inf"),
        (GridWorld("S 1 # .", living_reward=-1), "state 3, .* -inf"),
        (make_two_state_cycle(3, -1), r"\+inf"),
        (make_two_state_cycle(1, -1), "did not converge"),
    ],
)
def test_divergent_values_raise(monkeypatch, env, message):
    monkeypatch.setattr(undiscounted, "MAX_SWEEPS", 2000)
    with pytest.raises(ValueError, match=message):
        value_iteration(env, 1)


def test_slow_convergence_is_not_reported_as_divergence():
    # V(start) decreases for 1,000 sweeps, until the exit costs less than looping.
    env = GridWorld("S -100", noise=0, living_reward=-0.1)
    assert value_iteration(env, 1).V[0] == pytest.approx(-100.1)
    assert evaluate_policy(env, [DOWN, EXIT], 1).tolist() == [-np.inf, -100]


def test_exceeding_max_sweeps_at_gamma_one_raises(monkeypatch):
    monkeypatch.setattr(undiscounted, "MAX_SWEEPS", 100)
    with pytest.raises(ValueError, match="did not converge in"):
        value_iteration([[[(0.999, 0, 1, False), (0.001, 0, 0, True)]]], 1)


@given(st.integers(1, 99), st.integers(1, 99), st.sampled_from([1e-9, 1, 1e9]))
@example(2, 3, 1)
def test_fair_bet_has_value_zero(gain, loss, scale):
    odds = [loss / (gain + loss), gain / (gain + loss)]
    rewards = [gain * scale, -loss * scale]
    P = [[[(odds[i], 0, rewards[i], False) for i in range(2)]]]
    assert evaluate_policy(P, [0], gamma=1).tolist() == [0]
    assert value_iteration(P, gamma=1).V.tolist() == [0]
    choice = [[[(1, 0, reward, False)] for reward in rewards]]
    assert evaluate_policy(choice, [odds], gamma=1).tolist() == [0]


def test_fair_bet_on_a_random_walk_converges():
    # The stationary distribution is (0.6, 0.4), so the mean reward is 0.
    P = [[[(0.6, 0, reward, False), (0.4, 1, reward, False)]] for reward in (2, -3)]
    assert evaluate_policy(P, [0, 0], gamma=1) == pytest.approx([2, -3])


@pytest.mark.parametrize("rewards", [(-1e-12, -1e-12), (1, -1 - 2e-12)])
def test_tiny_real_reward_diverges(rewards):
    P = [[[(0.5, 0, reward, False) for reward in rewards]]]
    assert evaluate_policy(P, [0], gamma=1).tolist() == [-np.inf]
    with pytest.raises(ValueError, match="diverges to -inf"):
        value_iteration(P, gamma=1)
