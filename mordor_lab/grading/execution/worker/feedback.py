"""Format an error in a submission, with its line numbers and a hint."""

import traceback
from pathlib import Path

from mordor_lab.grading.errors import (
    CheckFailure,
    InternalGraderError,
    format_exception,
    format_internal_error,
)
from mordor_lab.grading.execution.worker.imports import NOTEBOOK_PACKAGES

MAX_QUOTE_LENGTH = 100
MISSING_MODULE_HINT = (
    "If that is a file of your own, put its code in mordor.py. "
    "If it is a third-party package, the grader must install it"
)


class ErrorFormatter:
    """Formats errors in `source`, which is executed as the file `module_path`."""

    def __init__(self, module_path: Path, source: bytes = b"") -> None:
        self.filename = str(module_path)
        lines = source.splitlines()  # unlike str's, splits only where Python does
        self.source_lines = [line.decode("utf-8-sig", "replace") for line in lines]

    def format_error(self, error: BaseException, quote_source: bool) -> str:
        """Format `error` as feedback."""
        if isinstance(error, InternalGraderError):
            return format_internal_error(error.__cause__ or error)

        stack = traceback.extract_tb(error.__traceback__)
        line_numbers = self.find_line_numbers(stack)
        if isinstance(error, CheckFailure):
            message = str(error)
        elif isinstance(error, SyntaxError) and error.filename == self.filename:
            line_numbers = [error.lineno] if error.lineno else []  # it has no frame
            message = f"{type(error).__name__}: {error.msg}"
        else:
            message = format_exception(error)

        if isinstance(error, ModuleNotFoundError):
            package = str(error.name).partition(".")[0]
            if package not in NOTEBOOK_PACKAGES:  # installing those would not help
                message += f". {MISSING_MODULE_HINT}"
        return self.format_location(line_numbers, quote_source) + message

    def find_line_numbers(self, stack: traceback.StackSummary) -> list[int]:
        """Return the line numbers of the submission's frames, outermost first."""
        frames = [frame for frame in stack if frame.filename == self.filename]
        return [frame.lineno for frame in frames if frame.lineno]

    def get_line(self, line_number: int) -> str:
        """Return that line of the source, stripped, or "" if there is none."""
        return "".join(self.source_lines[line_number - 1 : line_number]).strip()

    def format_location(self, line_numbers: list[int], quote_source: bool) -> str:
        """Return a prefix such as "line 30, then line 7, `1 / 0`: ", or ""."""
        if not line_numbers:
            return ""
        # Recursion repeats lines. Keep the last of each, to end with the failing one.
        distinct_numbers = reversed(dict.fromkeys(reversed(line_numbers)))
        location = ", then ".join(f"line {number}" for number in distinct_numbers)
        failing_line = self.get_line(line_numbers[-1])
        if quote_source and failing_line:
            location += f", `{failing_line[:MAX_QUOTE_LENGTH]}`"
        return f"{location}: "
