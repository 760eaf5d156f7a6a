"""The figure of the spread experiment."""

import math

from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from mordor import format_count
from mordor_lab.experiments.spread import SpreadConfig, SpreadSummary
from mordor_lab.plotting.style import BLUE, ORANGE, create_subplots

FIGURE_INCHES = (9, 4.4)
Y_LIMIT_FACTOR = 1.05  # the upper y limit, as a multiple of the maximum error
BAR_WIDTH_POINTS = 9
MAX_LABEL_DIGITS = 32  # that fit side by side below the states
BAND_COLOR = to_rgba(BLUE, alpha=0.25)


def plot_spread(config: SpreadConfig, summary: SpreadSummary) -> Figure:
    """Plot the learning curve beside each state's tolerance band."""
    run_count = len(summary.errors)
    title = f"Mordor, {format_count(run_count, 'run')}: γ = {config.gamma:g}, "
    title += f"initial ε = {config.epsilon:g}, slip = {config.slip_prob:g}"
    if not config.pay_slips:
        title += ", starter rewards"
    figure, (left, right) = create_subplots(title, 1, 2, FIGURE_INCHES)
    draw_learning_curve(left, summary)
    draw_band(right, summary)
    figure.legend(loc="outside lower right", ncols=3, frameon=False)
    return figure


def draw_learning_curve(axes: Axes, summary: SpreadSummary) -> None:
    """Draw the mean and range, over runs, of the maximum absolute error in V."""
    max_errors = abs(summary.errors).max(axis=2)  # by [run, checkpoint]
    lower = max_errors.min(axis=0)
    upper = max_errors.max(axis=0)
    mean = max_errors.mean(axis=0)
    axes.fill_between(summary.checkpoints, lower, upper, color=BAND_COLOR, linewidth=0)
    axes.plot(summary.checkpoints, mean, ".-", color=BLUE)

    y_limit = Y_LIMIT_FACTOR * upper.max()
    if y_limit == 0:  # an axis needs a nonzero range
        y_limit = 1
    axes.set_title("Learning curve: mean and range")
    axes.set(xlabel="Episodes", xscale="log")
    axes.set(ylabel="Maximum absolute error in V", ylim=(0, y_limit))
    axes.xaxis.set_major_formatter("{x:,g}")


def draw_band(axes: Axes, summary: SpreadSummary) -> None:
    """Draw each state's band and mean, relative to its exact value."""
    states = range(len(summary.exact_V))
    low = summary.band.low - summary.exact_V
    high = summary.band.high - summary.exact_V
    label = f"at least {summary.band.coverage:.0%} of runs"
    axes.axhline(0, color=ORANGE, linestyle="--", label="exact")
    axes.vlines(
        states, low, high, color=BAND_COLOR, linewidth=BAR_WIDTH_POINTS, label=label
    )
    axes.plot(summary.mean_V - summary.exact_V, "o", color=BLUE, label="mean")

    num_episodes = summary.checkpoints[-1]
    axes.set_title(f"After {format_count(num_episodes, 'episode')}")
    tick_step = math.ceil(len(states) * len(str(states[-1])) / MAX_LABEL_DIGITS)
    axes.set(xlabel="State", xticks=states[::tick_step], ylabel="Learned − exact V")
