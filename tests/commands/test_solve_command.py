import re
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest

import mordor
import mordor_env
from mordor_env import MordorEnv
from mordor_lab import GridWorld, value_iteration
from mordor_lab.__main__ import main

pytestmark = pytest.mark.usefixtures("empty_working_directory")


@pytest.fixture
def mordor_with_wall(monkeypatch):
    """A map on which Doom is four steps from the start, around a wall."""
    layout = ((".", ".", "."), ("Start", "#", "Doom"))
    monkeypatch.setattr(mordor_env, "MORDOR", layout)


def run_solve(capsys, arguments):
    """Run `solve`, and return its lines of output."""
    main(["solve", *arguments.split()])
    return capsys.readouterr().out.splitlines()


def capture_subplots(arguments):
    """Run `solve`, and return the axes of its heatmaps."""
    with patch("mordor_lab.commands.solve.save_and_report") as save:
        main(["solve", *arguments.split()])
    figure, path = save.call_args.args
    return figure.axes


def get_heatmap_values(axes):
    """Return the value drawn for each state, with 0 for a wall."""
    return axes.images[0].get_array().filled(0).ravel().tolist()


def get_texts_by_position(axes):
    texts = {}
    for text in axes.texts:
        x, y = text.get_position()
        texts[round(x, 1), round(y, 1)] = text
    return texts


def test_spreadsheet_export_is_solved(capsys):
    Path("$my$.csv").write_text("\ufeffS;;2,5\r\n", encoding="utf-8")
    lines = run_solve(capsys, "$my$.csv --noise 0 --gamma 0.5 --living-reward -0.1")
    assert lines[0] == "Exact values: V(start) = 0.4750"  # -0.1 - 0.05 + 2.5 / 4
    assert lines[3].split() == [">", ">", "+2.5"]
    assert Path("plots/lab/solve_$my$.png").read_bytes().startswith(b"\x89PNG")


def test_q_table_omits_walls_and_illegal_actions(capsys):
    Path("row.txt").write_text("# S 8")
    lines = run_solve(capsys, "row.txt --noise 0 --gamma 0.5 --q --out output")
    assert [line.split() for line in lines[1:4]] == [
        ["state", "up", "down", "left", "right", "exit"],
        ["1", "2.00", "2.00", "2.00", "4.00", "-"],
        ["2", "-", "-", "-", "-", "8.00"],
    ]
    assert Path("output/solve_row_q.png").exists()


@pytest.mark.parametrize(("width", "line_count"), [(15, 6), (16, 5), (30, 5), (31, 2)])
def test_wide_grid_omits_values_and_then_policy(capsys, width, line_count):
    Path("wide.txt").write_text("S" + " ." * (width - 2) + " 1")
    assert len(run_solve(capsys, "wide.txt --noise 0")) == line_count


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("discount --gamma 0", ["15 cells"]),  # 25, minus 3 walls and 7 exits
        ("book --noise 0", ["state 8"]),  # the start: both paths take five steps
        ("cliff --gamma 1", ["5 cells"]),  # V is 10 in the top row, up to rounding
        ("symmetric.txt", ["state 2"]),
        ("mordor", []),
        ("mordor --episodes 0", ["14 cells"]),  # the learned Q is still all 0
    ],
)
def test_tied_states_are_reported(capsys, arguments, expected):
    Path("symmetric.txt").write_text("1 . S . 1")
    output = "\n".join(run_solve(capsys, arguments))
    assert re.findall("Greedy actions tie in (.*);", output) == expected


def test_episodes_option_runs_assignment_learner(capsys):
    env = MordorEnv(0.2)
    Q, policy, [V] = mordor.q_learning(300, [300], epsilon=1, env=env, seed=3)
    error = np.abs(V - value_iteration(env).V).max()
    lines = run_solve(capsys, "mordor --slip 0.2 --episodes 300 --epsilon 1 --seed 3")
    expected = f"V(start) = {V[env.start]:.4f}, largest error {error:.4f}"
    assert f"Q-learning after 300 episodes: {expected}" in lines


def test_alpha_option_selects_berkeley_learner():
    options = {"alpha": 0.5, "epsilon_decay": 1, "random_ties": True, "seed": 0}
    Q, policy, [V] = mordor.q_learning(50, [50], 0.9, 0.3, env=GridWorld(), **options)
    subplots = capture_subplots("book --episodes 50 --alpha 0.5 --epsilon 0.3")
    *_, learned_axes, error_axes = subplots
    assert get_heatmap_values(learned_axes) == V.tolist()


def test_values_share_color_scale_and_error_scale_is_centered_on_0():
    *value_subplots, error_axes = capture_subplots("book --episodes 0")
    assert [axes.images[0].get_clim() for axes in value_subplots] == [(-1, 1)] * 5
    assert get_heatmap_values(error_axes)[3] == -1  # learned V is 0, and exact V is 1
    assert error_axes.images[0].norm(0) == 0.5
    assert error_axes.images[0].cmap.name == "RdBu"


def test_iterations_option_limits_sweeps():
    first, second = capture_subplots("book --iterations 2")
    assert first.get_title() == "After 1 sweep"
    assert second.get_title() == "After 2 sweeps"
    assert get_heatmap_values(first)[:4] == [0, 0, 0, 1]
    assert get_heatmap_values(second)[:4] == pytest.approx([0, 0, 0.8 * 0.9, 1])


def test_q_values_are_positioned_by_direction_and_maximum_is_bold():
    [axes] = capture_subplots("mordor --q --slip 0 --gamma 0.5")
    texts = get_texts_by_position(axes)
    up_down_left_right = [(2, 0.7), (2, 1.3), (1.7, 1), (2.3, 1)]  # below Mount Doom
    labels = [texts[position].get_text() for position in up_down_left_right]
    weights = [texts[position].get_weight() for position in up_down_left_right]
    assert labels == ["2000", "400", "500", "500"]
    assert weights == ["bold", "normal", "normal", "normal"]


@pytest.mark.usefixtures("mordor_with_wall")
def test_planned_and_learned_policies_avoid_wall(capsys):
    lines = run_solve(capsys, "mordor --slip 0 --gamma 0.5 --episodes 200 --alpha 1")
    planned = [line.split() for line in lines[1:6]]
    learned = [line.split() for line in lines[8:13]]
    values = [["500", "1000", "2000"], ["250", "#", "0"]]
    arrows = [[">", ">", "v"], ["^", "#", "Doom"]]
    assert planned == [*values, [], *arrows]
    assert learned == planned


@pytest.mark.usefixtures("mordor_with_wall")
def test_q_figure_omits_wall_and_actions_into_it():
    arguments = "mordor --slip 0 --gamma 0.5 --episodes 200 --alpha 1 --q"
    subplots = capture_subplots(arguments)
    assert len(subplots) == 2
    for axes in subplots:
        texts = get_texts_by_position(axes)
        assert texts[0, 0.7].get_text() == "250"  # up from the start
        assert (0.3, 1) not in texts  # right from the start
        assert (1, 1) not in texts  # the wall
