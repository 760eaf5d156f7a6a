import itertools
import shutil
import subprocess
import sys

import pytest

import mordor
import mordor_env

pytestmark = pytest.mark.usefixtures("empty_working_directory")


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


def test_two_files_run_standalone_and_reproducibly(tmp_path):
    for module in (mordor, mordor_env):
        shutil.copy(module.__file__, tmp_path)
    run = subprocess.run(
        [sys.executable, "mordor.py"], capture_output=True, text=True, check=True
    )
    first = read_files(tmp_path / "plots")
    assert set(first) == {"heatmap_10.png", "heatmap_500.png", "heatmap_10000.png"}
    assert run.stdout.splitlines()[1].split() == [">", ">", "Doom", "<"]
    assert all(name in run.stdout for name in first)
    mordor.main([])
    assert read_files(tmp_path / "plots") == first


@pytest.mark.parametrize(
    ("episodes", "expected_checkpoints"),
    [(2000, [10, 500, 2000]), (50, [10, 50]), (0, [0])],
)
def test_default_checkpoints_follow_episode_count(
    monkeypatch, episodes, expected_checkpoints
):
    names = []
    monkeypatch.setattr(
        mordor, "plot_heatmaps", lambda V, path, **_: names.append(path.name)
    )
    mordor.main(["--episodes", str(episodes)])
    assert names == [f"heatmap_{k}.png" for k in expected_checkpoints]


def test_only_the_last_heatmap_shows_the_final_policy(monkeypatch):
    has_arrows = []

    def record_call(V, path, title, policy):
        has_arrows.append(policy is not None)

    monkeypatch.setattr(mordor, "plot_heatmaps", record_call)
    mordor.main(["--episodes", "600"])
    assert has_arrows == [False, False, True]


def test_one_episode_is_singular(capsys):
    mordor.main(["--episodes", "1"])
    assert capsys.readouterr().out.startswith("Policy after 1 episode:")


def test_every_flag_affects_the_heatmap(monkeypatch):
    calls = []
    monkeypatch.setattr(
        mordor,
        "plot_heatmaps",
        lambda *args, title, policy: calls.append((*args, title)),
    )
    flags = "--episodes 90 --checkpoints 80 --gamma 0.5 --epsilon 1 --slip 0.3"
    flags += " --seed 4 --out a/b"
    mordor.main(flags.split())
    [(V, path, title)] = calls
    expected = mordor.q_learning(
        90, [80], 0.5, 1, env=mordor_env.MordorEnv(0.3), seed=4
    )[2][0]
    assert V.tolist() == expected.tolist() and path.as_posix() == "a/b/heatmap_80.png"
    assert title.endswith("80 episodes\nγ = 0.5, starting ε = 1, slip = 0.3, seed 4")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--episodes -1", "num_episodes"),
        ("--checkpoints 10001", "checkpoints"),
        ("--gamma 2", "gamma"),
        ("--alpha 0", "alpha"),
        ("--epsilon-decay 1.5", "epsilon_decay"),
        ("--slip -0.5", "slip_prob"),
        ("--out taken/plots", "'taken"),  # Windows names only that part
    ],
)
def test_invalid_argument_is_reported_before_training(
    tmp_path, monkeypatch, capsys, flags, message
):
    (tmp_path / "taken").touch()
    monkeypatch.setattr(mordor_env.MordorEnv, "reset", None)
    with pytest.raises(SystemExit, match="^2$"):
        mordor.main(flags.split())
    assert message in capsys.readouterr().err.splitlines()[-1]


@pytest.mark.parametrize(
    ("is_terminal", "seconds", "is_shown"),
    [(True, 1, True), (True, 0.01, False), (False, 1, False)],
)
def test_progress_shows_for_long_runs_on_a_terminal(
    monkeypatch, capsys, is_terminal, seconds, is_shown
):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    monkeypatch.setattr(mordor.time, "monotonic", itertools.count(0, seconds).__next__)
    monkeypatch.setattr(mordor, "plot_heatmaps", lambda *args, **options: None)
    mordor.q_learning(10, [])
    assert capsys.readouterr().err == ""
    mordor.main(["--episodes", "10"])
    assert ("90% done" in capsys.readouterr().err) == is_shown


def test_internal_error_keeps_its_traceback(monkeypatch):
    monkeypatch.setattr(
        mordor, "compute_state_value", lambda row, legal_actions: max([])
    )
    with pytest.raises(ValueError, match="empty"):
        mordor.main([])


@pytest.mark.parametrize(
    ("flags", "options", "last_line"),
    [
        ("--alpha 0.25", {"alpha": 0.25}, "= 0.25, ε decay = 0.9999"),
        ("--epsilon-decay 0.9", {"epsilon_decay": 0.9}, "= 1/(1+n), ε decay = 0.9"),
    ],
)
def test_learning_rate_and_decay_flags(monkeypatch, flags, options, last_line):
    figures = []
    monkeypatch.setattr(mordor, "save_figure", lambda figure, _: figures.append(figure))
    mordor.main(f"--episodes 90 --checkpoints 90 {flags}".split())
    [expected] = mordor.q_learning(90, [90], seed=0, **options)[2]
    [figure] = figures
    axes = figure.axes[0]
    assert axes.images[0].get_array().ravel().tolist() == expected.tolist()
    assert axes.get_title().endswith(f"\nlearning rate {last_line}")
    figure.draw_without_rendering()
    assert axes.title.get_window_extent().y1 < figure.bbox.y1


def test_failed_save_prints_one_line(tmp_path, capsys):
    (tmp_path / "plots" / "heatmap_1.png").mkdir(parents=True)
    with pytest.raises(SystemExit, match="^2$"):
        mordor.main(["--episodes", "1"])
    [line] = capsys.readouterr().err.splitlines()
    assert "heatmap_1.png" in line


@pytest.mark.parametrize("function", ["q_learning", "plot_heatmaps"])
def test_ctrl_c_prints_one_line(monkeypatch, capsys, function):
    def raise_interrupt(*args, **options):
        raise KeyboardInterrupt

    monkeypatch.setattr(mordor, function, raise_interrupt)
    with pytest.raises(SystemExit, match="^130$"):
        mordor.main(["--episodes", "1"])
    assert capsys.readouterr().err == "Interrupted.\n"
