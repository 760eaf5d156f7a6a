import gymnasium as gym
import numpy as np
import pytest
from support.reference import make_toy_text_env

from mordor import q_learning
from mordor_env import UP, MordorEnv
from mordor_lab import GridWorld, evaluate_policy, value_iteration


@pytest.mark.parametrize(
    ("layout", "value"),
    [
        ("book", 0.4907),
        ("bridge", -17.28),
        ("discount", 2.9289),
        ("cliff", 4.375),
        ("maze", 0.2899),
    ],
)
def test_start_values_of_berkeleys_grids(layout, value):
    env = GridWorld(layout)
    assert value_iteration(env).V[env.start] == pytest.approx(value, abs=5e-5)


def test_cliff_walking_value_is_thirteen_step_return():
    start = 36
    V = value_iteration(make_toy_text_env("CliffWalking")).V
    assert V[start] == pytest.approx(-sum(0.9**step for step in range(13)))


def test_max_taxi_value_is_dropoff_reward():
    assert value_iteration(make_toy_text_env("Taxi")).V.max() == 20


def test_frozen_lake_success_probability():
    assert value_iteration(make_toy_text_env("FrozenLake"), 1).V[0] == pytest.approx(
        14 / 17
    )


def test_mordors_exact_values():
    V = value_iteration(gym.make("Mordor-v0")).V
    expected = [1722.4, 0, 1100.9, 0, 1275.4]
    assert V[[0, 2, 12, 13, 15]] == pytest.approx(expected, abs=0.05)


def test_q_learning_slightly_underestimates_exact_values():
    env = MordorEnv()
    exact = value_iteration(env).V
    learned = []
    for seed in range(5):
        _, policy, values = q_learning(10_000, [10_000], env=env, seed=seed)
        assert evaluate_policy(env, policy)[env.start] > 0.99 * exact[env.start]
        learned.append(values[0])
    mean = np.mean(learned, axis=0)
    assert mean == pytest.approx(exact, rel=0.15)
    assert mean[env.start] < exact[env.start]


def test_error_names_invalid_argument():
    env = GridWorld("S")
    with pytest.raises(ValueError, match="gamma must"):
        value_iteration(env, gamma=1.5)
    with pytest.raises(ValueError, match="gamma must"):
        evaluate_policy(env, [UP], gamma=1.5)
    with pytest.raises(ValueError, match="iterations must"):
        value_iteration(env, iterations=-1)
