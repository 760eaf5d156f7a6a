import os
import shutil
from glob import glob
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mordor_lab.grading.discovery.submissions import (
    ARCHIVE_MESSAGE,
    NO_SUBMISSION_MESSAGE,
    discover_class,
    find_gradescope_entries,
)
from mordor_lab.grading.errors import NOTEBOOK_MESSAGE

pytestmark = pytest.mark.usefixtures("empty_working_directory")


def find_submissions(*paths):
    return discover_class(*paths).entries


def find_problems(*names):
    """Create a class of `names`, and return each entry's problem by its path."""
    return {path: problem for path, _, problem in discover_tree(names)}


def find_students(*names):
    """Create a class of `names`, and return each entry's formatted student."""
    return [format_student(entry) for entry in discover_tree(names)]


def format_student(entry):
    """Return the student's name, with a ! if there is nothing to grade."""
    return entry.student + "!" * bool(entry.problem)


def discover_tree(names):
    create_class(names)
    entries = find_submissions(Path("class"))
    return [e._replace(path=e.path.relative_to("class").as_posix()) for e in entries]


def expand_globs(patterns):
    """Expand `patterns` as a shell would."""
    return [
        Path(name) for pattern in patterns.split() for name in sorted(glob(pattern))
    ]


def create_class(names):
    """Create class/NAME. A trailing / is a directory, and a + defines q_learning."""
    Path("class").mkdir()
    for name in names:
        path = Path("class", name.removesuffix("+"))
        path.parent.mkdir(parents=True, exist_ok=True)
        if name.endswith("/"):
            path.mkdir(exist_ok=True)
        else:
            path.write_text("def q_learning(n): ..." if name.endswith("+") else "")


@pytest.mark.parametrize(
    "name",
    [
        "Mordor.py",
        "MORDOR.PY",
        "mordor (1).py",
        "mordor-1.py",
        "latest_mordor.py",
        "src/deep/mordor.py",
        "teststudent_12345_67890_mordor.py",
    ],
)
def test_submission_names_are_recognized(name):
    assert find_problems(f"ann/{name}") == {f"ann/{name}": ""}


@pytest.mark.parametrize(
    "names",
    [
        ["mordor_env.py", "mordor_env (1).py", "ann_1_902_mordor_env-1.py"],
        ["test_mordor.py", "mordor_test.py"],
        ["mordor.pdf", "mordor.py.txt", "solution.py", "mordor.py/"],
        [".venv/lib/mordor.py", ".ipynb_checkpoints/mordor-checkpoint.py"],
        ["py311/pyvenv.cfg", "py311/bin/mordor.py", "py311/share/demo.ipynb"],
        ["conda/conda-meta/", "conda/lib/site-packages/mordor.py"],
        ["__MACOSX/mordor.py", "._mordor.py"],
    ],
)
def test_other_names_are_not_submissions(names):
    rows = find_problems("bob/", *(f"ann/{name}" for name in names))
    assert rows == {"ann": NO_SUBMISSION_MESSAGE, "bob": NO_SUBMISSION_MESSAGE}


def test_every_student_gets_a_row():
    files = "ann/mordor.py ann/plots/ bob/old/mordor.py dan/ eve.zip fay/hw.zip"
    assert find_problems(*files.split(), "map.png", ".git/", "__MACOSX/ann/") == {
        "ann/mordor.py": "",
        "bob/old/mordor.py": "",
        "dan": NO_SUBMISSION_MESSAGE,
        "eve.zip": ARCHIVE_MESSAGE,
        "fay/hw.zip": ARCHIVE_MESSAGE,
    }


def test_canvas_export_is_grouped_by_student():
    files = (
        "ann_1_907_map.png ann_1_908_mordor.py bob_LATE_2_909_a.png bob_LATE_2_910_b.py"
    )
    assert find_problems(*files.split(), "cat_3_911_hw.zip") == {
        "ann_1_908_mordor.py": "",
        "bob_LATE_2_909_a.png": NO_SUBMISSION_MESSAGE,
        "cat_3_911_hw.zip": ARCHIVE_MESSAGE,
    }


