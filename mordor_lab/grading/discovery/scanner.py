"""List the files of a class, and recognize the submissions among them.

Nothing here depends on which directories are students or sections.
"""

import re
from pathlib import Path
from typing import NamedTuple

from mordor_lab.grading.discovery import filenames
from mordor_lab.grading.discovery.filenames import is_ungradable

Q_LEARNING_DEFINITION = re.compile(rb"\bdef\s+q_learning\s*\(")


class DirectoryScan(NamedTuple):
    """The paths that a recursive scan found, in depth-first order."""

    files: list[Path]
    directories: list[Path]
    errors: dict[Path, OSError]  # by unreadable directory


def scan_paths(roots: list[Path]) -> DirectoryScan:
    """Scan `roots` recursively. Below them, skip ignored paths and directory links."""
    scan = DirectoryScan([], [], {})
    visited = set()

    def visit_path(path: Path) -> None:
        if path in visited:  # one root may contain another
            return
        visited.add(path)
        if path.is_file():
            scan.files.append(path)
        elif path.is_dir():
            scan.directories.append(path)
            try:
                for child in list_children(path):
                    if child.is_file() or not child.is_symlink():
                        visit_path(child)
            except OSError as error:
                scan.errors[path] = error

    for root in roots:
        visit_path(root)
    return scan


def list_children(directory: Path) -> list[Path]:
    """Return the sorted children of `directory`, without the ignored ones."""
    children = sorted(directory.iterdir())
    return [child for child in children if not is_ignored(child)]


def is_ignored(path: Path) -> bool:
    """Return whether `path` is generated, or a virtual environment that has no work."""
    if filenames.is_generated(path):
        return True
    if not filenames.is_virtual_environment(path):
        return False
    # `python -m venv .` makes a student's own directory a virtual environment.
    files = scan_paths([path]).files
    return not any(is_submission(file) or is_ungradable(file) for file in files)


def is_submission(file: Path) -> bool:
    """Return whether `file` is graded in a class, where timestamped copies are too."""
    is_timestamped = filenames.is_script(file) and filenames.is_timestamped_copy(file)
    return is_timestamped or is_gradescope_candidate(file)


def is_gradescope_candidate(file: Path) -> bool:
    """Return whether `file` is a script with a submission's name or with q_learning.

    The name of a timestamped copy is not enough. Gradescope grades only one file, so
    such a copy must not displace one that defines q_learning.
    """
    if not filenames.is_script(file):
        return False
    return filenames.has_submission_name(file) or can_define_q_learning(file)


def can_define_q_learning(file: Path) -> bool:
    """Return whether `file` defines q_learning, or is unreadable and so might."""
    try:
        return bool(Q_LEARNING_DEFINITION.search(file.read_bytes()))
    except OSError:  # its own row reports the error, and no other file loses its score
        return True
