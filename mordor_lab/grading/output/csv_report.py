"""Write the scores of a class as a CSV file that a spreadsheet parses correctly."""

import calendar
import csv
import re
import shutil
from pathlib import Path
from typing import TextIO
from uuid import uuid4

from mordor_lab.grading.grader import CHECK_NAMES
from mordor_lab.grading.results import GradingResult

# The words in what Excel parses as a literal: TRUE, 1e5, 3 pm, 9 a, May-4.
MONTH_NAMES = [*calendar.month_name, *calendar.month_abbr, "sept"]
EXCEL_LITERAL_WORDS = {"true", "false", "e", "a", "am", "p", "pm"}
EXCEL_LITERAL_WORDS.update(name.lower() for name in MONTH_NAMES)


def write_csv(results: list[GradingResult], path: Path) -> None:
    """Write the CSV file atomically, so that a failure leaves an earlier one intact."""
    path = path.resolve()  # replace a symlink's target, not the symlink
    path.parent.mkdir(parents=True, exist_ok=True)
    # A unique name keeps concurrent runs apart. Not tempfile, which ignores the umask.
    temporary_path = path.with_name(f".{path.name}.{uuid4().hex}.tmp")
    try:
        # Excel detects UTF-8 only by the byte order mark that "-sig" adds.
        with temporary_path.open(
            "x", encoding="utf-8-sig", errors="replace", newline=""
        ) as file:
            write_rows(results, file)
        if path.exists():
            shutil.copymode(path, temporary_path)  # private scores stay private
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)


def write_rows(results: list[GradingResult], file: TextIO) -> None:
    """Write the header, and a row for each result."""
    writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(["path", "total", *CHECK_NAMES, "first fault", "student"])
    for result in results:
        path = escape_path(result.path)
        scores = [check["score"] for check in result.check_results]
        student = escape_student_name(result.student)
        writer.writerow(
            [path, result.total_score, *scores, result.first_failure, student]
        )


def escape_path(path: Path) -> str:
    """Prefix ./ where Excel could parse a formula (=1+1) or a number (007)."""
    text = str(path)
    if path.is_absolute() or (text[0].isalpha() and len(path.parts) > 1):
        return text
    return f"./{text}"


def escape_student_name(name: str) -> str:
    """Prefix ./ as escape_path does, but leave an ordinary name as in the roster."""
    words = set(re.findall(r"[^\W\d_]+", name.lower()))
    has_ordinary_word = bool(words - EXCEL_LITERAL_WORDS)  # 007 has no word at all
    if name[:1].isalnum() and has_ordinary_word:
        return name
    return f"./{name}"