def test_moodle_export_is_grouped_by_student():
    ann = "Ann Lee_11_assignsubmission_"
    bob = "Bob Ray_12_assignsubmission_file_hw3.py"
    rows = find_problems(f"{ann}file_/mordor.py", f"{ann}onlinetext_/text.html", bob)
    assert rows == {f"{ann}file_/mordor.py": "", bob: NO_SUBMISSION_MESSAGE}


@pytest.mark.parametrize("archive", ["ann.zip", "ann.tar.gz"])
def test_extracted_archive_gets_no_second_row(archive):
    assert find_problems(archive, "ann/mordor.py") == {"ann/mordor.py": ""}


def test_wrapper_directory_is_skipped():
    rows = find_problems("export/ann/mordor.py", "export/dan/", "__MACOSX/")
    assert rows == {"export/ann/mordor.py": "", "export/dan": NO_SUBMISSION_MESSAGE}


def test_nested_section_is_split_into_students():
    rows = find_problems("a/ann/mordor.py", "a/bob/mordor.py", "a/dan/", "b/")
    assert rows["a/dan"] == NO_SUBMISSION_MESSAGE and len(rows) == 4


def test_subdirectories_of_single_student_are_not_students():
    assert find_problems("mordor.py", "plots/a.png") == {"mordor.py": ""}


@pytest.mark.parametrize("name", ["ann", "benvenuti", "venv"])
@pytest.mark.parametrize("work", ["mordor.py", "src/mordor.py", "hw3/mordor.py"])
def test_student_directory_may_be_a_virtual_environment(name, work):
    files = [work, "pyvenv.cfg", "Scripts/mordor.py", "lib/site-packages/mordor.py"]
    paths = [f"{name}/{file}" for file in files]
    rows = find_problems(*paths, "bob/pyvenv.cfg", "bob/hw.zip", "cat/lib/mordor.py")
    assert rows == {
        f"{name}/{work}": "",
        "bob/hw.zip": ARCHIVE_MESSAGE,
        "cat/lib/mordor.py": "",
    }


@pytest.mark.parametrize("name", ["venv", "py311"])
def test_virtual_environment_with_no_work_is_not_a_student(name):
    venv = [f"{name}/pyvenv.cfg", f"{name}/bin/mordor.py", f"{name}/etc/"]
    rows = find_problems(*venv, "ann/mordor.py", "bob/")
    assert rows == {"ann/mordor.py": "", "bob": NO_SUBMISSION_MESSAGE}


def test_empty_directory_gets_a_row():
    assert find_problems() == {".": NO_SUBMISSION_MESSAGE}


# For each LMS: the format of an exported path, and of the expected student name.
LMS_FORMATS = {
    "Canvas": ("{0}_10{1}_90{2}_{3}", "{0}_10{1}"),
    "Canvas, late": ("{0}_LATE_10{1}_90{2}_{3}", "{0}_10{1}"),
    "Canvas, anonymous": ("anon_q{1}Bt_90{2}_{3}", "anon_q{1}Bt"),
    "Canvas, anonymous and late": ("LATE_anon_q{1}Bt_90{2}_{3}", "anon_q{1}Bt"),
    "Moodle": ("{0} Lee_1{1}_assignsubmission_file/{3}", "{0} Lee_1{1}"),
    "Moodle, flat": ("{0} Lee_1{1}_assignsubmission_file_{3}", "{0} Lee_1{1}"),
    "Blackboard": ("Lab_3_1_{0}_attempt_2025-03-01-10-52-33_{3}", "{0}"),
    "Blackboard, Mordor Test": (
        "Mordor Test_{0}_attempt_2025-03-01-10-52-33_{3}",
        "{0}",
    ),
    "Blackboard, with _": ("Mordor_{0}_lee_attempt_2025-03-01-10-52-33_{3}", "{0}_lee"),
    "Brightspace": ("3{1}-25 - {0} - Oct 1, 2024 926 PM/{3}", "3{1}-25 - {0}"),
    "Brightspace, flat": ("3{1}-25 - {0} - Oct 1, 2024 926 PM - {3}", "3{1}-25 - {0}"),
    "Gradescope": ("submission_11{1}/{3}", "submission_11{1}"),
    "GitHub Classroom": ("assignment-{0}/src/{3}", "assignment-{0}"),
}
UPLOADS = {
    "ann": ["mordor.py+", "mordor_env.py", "heatmap_10.png", "report.pdf"],
    "bob": ["hw3.py+", "helpers.py", "heatmap_10.png"],
    "cat": ["mordor.ipynb", "notes.txt"],
    "dan": ["heatmap_10.png", "heatmap_500.png"],
    "eve": ["hw.zip"],
}


