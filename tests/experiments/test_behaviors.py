import pytest

from mordor_lab import GridWorld
from mordor_lab.experiments.behaviors import classify_optimal_policy


@pytest.mark.parametrize(
    ("gamma", "noise", "living_reward", "expected"),
    [
        (0.3, 0, 0, "near exit, by the cliff"),
        (0.3, 0.2, 0, "near exit, the long way"),
        (0.9, 0, 0, "far exit, by the cliff"),
        (0.9, 0.2, 0, "far exit, the long way"),
        (0.9, 0.2, 2, "never exits"),
        (0, 0.2, 0, "depends on a tie"),
        (0.9, 0.5, -20, "jumps off the cliff"),
        (0.3, 0.5, 0, "waits for a slip"),
    ],
)
def test_optimal_policy_is_classified(gamma, noise, living_reward, expected):
    env = GridWorld("discount", noise, living_reward)
    assert classify_optimal_policy(env, gamma).value == expected
