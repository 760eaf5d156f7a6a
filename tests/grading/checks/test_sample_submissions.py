"""Grade each sample submission on the checks that its edits can affect."""

import math
import re

import numpy as np
import pytest
from support.submissions import (
    CORRECT_HEATMAPS,
    CORRECT_SUBMISSIONS,
    EDITS,
    END_TO_END,
    INCORRECT_HEATMAPS,
    INCORRECT_SUBMISSIONS,
    assert_fails_as_listed,
    load_edits,
    open_client,
    write_submission,
)

from mordor_lab.grading import reference_env
from mordor_lab.grading.checks.heatmap import check_heatmap
from mordor_lab.grading.checks.training import record_training_runs
from mordor_lab.grading.grader import LEARNING_CHECKS, run_check

EQUATION_PATTERN = re.compile(r"it should be (\([^=]*) = (\S+), but it is ([^\s;]+)")
TERMS_PATTERN = re.compile(
    r"\(1 - (\S+)\) \* (\S+) \+ \S+ \* \((\S+) \+ (\S+) \* (\S+)\)"
)
CORRECT_NAMES = [name for name in CORRECT_SUBMISSIONS if name not in END_TO_END]
INCORRECT_NAMES = [name for name in INCORRECT_SUBMISSIONS if name not in END_TO_END]


@pytest.fixture(scope="module")
def shared_client(tmp_path_factory):
    """One worker for all the samples, as starting one takes as long as grading."""
    path = write_submission(tmp_path_factory.mktemp("submission"))
    with open_client(path, total=math.inf) as client:
        yield client


def grade_sample(client, name):
    """Return the failures of the sample `name`, by check name."""
    load_edits(client, EDITS[name])
    if name in CORRECT_HEATMAPS or name in INCORRECT_HEATMAPS:
        return run_heatmap_check(client)
    return run_learning_checks(client)


def run_heatmap_check(client):
    message = run_check(check_heatmap, client)
    return {"heatmap": message} if message else {}


def run_learning_checks(client):
    runs = record_training_runs(client)
    messages = {name: run_check(check, runs) for name, check in LEARNING_CHECKS.items()}
    return {name: message for name, message in messages.items() if message}


@pytest.mark.parametrize("name", CORRECT_NAMES)
def test_correct_submission_passes(shared_client, name):
    assert grade_sample(shared_client, name) == {}


@pytest.mark.parametrize("name", INCORRECT_NAMES)
def test_bug_fails_the_expected_checks_and_is_named(shared_client, name):
    failures = grade_sample(shared_client, name)
    assert_fails_as_listed(name, failures)
    message = failures.get("episodes and Q", "")
    if ", for update " in message:  # the equation in the message must hold
        formula, expected, actual = EQUATION_PATTERN.search(message).groups()
        assert eval(formula) == pytest.approx(float(expected), rel=1e-4)
        assert expected != actual


def test_feedback_shows_the_terms_of_the_first_wrong_update(shared_client):
    # Entering the Cave has reward 2, and a first update must equal its target.
    assert (
        "in episode 1, right from state 12 led to state 13, for update 1 of "
        "Q[12, right]. With r = 2, eta = 1, gamma = 0.9 and V(13) = 0, it should be "
        "(1 - 1) * 0 + 1 * (2 + 0.9 * 0) = 2, but it is 1 "
    ) in grade_sample(shared_client, "first eta is 1/2")["episodes and Q"]


@pytest.mark.parametrize(
    "target",
    [
        "r + 0.9 * V",
        "r + V",
        "r + 0.77 * V",  # this bug and the next ones are not in the grader's list
        "gamma * (r + V)",
        "r + gamma * gamma * V",
        "max(r, 0) + gamma * V",
        "r - gamma * V",
    ],
)
def test_quoted_update_is_wrong_in_the_submission(shared_client, target):
    new_code = f"(lambda r, V: {target})(reward, np.max(Q[s2]))"
    load_edits(shared_client, {"(reward + gamma * np.max(Q[s2]))": new_code})
    message = run_learning_checks(shared_client)["episodes and Q"]
    differences = []
    for terms in TERMS_PATTERN.findall(message):
        eta, _, r, gamma, V = map(eval, terms)
        actual_target = eval(target, {"r": r, "gamma": gamma, "V": V})
        differences.append(eta * (actual_target - (r + gamma * V)))
    assert any(differences), message
    if len(differences) == 1:  # then those numbers must give the quoted result
        _, expected, actual = EQUATION_PATTERN.search(message).groups()
        assert differences[0] == pytest.approx(float(actual) - float(expected), 1e-3)


def test_feedback_says_when_the_step_was_a_slip(tmp_path):
    path = write_submission(tmp_path, EDITS["constant eta"])
    with open_client(path, slip=1) as client:
        message = run_learning_checks(client)["episodes and Q"]
    assert re.search(r"in episode 1, \w+ from state \d+ slipped to state", message)


@pytest.mark.parametrize(("rows", "columns"), [(3, 5), (2, 6)])
def test_swapped_reshape_dimensions_are_named(tmp_path, monkeypatch, rows, columns):
    cells = ["Start", *"." * (rows * columns - 2), "Doom"]
    layout = np.reshape(cells, (rows, columns)).tolist()
    monkeypatch.setattr(reference_env, "MORDOR", layout)
    path = write_submission(tmp_path, {"reshape(4, 4)": f"reshape({columns}, {rows})"})
    with open_client(path) as client:
        message = run_check(check_heatmap, client)
    assert f"; reshape V to ({rows}, {columns}), rows first" in message


def test_illegal_action_is_reported_even_if_its_run_crashes(shared_client):
    failures = grade_sample(shared_client, "action 4, which crashes")
    assert "took action 4 in state" in failures["legal moves"]
    assert "IndexError" in failures["exploration"]  # only the run at ε = 0 completed


@pytest.mark.parametrize("slip", [0, 0.5, 1])
@pytest.mark.parametrize("name", ["unmodified", "argmax over legal actions"])
def test_correct_submission_passes_at_any_slip_probability(tmp_path, name, slip):
    path = write_submission(tmp_path, CORRECT_SUBMISSIONS[name])
    with open_client(path, slip=slip) as client:
        assert run_learning_checks(client) == {}