@pytest.mark.parametrize("directory", ["", "unzipped/"])
@pytest.mark.parametrize("lms", LMS_FORMATS)
def test_five_students_get_five_rows_in_every_lms_export(lms, directory):
    path_format, student_format = LMS_FORMATS[lms]
    names = [f"{directory}index.html", f"{directory}submission_metadata.yml"]
    expected = []
    for number, (student, files) in enumerate(UPLOADS.items()):
        for file in files:
            names.append(
                directory + path_format.format(student, number, len(names), file)
            )
        expected.append(student_format.format(student, number) + "!" * (number > 1))
    ignored_names = ["__MACOSX/ann/._mordor.py", f"{directory}plots/a.png"]
    assert find_students(*names, *ignored_names) == expected
    assert find_submissions(*expand_globs("class/*")) == find_submissions(Path("class"))


@pytest.mark.parametrize("unprefixed", [[], ["late/mordor.py"]])
def test_lms_names_identify_section_with_one_submission(unprefixed):
    late = ["wu_105_9005_mordor.ipynb", "yo_104_9004_hw.zip", "zed_103_9003_mordor.py"]
    files = ["ann_101_9001_mordor.py", *unprefixed, *(f"late/{name}" for name in late)]
    expected = ["ann_101", *["late"] * len(unprefixed), "wu_105!", "yo_104!", "zed_103"]
    assert find_students(*files) == expected


@pytest.mark.parametrize(
    "siblings",
    [
        ["IMG_20250301_101010_1.jpg", "IMG_20250302_111111_1.JPG"],
        ["ann_101_9001_hw3.zip", "ann_LATE_101_9002_report.pdf"],
    ],
)
def test_photos_or_lms_names_of_one_student_do_not_imply_section(siblings):
    files = [f"ann/{name}" for name in ["hw3/mordor.py", *siblings]]
    assert find_students(*files, "bob/") == ["ann", "bob!"]


def test_blackboard_attempts_share_a_student_and_lone_receipt_gets_a_row():
    ann = "Lab_ann_attempt_2025-03-0{}-10-52-33{}"
    files = [ann.format(day, end) for day in "12" for end in (".txt", "_mordor.py")]
    bob = "Lab_bob_attempt_2025-03-01-10-52-33.txt"
    assert find_students(*files, bob) == ["ann", "ann", "bob!"]


