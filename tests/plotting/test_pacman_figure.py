import pytest

from mordor_lab.experiments.pacman import PacmanEvaluation, list_trials
from mordor_lab.plotting.pacman import plot_learning_curves


def test_learning_curve_shows_mean_and_range_over_runs():
    evaluations = [PacmanEvaluation(0.2, 0, {}), PacmanEvaluation(0.6, 0, {})]
    results = dict.fromkeys(list_trials(), evaluations)
    small, medium = plot_learning_curves(results, len(evaluations)).axes
    assert small.lines[0].get_ydata() == pytest.approx([40] * 4)
    shaded_range = small.collections[0].get_paths()[0]
    assert {y for x, y in shaded_range.vertices} == {20, 60}
