import io
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import gymnasium
import pytest
from support.submissions import (
    ALL_CHECKS,
    INCORRECT_SUBMISSIONS,
    INITIAL_RESET,
    get_failures,
    write_submission,
)

import mordor
from mordor_lab.__main__ import main
from mordor_lab.grading import packaging

ROOT = Path(mordor.__file__).parent
pytestmark = pytest.mark.usefixtures("empty_working_directory")
needs_bash = pytest.mark.skipif(os.name != "posix", reason="Gradescope runs Bash")

# The test's interpreter replaces the virtual environment that setup.sh would create.
PATH = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])

# Written from the starter's docstrings.
Q_LEARNING_BODY = """
    Q = np.zeros((NUM_STATES, NUM_ACTIONS))
    num_updates = np.zeros_like(Q)
    legal = [np.flatnonzero(env.action_mask(s)) for s in range(NUM_STATES)]
    V = lambda s: max(Q[s, legal[s]], default=0.0)
    greedy = lambda s: max(legal[s], key=lambda a: Q[s, a], default=-1)
    values = []
    for episode in range(1, num_episodes + 1):
        s, info = env.reset()
        terminated = False
        while not terminated:
            a = np.random.choice(legal[s]) if np.random.rand() < epsilon else greedy(s)
            s2, reward, terminated, truncated, info = env.step(a)
            eta = 1 / (1 + num_updates[s, a])
            Q[s, a] = (1 - eta) * Q[s, a] + eta * (reward + gamma * V(s2))
            num_updates[s, a] += 1
            s = s2
        epsilon *= 0.9999
        if episode in checkpoints:
            values.append(np.array([V(s) for s in range(NUM_STATES)]))
    return Q, np.array([greedy(s) for s in range(NUM_STATES)]), values
"""
PLOT_HEATMAPS_BODY = """
    plt.figure()
    plt.colorbar(plt.imshow(V_opt.reshape(NUM_ROWS, NUM_COLUMNS)))
    plt.savefig(filename)
"""


def fill_starter(starter):
    text = starter.read_text("utf-8")
    for name, body in {
        "q_learning": Q_LEARNING_BODY,
        "plot_heatmaps": PLOT_HEATMAPS_BODY,
    }.items():
        text = text.replace(
            f'raise NotImplementedError("{name} is not implemented yet")', body
        )
    starter.write_text(text, "utf-8")


def run_check_pyz(*flags, cwd=None):
    """Run check.pyz with -S, which skips the .pth file that exposes this project."""
    packages = str(Path(gymnasium.__file__).parents[1])
    command = [sys.executable, "-S", Path("week/starter/check.pyz").resolve(), *flags]
    environment = os.environ | {"PYTHONPATH": packages}
    return subprocess.run(
        command, cwd=cwd, env=environment, capture_output=True, text=True
    )


def test_starter_scores_0_unmodified_and_7_completed(monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "agg")  # or pyplot would need a working Tk
    main(["assign", "week", "--slip", "0.25"])
    starter = Path("week/starter/mordor.py")
    assert "\nSLIP = 0.25\n" in starter.read_text("utf-8")
    assert all(f"[{name}]" in starter.read_text("utf-8") for name in ALL_CHECKS)
    for name in ("mordor_env.py", "requirements.txt"):
        assert starter.with_name(name).read_text("utf-8") == (ROOT / name).read_text(
            "utf-8"
        )
    unmodified = run_check_pyz(cwd=starter.parent)
    assert unmodified.returncode == 1 and unmodified.stdout.count("failed  ") == 7

    fill_starter(starter)
    completed = run_check_pyz(cwd=starter.parent)
    expected_lines = [f"passed  {name}" for name in ALL_CHECKS]
    assert completed.stdout.splitlines() == [*expected_lines, "7/7."]
    assert (completed.returncode, completed.stderr) == (0, "")
    subprocess.run([sys.executable, "mordor.py"], cwd=starter.parent, check=True)
    assert len(list(starter.parent.glob("heatmap_*.png"))) == 3


@pytest.mark.skipif(os.name != "posix", reason="Windows forbids : in a filename")
def test_colon_in_path_does_not_affect_score(monkeypatch):
    main(["assign", "2026:27/week"])  # as macOS stores "2026/27"
    monkeypatch.chdir("2026:27")
    expression = "__import__('mordor_env').__file__"
    write_submission(
        Path("week/starter"),
        {INITIAL_RESET: f"    assert 'check.pyz' in {expression}\n"},
    )
    assert run_check_pyz(cwd="week/starter").stdout.count("passed  ") == 7


@pytest.mark.parametrize("package", ["numpy", "gymnasium", "matplotlib"])
def test_missing_package_error_includes_pip_command(package):
    main(["assign", "week"])
    Path("sitecustomize.py").write_text(f"import sys; sys.modules['{package}'] = None")
    command = [sys.executable, "week/starter/check.pyz"]
    environment = os.environ | {"PYTHONPATH": str(Path.cwd())}
    process = subprocess.run(command, env=environment, capture_output=True, text=True)
    message, pip_command = process.stderr.splitlines()
    assert message.startswith(f"check.pyz needs {package}.") and process.returncode == 1
    assert pip_command == f"{Path(sys.executable).name} -m pip install {package}"


