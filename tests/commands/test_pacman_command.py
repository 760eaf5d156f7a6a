import re
import sys
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image, ImageSequence

import mordor
from mordor_lab.__main__ import main
from mordor_lab.commands.pacman import (
    print_mean_weights,
    print_weights,
    print_win_rates,
)
from mordor_lab.experiments.pacman import (
    TABULAR,
    TRAINING_EPISODES,
    PacmanEvaluation,
    list_trials,
)

pytestmark = pytest.mark.usefixtures("empty_working_directory")

ROOT = Path(__file__).resolve().parents[2]
MANUAL = ROOT / "mordor_lab" / "docs" / "pacman.md"
FIRST_GHOST_RGB = (0xFF, 0x3B, 0x30)
SCARED_GHOST_RGB = (0x44, 0x66, 0xFF)


def read_frames(path):
    frames = []
    with Image.open(path) as gif:
        for frame in ImageSequence.Iterator(gif):
            frames.append(np.array(frame.convert("RGB"), dtype=int))
    return frames


def contains_color(frame, rgb):
    is_match = abs(frame - rgb).max(axis=2) < 16
    return is_match.sum() > 50


def parse_percentages(line):
    return [float(word[:-1]) for word in line.split() if word.endswith("%")]


def test_maze_file_is_learned_and_animated(capsys):
    rows = ["%" * 29, "%Po..." + " " * 21 + "G%", "%" * 29]
    Path("my.lay").write_text("\r\n".join(rows))
    main(["pacman", "my.lay", "--episodes", "5"])
    assert "Won 100% of 100 test episodes" in capsys.readouterr().out
    first_frame, *later_frames = read_frames("plots/lab/pacman_my.gif")
    assert contains_color(first_frame, FIRST_GHOST_RGB)
    assert not contains_color(first_frame, SCARED_GHOST_RGB)
    assert any(contains_color(frame, SCARED_GHOST_RGB) for frame in later_frames)


def test_agent_wins_on_sample_maze_from_manual(capsys):
    manual = MANUAL.read_text("utf-8")
    [maze] = re.findall(r"```text\n(%.*?)```", manual, re.DOTALL)
    Path("mine.lay").write_text(maze)
    main(["pacman", "mine.lay"])
    assert "Won 100% of 100 test episodes" in capsys.readouterr().out


def test_training_evaluation_and_animation_each_show_progress(capsys, monkeypatch):
    fake_time = SimpleNamespace(monotonic=count(step=10).__next__)
    monkeypatch.setattr(mordor, "time", fake_time)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    Path("my.lay").write_text("%%%%\n%P.%\n%%%%")
    main(["pacman", "my.lay", "--episodes", "2"])
    assert capsys.readouterr().err.count(" 0% done") == 3


def test_features_need_far_fewer_episodes_than_q_table(capsys, monkeypatch):
    monkeypatch.setitem(TRAINING_EPISODES, TABULAR, (50, 1500))
    main(["pacman", "--runs", "1"])
    lines = capsys.readouterr().out.splitlines()

    feature, small_weight, medium_weight = lines[6].split()
    assert feature == "trapped"
    assert float(small_weight) < 0

    look_ahead, berkeley, tabular_50, tabular_1500 = lines[-5:-1]
    small, medium, large = parse_percentages(look_ahead)
    assert min(small, medium) > 95
    assert max(parse_percentages(tabular_50)) < 20
    assert min(parse_percentages(tabular_1500)) > 80
    assert Path("plots/lab/pacman.png").read_bytes().startswith(b"\x89PNG")


def test_tables_show_mean_over_runs(capsys):
    evaluations = [
        PacmanEvaluation(0.2, 0, {"bias": 1}),
        PacmanEvaluation(0.6, 0, {"bias": 4}),
    ]
    results = dict.fromkeys(list_trials(), evaluations)
    print_mean_weights(results, len(evaluations))
    print_win_rates(results)
    lines = capsys.readouterr().out.splitlines()
    assert lines[2].split() == ["bias", "2.5", "2.5"]
    assert lines[-1].split() == ["table", "2000", "40.0%", "40.0%", "-"]


@pytest.mark.parametrize(
    ("weight", "expected"),
    [
        (339.44, "339.4"),
        (-1.23, "-1.2"),
        (0.5, "0.50"),
        (0.0123, "0.012"),
        (-0.00004, "-4.0e-05"),
        (0, "0.0"),
    ],
)
def test_both_tables_show_sign_and_magnitude_of_weight(capsys, weight, expected):
    weights = {"bias": weight}
    print_weights(weights)
    assert capsys.readouterr().out.split()[-1] == expected
    results = dict.fromkeys(list_trials(), [PacmanEvaluation(0, 0, weights)])
    print_mean_weights(results, run_count=1)
    assert capsys.readouterr().out.split()[-2:] == [expected, expected]
