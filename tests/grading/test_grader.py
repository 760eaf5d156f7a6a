"""End-to-end grading, with one worker process for each submission."""

import re
from pathlib import Path

import pytest
from support import submissions
from support.submissions import (
    ALL_BUT_HEATMAP,
    ALL_CHECKS,
    CORRECT_SUBMISSIONS,
    END_TO_END,
    get_failures,
    open_client,
    write_submission,
)

import mordor
from mordor_lab import check
from mordor_lab.grading import grader, reference_env
from mordor_lab.grading.execution.protocol import TrainingArguments

pytestmark = pytest.mark.usefixtures("empty_working_directory")


@pytest.mark.parametrize("name", END_TO_END)
def test_scores_do_not_depend_on_environment_variables(tmp_path, monkeypatch, name):
    (tmp_path / "matplotlibrc").write_text("image.origin: lower")
    monkeypatch.setenv("MATPLOTLIBRC", str(tmp_path))
    monkeypatch.setenv("PYTHONWARNINGS", "error")
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")  # as in a pipe on Windows
    results = check(write_submission(tmp_path, submissions.EDITS[name]))
    assert [result["name"] for result in results] == ALL_CHECKS
    if name in CORRECT_SUBMISSIONS:
        assert get_failures(results) == {}
    else:
        submissions.assert_fails_as_listed(name, get_failures(results))


@pytest.mark.parametrize(
    ("old", "new", "expected_failures", "pattern"),
    [
        ("s = s2", "s = = s2", ALL_CHECKS, "^line 38, `s = = s2`: SyntaxError"),
        ("s = s2", "__import__('os')._exit(0)", ALL_BUT_HEATMAP, "the program exited"),
        ("import random", "exit(3)", ALL_CHECKS, r"^line 1, `exit\(3\)`: SystemExit"),
        (
            "import numpy as np",
            "import no_such as np",
            ALL_BUT_HEATMAP,
            "line 6, `import no_such as np`: .*'no_such'.*mordor.py.*must install",
        ),
    ],
)
def test_crash_is_reported_and_confined_to_the_worker(
    tmp_path, capfd, old, new, expected_failures, pattern
):
    failures = get_failures(check(write_submission(tmp_path / "a", {old: new})))
    assert list(failures) == expected_failures, failures
    assert re.search(pattern, failures[expected_failures[0]])
    assert capfd.readouterr() == ("", "")
    assert [path.name for path in tmp_path.rglob("*")] == ["a", "mordor.py"]


def test_locked_working_directory_does_not_affect_the_score(tmp_path, monkeypatch):
    def raise_permission_error(path, **kwargs):
        raise PermissionError(f"{path} is being used by another process")

    path = write_submission(tmp_path / "ann")
    with monkeypatch.context() as patch:
        patch.setattr("tempfile.tempdir", str(tmp_path))
        patch.setattr("os.rmdir", raise_permission_error)
        assert get_failures(check(path)) == {}


def test_unreadable_file_fails_all_checks_with_the_cause():
    results = grader.Grader(timeout=20, slip=0.1).grade(Path("gone.py"))[0]
    assert list(get_failures(results)) == ALL_CHECKS
    assert re.match("FileNotFoundError.*gone.py", results[0]["output"])


def test_results_are_deterministic(tmp_path):
    draws = (
        "np.random.default_rng().random(), random.Random().random(), "
        "np.random.RandomState().rand(), env.action_space.sample(), hash('Frodo'), "
        "random.seed(), random.random(), [env.reset() and env.step(0)[0] for _ in Q]"
    )
    path = write_submission(
        tmp_path, {submissions.INITIAL_RESET: f"    raise ValueError({draws})\n"}
    )
    first_results = check(path)
    assert "ValueError: (0." in first_results[0]["output"]
    assert first_results == check(path)


def test_short_run_is_a_prefix_of_a_longer_run(tmp_path):
    with open_client(write_submission(tmp_path)) as client:
        longer = client.call_q_learning(TrainingArguments(9, [], 0.9, 0.9)).steps
        shorter = client.call_q_learning(TrainingArguments(5, [], 0.9, 0.9)).steps
    assert shorter[-1].episode == 5 and shorter == longer[: len(shorter)]


@pytest.mark.parametrize(("slip", "next_state"), [(0, 8), (1, 13)])
def test_env_uses_the_given_slip_probability(tmp_path, slip, next_state):
    statement = "    env.reset(); raise ValueError(env.step(0)[0])\n"
    path = write_submission(tmp_path, {submissions.INITIAL_RESET: statement})
    assert f"ValueError: {next_state} " in check(path, slip=slip)[0]["output"]


@pytest.mark.parametrize(
    "rows",
    [
        [". . . . . . . Doom", *[". " * 8] * 6, "Start Cave . . . . . ."],
        # The greedy policy never terminates on this map.
        ["# # # #", "# . . .", "# . Sauron .", "# Start # Doom"],
        ["Start . . . Doom"],
    ],
    ids=["8 by 8", "walled", "one row"],
)
def test_correct_submission_passes_on_an_edited_map(tmp_path, monkeypatch, rows):
    layout = [row.split() for row in rows]
    monkeypatch.setattr(reference_env, "MORDOR", layout)
    with open(mordor.__file__, encoding="utf-8") as solution:
        edit = f"import mordor_env; mordor_env.MORDOR = {layout}\nimport argparse"
        source = solution.read().replace("import argparse", edit)
    (tmp_path / "mordor.py").write_text(source, encoding="utf-8")
    assert get_failures(check(tmp_path / "mordor.py", slip=0)) == {}


def test_internal_error_fails_one_check_and_is_labeled(tmp_path, monkeypatch):
    monkeypatch.setitem(grader.LEARNING_CHECKS, "policy", lambda runs: [][0])
    failures = get_failures(check(write_submission(tmp_path)))
    assert list(failures) == ["policy"]
    assert failures["policy"].startswith("internal error in the grader (IndexError")


def test_internal_error_in_step_has_no_submission_line(tmp_path, monkeypatch):
    broken_env = reference_env.MordorEnv()
    broken_env.P[8] = dict.fromkeys(range(4), [("a transition", "too short")])
    monkeypatch.setattr(grader, "create_reference_env", lambda slip: broken_env)
    message = get_failures(check(write_submission(tmp_path)))["episodes and Q"]
    assert message.startswith("internal error in the grader (ValueError")


@pytest.mark.parametrize(
    ("arguments", "pattern"),
    [({"path": "no.py"}, "no.py"), ({"timeout": 0}, "timeout"), ({"slip": 2}, "slip")],
)
def test_invalid_argument_is_named(arguments, pattern):
    with pytest.raises(ValueError, match=pattern):
        check(**{"path": mordor.__file__, **arguments})
