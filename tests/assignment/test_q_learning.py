import subprocess
import sys
from pathlib import Path
from types import MethodType

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.wrappers import TransformAction, TransformObservation
from hypothesis import given
from hypothesis import strategies as st
from support.reference import (
    NoCaveWrapper,
    SingleStateEnv,
    StepRecorder,
    compute_reference_goal_probability,
    get_mordor_actions,
    list_legal_actions,
    make_matrix_mordor,
    make_toy_text_env,
    replay_updates,
)

import mordor
from mordor import q_learning
from mordor_env import UP, LegalActions, MordorEnv, TabularEnv
from mordor_lab import GridWorld

LEGAL = [list(get_mordor_actions(state)) for state in range(16)]


@given(
    gamma=st.floats(0, 1),
    epsilon=st.floats(0, 1),
    slip=st.floats(0, 1),
    alpha=st.none() | st.floats(0.01, 1),
    random_ties=st.booleans(),
    episodes=st.integers(0, 30),
    seed=st.integers(0, 2**70),
)
def test_recorded_steps_replay_to_the_same_tables(slip, episodes, **options):
    env, settings = (
        StepRecorder(MordorEnv(slip)),
        (LEGAL, 4, options["gamma"], options["alpha"]),
    )
    Q, policy, values = q_learning(
        episodes, range(episodes + 1), env=env, max_steps=40, **options
    )
    assert np.array_equal(Q, replay_updates(env.steps, *settings)[0])
    for k, V in enumerate(values):
        assert np.array_equal(
            V, replay_updates(sum(env.episodes[:k], []), *settings)[1]
        )
    assert all(action in LEGAL[state] for state, action, *_ in env.steps)
    for state, actions in enumerate(LEGAL):
        assert policy[state] == (
            actions[np.argmax(Q[state, actions])] if actions else -1
        )
    unwrapped_run = q_learning(
        episodes, [], env=MordorEnv(slip), max_steps=40, **options
    )
    assert np.array_equal(unwrapped_run[0], Q)


@pytest.mark.parametrize(
    ("ending", "expected"),
    [
        # Targets 1, 1 + 0.5 * 1 and 1 + 0.5 * 1.25, averaged.
        ({"truncated": True}, [1, 1.25, 1.375]),
        ({}, [1, 1.25, 1.375]),
        ({"terminated": True}, [1, 1, 1]),
        ({"terminated": True, "truncated": True}, [1, 1, 1]),
    ],
)
def test_bootstraps_through_truncation_only(ending, expected):
    values = q_learning(
        3, [1, 2, 3], 0.5, env=SingleStateEnv([1], **ending), max_steps=1
    )[2]
    assert np.ravel(values) == pytest.approx(expected)


def test_epsilon_decays_after_each_episode():
    env = StepRecorder(SingleStateEnv([1, 0]))
    q_learning(3, [], 0, 1, env=env, epsilon_decay=0.5, max_steps=3000, seed=0)
    explored = [2 * np.mean([step[1] for step in episode]) for episode in env.episodes]
    assert explored == pytest.approx([1, 0.5, 0.25], abs=0.05)


def test_default_epsilon_decay_matches_assignment():
    env = StepRecorder(SingleStateEnv([1, 0], terminated=True))
    q_learning(10_000, [], env=env, seed=0)
    explored = 2 * sum(step[1] for step in env.steps)
    assert explored == pytest.approx(0.9 * (1 - 0.9999**10_000) / 0.0001, rel=0.05)


@pytest.mark.parametrize(
    ("random_ties", "expected_actions"), [(False, {0}), (True, {0, 1, 2})]
)
def test_tie_breaking(random_ties, expected_actions):
    env = StepRecorder(SingleStateEnv([0, 0, 0]))
    q_learning(1, [], epsilon=0, env=env, random_ties=random_ties, max_steps=50, seed=0)
    assert {step[1] for step in env.steps} == expected_actions


def test_greedy_policy_terminates_without_slip():
    env = StepRecorder(MordorEnv(0))
    q_learning(5, [], epsilon=0, env=env, seed=0)
    assert all(episode[-1][4] for episode in env.episodes)


def test_illegal_zeros_do_not_hide_a_negative_value():
    V = q_learning(20_000, [20_000], 0, 1, env=MordorEnv(0.5), seed=0, epsilon_decay=1)[
        2
    ][0]
    assert V[15] == pytest.approx(-50, abs=8)