def test_zipapp_grades_with_assigned_map_and_slip(tmp_path, monkeypatch):
    project = tmp_path / "project"
    shutil.copytree(ROOT / "mordor_lab", project / "mordor_lab")
    text = (ROOT / "mordor_env.py").read_text("utf-8")
    (project / "mordor_env.py").write_text(text.replace(": 2.0", ": 7.0"), "utf-8")
    monkeypatch.setattr(packaging, "PROJECT_ROOT", project)
    main(["assign", "week", "--slip", "1"])

    # The action up from the start always slips into the Cave, whose edited reward is 7.
    write_submission(
        Path("class/ann"), {INITIAL_RESET: "    env.reset(); exit(env.step(0)[:2])\n"}
    )
    Path("class/dan").mkdir()
    ann, dan = run_check_pyz("class", "--csv", "scores.csv").stdout.splitlines()
    assert ann.startswith("1/7") and "(13, 7.0)" in ann and dan.startswith("0/7")
    assert len(Path("scores.csv").read_text("utf-8").splitlines()) == 3


def test_archives_exclude_solution_templates_and_pacman():
    main(["assign", "week"])
    with ZipFile("week/autograder.zip") as archive:
        scripts = ["setup.sh", "run_autograder", "requirements.txt"]
        assert archive.namelist() == [*scripts, "check.pyz"]
        assert archive.read("check.pyz") == Path("week/starter/check.pyz").read_bytes()
    with ZipFile("week/starter/check.pyz") as archive:
        for name in archive.namelist():
            assert "pacman" not in name and "templates" not in name
            assert not re.search(
                rb"(?m)^def q_learning|from mordor ", archive.read(name)
            )


def test_zipapp_includes_every_grading_module():
    with ZipFile(io.BytesIO(packaging.build_zipapp(0.1))) as archive:
        members = archive.namelist()
    for module in (ROOT / "mordor_lab" / "grading").rglob("*.py"):
        if module.parent.name != "templates":
            assert module.relative_to(ROOT).as_posix() in members


def test_scripts_zipped_on_windows_are_executable(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        packaging.write_autograder(Path("autograder.zip"), 0.1)
    with ZipFile("autograder.zip") as archive:
        for name in ("setup.sh", "run_autograder"):
            member = archive.getinfo(name)
            assert member.create_system == 3 and member.external_attr >> 16 & 0o111


@pytest.mark.parametrize("name", ["starter", "autograder.zip"])
def test_existing_output_is_not_overwritten(capsys, name):
    Path(name).write_text("mine")
    with pytest.raises(SystemExit) as exit_info:
        main(["assign", "."])
    assert exit_info.value.code == 2 and "already exists" in capsys.readouterr().err
    assert [path.read_text() for path in Path().iterdir()] == ["mine"]


@pytest.fixture
def submission_directory(tmp_path):
    """The empty submission directory of an autograder in Gradescope's layout."""
    main(["assign", "week", "--slip", "1"])
    with ZipFile("week/autograder.zip") as archive:
        assert archive.read("setup.sh").startswith(b"#!")
        archive.extractall("autograder/source")
    shutil.copy("autograder/source/run_autograder", "autograder")
    Path("autograder/submission").mkdir()
    return tmp_path / "autograder" / "submission"


def run_autograder():
    subprocess.run(["bash", "autograder/run_autograder"], env={"PATH": PATH})
    return json.loads(Path("autograder/results/results.json").read_text("utf-8"))


@needs_bash
def test_autograder_passes_completed_starter_without_other_files(submission_directory):
    fill_starter(Path(shutil.copy("week/starter/mordor.py", submission_directory)))
    results = run_autograder()
    assert [test["score"] for test in results["tests"]] == [1] * 7


@needs_bash
def test_autograder_grades_shallowest_file_even_if_misnamed(submission_directory):
    write_submission(
        submission_directory,
        INCORRECT_SUBMISSIONS["calls show"].edits,
        name="<b>Mordor (1).py",
    )
    write_submission(submission_directory / "old")
    results = run_autograder()
    assert list(get_failures(results["tests"])) == ["heatmap"]
    assert results["output"].startswith("Graded <b>Mordor (1).py. Ignored old/")
    assert results["output_format"] == "text"


@needs_bash
def test_autograder_uses_bundled_grader_and_assigned_slip(submission_directory):
    expression = "env.step(0)[0], __import__('mordor_lab').__file__"
    edits = {INITIAL_RESET: f"    env.reset(); raise ValueError({expression})\n"}
    write_submission(
        submission_directory, edits, name="hw3.py"
    )  # found by its q_learning
    message = run_autograder()["tests"][0]["output"]
    assert f"(13, '{submission_directory.parent}/source/check.pyz/mordor_lab" in message


@needs_bash
@pytest.mark.parametrize(
    ("names", "advice"),
    [
        ([], "No submission was found; submit a Python file named mordor.py."),
        (["mordor.ipynb"], "export it as a Python script"),
    ],
)
def test_autograder_names_expected_file_if_submission_is_missing(
    submission_directory, names, advice
):
    for name in names:
        write_submission(submission_directory, name=name)
    results = run_autograder()
    assert list(get_failures(results["tests"])) == ALL_CHECKS
    assert advice in results["output"]


@needs_bash
def test_autograder_writes_results_even_if_grader_cannot_start(submission_directory):
    Path("autograder/source/check.pyz").unlink()
    Path("autograder/mordor_lab.py").write_text("raise SystemExit(9)")
    assert run_autograder()["score"] == 0


@needs_bash
def test_unsupported_python_version_is_rejected_with_reason(submission_directory):
    Path("sitecustomize.py").write_text("import sys; sys.version_info = (3, 8, 10)")
    environment = {"PATH": PATH, "PYTHONPATH": str(Path.cwd())}
    setup = ["bash", "autograder/source/setup.sh"]
    for command in (setup, [sys.executable, "week/starter/check.pyz"]):
        process = subprocess.run(
            command, env=environment, capture_output=True, text=True
        )
        assert (
            process.returncode == 1 and "needs Python 3.10 or later" in process.stderr
        )
    assert not Path("autograder/source/.venv").exists()
