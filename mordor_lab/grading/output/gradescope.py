"""The entry point of run_autograder: grade one submission, and write results.json."""

import json
import sys
from pathlib import Path

from mordor_lab.grading.discovery.submissions import find_gradescope_entries
from mordor_lab.grading.grader import DEFAULT_TIMEOUT_SECONDS, Grader
from mordor_lab.grading.results import grade_entry


def main(submission_directory: Path, results_path: Path, slip: float) -> None:
    """Grade the highest-ranked file in `submission_directory`, and name any others."""
    entry, *ignored_entries = find_gradescope_entries(submission_directory)
    if entry.problem:
        # Not str.capitalize, which would lowercase "Python".
        summary = f"{entry.problem[0].upper()}{entry.problem[1:]}."
    else:
        summary = f"Graded {entry.path.relative_to(submission_directory)}."
    for ignored_entry in ignored_entries:
        ignored_path = ignored_entry.path.relative_to(submission_directory)
        summary += f" Ignored {ignored_path}, because only one file is graded."

    grader = Grader(DEFAULT_TIMEOUT_SECONDS, slip)
    result = grade_entry(grader, entry)
    results = result.to_gradescope_dict()
    results["output"] = "\n".join([summary, *result.notes])
    results["output_format"] = "text"  # or a filename would be rendered as HTML
    results_path.write_text(json.dumps(results), encoding="utf-8")


if __name__ == "__main__":
    submission_directory, results_path, slip = sys.argv[1:]
    main(Path(submission_directory), Path(results_path), float(slip))
