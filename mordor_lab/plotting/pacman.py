"""The figure of the Pacman experiment."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mordor import format_count
from mordor_lab.experiments.pacman import (
    BERKELEY,
    LOOK_AHEAD,
    TABULAR,
    TRAINING_EPISODES,
    TRAINING_MAZES,
    PacmanTrial,
    TrialResults,
    get_win_rates,
)
from mordor_lab.plotting.style import BLUE, GREEN, ORANGE, create_subplots

CURVE_STYLES = {  # the first two curves can coincide, so neither may hide the other
    LOOK_AHEAD: {"color": BLUE, "marker": "o", "markersize": 9},
    BERKELEY: {"color": ORANGE, "marker": "s", "markersize": 4, "linestyle": "--"},
    TABULAR: {"color": GREEN, "marker": "^", "markersize": 6},
}
FIGURE_INCHES = (9, 4.4)


def plot_learning_curves(results: TrialResults, run_count: int) -> Figure:
    """Plot each learner's win rate against training episodes, for each maze."""
    title = "Pacman: approximate vs. tabular Q-learning "
    title += f"(mean and range of {format_count(run_count, 'run')})"
    figure, subplots = create_subplots(
        title, 1, len(TRAINING_MAZES), FIGURE_INCHES, sharey=True
    )
    for axes, maze in zip(subplots, TRAINING_MAZES, strict=True):
        for learner in TRAINING_EPISODES:
            draw_learning_curve(axes, results, learner, maze)
        axes.set(title=f"The {maze} maze", xscale="log", xlabel="Training episodes")
        axes.xaxis.set_major_formatter("{x:,g}")
    subplots[0].set_ylabel("Test win rate (%)")
    figure.legend(
        handles=subplots[0].lines, loc="outside lower center", ncols=3, frameon=False
    )
    return figure


def draw_learning_curve(
    axes: Axes, results: TrialResults, learner: str, maze: str
) -> None:
    """Draw the mean win rate over the runs, and shade their range."""
    training_lengths = TRAINING_EPISODES[learner]
    trials = [PacmanTrial(learner, length, maze, maze) for length in training_lengths]
    win_rates = np.array([get_win_rates(results[trial]) for trial in trials])
    percentages = 100 * win_rates  # by [trial, run]
    [line] = axes.plot(training_lengths, percentages.mean(axis=1), label=learner)
    line.set(**CURVE_STYLES[learner])
    band = axes.fill_between(training_lengths, percentages.min(1), percentages.max(1))
    band.set(color=line.get_color(), alpha=0.15, linewidth=0)
