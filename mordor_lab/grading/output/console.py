"""Format results as text: a report for one submission, or a row for each of a class."""

import json
import shutil
import textwrap
from pathlib import Path

from mordor_lab.grading.discovery.filenames import is_archive, is_notebook
from mordor_lab.grading.discovery.submissions import ARCHIVE_MESSAGE, DiscoveredClass
from mordor_lab.grading.errors import NOTEBOOK_MESSAGE
from mordor_lab.grading.grader import CheckResult
from mordor_lab.grading.results import GradingResult

INDENT = " " * len("failed  ")
DEFAULT_TERMINAL_WIDTH = 80


def format_report(result: GradingResult) -> str:
    """Format one submission: each check and its failure, the score, and any notes."""
    lines = []
    failures: list[CheckResult] = []
    for check in result.check_results:
        lines.append(f"{check['status']}  {check['name']}")
        if check["output"]:
            lines += wrap_message(replace_repeated_message(check["output"], failures))
            failures.append(check)
    advice = " Start with the first failure." if failures else ""
    lines.append(f"{format_score(result)}.{advice}")
    for note in result.notes:
        lines += wrap_message(note, initial_indent="")
    return "\n".join(lines)


def replace_repeated_message(message: str, earlier_failures: list[CheckResult]) -> str:
    """Return `message`, or a reference to an earlier failure with the same message."""
    duplicates = [check for check in earlier_failures if check["output"] == message]
    if not duplicates:
        return message
    if earlier_failures[-1] in duplicates:
        return "the same failure as above"
    return f'the same failure as in "{duplicates[0]["name"]}"'


def wrap_message(message: str, initial_indent: str = INDENT) -> list[str]:
    """Wrap `message` to indented lines of the terminal's width, only at spaces."""
    width = shutil.get_terminal_size().columns  # on Python 3.10, 0 if it is not set
    return textwrap.wrap(
        message,
        width or DEFAULT_TERMINAL_WIDTH,
        initial_indent=initial_indent,
        subsequent_indent=INDENT,
        break_long_words=False,
        break_on_hyphens=False,
    )


def format_row(result: GradingResult) -> str:
    """Format one row of the class report: the score, the path and the first failure."""
    return f"{format_score(result)}  {result.path}  {result.first_failure}".rstrip()


def format_json(result: GradingResult) -> str:
    """Format one result as a line of JSON, in the schema of Gradescope's results."""
    return json.dumps(result.to_gradescope_dict())


def format_score(result: GradingResult) -> str:
    """Return the total and maximum scores, as in 6/7."""
    return f"{result.total_score}/{len(result.check_results)}"


def format_class_summary(discovered: DiscoveredClass) -> str:
    """List the ungraded files and the totals, for a teacher to check by the roster."""
    notebooks = [file for file in discovered.ungraded_files if is_notebook(file)]
    archives = [file for file in discovered.ungraded_files if is_archive(file)]
    lines = format_ungraded_files(notebooks, NOTEBOOK_MESSAGE)
    lines += format_ungraded_files(archives, ARCHIVE_MESSAGE)

    students = {entry.student for entry in discovered.entries}
    submissions = [entry for entry in discovered.entries if not entry.problem]
    totals = [
        format_count(len(students), "student"),
        format_count(len(submissions), "submission"),
    ]
    if discovered.sections:
        section_count = format_count(len(discovered.sections), "section")
        section_names = ", ".join(map(str, discovered.sections))
        totals.append(f"{section_count}: {section_names}")
    lines.append(", ".join(totals))
    return "\n".join(lines)


def format_ungraded_files(files: list[Path], reason: str) -> list[str]:
    """Return a line for each of `files`, followed by their common `reason`."""
    if not files:
        return []
    return [f"Not graded: {file}" for file in files] + wrap_message(reason)


def format_count(count: int, noun: str) -> str:
    """Pluralize `noun`. This duplicates mordor.py, which the grader must not import."""
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {noun}s"
