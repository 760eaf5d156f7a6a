import csv
import errno
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.submissions import (
    ALL_CHECKS,
    INCORRECT_SUBMISSIONS,
    USE_MORDOR_ENV,
    write_submission,
)

import mordor
from mordor_lab.__main__ import main
from mordor_lab.grading.discovery.submissions import ARCHIVE_MESSAGE
from mordor_lab.grading.errors import NOTEBOOK_MESSAGE
from mordor_lab.grading.output import csv_report

pytestmark = pytest.mark.usefixtures("empty_working_directory")


def get_exit_status(*flags):
    with pytest.raises(SystemExit) as exit_info:
        main(["check", *flags])
    return exit_info.value.code


def run_check_subprocess(*flags, **environment):
    return run_python("-m", "mordor_lab", "check", *flags, **environment)


def run_python(*arguments, **environment):
    command = [sys.executable, *arguments]
    environment["PYTHONPATH"] = str(Path(mordor.__file__).parent)
    return subprocess.run(command, capture_output=True, env=os.environ | environment)


def test_command_ignores_student_copy_of_mordor_env(tmp_path):
    write_submission(tmp_path, USE_MORDOR_ENV)
    Path("mordor_env.py").write_text("1 / 0")
    process = run_check_subprocess("mordor.py")
    *check_lines, total = process.stdout.decode().splitlines()
    assert check_lines == [f"passed  {name}" for name in ALL_CHECKS]
    assert (total, process.returncode) == ("7/7.", 0)


def test_api_imports_no_student_module_into_calling_process(tmp_path):
    write_submission(tmp_path, USE_MORDOR_ENV)
    Path("mordor_env.py").write_text("print('student env')")
    program = "from mordor_lab import check\n"
    program += "print(sum(result['score'] for result in check('mordor.py')))"
    process = run_python("-c", program)
    assert (process.stdout.strip(), process.stderr) == (b"7", b"")


def test_distinct_failures_are_not_reported_as_duplicates(
    tmp_path, monkeypatch, capsys
):
    monkeypatch.setenv("COLUMNS", "200")
    write_submission(
        tmp_path,
        INCORRECT_SUBMISSIONS["extra episode"].edits
        | INCORRECT_SUBMISSIONS["no gamma"].edits,
    )
    assert get_exit_status() == 1
    report = capsys.readouterr().out
    assert "ran 2001 episodes" in report and "Q is wrong too" in report
    assert "the same failure" not in report


