"""Draw Q on a grid: each legal action is a triangle on its side of the cell."""

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.image import AxesImage

from mordor import choose_text_color, draw_heatmap, format_values
from mordor_env import DIRECTIONS, WALL
from mordor_lab.experiments.solve import ValueEstimate

MAX_ANNOTATED_SIDE = 15  # in cells; a larger grid is drawn without text

# Vertices as (x, y) offsets from a cell's center. The y axis points down.
CENTER = (0, 0)
TOP_LEFT = (-0.5, -0.5)
TOP_RIGHT = (0.5, -0.5)
BOTTOM_LEFT = (-0.5, 0.5)
BOTTOM_RIGHT = (0.5, 0.5)
SQUARE = np.array([TOP_LEFT, TOP_RIGHT, BOTTOM_RIGHT, BOTTOM_LEFT])
TRIANGLES = np.array(
    [
        [CENTER, TOP_LEFT, TOP_RIGHT],  # up
        [CENTER, BOTTOM_LEFT, BOTTOM_RIGHT],  # down
        [CENTER, TOP_LEFT, BOTTOM_LEFT],  # left
        [CENTER, TOP_RIGHT, BOTTOM_RIGHT],  # right
    ]
)

# Line widths and font sizes, in points.
TRIANGLE_LINE_WIDTH = 0.4
CELL_LINE_WIDTH = 2
MIN_FONT_SIZE = 5.5
MAX_FONT_SIZE = 10
SINGLE_CELL_FONT_SIZE = 36  # a grid whose longest side is n cells gets 1/n of this

CELL_NAME_SCALE = 0.7  # relative to the font size of the values
CELL_NAME_BBOX = {"facecolor": "white", "linewidth": 0, "pad": 1}


class ActionPolygons(NamedTuple):
    """Arrays with an entry per legal state-action pair; a large grid has a million."""

    Q: np.ndarray
    triangles: np.ndarray  # the three (x, y) vertices of the action's triangle
    squares: np.ndarray  # the four vertices of its cell


def draw_q_values(
    axes: Axes,
    estimate: ValueEstimate,
    cells: np.ndarray,
    color_limits: tuple[float, float],
) -> AxesImage:
    """Draw Q on `axes`. A cell with no legal direction, such as an exit, shows V."""
    Q = estimate.Q[:, : len(DIRECTIONS)]  # omits a gridworld's fifth action, exit
    has_triangles = np.isfinite(Q).any(axis=1).reshape(cells.shape)

    # Draw the cells under the triangles as walls, so that illegal actions stay gray.
    background = np.where(has_triangles, WALL, cells)
    image = draw_heatmap(axes, estimate.V, background, color_limits=color_limits)

    polygons = build_action_polygons(Q, cells)
    colors = image.to_rgba(polygons.Q)
    # matplotlib is fastest with an array, though its type hints require a sequence.
    collection = PolyCollection(polygons.triangles)  # type: ignore[arg-type]
    collection.set(facecolor=colors, linewidth=0)
    axes.add_collection(collection)

    side = max(cells.shape)
    if side <= MAX_ANNOTATED_SIDE and has_triangles.any():
        draw_outlines(axes, polygons.triangles, "white", TRIANGLE_LINE_WIDTH)
        draw_outlines(axes, polygons.squares, "black", CELL_LINE_WIDTH)
        font_size = np.clip(SINGLE_CELL_FONT_SIZE / side, MIN_FONT_SIZE, MAX_FONT_SIZE)
        is_greedy = estimate.find_greedy_actions()[np.nonzero(np.isfinite(Q))]
        annotate_q_values(axes, polygons, colors, is_greedy, font_size)
        annotate_cell_names(axes, cells, has_triangles, CELL_NAME_SCALE * font_size)
    return image


def build_action_polygons(Q: np.ndarray, cells: np.ndarray) -> ActionPolygons:
    """Compute the polygons of every finite entry of Q."""
    states, actions = np.nonzero(np.isfinite(Q))
    rows, columns = np.unravel_index(states, cells.shape)
    centers = np.column_stack([columns, rows])
    offsets = centers[:, np.newaxis]  # broadcasts over the vertices of a polygon
    return ActionPolygons(
        Q=Q[states, actions],
        triangles=TRIANGLES[actions] + offsets,
        squares=SQUARE + offsets,
    )


def draw_outlines(
    axes: Axes, vertices: np.ndarray, color: str, line_width: float
) -> None:
    """Draw the edges of polygons, whose `vertices` are indexed by [polygon, vertex]."""
    edges = PolyCollection(list(vertices), facecolors="none", edgecolors=color)
    edges.set_linewidth(line_width)
    edges.set_zorder(2)  # above the heatmap's white grid lines
    axes.add_collection(edges)


def annotate_q_values(
    axes: Axes,
    polygons: ActionPolygons,
    colors: np.ndarray,
    is_greedy: np.ndarray,
    font_size: float,
) -> None:
    """Write each Q-value at its triangle's centroid, in bold for a greedy action."""
    for index, label in enumerate(format_values(polygons.Q)):
        x, y = polygons.triangles[index].mean(axis=0)
        text = axes.text(x, y, label, size=font_size, ha="center", va="center")
        text.set_color(choose_text_color(colors[index]))
        if is_greedy[index]:
            text.set_fontweight("bold")


def annotate_cell_names(
    axes: Axes, cells: np.ndarray, has_triangles: np.ndarray, font_size: float
) -> None:
    """Label the special cells, such as the start, that triangles cover."""
    for row, column in np.argwhere(has_triangles & (cells != ".")):
        name = cells[row, column]
        text = axes.text(column, row, name, size=font_size, bbox=CELL_NAME_BBOX)
        text.set(ha="center", va="center")
