import numpy as np
import pytest

from mordor_env import LEFT, RIGHT
from mordor_lab import GridWorld, value_iteration
from mordor_lab.experiments.tuning import (
    GridParameters,
    find_max_crossing_noise,
    select_robust_parameters,
)


@pytest.mark.parametrize(
    ("extra_noise", "expected_action"), [(0, RIGHT), (0.0001, LEFT)]
)
def test_crossing_is_optimal_only_up_to_max_noise(extra_noise, expected_action):
    env = GridWorld("bridge", find_max_crossing_noise(0.9) + extra_noise)
    assert value_iteration(env, 0.9).policy[env.start] == expected_action


def test_selected_parameters_are_at_center_of_region():
    is_match = np.zeros((4, 31, 50), dtype=bool)
    is_match[0, 0, 0] = True  # an isolated point
    is_match[1, 6:15, 21:30] = True
    expected = GridParameters(discount=0.5, noise=0.2, living_reward=-1)
    assert select_robust_parameters(is_match) == expected
