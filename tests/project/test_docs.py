"""The examples and links of every manual page, tried as written."""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support.submissions import INCORRECT_SUBMISSIONS, write_submission

import mordor
from mordor_lab import GridWorld
from mordor_lab.__main__ import main as lab_main
from mordor_lab.experiments import pacman

ROOT = Path(__file__).resolve().parents[2]
LAB = ROOT / "mordor_lab"
README = ROOT / "README.md"
DOCS = LAB / "docs"
LAB_PAGES = sorted(LAB.rglob("*.md"))
PAGES = [README, *LAB_PAGES]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
pytestmark = pytest.mark.usefixtures("empty_working_directory")


def find_code_blocks(language, *pages):
    found = []
    for page in pages:
        for block_language, block in BLOCK.findall(page.read_text("utf-8")):
            if block_language == language:
                found.append(block)
    return found


def get_page_id(page):
    return page.relative_to(ROOT).as_posix()


def run_command(command):
    program, *flags = command.removeprefix("$ ").removeprefix("python -m ").split()
    {"mordor": mordor.main, "mordor-lab": lab_main}[program](flags)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if find_code_blocks("pycon", p)], ids=get_page_id
)
def test_python_examples(page, monkeypatch):
    monkeypatch.setattr(mordor, "env", mordor.env)  # an example replaces it
    examples = "\n".join(find_code_blocks("pycon", page))
    test = doctest.DocTestParser().get_doctest(examples, {}, get_page_id(page), None, 0)
    failed, attempted = doctest.DocTestRunner().run(test)
    assert attempted and not failed


@pytest.mark.parametrize(
    "block", find_code_blocks("console", *PAGES), ids=lambda block: block.split("\n")[0]
)
def test_commands_print_documented_output(block, capsys):
    command, expected = block.split("\n", 1)
    run_command(command)
    printed = capsys.readouterr().out.replace("\\", "/")
    checker = doctest.OutputChecker()
    assert checker.check_output(expected, printed, doctest.ELLIPSIS), printed


@pytest.mark.parametrize(
    "command", re.findall("mordor-lab .*", "".join(find_code_blocks("sh", *LAB_PAGES)))
)
def test_long_experiments_run_with_one_seed(command, monkeypatch):
    monkeypatch.setitem(pacman.TRAINING_EPISODES, pacman.TABULAR, (50,))
    run_command(command if " solve " in command else f"{command} --runs 1")
    assert len(list(Path("plots/lab").glob(f"{command.split()[1]}*.png"))) == 1


def test_documented_scores_match_grader(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    run_command("mordor-lab assign week3")
    two_bugs = (
        INCORRECT_SUBMISSIONS["first eta is 1/2"].edits
        | INCORRECT_SUBMISSIONS["no colorbar"].edits
    )
    write_submission(Path("week3/starter"), two_bugs)
    write_submission(Path("class/ann"))
    write_submission(
        Path("class/bob"),
        INCORRECT_SUBMISSIONS["calls show"].edits,
        name="Mordor (1).py",
    )
    Path("class/dan").mkdir()
    examples = find_code_blocks("text", *sorted(DOCS.glob("grading-*.md")))
    for directory, example in zip(["week3/starter", "."], examples, strict=True):
        command, expected = example.split("\n", 1)
        words = [sys.executable, *command.removeprefix("$ python ").split()]
        process = subprocess.run(words, cwd=directory, capture_output=True, text=True)
        printed = process.stdout + process.stderr
        assert (process.returncode, printed.replace("\\", "/")) == (1, expected)


def test_lab_report_prints_documented_output_and_saves_its_files():
    [script] = find_code_blocks("python", *PAGES)
    [expected] = find_code_blocks("text", DOCS / "lab-report.md")
    environment = os.environ | {"MPLBACKEND": "agg"}
    command = [sys.executable, "-c", script]
    assert subprocess.check_output(command, env=environment, text=True) == expected
    filenames = {path.name for path in Path().iterdir()}
    assert filenames == {"learning_curves.png", "alpha_None.npz", "alpha_0.001.npz"}


def test_documented_layout_parses():
    layout = find_code_blocks("text", DOCS / "gridworlds.md")[0]
    assert GridWorld(layout).layout[0] == [".", ".", ".", "+2.5"]


def list_anchors(page):
    """Return the anchors that GitHub derives from the headings."""
    prose = BLOCK.sub("", page.read_text("utf-8"))
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings}


@pytest.mark.parametrize("page", PAGES, ids=get_page_id)
def test_links_resolve_to_file_and_heading(page):
    prose = BLOCK.sub("", page.read_text("utf-8"))
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        assert target.exists(), link
        assert not anchor or anchor in list_anchors(target), link


def test_index_lists_every_page():
    index = README.read_text("utf-8")
    for page in LAB_PAGES:
        assert f"{get_page_id(page)})" in index


def test_ci_runs_the_test_command():
    assert (
        find_code_blocks("sh", README)[1].strip() in (ROOT / ".ci" / "run").read_text()
    )