@pytest.mark.parametrize(
    "convert", [list, tuple, iter, np.array, lambda ks: np.array(ks, float)]
)
def test_checkpoints_keep_order_and_duplicates_as_copies(convert):
    every = q_learning(20, range(21), seed=1)[2]
    values = q_learning(
        np.int64(20), convert([20, 0, 7, 7]), np.float64(0.9), seed=np.int32(1)
    )[2]
    assert np.array_equal(values, [every[20], np.zeros(16), every[7], every[7]])
    assert not np.shares_memory(values[2], values[3])


def test_seed_determines_result():
    def train_agent(**options):
        return q_learning(50, [], **options)[0].tobytes()

    assert train_agent(seed=1) == train_agent(seed=1) != train_agent(seed=2)
    np.random.seed(5)
    first, second = train_agent(), train_agent()
    np.random.seed(5)
    assert train_agent() == first != second


def test_env_is_seeded_once():
    env = StepRecorder(MordorEnv(0.5))
    q_learning(100, [], env=env, seed=0, max_steps=1)
    assert len({(action, cell) for _, action, _, cell, _ in env.steps}) == 4


def test_matrix_mdp_is_reproducible_from_numpy_seed(monkeypatch):
    def train_agent():
        monkeypatch.setattr(mordor, "env", StepRecorder(make_matrix_mordor()))
        np.random.seed(0)
        return q_learning(50, [])

    Q, policy, _ = train_agent()
    assert np.array_equal(Q, replay_updates(mordor.env.steps, LEGAL, 4, 0.9)[0])
    assert np.array_equal(Q, train_agent()[0]) and policy[2] == policy[13] == -1


@pytest.mark.parametrize("name", ["Taxi", "CliffWalking", "FrozenLake"])
def test_toy_text_updates_match_replay(name):
    env = StepRecorder(make_toy_text_env(name))
    Q, policy, _ = q_learning(20, [], env=env, seed=0, max_steps=300)
    legal = list_legal_actions(env)
    assert np.array_equal(
        Q, replay_updates(env.steps, legal, env.action_space.n, 0.9)[0]
    )
    assert all(action in legal[state] for state, action, *_ in env.steps)
    assert all(action in actions for action, actions in zip(policy, legal, strict=True))


def test_frozen_lake_does_not_get_mordor_mask():
    env = StepRecorder(make_toy_text_env("FrozenLake"))
    q_learning(50, [], env=env, seed=0)
    assert {action for state, action, *_ in env.steps if state == 0} == {0, 1, 2, 3}


def test_learns_optimal_cliff_walking_value():
    V = q_learning(
        200, [200], env=make_toy_text_env("CliffWalking"), epsilon=0.1, alpha=1, seed=0
    )[2][0]
    assert V[36] == pytest.approx(-(1 - 0.9**13) / 0.1)


def test_uses_action_mask_from_info():
    env = SingleStateEnv([9, -2, -1], terminated=True, action_mask=[0, 1, 1])
    Q, policy, [V] = q_learning(30, [30], env=env, seed=0)
    assert (
        Q[0] == pytest.approx([0, -2, -1])
        and policy[0] == 2
        and V[0] == pytest.approx(-1)
    )


def test_uses_stricter_wrapper_mask():
    env = StepRecorder(NoCaveWrapper(MordorEnv()))
    q_learning(50, [], env=env, seed=0)
    assert {action for state, action, *_ in env.steps if state == 12} == {0}


def test_state_without_legal_actions_ends_episode():
    Q, policy, _ = q_learning(3, [], env=SingleStateEnv([1], action_mask=[0]))
    assert Q[0, 0] == 0 and policy[0] == -1


def test_float32_rewards_keep_float64_precision():
    Q = q_learning(2, [], 0.1, env=SingleStateEnv([np.float32(1)]), max_steps=1)[0]
    assert Q.dtype == np.float64 and Q[0, 0] == pytest.approx(1.05, abs=1e-14)


def make_patched_env(**changes):
    env = SingleStateEnv([0])
    vars(env).update(changes)
    return env


