import gymnasium as gym
import numpy as np
import pytest
from gymnasium import wrappers
from support.planning_envs import make_deterministic, make_env
from support.reference import (
    NoCaveWrapper,
    StepRecorder,
    list_legal_actions,
    make_toy_text_env,
)

from mordor_env import RIGHT, UP, MordorEnv
from mordor_lab import GridWorld, value_iteration


def test_editing_P_changes_solution():
    env = MordorEnv()
    assert value_iteration(env).policy[env.start] == UP

    cave = env.start + 1
    env.P[env.start][RIGHT] = make_deterministic(cave, reward=5000, done=True)
    solution = value_iteration(env)
    assert solution.policy[env.start] == RIGHT
    assert solution.V[env.start] == pytest.approx(5000)


def test_wrapper_P_with_arbitrary_terminal_successors():
    stochastic = [(0.5, -1, 4, True), (0.5, 0, 0, False)]
    terminating = make_deterministic(None, reward=1, done=True)
    env = StepRecorder(gym.make("Blackjack-v1"))
    env.P = [[stochastic, terminating]]
    V = value_iteration(wrappers.TimeLimit(env, 9), 0.5).V
    assert V == pytest.approx([2 / 0.75])  # from V = 0.5 × 4 + 0.5 × 0.5 × V


def test_action_missing_from_P_is_illegal():
    P = {0: {1: make_deterministic(0, reward=-3, done=True)}}
    assert value_iteration(make_env(P)).Q.tolist() == [[-np.inf, -3]]


def test_uses_taxi_mask():
    taxi = make_toy_text_env("Taxi")
    Q = value_iteration(taxi).Q
    legal = [np.flatnonzero(row > -np.inf).tolist() for row in Q]
    assert legal == list_legal_actions(taxi)


def test_uses_stricter_wrapper_mask():
    mordor = MordorEnv()
    assert value_iteration(NoCaveWrapper(mordor)).Q[mordor.start, RIGHT] == -np.inf


def test_uses_overridden_gridworld_mask():
    class NeverRight(GridWorld):
        def action_mask(self, state):
            mask = super().action_mask(state)
            mask[RIGHT] = 0
            return mask

    assert value_iteration(NeverRight("S 1", noise=0)).V == pytest.approx([0, 1])


@pytest.mark.parametrize(
    ("env", "message"),
    [
        (gym.make("CartPole-v1"), "no model"),
        (wrappers.TransformReward(GridWorld(), abs), "TransformReward"),
        (StepRecorder(GridWorld()), "Recorder .* env.unwrapped"),
    ],
)
def test_rejects_env_without_reliable_P(env, message):
    with pytest.raises(ValueError, match=message):
        value_iteration(env)


@pytest.mark.parametrize(
    ("transitions", "message"),
    [
        ([(0.5, 0, 0, False)], r"P\[0\]\[0\] must sum to 1"),
        ([(-0.1, 0, 0, False), (1.1, 0, 0, False)], "none negative"),
        (make_deterministic(1), r"states from 0 to 0, but P\[0\]\[0\] has \[1.0, 1.0"),
        (make_deterministic(-1), "states from 0 to 0"),
        (make_deterministic(0, reward=np.nan), "finite numbers"),
        ([], "must be a list of"),
    ],
)
def test_rejects_invalid_P(transitions, message):
    with pytest.raises(ValueError, match=message):
        value_iteration(make_env([[transitions]]))


@pytest.mark.parametrize(
    "env",
    [make_toy_text_env("FrozenLake"), MordorEnv(), GridWorld(living_reward=-1)],
)
def test_P_gives_same_values_as_env(env):
    expected = value_iteration(env).V
    assert value_iteration(env.unwrapped.P).V == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    "P",
    [
        pytest.param([[[0.5, 0.5]], [[0, 1]]], id="matrices as lists"),
        pytest.param(np.full((4, 2, 4), 0.25), id="matrices as an array"),
        pytest.param({"a": {0: make_deterministic("a")}}, id="named states"),
        pytest.param({(0, 0): [make_deterministic((0, 0))]}, id="tuple states"),
        pytest.param([{"up": make_deterministic(0)}], id="named actions"),
        pytest.param([{-1: make_deterministic(0)}], id="negative action"),
        pytest.param([[[(1, 0, 0)]]], id="no terminated flag"),
        pytest.param({}, id="empty"),
        pytest.param("book", id="layout name"),
    ],
)
def test_error_states_expected_format_of_P(P):
    for env in (P, make_env(P)):
        with pytest.raises(ValueError, match=r"list of \(probability, next_state, "):
            value_iteration(env)
