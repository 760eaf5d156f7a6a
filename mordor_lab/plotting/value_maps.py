"""The figures of `solve`: rows of heatmaps that share a color scale."""

import math
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from mordor import draw_heatmap, get_color_limits
from mordor_lab.experiments.solve import ValueEstimate
from mordor_lab.plotting.q_values import MAX_ANNOTATED_SIDE, draw_q_values

PANELS_PER_ROW = 3
TITLE_POINTS = 14
COLORBAR_BOUNDS = (1.04, 0, 0.05, 1)  # left, bottom, width, height, in axes coordinates

# Sizes in inches.
CELL_SIZE = 0.47
MIN_PANEL_WIDTH = 3.4
MIN_PANEL_HEIGHT = 1.3
PANEL_TITLE_HEIGHT = 0.3
FIGURE_TITLE_HEIGHT = 0.4
COLORBAR_MARGIN = 1

Q_PANEL_SCALE = 1.7  # a cell must fit four values instead of one


class ValuePanel(NamedTuple):
    """The content of one heatmap."""

    title: str
    V: np.ndarray
    policy: np.ndarray | None = None  # drawn as arrows
    is_error: bool = False  # a difference gets its own diverging color scale


def plot_state_values(
    title: str, cells: np.ndarray, panels: list[ValuePanel]
) -> Figure:
    """Plot a heatmap of V for each panel. `cells` has names by [row, column]."""
    figure, subplots = create_panel_grid(title, cells, len(panels))
    value_arrays = [panel.V for panel in panels if not panel.is_error]
    color_limits = compute_shared_color_limits(value_arrays)
    for axes, panel in zip(subplots, panels, strict=True):
        axes.set_title(panel.title)
        if panel.is_error:
            image = draw_error_heatmap(axes, panel.V, cells)
            label = "Error"
        else:
            image = draw_heatmap(
                axes, panel.V, cells, panel.policy, color_limits=color_limits
            )
            label = "Value"
        add_row_colorbar(axes, subplots, image, label)
    return figure


def plot_q_values(
    title: str, cells: np.ndarray, estimates: list[ValueEstimate]
) -> Figure:
    """Plot each estimate's Q-values, four per cell."""
    figure, subplots = create_panel_grid(title, cells, len(estimates), Q_PANEL_SCALE)
    value_arrays = [estimate.Q for estimate in estimates]
    value_arrays += [estimate.V for estimate in estimates]  # exits and terminals show V
    color_limits = compute_shared_color_limits(value_arrays)
    for axes, estimate in zip(subplots, estimates, strict=True):
        axes.set_title(estimate.label)
        image = draw_q_values(axes, estimate, cells, color_limits)
        add_row_colorbar(axes, subplots, image, "Value")
    return figure


def draw_error_heatmap(axes: Axes, error: np.ndarray, cells: np.ndarray) -> AxesImage:
    """Draw negative errors in red, 0 in white, and positive errors in blue."""
    _, limit = get_color_limits(0, abs(error).max())
    return draw_heatmap(axes, error, cells, cmap="RdBu", color_limits=(-limit, limit))


def compute_shared_color_limits(arrays: list[np.ndarray]) -> tuple[float, float]:
    """Return color limits that span the finite values of all the arrays."""
    values = np.concatenate([array.ravel() for array in arrays])
    finite_values = values[np.isfinite(values)]
    return get_color_limits(finite_values.min(), finite_values.max())


def create_panel_grid(
    title: str, cells: np.ndarray, panel_count: int, scale: float = 1
) -> tuple[Figure, list[Axes]]:
    """Create a titled figure, and return it with its axes in row-major order."""
    row_count = math.ceil(panel_count / PANELS_PER_ROW)
    column_count = min(panel_count, PANELS_PER_ROW)
    panel_width, panel_height = compute_panel_size(cells, scale)
    width = column_count * panel_width + COLORBAR_MARGIN
    height = row_count * (panel_height + PANEL_TITLE_HEIGHT) + FIGURE_TITLE_HEIGHT

    figure = Figure(figsize=(width, height), layout="constrained")
    figure.suptitle(title, size=TITLE_POINTS, parse_math=False)
    for index in range(1, panel_count + 1):
        figure.add_subplot(row_count, column_count, index)
    return figure, list(figure.axes)


def compute_panel_size(cells: np.ndarray, scale: float) -> tuple[float, float]:
    """Return the width and height of one panel, in inches."""
    row_count, column_count = cells.shape
    side = max(row_count, column_count)
    width = MIN_PANEL_WIDTH
    if side <= MAX_ANNOTATED_SIDE:  # widen the panel so that the annotations fit
        width = max(width, side * CELL_SIZE)
    width *= scale
    height = np.clip(width * row_count / column_count, MIN_PANEL_HEIGHT, width)
    return width, height


def add_row_colorbar(
    axes: Axes, subplots: list[Axes], image: AxesImage, label: str
) -> None:
    """Add a colorbar to the right of `axes`, if it is the last subplot of its row."""
    position = subplots.index(axes) + 1
    if position % PANELS_PER_ROW == 0 or position == len(subplots):
        axes.figure.colorbar(image, axes.inset_axes(COLORBAR_BOUNDS), label=label)
