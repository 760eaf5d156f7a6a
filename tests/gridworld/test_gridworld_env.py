import numpy as np
import pytest

from mordor import q_learning
from mordor_env import LEFT, RIGHT, UP
from mordor_lab import GridWorld, value_iteration
from mordor_lab.gridworld.env import EXIT


def test_noise_is_perpendicular_and_walls_cause_self_transitions():
    P = GridWorld("book", noise=0.2, living_reward=-0.04).P
    assert P[6][UP] == (
        (0.8, 2, -0.04, False),
        (0.1, 6, -0.04, False),
        (0.1, 7, -0.04, False),
    )
    assert P[8][LEFT] == (
        (0.1, 4, -0.04, False),
        (0.1, 8, -0.04, False),
        (0.8, 8, -0.04, False),
    )


def test_action_masks_of_open_exit_and_wall_cells():
    env = GridWorld("S 2.5 #")
    assert env.action_mask(0).tolist() == [1, 1, 1, 1, 0]
    assert env.action_mask(1).tolist() == [0, 0, 0, 0, 1]
    assert env.action_mask(2).tolist() == [0, 0, 0, 0, 0]


def test_exit_reward_is_given_by_the_exit_action():
    env = GridWorld("S 2.5 #", noise=0, living_reward=-1)
    env.reset()
    # Each tuple is (next state, reward, terminated).
    assert env.step(EXIT)[:3] == (0, 0, False)
    assert env.step(RIGHT)[:3] == (1, -1, False)
    assert env.step(EXIT)[:3] == (1, 2.5, True)


def test_q_learning_converges_to_exact_values_without_noise():
    env = GridWorld("book", noise=0)
    _, _, values = q_learning(
        500, [500], env=env, alpha=1, epsilon_decay=1, random_ties=True, seed=0
    )
    assert values[0] == pytest.approx(value_iteration(env).V)


@pytest.mark.parametrize(("name", "value"), [("noise", 1.5), ("living_reward", np.nan)])
def test_invalid_argument_error_names_the_parameter(name, value):
    with pytest.raises(ValueError, match=name):
        GridWorld(**{name: value})
