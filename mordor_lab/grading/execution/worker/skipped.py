"""Find the skipped top-level statements that may have caused a later error.

Names are matched as text, because a magic line or a commented-out cell has no syntax
tree. The result is only a hint, and never affects a score.
"""

import keyword
import re
from traceback import walk_tb
from typing import NamedTuple

from mordor_lab.grading.execution.worker.feedback import ErrorFormatter

WILDCARD = "*"  # `from module import *` may define any missing name
NAME_PATTERN = re.compile(r"(?<![\w.])[^\W\d]\w*")  # excludes attributes
DEFINITION_PATTERN = re.compile(  # the text around the names that are set or modified
    r"\b(def|class|as) \w+"  # def q_learning
    r"|\bimport (\([^)]*|.*)"  # import numpy, scipy
    r"|(^|(?<=[;:]))[^=(;\n]+=(?!=)"  # table[key] =
    r"|\w+(\[.*\])?\.(append|extend|add|update)\(",  # table.append(
    re.MULTILINE,
)


class SkippedStatement(NamedTuple):
    """Top-level code that did not run, or did not finish."""

    source: str
    message: str  # its location and error


def find_defined_names(source: str) -> set[str]:
    """Return the names that `source` appears to define or modify."""
    source = source.replace("\\n", "\n")  # as in a cell that Jupyter made a string
    names = {WILDCARD} if "import *" in source else set()
    for match in DEFINITION_PATTERN.finditer(source):
        names.update(NAME_PATTERN.findall(match[0]))
    return names.difference(keyword.kwlist)


def find_needed_names(error: BaseException, formatter: ErrorFormatter) -> set[str]:
    """Return the global names on the submission's line that raised `error`."""
    names = set()
    for frame, line_number in walk_tb(error.__traceback__):  # the innermost is last
        if frame.f_code.co_filename == formatter.filename:
            names = set(NAME_PATTERN.findall(formatter.get_line(line_number)))
            names &= set(frame.f_code.co_names)  # which has no local variable
    if isinstance(error, NameError):
        names.add(WILDCARD)
    return names


def describe_skipped_causes(
    skipped: dict[int, SkippedStatement], names: set[str]
) -> str:
    """Name the statements that set one of `names`, and their transitive causes."""
    description = ""
    for _, statement in sorted(skipped.items(), reverse=True):  # from the last line
        if names & find_defined_names(statement.source):
            description += f"; see the skipped statement at {statement.message}"
            names = names | set(NAME_PATTERN.findall(statement.source))
    return description