@pytest.mark.parametrize(
    ("env", "message"),
    [
        (gym.make("CartPole-v1"), "Discrete space, not Box"),
        (make_patched_env(action_space=gym.spaces.Discrete(2, start=1)), "from 0"),
        (
            make_patched_env(observation_space=gym.spaces.Discrete(1, start=-1)),
            "from 0",
        ),
        (
            make_patched_env(step=lambda action: (-1, 0, True, False, {})),
            "state -1 is outside",
        ),
        (make_patched_env(reset=lambda seed: (1, {})), "state 1 is outside"),
        (SingleStateEnv([np.nan]), "reward that is not a finite"),
        (SingleStateEnv([1, -np.inf], terminated=True), "reward that is not a finite"),
        (TransformObservation(MordorEnv(), lambda s: 15 - s, None), "TransformObs"),
        (TransformAction(MordorEnv(), lambda a: 3 - a, None), "TransformAction"),
        (
            TransformAction(make_matrix_mordor(), lambda a: 3 - a, None),
            "TransformAction",
        ),
        (
            TransformAction(SingleStateEnv([0], action_mask=[1]), abs, None),
            "TransformAction",
        ),
    ],
)
@pytest.mark.parametrize("random_ties", [False, True])
def test_rejects_unsupported_env(env, message, random_ties):
    with pytest.raises(ValueError, match=message):
        q_learning(20, [], env=env, seed=0, random_ties=random_ties, max_steps=5)


@pytest.mark.parametrize(
    "make",
    [make_matrix_mordor, lambda: make_toy_text_env("FrozenLake", is_slippery=False)],
)
def test_env_argument_equals_global_env(monkeypatch, make):
    env = make()
    np.random.seed(0)
    given = q_learning(2000, [], env=env)[0]
    monkeypatch.setattr(mordor, "env", env)
    np.random.seed(0)
    assert np.array_equal(q_learning(2000, [])[0], given) and given[0].max() > 0


def get_mask_without_up(env):
    mask = env.action_mask(env.state)
    if env.state == env.start:
        mask[UP] = 0
    return mask


def reset_without_up(env, **options):
    state, _ = TabularEnv.reset(env, **options)
    return state, {"action_mask": get_mask_without_up(env)}


@pytest.mark.parametrize("env_class", [MordorEnv, GridWorld])
@pytest.mark.parametrize("where", ["subclass", "instance"])
@pytest.mark.parametrize(
    ("name", "method"),
    [("action_masks", get_mask_without_up), ("reset", reset_without_up)],
)
def test_added_mask_applies_with_and_without_wrapper(env_class, where, name, method):
    if where == "subclass":
        env = type("Stricter", (env_class,), {name: method})()
    else:
        env = env_class()
        setattr(env, name, MethodType(method, env))
    wrapped = StepRecorder(env)
    Q, _, _ = q_learning(50, [], env=env, seed=0)
    assert Q.tolist() == q_learning(50, [], env=wrapped, seed=0)[0].tolist()
    assert Q.any() and UP not in [episode[0][1] for episode in wrapped.episodes]


@pytest.mark.parametrize("env_class", [MordorEnv, GridWorld])
def test_static_masks_are_not_queried_at_each_step(env_class):
    action_source = LegalActions(env_class())
    assert (
        action_source.list_current_actions(0, {"action_mask": [0] * 5})
        == action_source.list_actions_by_state()[0]
    )


def test_uses_sb3_contrib_action_masks():
    env = SingleStateEnv([9, 1], terminated=True)
    env.action_masks = lambda: np.array([False, True])
    assert q_learning(30, [], env=StepRecorder(env), seed=0)[0].tolist() == [[0, 1]]


class ActionMasker(gym.Wrapper):
    """As in sb3-contrib."""

    def action_masks(self):
        return self.env.action_mask()


def test_action_masks_replaces_stateless_action_mask():
    env = SingleStateEnv([9, 1], terminated=True)
    env.action_mask = lambda: np.array([False, True])
    assert q_learning(30, [], env=ActionMasker(env), seed=0)[0].tolist() == [[0, 1]]


@pytest.mark.parametrize("name", ["action_mask", "action_masks"])
def test_a_mask_that_is_not_a_method_is_ignored(name):
    env = SingleStateEnv([9, 1], terminated=True)
    setattr(env, name, np.array([[False, True]]))
    assert q_learning(30, [], env=env, seed=0)[0].tolist() == [[9, 1]]


def test_learning_rate_must_be_positive():
    with pytest.raises(ValueError, match="alpha must be a number above 0"):
        q_learning(1, [], alpha=0)


def test_seeded_values_match_released_values():
    V = q_learning(10_000, [10_000], seed=0)[2][0]
    assert V[12] == pytest.approx(1003.9257, abs=1e-4)


