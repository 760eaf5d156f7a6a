"""Properties that hold in any tree, however its students are inferred."""

import shutil
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mordor_lab.grading.discovery import students
from mordor_lab.grading.discovery.submissions import discover_class
from mordor_lab.grading.output.console import format_class_summary

pytestmark = pytest.mark.usefixtures("empty_working_directory")

CLASS = Path("class")
NAMED_SCRIPTS = ["mordor.py", "Mordor (1).py", "mordor_20250301_1030_draft.py"]
DEFINING_SCRIPTS = ["hw.py", "ann.py", "test_mordor.py", "mordor_env_and_agent.py"]
UNGRADABLE_FILES = ["mordor.ipynb", "hw.ipynb", "bob.ipynb", "hw.zip", "ann.zip"]
OTHER_FILES = ["helpers.py", "mordor_env.py", "report.pdf", "a.png"]
LMS_STUDENT_BY_PREFIX = {
    "cat_1_901_": "cat",
    "cat_LATE_1_902_": "cat",
    "dan_2_903_": "dan",
    "Lab_eve_attempt_2025-03-01-10-52-33_": "eve",
}
DIRECTORY_NAMES = ["ann", "bob", "hw", "s1", "late", "old", "submission_1"]

directories = st.lists(st.sampled_from(DIRECTORY_NAMES), max_size=3).map("/".join)
prefixes = st.just("") | st.sampled_from(list(LMS_STUDENT_BY_PREFIX))
names = st.sampled_from(
    NAMED_SCRIPTS + DEFINING_SCRIPTS + UNGRADABLE_FILES + OTHER_FILES
)
trees = st.lists(st.tuples(directories, prefixes, names), min_size=1, max_size=12)
# How many levels below the class the arguments are: class, class/* or class/*/*.
for_each_depth = pytest.mark.parametrize("depth", [0, 1, 2])


def create_tree(tree):
    """Create the files, and return each one's LMS student and name, by its path."""
    shutil.rmtree(CLASS, ignore_errors=True)  # from the previous example
    files = {}
    for directory, prefix, name in tree:
        path = CLASS / directory / (prefix + name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("def q_learning(n): ..." if name in DEFINING_SCRIPTS else "")
        files[path] = (LMS_STUDENT_BY_PREFIX.get(prefix), name)
    return files


def list_arguments(files, depth):
    """Return the paths at `depth` below the class, and the files above that depth."""
    return sorted({Path(*path.parts[: depth + 1]) for path in files})


def select_files(files, names):
    return {path for path, (_, name) in files.items() if name in names}


def assert_submissions_are_graded_once(files, arguments):
    expected = select_files(files, NAMED_SCRIPTS + DEFINING_SCRIPTS)
    if len(arguments) == 1 and arguments[0].is_file():  # graded under any name
        expected = {path for path in arguments if path.suffix != ".zip"}
    entries = discover_class(*arguments).entries
    graded = [entry.path for entry in entries if not entry.problem]
    assert sorted(graded) == sorted(expected)


def assert_ungradable_files_are_named(files, arguments):
    discovered = discover_class(*arguments)
    row_paths = [entry.path for entry in discovered.entries]
    summary_lines = format_class_summary(discovered).splitlines()
    submissions = select_files(files, NAMED_SCRIPTS + DEFINING_SCRIPTS)
    for path in select_files(files, UNGRADABLE_FILES):
        lms_student, _ = files[path]
        siblings = [file for file in submissions if file.parent == path.parent]
        if path.suffix == ".zip" and path.with_suffix("").is_dir():
            continue
        if any(file.stem == path.stem for file in siblings):
            continue
        if lms_student and any(files[file][0] == lms_student for file in siblings):
            continue
        assert path in row_paths or f"Not graded: {path}" in summary_lines


@for_each_depth
@given(trees)
def test_every_submission_is_graded_once(depth, tree):
    files = create_tree(tree)
    assert_submissions_are_graded_once(files, list_arguments(files, depth))


@for_each_depth
@given(trees)
def test_every_notebook_and_archive_is_named_or_superseded(depth, tree):
    files = create_tree(tree)
    assert_ungradable_files_are_named(files, list_arguments(files, depth))


@for_each_depth
@given(trees, st.sets(st.sampled_from(DIRECTORY_NAMES)), st.booleans())
def test_wrong_inference_hides_no_work(depth, tree, section_names, is_single_student):
    files = create_tree(tree)
    arguments = list_arguments(files, depth)
    with (
        patch.object(students, "is_section", lambda path: path.name in section_names),
        patch.object(students, "is_single_student", return_value=is_single_student),
    ):
        assert_submissions_are_graded_once(files, arguments)
        assert_ungradable_files_are_named(files, arguments)


@for_each_depth
@given(trees)
def test_summary_names_every_directory_that_was_split(depth, tree):
    arguments = list_arguments(create_tree(tree), depth)
    with patch.object(
        students, "split_into_student_paths", wraps=students.split_into_student_paths
    ) as split:
        discovered = discover_class(*arguments)
    last_line = format_class_summary(discovered).splitlines()[-1]
    named = last_line.partition(": ")[2].split(", ")

    # The first call splits the class, and each later one splits a section.
    for call in split.call_args_list[1:]:
        for path in filter(students.is_student_content, call.args[0]):
            assert str(path.parent) in named
