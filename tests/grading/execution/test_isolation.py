"""Files beside a submission are not modified, and do not affect its score."""

import shutil
from pathlib import Path

import pytest
from support import submissions
from support.submissions import (
    ALL_BUT_HEATMAP,
    USE_MORDOR_ENV,
    get_failures,
    write_submission,
)

import mordor_env
import mordor_lab
from mordor_lab import check

ENV_SOURCE = Path(mordor_env.__file__).read_text("utf-8")


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


def test_saving_beside_the_script_passes_and_overwrites_nothing(tmp_path):
    edits = {
        submissions.FIRST_IMPORT: "from pathlib import Path",
        submissions.SAVEFIG: "plt.savefig(Path(__file__).parent / filename)",
        submissions.MAIN_GUARD: "if True:",
        submissions.MAIN_CALL: "plot_heatmaps(np.arange(16), 'heatmap_10.png')",
    }
    path = write_submission(tmp_path, edits)
    for name in ("heatmap_10.png", "heatmap_500.png"):
        (tmp_path / name).write_text("the student's own")
    original_files = read_files(tmp_path)
    assert get_failures(check(path)) == {}
    assert read_files(tmp_path) == original_files


@pytest.mark.parametrize(
    ("fragment", "check_name"),
    [(submissions.SAVEFIG, "heatmap"), (submissions.RETURN, "episodes and Q")],
)
def test_savefig_into_the_student_directory_is_rejected(tmp_path, fragment, check_name):
    image_path = tmp_path / "heatmap_500.png"
    image_path.write_text("the student's own")
    path = write_submission(
        tmp_path, {fragment: f"plt.savefig({str(image_path)!r}); {fragment}"}
    )
    original_files = read_files(tmp_path)
    message = get_failures(check(path))[check_name]
    assert "an absolute path in your own directory" in message
    assert read_files(tmp_path) == original_files


def test_working_directory_may_be_inside_the_student_directory(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    assert get_failures(check(write_submission(tmp_path))) == {}


def test_method_added_to_a_local_mordor_env_is_not_used(tmp_path):
    edits = USE_MORDOR_ENV | {submissions.INITIAL_RESET: "    env.restart()\n"}
    isolated_results = check(write_submission(tmp_path / "isolated", edits))

    path = write_submission(tmp_path / "student", edits)
    edited_source = ENV_SOURCE + "MordorEnv.restart = MordorEnv.reset"
    path.with_name("mordor_env.py").write_text(edited_source, "utf-8")
    assert check(path) == isolated_results
    assert list(get_failures(isolated_results)) == ALL_BUT_HEATMAP


def test_edited_map_is_not_used_even_if_first_on_sys_path(tmp_path):
    edits = USE_MORDOR_ENV | {
        submissions.FIRST_IMPORT: f"import sys; sys.path.insert(0, {str(tmp_path)!r})",
        "policy[[2, 13]]": "policy[[env.cells.index('Doom'), 13]]",
    }
    edited_source = ENV_SOURCE.replace(
        '(".", ".", "Doom", ".")', '("Doom", ".", ".", ".")'
    )
    assert edited_source != ENV_SOURCE
    (tmp_path / "mordor_env.py").write_text(edited_source, "utf-8")
    assert get_failures(check(write_submission(tmp_path, edits))) == {}


def test_sibling_file_does_not_shadow_a_module(tmp_path):
    for name in ("mordor_env.py", "statistics.py", "tqdm.py"):
        (tmp_path / name).write_text("raise SystemExit('a classmate wrote this')")
    edits = USE_MORDOR_ENV | {submissions.FIRST_IMPORT: "import statistics"}
    assert get_failures(check(write_submission(tmp_path, edits))) == {}


def test_install_directory_does_not_shadow_the_standard_library(tmp_path, monkeypatch):
    site_packages = tmp_path / "site-packages"
    shutil.copytree(mordor_lab.__path__[0], site_packages / "mordor_lab")
    shutil.copy(mordor_env.__file__, site_packages)
    for name in ("pathlib.py", "statistics.py"):
        (site_packages / name).write_text("raise SystemExit('an obsolete backport')")
    monkeypatch.setattr(
        "mordor_lab.grading.execution.process.PROJECT_ROOT", site_packages
    )
    edits = {submissions.FIRST_IMPORT: "import statistics"}
    assert get_failures(check(write_submission(tmp_path / "ann", edits))) == {}


def test_worker_ignores_another_copy_of_the_project(tmp_path, monkeypatch):
    for name in ("mordor_env.py", "mordor_lab.py"):
        (tmp_path / name).write_text("raise SystemExit('another version')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    path = write_submission(tmp_path / "ann", USE_MORDOR_ENV)
    assert get_failures(check(path)) == {}


@pytest.mark.parametrize("helper", ["helper.py", "helper/__init__.py"])
def test_helper_module_beside_the_submission_is_not_importable(
    tmp_path, monkeypatch, helper
):
    edits = {"import numpy as np": "from helper import np"}
    isolated_results = check(write_submission(tmp_path / "isolated", edits))

    path = write_submission(tmp_path / "student", edits)
    monkeypatch.chdir(path.parent)
    Path(helper).parent.mkdir(exist_ok=True)
    Path(helper).touch()
    assert check(path) == isolated_results
    assert list(get_failures(isolated_results)) == ALL_BUT_HEATMAP
    assert "put its code in mordor.py" in isolated_results[0]["output"]
