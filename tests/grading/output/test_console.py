import json
import os
from pathlib import Path
from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from mordor_lab.grading.discovery.submissions import (
    NO_SUBMISSION_MESSAGE,
    DiscoveredClass,
    SubmissionEntry,
)
from mordor_lab.grading.grader import CHECK_NAMES, make_check_result
from mordor_lab.grading.output.console import (
    format_class_summary,
    format_json,
    format_report,
    format_row,
)
from mordor_lab.grading.results import GradingResult


def make_result(*messages):
    check_results = [
        make_check_result(*pair) for pair in zip(CHECK_NAMES, messages, strict=True)
    ]
    return GradingResult(Path("mordor.py"), "ann", check_results)


def test_repeated_failure_refers_to_its_first_occurrence():
    result = make_result(
        "a crash", "a wall", "a crash", "", "a crash", "", "no colorbar"
    )
    assert format_report(result).splitlines() == [
        "failed  shapes and types",
        "        a crash",
        "failed  legal moves",
        "        a wall",
        "failed  episodes and Q",
        '        the same failure as in "shapes and types"',
        "passed  checkpoints",
        "failed  exploration",
        "        the same failure as above",
        "passed  policy",
        "failed  heatmap",
        "        no colorbar",
        "2/7. Start with the first failure.",
    ]


@given(
    st.lists(st.text("ab-", min_size=1, max_size=50), min_size=1), st.integers(1, 99)
)
def test_message_wraps_to_terminal_width_without_splitting_words(words, columns):
    with patch.dict(os.environ, COLUMNS=str(columns)):
        report = format_report(make_result(" ".join(words), *[""] * 6))
    message = [line for line in report.splitlines() if line.startswith(" " * 8)]
    assert " ".join(message).split() == words
    assert all(len(line) <= columns or len(line.split()) == 1 for line in message)


def test_unset_terminal_width_defaults_to_80_columns():
    unset_size = os.terminal_size((0, 0))
    with patch("shutil.get_terminal_size", return_value=unset_size):
        report = format_report(make_result("a" * 70 + " b c", *[""] * 6))
    assert [len(line) for line in report.splitlines()[1:3]] == [80, 9]


def test_row_and_json_do_not_truncate_messages():
    message = "a long message" * 30
    result = make_result(*[message] * 7)
    assert format_row(result) == f"0/7  mordor.py  shapes and types: {message}"
    tests = json.loads(format_json(result))["tests"]
    assert [test["output"] for test in tests] == [message] * 7


def test_summary_counts_student_with_several_submissions_once():
    ann = SubmissionEntry(Path("ann/mordor.py"), "ann")
    bob = SubmissionEntry(Path("bob"), "bob", NO_SUBMISSION_MESSAGE)
    assert (
        format_class_summary(DiscoveredClass([ann, ann, ann, bob], [], []))
        == "2 students, 3 submissions"
    )
