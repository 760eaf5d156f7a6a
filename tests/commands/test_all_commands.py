"""Behavior that the commands share: help, one-line errors and seeds."""

from pathlib import Path

import matplotlib
import pytest

from mordor_lab.__main__ import main
from mordor_lab.commands.common.arguments import generate_run_seeds

pytestmark = pytest.mark.usefixtures("empty_working_directory")


def get_exit_code(command):
    with pytest.raises(SystemExit) as exit_info:
        main(command.split())
    return exit_info.value.code


def test_help_describes_the_program(capsys):
    assert get_exit_code("--help") == 0
    assert "Grade submissions" in capsys.readouterr().out


@pytest.mark.parametrize("command", ["solve", "tune", "bridge", "spread", "pacman"])
def test_command_help_lists_options(capsys, command):
    assert get_exit_code(f"{command} --help") == 0
    assert "--out" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("command", "expected_message"),
    [
        ("solve missing.txt", "neither a file nor one of mordor, book"),
        ("solve utf16.txt", "'utf-8' codec"),
        ("solve book --noise 2", "noise"),
        ("solve book --gamma 1 --living-reward 1", "unbounded"),
        ("solve mordor --living-reward 1", "no living reward"),
        ("solve book --alpha 0.5", "--alpha 0.5 requires --episodes"),
        ("solve book --episodes 5 --iterations 5", "so omit --iterations 5"),
        ("spread --episodes 0", "episodes"),
        ("spread --slip 2", "slip"),
        ("spread --workers -1", "workers"),
        ("bridge --runs 0", "runs"),
        ("bridge --seed -1", "seed"),
        ("tune --out utf16.txt", "utf16.txt"),
        ("pacman --workers -1", "workers"),
        ("pacman --episodes 5", "requires a maze"),
        ("pacman missing.lay", "neither a file nor one of large, medium"),
    ],
)
def test_invalid_input_prints_one_line_error(capsys, command, expected_message):
    Path("utf16.txt").write_text("S 1", encoding="utf-16")
    assert get_exit_code(command) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert expected_message in line


def test_different_seeds_give_disjoint_run_seeds():
    assert list(generate_run_seeds(seed=0, run_count=2)) == [0, 1]
    assert list(generate_run_seeds(seed=1, run_count=2)) == [2, 3]


def test_internal_value_error_keeps_its_traceback(monkeypatch):
    monkeypatch.setattr("mordor_lab.commands.tune.run", lambda args: max([]))
    with pytest.raises(ValueError, match="empty"):
        main(["tune"])


@pytest.mark.parametrize(
    ("command", "filename"),
    [
        ("solve book --iterations 1", "solve_book.png"),
        ("spread --runs 2 --episodes 5", "spread.png"),
        ("pacman my.lay --episodes 2", "pacman_my.gif"),
    ],
)
def test_figure_ignores_and_preserves_user_rcparams(command, filename):
    Path("my.lay").write_text("%%%%\n%P.%\n%%%%")
    user_params = {
        "font.size": 16,
        "lines.linewidth": 5,
        "savefig.transparent": True,
        "text.usetex": True,
    }
    main([*command.split(), "--out", "default"])
    with matplotlib.rc_context(user_params):
        main([*command.split(), "--out", "custom"])
        assert {key: matplotlib.rcParams[key] for key in user_params} == user_params
    assert (
        Path("custom", filename).read_bytes() == Path("default", filename).read_bytes()
    )
