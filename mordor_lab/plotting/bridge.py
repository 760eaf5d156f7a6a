"""The figure of the bridge experiment."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mordor import format_count
from mordor_lab.experiments.bridge import (
    ALPHAS,
    EPISODE_BUDGET,
    EPSILONS,
    CrossingRates,
    CrossingTimes,
)
from mordor_lab.plotting.style import BLUE, ORANGE, create_subplots

FIGURE_INCHES = (9, 4.2)


def plot_bridge_results(
    short_rates: CrossingRates, long_rates: CrossingRates, times: CrossingTimes
) -> Figure:
    """Plot `long_rates` beside `times`. The title gives the best of `short_rates`."""
    best_rate = short_rates.fractions.max()
    runs = format_count(short_rates.run_count, "run")
    title = (
        f"After {short_rates.num_episodes} episodes, the best configuration crosses "
        f"the bridge in {best_rate:.1%} of {runs}"
    )
    figure, (left, right) = create_subplots(title, 1, 2, FIGURE_INCHES)
    draw_crossing_rates(left, long_rates)
    draw_crossing_times(right, times)
    return figure


def draw_crossing_rates(axes: Axes, rates: CrossingRates) -> None:
    """Draw an annotated heatmap of the success rate by epsilon and alpha."""
    column_labels = [str(alpha) for alpha in ALPHAS]
    row_labels = [str(epsilon) for epsilon in EPSILONS]
    percentages = 100 * rates.fractions
    mesh = axes.pcolormesh(column_labels, row_labels, percentages, cmap="viridis")
    mesh.set(clim=(0, 100), edgecolor="white", linewidth=0.5)
    axes.figure.colorbar(mesh, format="%d%%")
    for (row, column), fraction in np.ndenumerate(rates.fractions):
        color = "white" if fraction < 0.5 else "black"
        axes.text(column, row, f"{fraction:.0%}", color=color, ha="center", va="center")
    runs = format_count(rates.run_count, "run")
    axes.set_title(f"After {rates.num_episodes:,} episodes ({runs})")
    axes.set(xlabel="Learning rate α", ylabel="Exploration rate ε")


def draw_crossing_times(axes: Axes, times: CrossingTimes) -> None:
    """Draw the empirical cumulative distribution of the episodes needed to cross."""
    episodes_to_cross = [0, *sorted(times.episodes_to_cross)]
    percentages = np.linspace(0, 100, len(episodes_to_cross))
    axes.step(episodes_to_cross, percentages, color=BLUE, where="post")

    budget_label = f"budget: {EPISODE_BUDGET} episodes"
    axes.axvline(EPISODE_BUDGET, color=ORANGE, linestyle="--", label=budget_label)
    percentile_label = f"99% by {times.percentile_99:,.0f} episodes"
    axes.plot(times.percentile_99, 99, "o", color=BLUE, label=percentile_label)

    epsilon, alpha = times.hyperparameters
    axes.set_title(f"Best configuration: ε = {epsilon:g}, α = {alpha:g}")
    axes.set(xlabel="Episodes", ylabel="Runs that cross (%)")
    axes.legend(loc="lower right", frameon=False)