@pytest.mark.parametrize(
    ("files", "students"),
    [
        ("carl.py eve.ipynb fay.pdf a.png mordor_env.py", "carl! eve! fay!"),
        ("x/carl.py+ x/carl.pdf x/dan.py+ x/eve.ipynb", "carl dan eve!"),
        ("mordor.py bob/hw3.py+ cat/hw.ipynb", "bob cat! class"),
        ("mordor.py bob_1_902_hw.zip", "bob_1! class"),
        ("mordor.py heatmap_1_500_episodes.pdf", "class"),
        ("ann_1_902_test_mordor.py", "ann_1!"),
        ("ann/mordor_2025_03_01.py ann/hw_2025_03_02.pdf bob/", "ann bob!"),
        ("bob/hw3.py+", "bob"),
        ("ann/mordor.py bob.zip cat.zip", "ann bob! cat!"),
        (
            "cs101_2025_1001_ann/mordor.py cs101_2025_1002_bob/",
            "cs101_2025_1001_ann cs101_2025_1002_bob!",
        ),
        ("ann_1_901_hw.zip ann_1_901_hw/mordor.py ann_1_902_report.pdf", "ann_1"),
        ("ann/mordor.py ann/scratch.py+ bob/", "ann ann bob!"),
        ("ann/hw3/mordor.py ann/README.md ann/report.pdf bob/", "ann bob!"),
        ("ann/hw3/mordor.py ann/README.md ann/report.pdf", "ann"),
        ("ann/mordor.py ann/a/mordor.py ann/b/mordor.py bob/", "ann ann ann bob!"),
        ("s1/a/mordor.py s1/b/mordor.py s1/c.pdf s2/", "s1/a s1/b s1/c! s2!"),
        ("s1/carl.py+ s1/dan.py+ s1/eve.pdf s2/", "s1/carl s1/dan s1/eve! s2!"),
        ("s1/ann/mordor.py s1/bob/ s2/cat/a.pdf s2/dan/a.pdf", "s1 s2!"),
        ("ann_mordor.py bob_mordor.py", "ann_mordor bob_mordor"),
        ("bob_mordor.py mordor.py", "bob_mordor class"),
        ("s/a/mordor.py s/b/mordor.py notes.txt", "notes! s/a s/b"),
        ("ann/mordor.py bob/ check.pyz requirements.txt", "ann bob!"),
        (
            "submission_1/a/mordor.py submission_1/b/mordor.py",
            "submission_1 submission_1",
        ),
        (
            "submission_1/a.py+ submission_1/b.py+ submission_2/",
            "submission_1 submission_1 submission_2!",
        ),
        ("ann/v1/mordor.py ann/v2/mordor.py ann/plots/a.png", "ann ann"),
        ("ann/v1/mordor.py ann/v2/mordor.py ann/plots/a.png bob/", "ann ann bob!"),
        ("ann/src/mordor.py ann/README.md ann/tests/test_all.py bob/", "ann bob!"),
        ("ann/frodo/mordor.py bob/frodo/mordor.py", "ann bob"),
        ("ann/.git/ ann/hw1/a.py ann/hw2/mordor.py ann/README.md bob/", "ann bob!"),
        ("s/.git/ s/a/mordor.py s/b/mordor.py s/c/ t/", "s/a s/b s/c! t!"),
        (".git/ ann/mordor.py bob/hw.ipynb", "ann bob!"),
        ("s1/ann_1_901_mordor.py s1/bob_2_902_mordor.py s2/", "ann_1 bob_2 s2!"),
        ("old.py+ final.pdf mordor.py", "final! class old"),
        ("s1/starter/mordor.py s1/ann/mordor.py s1/bob/hw3.py+ s2/", "s1 s1 s1 s2!"),
        ("src/mordor.py README.md notes/todo.txt", "class"),
        ("mordor.py old/mordor_v1.py old/hw3.py+ report.pdf", "class class class"),
        ("final/ann_mordor.py final/bob_mordor.py", "ann_mordor bob_mordor"),
        ("ann/mordor.py late/cat/mordor.py", "ann late/cat"),
        ("zoe/mordor.py Late/cat/mordor.py Late/dan/", "Late/cat Late/dan! zoe"),
        ("ann/mordor.py late/mordor.py late/report.pdf", "ann late"),
        ("ann/mordor.py late/", "ann late!"),
        (
            "bob_2_902_mordor.py resubmit/lee_101_9101_mordor.py",
            "bob_2 resubmit/lee_101",
        ),
        (
            "bob/ resubmit/Lee_11_assignsubmission_file/mordor.py",
            "bob! resubmit/Lee_11",
        ),
        ("ann/hw_3_2025_a.py+ ann.zip bob/hw_3_2025_a.py+", "ann/hw_3 bob/hw_3"),
        ("bob/ lee/lee_101_9101_mordor.py", "bob! lee"),
        ("bob/ cat/lee_101_9101_mordor.py cat/report.pdf", "bob! cat"),
        (
            "ann/mordor.py bob/ mordor_env_and_agent.py+",
            "ann bob! mordor_env_and_agent",
        ),
    ],
)
def test_student_names_are_inferred_from_tree(files, students):
    assert find_students(*files.split()) == students.split()


