from abc import abstractmethod

import gymnasium as gym
import pytest
from gymnasium.envs.toy_text import FrozenLakeEnv
from support.planning_envs import make_deterministic

from mordor_env import MordorEnv, TabularEnv
from mordor_lab import GridWorld, evaluate_policy, value_iteration

LAKE = ["HHH", "HSG", "HHH"]
START = 4
# The best action reaches the goal with probability 1/3, and otherwise a hole.
VALUE_WITH_PENALTY = 1 / 3 - 10 * 2 / 3


class PenaltyMixin:
    def step(self, action):
        state, reward, terminated, truncated, info = super().step(action)
        if terminated and reward == 0:
            reward = -10
        return state, reward, terminated, truncated, info


class PenaltyLake(PenaltyMixin, FrozenLakeEnv):
    def __init__(self, desc):
        super().__init__(desc=desc)
        P = self.P  # the name of a variable must not matter
        self.state_count = len(P)


def add_penalty(P):
    penalized = dict(P)
    penalized[START] = {
        action: [(p, state, reward or -10, done) for p, state, reward, done in row]
        for action, row in P[START].items()
    }
    return penalized


@pytest.mark.parametrize("wrap", [lambda env: env, gym.wrappers.OrderEnforcing])
def test_overridden_step_is_rejected_with_class_name(wrap):
    env = wrap(PenaltyLake(desc=LAKE))
    message = "PenaltyLake overrides step.* env.unwrapped.P.* drops any action mask"
    with pytest.raises(ValueError, match=message):
        value_iteration(env)
    with pytest.raises(ValueError, match=message):
        evaluate_policy(env, [0] * 9)


@pytest.mark.parametrize("base", [MordorEnv, GridWorld])
def test_overridden_step_is_rejected_on_our_envs(base):
    env = type("Custom", (PenaltyMixin, base), {})()
    with pytest.raises(ValueError, match="Custom overrides step"):
        value_iteration(env)


@pytest.mark.parametrize("env", [MordorEnv(), gym.Wrapper(MordorEnv())])
def test_step_replaced_on_instance_is_rejected(env):
    env.step = lambda action: (0, 1, True, False, {})
    with pytest.raises(ValueError, match="env.unwrapped"):
        value_iteration(env)


def test_subclass_that_edits_P_and_keeps_step_is_accepted():
    class EditedLake(FrozenLakeEnv):
        def __init__(self):
            super().__init__(desc=LAKE)
            self.P.update(add_penalty(self.P))

    assert value_iteration(EditedLake()).V[START] == pytest.approx(VALUE_WITH_PENALTY)


def test_subclass_with_own_P_and_step_must_pass_P():
    class ConsistentLake(PenaltyLake):
        def __init__(self):
            super().__init__(desc=LAKE)
            self.P = add_penalty(self.P)

    with pytest.raises(ValueError, match="ConsistentLake overrides step"):
        value_iteration(ConsistentLake())
    V = value_iteration(ConsistentLake().unwrapped.P).V
    assert V[START] == pytest.approx(VALUE_WITH_PENALTY)


def test_subclass_that_passes_own_P_to_base_is_rejected():
    class OneState(PenaltyMixin, TabularEnv):
        def __init__(self):
            P = {0: {0: make_deterministic(0, reward=3, done=True)}}
            super().__init__([["Start"]], P, [[1]], None)

    with pytest.raises(ValueError, match="OneState overrides step"):
        value_iteration(OneState())


@pytest.mark.parametrize("abstract_step", [gym.Env.step, abstractmethod(lambda: None)])
def test_implementing_abstract_step_is_accepted(abstract_step):
    class AbstractEnv(gym.Env):
        P = [[make_deterministic(0, reward=3, done=True)]]
        step = abstract_step

    class ConcreteEnv(AbstractEnv):
        def step(self, action):
            return 0, 3, True, False, {}

    assert value_iteration(ConcreteEnv()).V.tolist() == [3]