def test_each_entry_gets_console_row_and_csv_row(capsys):
    late = write_submission(
        Path("class/ann"),
        INCORRECT_SUBMISSIONS["late checkpoints"].edits,
        name="Mordor (1).py",
    )
    write_submission(Path("class/ann/.venv"))
    Path("class/dan").mkdir()
    eve = shutil.copy(mordor.__file__, Path("class/eve.py"))
    assert get_exit_status("class", "--csv", "scores/all.csv") == 1

    captured = capsys.readouterr()
    assert captured.err == "3 students, 2 submissions\n"
    ann, dan, eve_row = captured.out.splitlines()
    assert ann.startswith(f"6/7  {late}  checkpoints: ")
    assert dan.startswith(f"0/7  {Path('class/dan')}  ") and "named mordor.py" in dan
    assert eve_row == f"7/7  {eve}"

    with open("scores/all.csv", encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    assert header == ["path", "total", *ALL_CHECKS, "first fault", "student"]
    assert rows[0] == [str(late), *"61110111", ann.split("  ")[2], "ann"]
    assert [row[1] for row in rows] == ["6", "0", "7"]


def test_several_paths_get_summary_even_with_one_row(capsys):
    names = ["ann_1_901_heatmap.png", "ann_1_902_mordor.ipynb"]
    for name in names:
        Path(name).touch()
    assert get_exit_status(*names) == 1
    assert capsys.readouterr().err == "1 student, 0 submissions\n"


def test_summary_names_ungraded_files_and_sections(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "999")
    Path("class/ann").mkdir(parents=True)
    Path("class/late/dan").mkdir(parents=True)
    for name in ("a.ipynb", "b.ipynb", "c.zip"):
        Path("class/late/dan", name).touch()
    assert get_exit_status("class") == 1
    captured = capsys.readouterr()
    output = captured.out.replace("\\", "/")
    assert f"class/late/dan/a.ipynb  shapes and types: {NOTEBOOK_MESSAGE}" in output
    assert captured.err.replace("\\", "/").splitlines() == [
        "Not graded: class/late/dan/b.ipynb",
        f"        {NOTEBOOK_MESSAGE}",
        "Not graded: class/late/dan/c.zip",
        f"        {ARCHIVE_MESSAGE}",
        "2 students, 0 submissions, 1 section: class/late",
    ]


def test_missing_mordor_py_beside_notebook_gets_export_instructions(capsys):
    Path("hw3.ipynb").touch()
    assert get_exit_status() == 2
    assert f"Found hw3.ipynb, but {NOTEBOOK_MESSAGE}" in capsys.readouterr().err


def test_class_with_only_an_earlier_csv_is_an_error(capsys):
    Path("scores.csv").write_text("earlier")
    assert get_exit_status(".", "--csv", "scores.csv") == 2
    assert "no student was found" in capsys.readouterr().err
    assert Path("scores.csv").read_text() == "earlier"


@pytest.mark.parametrize(
    "command", ["check", "tune", "bridge", "spread", "pacman", "pacman small"]
)
def test_zero_workers_is_rejected_before_any_output(capsys, command):
    with pytest.raises(SystemExit, match="2"):
        main([*command.split(), "--workers", "0"])
    assert "workers must be 1 or more, not 0" in capsys.readouterr().err
    assert os.listdir() == []


def test_json_follows_gradescope_schema(capsys):
    late = write_submission(
        Path("ann"), INCORRECT_SUBMISSIONS["late checkpoints"].edits
    )
    assert get_exit_status("ann", "--json") == 1
    captured = capsys.readouterr()
    assert captured.err == "1 student, 1 submission\n"
    report = json.loads(captured.out)
    assert report["extra_data"] == {"file": str(late)}
    assert [test["score"] for test in report["tests"]] == [1, 1, 1, 0, 1, 1, 1]
    assert report["tests"][-1] == {
        "name": "heatmap",
        "score": 1,
        "max_score": 1,
        "status": "passed",
        "output": "",
    }


def test_names_are_escaped_for_cp1252_stdout_and_for_excel():
    for name in ("007", "=1+1", "@a,b", "May-4", "TRUE", "Łukasz"):
        Path(name).mkdir()
    process = run_check_subprocess(
        ".", "--csv", "scores.csv", PYTHONIOENCODING="cp1252"
    )
    assert (process.returncode, process.stderr.strip()) == (
        1,
        b"6 students, 0 submissions",
    )
    assert process.stdout.splitlines()[-1].startswith(rb"0/7  \u0141ukasz")

    assert Path("scores.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    with open("scores.csv", encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    escaped_names = ["./007", "./=1+1", "./@a,b", "./May-4", "./TRUE"]
    assert [row["path"] for row in rows] == [*escaped_names, "./Łukasz"]
    assert [row["student"] for row in rows] == [*escaped_names, "Łukasz"]


@pytest.mark.skipif(os.name != "posix", reason="Windows has no such permissions")
def test_existing_csv_keeps_its_permissions():
    Path("class/ann").mkdir(parents=True)
    Path("scores.csv").touch(mode=0o600)
    assert get_exit_status("class", "--csv", "scores.csv") == 1
    assert "ann" in Path("scores.csv").read_text("utf-8")
    assert Path("scores.csv").stat().st_mode & 0o777 == 0o600


def test_full_disk_preserves_printed_scores_and_existing_csv(monkeypatch, capsys):
    def raise_disk_full(results, file):
        file.write("path,tot")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(csv_report, "write_rows", raise_disk_full)
    Path("ann").mkdir()
    Path("bob").mkdir()
    Path("scores.csv").write_text("earlier")
    assert get_exit_status(".", "--csv", "scores.csv") == 2
    captured = capsys.readouterr()
    assert [line[:8] for line in captured.out.splitlines()] == ["0/7  ann", "0/7  bob"]
    assert "scores.csv was not written: No space left" in captured.err
    assert Path("scores.csv").read_text() == "earlier"
    assert sorted(os.listdir()) == ["ann", "bob", "scores.csv"]


@pytest.mark.parametrize("stderr", [subprocess.PIPE, subprocess.STDOUT])
def test_csv_is_written_even_if_stdout_is_closed(stderr):
    Path("ann").mkdir()
    Path("bob").mkdir()
    read_end, write_end = os.pipe()
    os.close(read_end)
    command = [sys.executable, "-m", "mordor_lab", "check", ".", "--csv", "scores.csv"]
    environment = os.environ | {"PYTHONPATH": str(Path(mordor.__file__).parent)}
    process = subprocess.run(command, stdout=write_end, stderr=stderr, env=environment)
    os.close(write_end)
    assert process.returncode == 1
    if stderr == subprocess.PIPE:
        assert process.stderr.strip() == b"2 students, 0 submissions"
    with open("scores.csv", encoding="utf-8-sig", newline="") as file:
        assert [row["student"] for row in csv.DictReader(file)] == ["ann", "bob"]


def test_ctrl_c_reports_that_csv_was_not_written(monkeypatch, capsys):
    def raise_interrupt(grader, entry):
        raise KeyboardInterrupt

    monkeypatch.setattr("mordor_lab.commands.check.grade_entry", raise_interrupt)
    Path("ann").mkdir()
    Path("scores.csv").write_text("earlier")
    assert get_exit_status("ann", "--csv", "scores.csv") == 130
    assert capsys.readouterr().err == "scores.csv was not written.\nInterrupted.\n"
    assert Path("scores.csv").read_text() == "earlier"


def test_worker_startup_failure_reports_cause_and_no_scores(
    tmp_path, monkeypatch, capsys
):
    write_submission(tmp_path)
    Path("scores.csv").write_text("earlier")
    Path("broken").mkdir()
    verbose_source = "import sys; print('warning ' * 99_999, file=sys.stderr)\n"
    Path("broken/PIL.py").write_text(
        verbose_source + "raise ImportError('DLL load failed')"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "broken"))
    assert get_exit_status("--csv", "scores.csv") == 2
    captured = capsys.readouterr()
    assert captured.out == "" and "could not start" in captured.err
    assert captured.err.startswith("scores.csv was not written.")
    assert captured.err.endswith("ImportError: DLL load failed\n")
    assert Path("scores.csv").read_text() == "earlier"


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("nowhere", "nowhere is neither"),
        ("mordor.py --slip 2", "slip"),
        ("mordor.py --timeout 0", "timeout"),
        ("--csv mordor.py mordor.py", "ends in .csv"),
    ],
)
def test_invalid_argument_gets_one_line_error_and_changes_no_file(
    tmp_path, capsys, flags, cause
):
    text = write_submission(tmp_path).read_text()
    assert get_exit_status(*flags.split()) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert cause in line
    assert Path("mordor.py").read_text() == text