@pytest.mark.parametrize(
    "path_format",
    [
        "plots/heatmap_{}_500_episodes.pdf",
        "VID_2025030{}_101010_1.mp4",
        "IMG_2025030{}_101010_1.jpg",
        "old/mordor_2025030{}_1030_draft.py",
    ],
)
@pytest.mark.parametrize("classmates", [[], ["bob/mordor.py"]])
def test_numbered_files_are_not_canvas_students(path_format, classmates):
    names = ["mordor.py", "report.pdf", path_format.format(1), path_format.format(2)]
    students = find_students(*(f"ann/{name}" for name in names), *classmates)
    assert set(students) == ({"ann", "bob"} if classmates else {"ann"})


def test_misnamed_second_blackboard_attempt_is_graded():
    first = "Lab_ann_attempt_2025-03-01-10-52-33_mordor.py"
    second = "Lab_ann_attempt_2025-03-02-10-52-33_hw3_fixed.py"
    assert find_problems(first, f"{second}+") == {first: "", second: ""}


@pytest.mark.parametrize(
    "names", ["hw.ipynb", "src/hw.IPYNB report.pdf", "hw.ipynb figures.zip"]
)
def test_notebook_without_submission_gets_export_instructions(names):
    paths = [f"ann/{name}" for name in names.split()]
    rows = find_problems(*paths, "bob/mordor.py")
    assert rows == {paths[0]: NOTEBOOK_MESSAGE, "bob/mordor.py": ""}


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("ann.py+ bob.ipynb", "bob.ipynb"),
        ("ann.py+ ann.ipynb ann.tar.gz", ""),
        ("ann_1_901_mordor.py ann_1_902_hw.ipynb ann_1_903_hw.zip", ""),
        ("ann/mordor.py ann.zip bob/hw.ipynb bob.tar.gz", ""),
        ("ann/mordor.py ann/hw.zip ann/hw/report.pdf", "ann/hw.zip"),
        ("ann/ s/cat/mordor.py s/dan/a.ipynb s/eve.zip", "s/dan/a.ipynb s/eve.zip"),
        ("ann/ late/cat/mordor.py late/dan/mordor.ipynb late/eve.zip", ""),
    ],
)
def test_ungraded_files_omit_those_with_a_row_or_a_graded_version(names, expected):
    create_class(names.split())
    ungraded_files = discover_class(Path("class")).ungraded_files
    assert ungraded_files == [Path("class", name) for name in expected.split()]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("ann/mordor.py bob/src/mordor.py plots/a.png", ""),
        ("ann/mordor.py old/bob/mordor.py", "old"),
        ("ann/mordor.py late/cat/mordor.py", "late"),
        ("ann/mordor.py ida/hw/mordor.py ida/redo/mordor.py", "ida"),
        ("export/ann/mordor.py export/late/cat/mordor.py", "export export/late"),
    ],
)
def test_sections_are_the_directories_that_were_split(names, expected):
    create_class(names.split())
    sections = [Path("class", name) for name in expected.split()]
    assert discover_class(Path("class")).sections == sections


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("src/mordor.py hw3.py+", "src/mordor.py"),
        ("Mordor(1).py a.py+", "Mordor(1).py"),
        ("mordor_20250301_1030_draft.py+ src/mordor.py", "src/mordor.py"),
        ("mordor_20250301_1030_draft.py src/hw3.py+", "src/hw3.py"),
    ],
)
def test_gradescope_does_not_prefer_a_draft(names, expected):
    create_class(names.split())
    assert find_gradescope_entries(Path("class"))[0].path == Path("class", expected)


