import copy
import pickle
from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st
from support.reference import (
    DOOM,
    START,
    get_mordor_actions,
    make_matrix_mordor,
    run_reference_sweeps,
)

import mordor_env
from mordor_env import DOWN, LEFT, RIGHT, UP, MordorEnv


def sample_states(env, step_count):
    """Return the states visited while cycling through the four actions."""
    states = []
    for step in range(step_count):
        state, _, terminated, _, _ = env.step(step % 4)
        states.append(state)
        if terminated:
            env.reset()
    return states


def test_works_in_a_vector_env():
    envs = gym.vector.SyncVectorEnv([lambda: gym.make("Mordor-v0", slip_prob=0)] * 2)
    envs.reset(seed=0)
    states, rewards, terminated, _, info = envs.step(np.array([UP, RIGHT]))
    assert (states.tolist(), rewards.tolist(), terminated.tolist()) == (
        [8, 13],
        [0, 2],
        [0, 1],
    )
    assert info["action_mask"].tolist() == [[1, 1, 0, 1], [0, 0, 0, 0]]


@given(st.floats(0, 1))
def test_transition_model_matches_reference(slip):
    env, reference = MordorEnv(slip), make_matrix_mordor(slip)
    for state in range(16):
        assert np.flatnonzero(env.action_mask(state)).tolist() == list(
            get_mordor_actions(state)
        )
        for action in get_mordor_actions(state):
            probabilities = np.zeros(16)
            for probability, cell, reward, done in env.P[state][action]:
                probabilities[cell] += probability
                assert (reward, done) == (
                    reference.r[cell, state, action],
                    cell in (2, 13),
                )
            assert probabilities == pytest.approx(reference.p[:, state, action])


def test_step_frequencies_match_transition_probabilities():
    env, frequencies = MordorEnv(0.3), Counter()
    env.reset(seed=0)
    for _ in range(20_000):
        env.state = 5
        frequencies[env.step(UP)[:2]] += 1 / 20_000
    assert frequencies == pytest.approx(
        {(1, 0): 0.7, (9, -100): 0.1, (4, 0): 0.1, (6, 0): 0.1}, abs=0.01
    )


def test_trajectory_without_slip():
    env = MordorEnv(0)
    assert env.reset()[0] == 12
    assert [env.step(action)[:4] for action in (UP, RIGHT, UP, UP, RIGHT)] == [
        (8, 0, False, False),
        (9, -100, False, False),
        (5, 0, False, False),
        (1, 0, False, False),
        (2, 2000, True, False),
    ]
    assert env.P[2][DOWN] == [(1, 2, 0, True)]


def test_illegal_action_leaves_state_unchanged():
    env = MordorEnv(1)
    env.reset(seed=0)
    assert env.step(LEFT)[:4] == (12, 0, False, False)


def test_each_mask_is_a_new_int8_array():
    env = MordorEnv()
    for make in (
        lambda: env.reset()[1],
        lambda: env.step(LEFT)[4],
        lambda: env.step(LEFT)[4],
    ):
        mask = make()["action_mask"]
        assert mask.dtype == np.int8 and mask.tolist() == [1, 0, 0, 1]
        mask[:] = 0
    env.action_mask(START)[:] = 0
    assert env.action_mask(START).tolist() == [1, 0, 0, 1]


@pytest.mark.parametrize("action", [-1, 4, 1.5, "up", None, [0], np.array([0])])
def test_rejects_action_outside_space(action):
    env = MordorEnv()
    env.reset()
    with pytest.raises(ValueError, match="action"):
        env.step(action)


@pytest.mark.parametrize("action", [np.int64(0), np.array(0)])
def test_accepts_numpy_actions(action):
    env = MordorEnv(0)
    env.reset()
    assert env.step(action)[0] == 8


@pytest.mark.parametrize("slip", [-0.1, 1.1, float("nan"), "0.1", None])
def test_rejects_invalid_slip_prob(slip):
    with pytest.raises(ValueError, match="slip_prob"):
        MordorEnv(slip)


def test_slip_prob_is_read_only():
    with pytest.raises(AttributeError):
        MordorEnv().slip_prob = 0.5


def test_step_requires_reset():
    with pytest.raises(gym.error.ResetNeeded):
        MordorEnv().step(UP)


def test_reseeding_reproduces_trajectory():
    env = MordorEnv(0.5)
    env.reset(seed=1)
    first = sample_states(env, 300)
    env.reset(seed=1)
    assert sample_states(env, 300) == first
    env.np_random = np.random.default_rng(1)
    env.reset()
    assert sample_states(env, 300) == first
    env.reset(seed=2)
    assert sample_states(env, 300) != first


@pytest.mark.parametrize(
    "clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))]
)
def test_copy_continues_same_trajectory(clone):
    env = MordorEnv(0.5)
    env.reset(seed=3)
    sample_states(env, 10)
    assert sample_states(clone(env), 600) == sample_states(env, 600)


def test_ansi_rendering_shows_agent():
    env = MordorEnv(render_mode="ansi")
    env.reset()
    assert env.render().splitlines()[3].split() == ["[Start]", "Cave", ".", "."]


def test_editing_P_changes_step():
    env = MordorEnv(0)
    env.reset()
    env.step(UP)
    env.P[START][UP][0] = (1.0, DOOM, 7.0, True)
    env.reset()
    assert env.step(UP)[:3] == (DOOM, 7, True)


@pytest.mark.parametrize(
    ("pay_slips", "start", "corner"), [(True, 1100.9, 49.3), (False, 1107.8, 87.5)]
)
def test_exact_values_with_and_without_pay_slips(pay_slips, start, corner):
    def compute_exact_values(slip, gamma):
        legal = [get_mordor_actions(state) for state in range(16)]
        return run_reference_sweeps(
            MordorEnv(slip, pay_slips=pay_slips).P, legal, gamma, 200
        )

    assert compute_exact_values(0.1, 0.9)[START].round(1) == start
    assert compute_exact_values(0.3, 0.5)[15].round(1) == corner


@pytest.mark.filterwarnings("error")
def test_passes_gymnasiums_checker():
    check_env(gym.make("Mordor-v0").unwrapped)


def test_no_transition_enters_a_wall(monkeypatch):
    monkeypatch.setattr(mordor_env, "MORDOR", [[".", ".", "."], ["Start", "#", "Doom"]])
    env = MordorEnv(0.25)
    assert env.action_mask(3).tolist() == [1, 0, 0, 0]
    assert env.action_mask(4).tolist() == [0, 0, 0, 0]
    assert env.P[3][UP] == [(1, 0, 0, False)]
    assert env.P[3][RIGHT] == [(1, 3, 0, False)]
    assert env.P[1][RIGHT] == [(0.25, 0, 0, False), (0.75, 2, 0, False)]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([["Start", "."], ["Sauorn", "Doom"]], "row 2 .* unknown cell 'Sauorn'"),
        ([["Start", "."], ["Doom"]], "row 2 .* has 1 cells, not 2"),
        ([[".", "Doom"]], "one 'Start'"),
        ([["Start", "Start", "Doom"]], "one 'Start'"),
    ],
)
def test_rejects_invalid_map(monkeypatch, rows, message):
    monkeypatch.setattr(mordor_env, "MORDOR", rows)
    with pytest.raises(ValueError, match=message):
        MordorEnv()
