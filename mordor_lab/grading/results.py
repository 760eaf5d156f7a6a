"""The grading result of one entry of a class."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from mordor_lab.grading.discovery.submissions import SubmissionEntry
from mordor_lab.grading.grader import CheckResult, Grader, fail_all_checks


class GradingResult(NamedTuple):
    """One graded row of the class report."""

    path: Path  # the file that was graded, or the path that has no submission
    student: str
    check_results: list[CheckResult]  # in the order of CHECK_NAMES
    notes: Sequence[str] = ()

    @property
    def total_score(self) -> int:
        """The number of checks that passed."""
        return sum(check["score"] for check in self.check_results)

    @property
    def first_failure(self) -> str:
        """The name and message of the first failed check, or "" if all passed."""
        for check in self.check_results:
            if check["output"]:
                return f"{check['name']}: {check['output']}"
        return ""

    def to_gradescope_dict(self) -> dict[str, Any]:
        """Return the result in the schema of Gradescope's results.json."""
        return {"tests": self.check_results, "extra_data": {"file": str(self.path)}}


def grade_entry(grader: Grader, entry: SubmissionEntry) -> GradingResult:
    """Grade one entry. If it has a problem, every check fails with that message."""
    if entry.problem:
        return GradingResult(entry.path, entry.student, fail_all_checks(entry.problem))
    return GradingResult(entry.path, entry.student, *grader.grade(entry.path))