def test_observation_wrapper_with_own_mask_is_accepted():
    env = TransformObservation(MordorEnv(), lambda state: 15 - state, None)
    env.action_mask = lambda state: env.unwrapped.action_mask(15 - state)
    reversed_Q = q_learning(300, [], env=env, seed=0)[0]
    assert np.array_equal(reversed_Q[::-1], q_learning(300, [], seed=0)[0])


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("num_episodes", [-1, 2.5, np.nan, np.inf, "5", None]),
        ("checkpoints", [[6], [-1], [1.5], 6, None, "5"]),
        ("gamma", [-0.1, 1.1, np.nan]),
        ("epsilon", [-0.1, 1.1, np.nan]),
        ("epsilon_decay", [-0.1, 1.1, np.nan]),
        ("alpha", [0, 1.1, np.nan]),
        ("max_steps", [0, 1.5]),
        ("seed", [-1, 0.5]),
    ],
)
def test_invalid_argument_is_reported_before_training(name, values):
    env = StepRecorder(MordorEnv())
    for value in values:
        with pytest.raises(ValueError, match=name):
            q_learning(**{"num_episodes": 5, "checkpoints": [], name: value}, env=env)
    assert not env.episodes


def test_import_has_no_side_effects_and_skips_matplotlib(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(mordor.__file__).parent))
    code = "import sys, mordor; print('matplotlib' in sys.modules, mordor.env.state)"
    run = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    assert (run.stdout, run.stderr, list(tmp_path.iterdir())) == (
        "False None\n",
        "",
        [],
    )


# Mean and standard deviation of V over 2,000 runs of an independent implementation.
MEAN = [
    1714,
    1954,
    0,
    1952,
    1527,
    1726,
    1950,
    1727,
    1325,
    1476,
    1691,
    1493,
    1031,
    0,
    1295,
    1163,
]
SD = [10, 3, 0, 13, 12, 6, 5, 15, 26, 15, 18, 45, 42, 0, 56, 86]


def test_default_run_matches_reference_types_and_values():
    np.random.seed(0)
    Q, policy, values = q_learning(10_000, [10, 500, 10_000])
    assert (Q.shape, Q.dtype, policy.dtype.kind, type(values)) == (
        (16, 4),
        float,
        "i",
        list,
    )
    assert (np.abs(values[-1] - MEAN) <= 4 * np.array(SD)).all()
    assert compute_reference_goal_probability(policy) == pytest.approx(0.892, abs=0.005)


class HarnessMordor(gym.Env):
    """Mordor as written from the assignment's text, which mentions no action mask."""

    observation_space = gym.spaces.Discrete(16)
    action_space = gym.spaces.Discrete(4)

    def __init__(self, start=12, **info):
        self.start, self.info = start, info

    def reset(self, *, seed=None, options=None):
        self.cell = self.start
        return self.cell, self.info

    def step(self, action):
        self.cell = get_mordor_actions(self.cell).get(action, self.cell)
        reward = {2: 2000, 13: 2}.get(self.cell, 0)
        return self.cell, reward, self.cell in (2, 13), False, self.info


@pytest.mark.parametrize("num_episodes", [0, 1, 300])
def test_global_mordor_with_no_mask_gets_the_maps_actions(monkeypatch, num_episodes):
    env = StepRecorder(HarnessMordor(np.int64(12)))
    monkeypatch.setattr(mordor, "env", env)
    Q, policy, _ = q_learning(num_episodes, [], seed=0)
    assert len(env.episodes) == max(num_episodes, 1)  # no extra reset
    assert all(action in LEGAL[state] for state, action, *_ in env.steps)
    assert np.flatnonzero(policy == -1).tolist() == [2, 13]
    assert np.array_equal(Q, replay_updates(env.steps, LEGAL, 4, 0.9)[0])


@pytest.mark.parametrize(
    ("env", "is_global"),
    [
        (HarnessMordor(), False),
        (HarnessMordor(start=0), True),
        (HarnessMordor(action_mask=[1, 1, 1, 1]), True),
    ],
    ids=["passed as env", "another start", "its own mask"],
)
def test_other_envs_do_not_get_the_maps_actions(monkeypatch, env, is_global):
    recorder = StepRecorder(env)
    monkeypatch.setattr(mordor, "env", recorder)
    _, policy, _ = q_learning(50, [], env=None if is_global else recorder, seed=0)
    assert any(action not in LEGAL[state] for state, action, *_ in recorder.steps)
    assert -1 not in policy
