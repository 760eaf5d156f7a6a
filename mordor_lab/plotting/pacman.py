"""The figure of the Pacman experiment."""

from typing import NamedTuple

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


class CurveStyle(NamedTuple):
    """The appearance of one learner's curve."""

    line_format: str
    color: str
    marker_size: int


CURVE_STYLES = {  # the first two curves can coincide, so neither may hide the other
    LOOK_AHEAD: CurveStyle("o-", BLUE, 9),
    BERKELEY: CurveStyle("s--", ORANGE, 4),
    TABULAR: CurveStyle("^-", GREEN, 6),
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
    means = []
    minima = []
    maxima = []
    for num_episodes in training_lengths:
        trial = PacmanTrial(learner, num_episodes, maze, maze)
        percentages = 100 * get_win_rates(results[trial])
        means.append(percentages.mean())
        minima.append(percentages.min())
        maxima.append(percentages.max())
    line_format, color, marker_size = CURVE_STYLES[learner]
    [line] = axes.plot(training_lengths, means, line_format, label=learner)
    line.set(color=color, markersize=marker_size)
    axes.fill_between(
        training_lengths, minima, maxima, color=color, alpha=0.15, linewidth=0
    )