def test_standard_filename_ranks_before_sibling_copy():
    rows = find_problems(
        "ann/Mordor (1).py", "ann/mordor.py", "ann/old/mordor.py", "bob/"
    )
    assert list(rows) == [
        "ann/mordor.py",
        "ann/Mordor (1).py",
        "ann/old/mordor.py",
        "bob",
    ]


def test_submission_name_ranks_before_shallower_misnamed_file():
    create_class(["hw3.py+", "util.py", "old/my_mordor.py"])
    entries = find_gradescope_entries(Path("class"))
    assert [entry.path.name for entry in entries] == ["my_mordor.py", "hw3.py"]


def test_blackboard_title_ends_at_word_boundary():
    path_format = "Lab_{}_attempt_2025-03-01-10-52-33_mordor.py"
    assert find_students(path_format.format("alee"), path_format.format("aray")) == [
        "alee",
        "aray",
    ]


def test_archive_argument_is_not_run():
    create_class(["ann.zip"])
    assert find_submissions(Path("class/ann.zip")) == [
        (Path("class/ann.zip"), "ann", ARCHIVE_MESSAGE)
    ]


@pytest.mark.skipif(os.name != "posix", reason="symlinks need a privilege on Windows")
def test_directory_symlink_inside_student_directory_is_not_followed():
    create_class(["ann/mordor.py", "bob/"])
    Path("class/bob/ann").symlink_to("../ann")
    rows = [(entry.student, entry.problem) for entry in find_submissions(Path("class"))]
    assert rows == [("ann", ""), ("bob", NO_SUBMISSION_MESSAGE)]


@pytest.mark.skipif(os.name != "posix", reason="symlinks need a privilege on Windows")
@pytest.mark.parametrize("classmates", [[], ["bob/"]])
def test_student_directory_may_be_a_symlink(classmates):
    create_class([".store/mordor.py", *classmates])
    Path("class/ann").symlink_to(".store")
    assert find_submissions(Path("class"))[0] == (
        Path("class/ann/mordor.py"),
        "ann",
        "",
    )


@pytest.fixture
def locked_paths(monkeypatch):
    """Make every path with the stem "locked" unreadable."""

    def make_guarded(method):  # chmod would not stop root, or anyone on Windows
        def call_unless_locked(path):
            if path.stem == "locked":
                raise PermissionError(f"{path} is locked")
            return method(path)

        return call_unless_locked

    monkeypatch.setattr(Path, "read_bytes", make_guarded(Path.read_bytes))
    monkeypatch.setattr(Path, "iterdir", make_guarded(Path.iterdir))


@pytest.mark.parametrize("section", ["", "s1/"])
@pytest.mark.parametrize(
    ("directory", "bob"), [("bob/locked/", "bob!"), ("locked/", "locked!")]
)
def test_unreadable_directory_affects_only_its_own_row(
    locked_paths, section, directory, bob
):
    files = [f"{section}ann/mordor.py", section + directory, "zoe/"]
    assert find_students(*files) == [f"{section}ann", section + bob, "zoe!"]
    assert "is locked" in find_submissions(Path("class"))[1].problem


@pytest.mark.parametrize("section", ["", "s1/"])
@pytest.mark.parametrize(
    ("files", "rows", "student"),
    [
        ("locked.py", "locked.py", "locked"),
        ("bob/locked.py", "bob/locked.py", "bob"),
        ("bob/mordor.py bob/locked.py", "bob/mordor.py bob/locked.py", "bob"),
        ("bob/mordor.py bob/lib/locked.py", "bob/mordor.py bob/lib/locked.py", "bob"),
    ],
)
def test_unreadable_file_affects_only_its_own_row(
    locked_paths, section, files, rows, student
):
    names = [section + name for name in ["ann/mordor.py", *files.split()]]
    expected = [section + name for name in ["ann/mordor.py", *rows.split()]]
    assert list(find_problems(*names, "zoe/")) == [*expected, "zoe"]
    students = {format_student(entry) for entry in find_submissions(Path("class"))}
    assert students == {f"{section}ann", section + student, "zoe!"}


