import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.reference import (
    SingleStateEnv,
    StepRecorder,
    list_legal_actions,
    replay_updates,
)

from mordor_env import LEFT, RIGHT, MordorEnv
from mordor_lab import GridWorld, approximate_q_learning, play

EXIT = 4


def extract_one_hot_features(state, action):
    """Return one indicator feature per state-action pair."""
    return {(state, action): 1}


def make_constant_features(vector):
    """Return a feature extractor that gives `vector` for every action."""

    def extract_features(observation, action):
        return vector

    return extract_features


@given(st.floats(0, 1), st.floats(0, 1), st.floats(0.01, 1), st.integers(0, 1000))
def test_one_hot_features_match_tabular_q_learning(gamma, epsilon, alpha, seed):
    env = StepRecorder(MordorEnv(0.3))
    settings = {"gamma": gamma, "epsilon": epsilon, "alpha": alpha, "seed": seed}
    weights = approximate_q_learning(
        env, extract_one_hot_features, 20, max_steps=15, **settings
    )
    learned_Q = np.zeros((16, 4))
    for (state, action), weight in weights.items():
        learned_Q[state, action] = weight

    legal_actions = list_legal_actions(env)
    expected_Q, _ = replay_updates(env.steps, legal_actions, 4, gamma, alpha)
    assert learned_Q == pytest.approx(expected_Q, abs=1e-9)
    assert all(action in legal_actions[state] for state, action, *_ in env.steps)


@pytest.mark.parametrize(
    ("end_flags", "expected"),
    [
        ({"truncated": True}, {"a": 1.75, "b": 3.5}),
        ({}, {"a": 1.75, "b": 3.5}),
        ({"terminated": True, "truncated": True}, {"a": 1.5, "b": 3}),
    ],
)
def test_two_updates_match_worked_example(end_flags, expected):
    # The first TD error is 10, which gives weights (1, 2) and Q = 5. The second is
    # 10 + 0.5 * 5 - 5, or 10 - 5 if the next state is terminal.
    env = SingleStateEnv([10], **end_flags)
    features = make_constant_features({"a": 1, "b": 2})
    weights = approximate_q_learning(
        env, features, 2, gamma=0.5, alpha=0.1, max_steps=1
    )
    assert weights == pytest.approx(expected)


def test_weights_generalize_to_unvisited_states():
    def extract_features(state, action):
        direction = (action == RIGHT) - (action == LEFT)
        return {"direction": direction, "is_exit": action == EXIT}

    training_env = StepRecorder(GridWorld("S . 1", noise=0))
    weights = approximate_q_learning(training_env, extract_features, 30, seed=0)
    evaluation_env = GridWorld(". . . . . S . . . . 1", noise=0, living_reward=-1)
    assert max(state for state, *_ in training_env.steps) < evaluation_env.start
    results = play(evaluation_env, extract_features, weights, 3, seed=0)
    assert [result.score for result in results] == [-4, -4, -4]


@pytest.mark.parametrize(
    ("rewards", "epsilon", "expected_fraction"), [([0, 0], 0, 0.5), ([1, -1], 0.4, 0.2)]
)
def test_tie_breaking_and_exploration_are_uniformly_random(
    rewards, epsilon, expected_fraction
):
    env = StepRecorder(SingleStateEnv(rewards))
    approximate_q_learning(
        env,
        extract_one_hot_features,
        1,
        gamma=0,
        epsilon=epsilon,
        seed=0,
        max_steps=3000,
    )
    actions = [action for state, action, *_ in env.steps]
    assert len(actions) == 3000
    assert np.mean(actions) == pytest.approx(expected_fraction, abs=0.03)


def test_play_seeds_the_env_once():
    env = StepRecorder(MordorEnv(0.5))
    play(env, extract_one_hot_features, {(12, RIGHT): 1}, 20, seed=0, max_steps=1)
    next_states = {next_state for *_, next_state, terminated in env.steps}
    assert next_states == {8, 13}


