"""Execute a submission's top-level statements in turn, and skip those that fail.

Only the two functions are graded, so other code matters only if they need it.
"""

import ast
import codeop
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from mordor_lab.grading.errors import NOTEBOOK_MESSAGE, CheckFailure
from mordor_lab.grading.execution.worker import imports, notebooks
from mordor_lab.grading.execution.worker.feedback import ErrorFormatter
from mordor_lab.grading.execution.worker.skipped import (
    WILDCARD,
    SkippedStatement,
    describe_skipped_causes,
)

UNAVAILABLE_PACKAGE_NOTE = (
    "The autograder's setup.sh does not install {}, unless your teacher has added it. "
    "Code that needs it will fail there."
)


class SubmissionModule:
    """One execution of `source`, as the file `path`."""

    def __init__(self, path: Path, source: bytes = b"") -> None:
        self.path = path
        self.source = source
        self.formatter = ErrorFormatter(path, source)
        self.module = ModuleType("mordor")
        self.module.__file__ = str(path)
        self.skipped: dict[int, SkippedStatement] = {}  # by first line number
        self.timeout_message = ""  # set by the watchdog, before it interrupts `load`

    def load(self) -> list[str]:
        """Execute the source, and return the notes for the student's report."""
        if notebooks.is_notebook(self.source):
            raise CheckFailure(NOTEBOOK_MESSAGE)
        self.path.write_bytes(self.source)
        sys.modules["mordor"] = self.module
        sys.argv = [str(self.path)]
        tree, magic_line_numbers = notebooks.parse_script(self.source, str(self.path))
        vars(self.module)["__builtins__"] = imports.create_builtins(tree)
        self.execute_statements(tree.body)
        self.record_magics(magic_line_numbers)

        notes = [
            f"Skipped {self.skipped[line].message}" for line in sorted(self.skipped)
        ]
        packages = imports.find_unavailable_packages(tree)
        return notes + [UNAVAILABLE_PACKAGE_NOTE.format(name) for name in packages]

    def execute_statements(self, statements: list[ast.stmt]) -> None:
        """Compile all `statements`, to raise any syntax error first, and run each."""
        compiler: Any = codeop.Compile()  # remembers `from __future__` imports
        modules = [ast.Module([statement], []) for statement in statements]
        codes = [compiler(module, str(self.path), "exec") for module in modules]
        for statement, code in zip(statements, codes, strict=True):
            try:
                exec(code, vars(self.module))
            except Exception as error:
                message = self.formatter.format_error(error, quote_source=True)
                self.record_skip(statement.lineno, statement.end_lineno, message)
            except BaseException as error:  # sys.exit, or the timeout
                if not self.has_required_functions():
                    raise
                message = self.formatter.format_error(error, quote_source=True)
                message = f"{self.timeout_message or message}, so the file ends there"
                self.record_skip(statement.lineno, None, message)
                return

    def record_magics(self, line_numbers: list[int]) -> None:
        """Record the magic lines at `line_numbers`, and the cells that have a magic."""
        for line_number in line_numbers:
            location = self.formatter.format_location([line_number], quote_source=True)
            self.record_skip(line_number, line_number, f"{location}not Python")

        text = "\n".join(self.formatter.source_lines)
        for cell in notebooks.MAGIC_CELL_PATTERN.finditer(text):
            first = text.count("\n", 0, cell.start()) + 1
            location = self.formatter.format_location([first], quote_source=True)
            last = first + cell[0].count("\n")
            self.record_skip(first, last, location + notebooks.MAGIC_CELL_MESSAGE)

    def record_skip(self, first_line: int, last_line: int | None, message: str) -> None:
        """Record that these lines were skipped. None stands for the end of the file."""
        lines = self.formatter.source_lines[first_line - 1 : last_line]
        self.skipped[first_line] = SkippedStatement("\n".join(lines), message)

    def has_required_functions(self) -> bool:
        """Return whether the module has defined both graded functions so far."""
        return {"q_learning", "plot_heatmaps"} <= vars(self.module).keys()

    def get_global(self, name: str, failure_message: str = "") -> Any:
        """Return the global `name`, or raise CheckFailure with any cause."""
        value = getattr(self.module, name, None)
        if value is None:
            causes = describe_skipped_causes(self.skipped, {name, WILDCARD})
            message = failure_message or f"the file has no function named {name}"
            raise CheckFailure(message + causes)
        return value
