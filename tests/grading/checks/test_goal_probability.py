import gymnasium as gym
import numpy as np
import pytest
from support import reference

from mordor_env import MordorEnv
from mordor_lab import GridWorld, compute_goal_probability, value_iteration


@pytest.mark.parametrize("slip", [0, 0.1, 0.5])
def test_goal_probability_matches_the_reference(slip):
    env = MordorEnv(slip)
    policy = value_iteration(env).policy
    expected = reference.compute_reference_goal_probability(policy, slip)
    assert compute_goal_probability(env, policy) == pytest.approx(expected)


def test_goal_probability_accepts_wrapped_env_and_list():
    policy = value_iteration(MordorEnv()).policy.tolist()
    probability = compute_goal_probability(gym.make("Mordor-v0"), policy)
    assert probability == pytest.approx(0.892, abs=5e-4)


@pytest.mark.parametrize(
    ("env", "policy", "message"),
    [
        (GridWorld(), np.zeros(12), "MordorEnv, not GridWorld"),
        (MordorEnv(), np.zeros((16, 4)), r"16 states, not shape \(16, 4\)"),
        (MordorEnv(), [0] * 15, "16 states"),
    ],
)
def test_goal_probability_rejects_invalid_input(env, policy, message):
    with pytest.raises(ValueError, match=message):
        compute_goal_probability(env, policy)