def test_training_seeds_the_env_once():
    env = StepRecorder(gym.make("CartPole-v1"))  # its initial state is random
    approximate_q_learning(env, make_constant_features({}), 2, seed=0, max_steps=1)
    first, second = [start.tolist() for start, *_ in env.steps]
    assert first != second


def train_cart_pole(seed=None):
    """Return the weights after three CartPole episodes."""

    def extract_features(observation, action):
        position, velocity, angle, angular_velocity = observation
        return {"signed_angle": angle * (2 * action - 1), "bias": 0.1}

    return approximate_q_learning(
        gym.make("CartPole-v1"), extract_features, 3, seed=seed
    )


def test_array_observations_give_python_float_weights():
    weights = train_cart_pole(seed=0)
    assert [type(weight) for weight in weights.values()] == [float, float]


def test_seed_makes_training_reproducible():
    assert train_cart_pole(seed=1) == train_cart_pole(seed=1)
    assert train_cart_pole(seed=1) != train_cart_pole(seed=2)


def test_numpy_global_seed_makes_unseeded_training_reproducible():
    np.random.seed(0)
    first = train_cart_pole()
    assert train_cart_pole() != first
    np.random.seed(0)
    assert train_cart_pole() == first


def test_action_space_may_have_a_nonzero_start():
    env = SingleStateEnv({-1: 1, 0: 0}, terminated=True)
    env.action_space = gym.spaces.Discrete(2, start=-1)
    weights = approximate_q_learning(
        env, extract_one_hot_features, 20, epsilon=1, alpha=1, seed=0
    )
    assert weights == {(0, -1): 1, (0, 0): 0}


@pytest.mark.parametrize("end_flags", [{"terminated": True}, {"truncated": True}])
def test_episode_ends_on_termination_or_truncation(end_flags):
    env = StepRecorder(SingleStateEnv([2], **end_flags))
    approximate_q_learning(env, extract_one_hot_features, 2, seed=0)
    results = play(env, extract_one_hot_features, {}, 2, seed=0)
    assert [len(episode) for episode in env.episodes] == [1, 1, 1, 1]
    assert [result.score for result in results] == [2, 2]


def test_episode_ends_when_no_action_is_legal():
    env = SingleStateEnv([2], action_mask=[0])
    assert approximate_q_learning(env, extract_one_hot_features, 1, seed=0) == {}
    [result] = play(env, extract_one_hot_features, {}, 1, seed=0)
    assert result.score == 0


@pytest.mark.parametrize(
    ("feature_value", "num_episodes"), [(10, 30), (1e308, 1), (np.nan, 1), (np.inf, 1)]
)
def test_diverging_weights_raise_value_error(feature_value, num_episodes):
    env = SingleStateEnv([100], terminated=True)
    with pytest.raises(ValueError, match="lower alpha, or scale the features"):
        approximate_q_learning(
            env, make_constant_features({"x": feature_value}), num_episodes, seed=0
        )


@pytest.mark.parametrize("reward", [np.nan, np.inf, -np.inf, None])
def test_nonfinite_reward_error_shows_the_reward(reward):
    env = SingleStateEnv([reward], terminated=True)
    message = f"reward that is not a finite number: {reward}"
    with pytest.raises(ValueError, match=message):
        approximate_q_learning(env, extract_one_hot_features, 1, seed=0)
    with pytest.raises(ValueError, match=message):
        play(env, extract_one_hot_features, {}, 1, seed=0)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("num_episodes", 1.5),
        ("gamma", 2),
        ("epsilon", np.nan),
        ("alpha", 0),
        ("seed", -1),
        ("max_steps", 0),
        ("env", gym.make("Pendulum-v1")),
    ],
)
def test_invalid_argument_error_names_the_parameter(name, value):
    arguments = {
        "env": MordorEnv(),
        "features": extract_one_hot_features,
        "num_episodes": 1,
    }
    arguments[name] = value
    with pytest.raises(ValueError, match=f"^{name} "):
        approximate_q_learning(**arguments)