def test_unreadable_directory_does_not_hide_sibling_submission(locked_paths):
    rows = find_problems("ann/mordor.py", "ann/locked/", "bob/")
    assert list(rows) == ["ann/mordor.py", "ann/locked", "bob"]
    assert rows["ann/mordor.py"] == "" and "is locked" in rows["ann/locked"]


def test_explicit_paths_list_students_of_small_section():
    small_section = ["s1/ann/hw3/mordor.py", "s1/bob/hw.ipynb", "s1/bob/report.pdf"]
    create_class([*small_section, "s2/ann/mordor.py", "s2/dan/mordor.py"])
    entries = find_submissions(*expand_globs("class/s1/* class/s2"))
    students = [entry.student for entry in entries]
    assert students == ["s1/ann", "s1/bob", "s2/ann", "s2/dan"]


@pytest.mark.parametrize(
    ("directory", "patterns", "students"),
    [
        (".", "class/*/ps2", "ann/ps2 bob/ps2 cat/ps2!"),
        ("class", "*/ps2/mordor.py", "ann/ps2 bob/ps2"),
        ("class", "*/src", "ann bob!"),
        ("class/ann", "ps2 ../bob/ps2", "ann/ps2 bob/ps2"),
        ("class/cat/ps2", ".. ../../bob", "cat! bob"),
        ("class/cat", ". ../bob", "cat! bob"),
        ("class/ann/ps2", "*", "ps2"),
        ("class/ann/ps2", "*.png", "a! b!"),
    ],
)
def test_student_names_are_relative_to_common_parent(
    monkeypatch, directory, patterns, students
):
    ann = "ps2/mordor.py ps2/a.png ps2/b.png src/mordor.py src/README.md"
    others = "bob/ps2/mordor.py bob/src/ cat/ps2/"
    create_class([*(f"ann/{name}" for name in ann.split()), *others.split()])
    monkeypatch.chdir(directory)
    entries = find_submissions(*expand_globs(patterns))
    assert [format_student(entry) for entry in entries] == students.split()


def test_wrapper_directory_is_skipped_among_several_paths():
    create_class(["export/ann/mordor.py", "export/dan/", "__MACOSX/"])
    assert list(map(format_student, find_submissions(*expand_globs("class/*")))) == [
        "ann",
        "dan!",
    ]


# Each student has at most one of SUBMISSION_NAMES, and any subset of EXTRA_NAMES.
SUBMISSION_NAMES = [
    "mordor.py",
    "hw3/mordor.py",
    "a/b/Mordor (1).py",
    "src/mordor.py",
    "hw.py+",
]
EXTRA_NAMES = [
    "README.md",
    "report.pdf",
    "data/a.csv",
    "notes/",
    "hw.ipynb",
    "a.png",
    "a.zip",
]
extras = st.sets(st.sampled_from(EXTRA_NAMES))
student_with_submission = st.tuples(st.sampled_from(SUBMISSION_NAMES), extras)
any_student = st.tuples(st.sampled_from([*SUBMISSION_NAMES, ""]), extras)
section = st.tuples(
    student_with_submission, student_with_submission, any_student, any_student
)


@given(section, section)
def test_each_student_in_a_section_gets_one_correctly_named_row(s1, s2):
    files = []
    expected = []
    for name, students in {"s1": s1, "s2": s2}.items():
        for student, (submission, others) in zip("abcd", students, strict=True):
            files += [f"{name}/{student}/{file}" for file in ["", submission, *others]]
            expected.append(f"{name}/{student}" + "!" * (not submission))
    shutil.rmtree("class", ignore_errors=True)  # from the previous example
    assert find_students(*files) == expected
    sections = sorted(Path("class").iterdir())
    assert find_submissions(*sections) == find_submissions(Path("class"))
