"""Infer which files and directories of a class belong to which student.

A class is split into student paths: files or directories that each belong to one
student. A section is a directory that is split further. A generic directory, such as
src/ or old/, only organizes someone's files, and counts as part of its parent.

This is a heuristic, because a student with two drafts looks like a section with two
students. So it decides only the names of students, and never which files are graded.
"""

import os
from pathlib import Path

from mordor_lab.grading.discovery import filenames, scanner
from mordor_lab.grading.discovery.filenames import STANDARD_FILENAME, has_lms_name

LATE_SECTION_NAME = "late"


def infer_students(paths: list[Path]) -> dict[Path, str]:
    """Map each student path to a name, given a class directory or its contents."""
    if len(paths) == 1:
        return infer_students_in_directory(paths[0])
    class_directory = filenames.find_common_parent(paths)
    contents = []
    for path in paths:
        if scanner.is_ignored(path):
            continue
        if filenames.make_absolute(path).parent == class_directory:
            contents += expand_generic_directories([path])
        else:  # not expanded, or each file in ann/src would be a student
            contents.append(path)
    if is_single_directory(contents):
        return infer_students_in_directory(contents[0])
    # If all are auxiliary or ignored, each still gets a row.
    student_paths = split_into_student_paths(contents) or paths
    return infer_student_names(student_paths, class_directory)


def infer_students_in_directory(directory: Path) -> dict[Path, str]:
    """Map each student path to a name, given the directory of a class or a student."""
    contents = list_contents(directory)
    if is_single_directory(contents):  # extracting a class often adds a wrapper
        return infer_students_in_directory(contents[0])
    if has_lms_name(directory) or is_single_student(directory, contents):
        return infer_student_names([directory], directory)
    student_paths = split_into_student_paths(contents) or [directory]
    return infer_student_names(student_paths, directory)


def infer_student_names(paths: list[Path], class_directory: Path) -> dict[Path, str]:
    """Map each of the student paths `paths` to its student's name."""
    title = filenames.infer_blackboard_title(paths)
    names = {}
    qualified_names = {}  # by name, so that all of a student's paths are renamed
    for path in paths:
        name = filenames.infer_student_name(path, class_directory, title)
        names[path] = name
        lms_student = find_only_lms_student(path).removeprefix(title)
        # Name it directory/lms_student, as in resubmit/leeann_101. The LMS student
        # alone could be a false match that others share, as in ann/hw_3_2025_final.py.
        if lms_student and path.name.lower() not in lms_student.lower():
            qualified_names[name] = f"{name}/{lms_student}"
    return {path: qualified_names.get(name, name) for path, name in names.items()}


def find_only_lms_student(path: Path) -> str:
    """Return the LMS student if `path` is a directory of only their uploads, or ""."""
    if has_lms_name(path):  # named for its student already
        return ""
    try:
        contents = list_contents(path)
    except OSError:  # a file, or an unreadable directory
        return ""
    students = filenames.find_lms_students(contents)
    if len(students) != 1:
        return ""
    uploads = filter(is_student_content, contents)
    return students.pop() if all(map(has_lms_name, uploads)) else ""


def split_into_student_paths(contents: list[Path]) -> list[Path]:
    """Split the contents of a class or section into paths of one student each."""
    student_paths = []
    for path in contents:
        if is_real_directory(path) and is_section(path):
            student_paths += split_into_student_paths(list_contents(path)) or [path]
        elif is_student_content(path):
            student_paths.append(path)
    return student_paths


def is_section(directory: Path) -> bool:
    """Infer whether `directory` contains students. The first rule to apply decides."""
    if has_lms_name(directory):  # named for one student
        return False
    try:
        contents = list_contents(directory)
    except OSError:  # its own row reports the error
        return False
    if len(filenames.find_lms_students(contents)) >= 2:
        return True
    if any(path.name.lower() == STANDARD_FILENAME for path in contents):
        return False
    if directory.name.lower() == LATE_SECTION_NAME:
        return True
    return sum(map(contains_submission, contents)) >= 2


def is_single_student(directory: Path, contents: list[Path]) -> bool:
    """Infer whether `directory`, which was given as a class, is one student's."""
    if filenames.find_lms_students(contents):
        return False
    with_submission = [path for path in contents if contains_submission(path)]
    if all(map(os.path.isfile, with_submission)):
        return are_versions_of_one_file(with_submission, directory)
    return len(with_submission) == 1 and is_project_root(with_submission[0], contents)


def are_versions_of_one_file(files: list[Path], directory: Path) -> bool:
    """Return whether `files` share a name, or are mordor.py and drafts as in old/."""
    names = {file.name for file in files}
    if STANDARD_FILENAME not in names:
        return len(names) == 1
    top_level_names = {file.name for file in files if file.parent == directory}
    return top_level_names <= {STANDARD_FILENAME}


def is_project_root(path: Path, contents: list[Path]) -> bool:
    """Return whether `path` is like hw3/ beside report.pdf, not ann/ beside bob.zip."""
    siblings = [sibling for sibling in contents if sibling != path]
    if any(map(os.path.isdir, siblings)) or any(map(filenames.is_archive, siblings)):
        return False
    return is_real_directory(path) and not is_section(path)


def contains_submission(path: Path) -> bool:
    """Return whether `path` is a submission, or a directory with one at any depth."""
    scan = scanner.scan_paths([path])
    # Assume that an unreadable directory has one, or its whole section could be read
    # as one student.
    return bool(scan.errors) or any(map(scanner.is_submission, scan.files))


def is_student_content(path: Path) -> bool:
    """Return whether `path` implies a student, unlike a loose image or an LMS index."""
    return has_lms_name(path) or not filenames.is_auxiliary_file(path)


def list_contents(directory: Path) -> list[Path]:
    """Return the children of `directory`, with generic directories expanded."""
    return expand_generic_directories(scanner.list_children(directory))


def expand_generic_directories(paths: list[Path]) -> list[Path]:
    """Replace each generic directory in `paths` by its contents."""
    expanded = []
    for path in paths:
        if is_real_directory(path) and filenames.is_generic_directory_name(path.name):
            expanded += list_contents(path)
        else:
            expanded.append(path)
    return expanded


def is_single_directory(contents: list[Path]) -> bool:
    """Return whether `contents` is exactly one directory."""
    return len(contents) == 1 and is_real_directory(contents[0])


def is_real_directory(path: Path) -> bool:
    """Return whether `path` is a directory and not a symlink, which may be a cycle."""
    return not path.is_symlink() and path.is_dir()
