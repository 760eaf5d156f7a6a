"""Find the submissions of a class, and the students who have none.

students.py may misread the tree, so it only supplies names. The submissions, and the
notebooks and archives to report, come from a scan of all files. A misread tree can
therefore misname a student, but cannot hide work.
"""

from pathlib import Path
from typing import NamedTuple

from mordor_lab.grading.discovery import filenames
from mordor_lab.grading.discovery.filenames import is_archive, is_notebook
from mordor_lab.grading.discovery.scanner import (
    DirectoryScan,
    is_gradescope_candidate,
    is_ignored,
    is_submission,
    scan_paths,
)
from mordor_lab.grading.discovery.students import infer_student_names, infer_students
from mordor_lab.grading.errors import NOTEBOOK_MESSAGE, format_exception
from mordor_lab.grading.reference_env import InvalidInputError

NO_SUBMISSION_MESSAGE = "no submission was found; submit a Python file named mordor.py"
ARCHIVE_MESSAGE = (
    "archives are not extracted; submit mordor.py itself, "
    "or extract the archive into a directory of the same name"
)


class SubmissionEntry(NamedTuple):
    """One row of the class report, before grading."""

    path: Path  # the file to grade, or the path that `problem` is about
    student: str
    problem: str = ""  # why there is nothing to run, if so


class DiscoveredClass(NamedTuple):
    """Everything that was found in a class."""

    entries: list[SubmissionEntry]  # at least one, with each student's adjacent
    sections: list[Path]  # the directories whose contents were read as students
    ungraded_files: list[Path]  # notebooks and archives that have no entry


def discover_class(*paths: Path) -> DiscoveredClass:
    """Find the submissions in one file, one class directory, or its contents."""
    for path in paths:
        validate_path(path)
    if len(paths) == 1 and paths[0].is_file():
        return DiscoveredClass([make_file_entry(paths[0])], [], [])

    roots = list(paths)
    if len(paths) > 1:  # class/* also matches __MACOSX
        roots = [path for path in paths if not is_ignored(path)]
    student_by_path = infer_students(list(paths))
    # A scan follows a directory symlink only as a root, and a student path may be one.
    scan = scan_paths([*roots, *student_by_path])
    submissions = [file for file in scan.files if is_submission(file)]

    entries = make_entries(submissions, scan, student_by_path)
    sections = find_sections(scan.directories, list(student_by_path))
    if len(paths) == 1 and paths[0] in sections:
        sections.remove(paths[0])  # the class itself
    entry_paths = {entry.path for entry in entries}
    ungraded_files = find_ungraded_files(scan.files, submissions)
    ungraded_files = [file for file in ungraded_files if file not in entry_paths]
    return DiscoveredClass(entries, sections, ungraded_files)


def find_gradescope_entries(directory: Path) -> list[SubmissionEntry]:
    """List one upload's submissions, best first, or else one entry with a problem."""
    scan = scan_paths([directory])
    candidates = [file for file in scan.files if is_gradescope_candidate(file)]
    return make_entries(candidates, scan, {directory: ""})


def validate_path(path: Path) -> None:
    """Raise InvalidInputError if `path` is missing, naming a notebook in its place."""
    if path.is_file() or path.is_dir():
        return
    message = f"{path} is neither a file nor a directory"
    if filenames.is_script(path):
        notebooks = sorted(filter(is_notebook, path.parent.glob("[!.]*")))
        if notebooks:
            message += f". Found {notebooks[0]}, but {NOTEBOOK_MESSAGE}"
    raise InvalidInputError(message)


def make_file_entry(file: Path) -> SubmissionEntry:
    """Return the entry for a file given alone, which is graded under any name."""
    student = infer_student_names([file], file.parent)[file]
    return SubmissionEntry(file, student, ARCHIVE_MESSAGE if is_archive(file) else "")


def make_entries(
    submissions: list[Path], scan: DirectoryScan, student_by_path: dict[Path, str]
) -> list[SubmissionEntry]:
    """Return an entry for every submission, and at least one for every student."""
    # A submission or an unreadable directory always gets an entry.
    required = [(file, "") for file in sorted(submissions, key=rank_submission)]
    required += [(path, format_exception(error)) for path, error in scan.errors.items()]
    # A student who has neither gets the first of these that applies.
    fallbacks = [(file, NOTEBOOK_MESSAGE) for file in scan.files if is_notebook(file)]
    fallbacks += [(file, ARCHIVE_MESSAGE) for file in scan.files if is_archive(file)]
    fallbacks += [(path, NO_SUBMISSION_MESSAGE) for path in student_by_path]

    groups: dict[str, list[SubmissionEntry]] = {
        student: [] for student in student_by_path.values()
    }
    for path, problem in required:
        student = find_student(path, student_by_path)
        groups.setdefault(student, []).append(SubmissionEntry(path, student, problem))
    for path, problem in fallbacks:
        student = find_student(path, student_by_path)
        if not groups.get(student):
            groups[student] = [SubmissionEntry(path, student, problem)]
    return [entry for group in groups.values() for entry in group]


def find_student(path: Path, student_by_path: dict[Path, str]) -> str:
    """Return the name of the nearest student path around `path`, or else its stem."""
    for ancestor in (path, *path.parents):
        if ancestor in student_by_path:
            return student_by_path[ancestor]
    return filenames.get_stem(path)


def rank_submission(file: Path) -> tuple[bool, int, bool]:
    """Sort names like mordor.py first, then by depth, then exactly mordor.py first."""
    is_misnamed = not filenames.has_submission_name(file)
    depth = len(file.parts)
    return is_misnamed, depth, file.name != filenames.STANDARD_FILENAME


def find_sections(directories: list[Path], student_paths: list[Path]) -> list[Path]:
    """Return the `directories` that were split: those above a student path."""
    ancestors: set[Path] = set()
    for path in student_paths:
        ancestors.update(filenames.make_absolute(path).parents)
    return [path for path in directories if filenames.make_absolute(path) in ancestors]


def find_ungraded_files(files: list[Path], submissions: list[Path]) -> list[Path]:
    """Return the notebooks and archives that are not extracted or superseded.

    An archive is extracted if the directory of its name contains a submission, a
    notebook or an archive. A file is superseded by a submission in the same directory
    that has the same stem or the same LMS student.
    """
    ungradable = [file for file in files if filenames.is_ungradable(file)]
    work_directories: set[Path] = set()
    for file in submissions + ungradable:
        work_directories.update(file.parents)
    graded_keys = set(map(make_sibling_key, submissions))

    ungraded_files = []
    for file in ungradable:
        output_directory = file.parent / filenames.get_stem(file)
        is_extracted = is_archive(file) and output_directory in work_directories
        if not is_extracted and make_sibling_key(file) not in graded_keys:
            ungraded_files.append(file)
    return ungraded_files


def make_sibling_key(file: Path) -> tuple[Path, str, str]:
    """Return a key that is equal for siblings with one LMS student or one stem."""
    lms_student = filenames.parse_lms_student(file)
    stem = "" if lms_student else filenames.get_stem(file)
    return file.parent, lms_student, stem
