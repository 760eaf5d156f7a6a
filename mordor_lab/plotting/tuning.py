"""The figure of the tuning experiment."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from mordor_lab.experiments import tuning
from mordor_lab.experiments.behaviors import Behavior
from mordor_lab.experiments.tuning import GridParameters
from mordor_lab.plotting import style

BEHAVIOR_COLORS = {
    Behavior.NEAR_BY_CLIFF: style.RED,
    Behavior.NEAR_LONG_WAY: style.ORANGE,
    Behavior.FAR_BY_CLIFF: style.BLUE,
    Behavior.FAR_LONG_WAY: style.SKY_BLUE,
    Behavior.NEVER_EXITS: style.GREEN,
    Behavior.JUMPS_OFF_CLIFF: style.PINK,
    Behavior.WAITS_FOR_SLIP: "#666666",
    Behavior.DEPENDS_ON_TIE: "#dddddd",
}
FIGURE_INCHES = (9, 7)
STAR_STYLE: dict = {"marker": "*", "markersize": 13, "color": "white", "mec": "black"}


def plot_behavior_maps(behaviors: np.ndarray, examples: list[GridParameters]) -> Figure:
    """Plot `behaviors`, by [living reward, noise, discount], and mark `examples`."""
    title = "Behavior of the optimal policy on the discount grid"
    title += " (stars: the printed parameters)"
    figure, subplots = style.create_subplots(
        title, 2, 2, FIGURE_INCHES, sharex=True, sharey=True
    )
    for layer, living_reward in enumerate(tuning.LIVING_REWARDS):
        axes = subplots[layer]
        axes.set_title(f"Living reward {living_reward:g}")
        draw_behavior_map(axes, behaviors[layer])
        for example in examples:
            if example.living_reward == living_reward:
                axes.plot(example.discount, example.noise, **STAR_STYLE)

    handles = []
    for behavior, color in BEHAVIOR_COLORS.items():
        handles.append(Patch(facecolor=color, label=behavior.value))
    figure.legend(handles=handles, loc="outside lower center", ncols=4, frameon=False)
    return figure


def draw_behavior_map(axes: Axes, behaviors: np.ndarray) -> None:
    """Draw `behaviors`, which is indexed by [noise, discount], in their colors."""
    codes = np.zeros(behaviors.shape)  # a colormap needs numeric data
    for code, behavior in enumerate(BEHAVIOR_COLORS):
        codes[behaviors == behavior] = code
    cmap = ListedColormap(list(BEHAVIOR_COLORS.values()))
    max_code = len(BEHAVIOR_COLORS) - 1
    axes.pcolormesh(
        tuning.DISCOUNTS, tuning.NOISES, codes, cmap=cmap, vmin=0, vmax=max_code
    )
    axes.set(xlabel="Discount γ", ylabel="Noise")
    axes.label_outer()
