"""Test the replay and the checks on runs that are recorded in this process."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.reference import StepRecorder, get_mordor_actions, replay_updates

import mordor
from mordor_env import MordorEnv
from mordor_lab.grading.checks import exploration
from mordor_lab.grading.checks.q_learning import (
    check_policy,
    check_seeded_once,
    check_shapes_and_types,
)
from mordor_lab.grading.checks.training import TRAINING_ARGUMENTS, TrainingRuns
from mordor_lab.grading.checks.training_run import TrainingRun
from mordor_lab.grading.errors import CheckFailure
from mordor_lab.grading.execution.protocol import (
    NonNumericValue,
    RecordedStep,
    TrainingArguments,
)

LEGAL_ACTIONS = [list(get_mordor_actions(state)) for state in range(16)]


def record_run(num_episodes, gamma, epsilon, slip=0.1, seed=0):
    """Train with mordor.q_learning, and return the recording env and the run."""
    env = StepRecorder(MordorEnv(slip))
    arguments = TrainingArguments(num_episodes, [], gamma, epsilon)
    result = mordor.q_learning(*arguments, env=env, seed=seed, max_steps=200)
    steps = []
    for episode, episode_steps in enumerate(env.episodes, start=1):
        steps += [RecordedStep(episode, *step[:4]) for step in episode_steps]
    return env, TrainingRun(env.unwrapped, arguments, steps, list(result))


def wrap_run(run):
    return TrainingRuns(client=None, runs=[run])


@given(st.floats(0, 1), st.floats(0, 1), st.floats(0, 1), st.integers(0, 1000))
def test_replay_matches_the_reference_and_exploration_passes(
    gamma, epsilon, slip, seed
):
    env, run = record_run(60, gamma, epsilon, slip, seed)
    replay = run.expected_replay
    exploration.check_samples([exploration.extract_choices(run, replay)])
    assert not run.has_wrong_Q()
    expected_Q, _ = replay_updates(env.steps, LEGAL_ACTIONS, 4, gamma)
    assert np.array(replay.Q_tables[-1]) == pytest.approx(expected_Q, abs=1e-8)


def test_false_positive_rate_is_below_one_in_a_million():
    _, run = record_run(20, 0.9, 0.9)
    sample = exploration.extract_choices(run, run.expected_replay)
    # For each of 4 actions, the other 3 are illegal, greedy or non-greedy; at 2 rates.
    uniformity_count = 4 * 3**3 * 2
    hypothesis_count = len(exploration.build_alternatives(sample)) + uniformity_count
    significance_level = np.exp(-exploration.MAX_LOG_LIKELIHOOD_RATIO)
    assert len(TRAINING_ARGUMENTS) * hypothesis_count * significance_level < 1e-6


@pytest.mark.parametrize(
    ("result_index", "invalid_value", "pattern"),
    [
        (0, np.zeros((4, 16)), r"^Q must .* shape \(16, 4\), not shape \(4, 16\)"),
        (0, np.zeros((16, 4), dtype=int), "^Q must hold floats"),
        (0, [[0.0], [0.0, 0.0]], "^Q must .* rows of unequal length"),
        (0, [NonNumericValue("dict")] * 16, "^Q must .* non-numeric items"),
        (1, np.full((4, 4), -1), r"^the policy must .* not shape \(4, 4\)"),
        (1, np.full(16, -1), r"^policy\[0\] is -1; it must be 0 to 3"),
        (1, np.full(16, 4), r"^policy\[0\] is 4; it must be 0 to 3"),
        (2, [np.zeros((4, 4))], r"^each V must .* not shape \(4, 4\)"),
    ],
)
def test_wrong_shape_or_type_is_named(result_index, invalid_value, pattern):
    _, run = record_run(20, 0.9, 0.9)
    run.result[result_index] = invalid_value
    with pytest.raises(CheckFailure, match=pattern):
        check_shapes_and_types(wrap_run(run))


def test_policy_must_be_minus_1_on_a_wall(monkeypatch):
    monkeypatch.setattr("mordor_env.MORDOR", [["Start", ".", "Doom", "#"]])
    _, run = record_run(20, 0.9, 0.9)
    check_shapes_and_types(wrap_run(run))
    run.policy[3] = 0
    pattern = r"^policy\[3\] is 0; it must be -1 .* on walls"
    with pytest.raises(CheckFailure, match=pattern):
        check_shapes_and_types(wrap_run(run))


def test_argmax_over_all_actions_passes_with_V_over_legal_actions(monkeypatch):
    monkeypatch.setattr("mordor_env.MORDOR", [["Start", "Sauron", "Cave"]])
    _, run = record_run(20, 0.9, 0.9)
    run.result[1] = run.result[0].argmax(axis=1)
    assert run.policy[0] == 0  # up, as the only legal action has reward -100
    check_policy(wrap_run(run))


def test_repeated_env_seed_is_allowed_only_without_slip():
    _, run = record_run(20, 0.9, 0.9, slip=0)
    check_seeded_once(replace(run, seeds=["42"] * 20))
    with pytest.raises(CheckFailure, match="seed once"):
        check_seeded_once(replace(run, seeds=["42"] * 20, env=MordorEnv(0.1)))
