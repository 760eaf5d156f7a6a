"""The heatmap check. It uses the saved pixels, so any plotting method can pass.

After one warm-up call, the submission plots a V, a permutation of it, and the first V
again. The region that the permutation changes is the grid, and the cells' colors must
be permuted as their values were. The worker draws only the cells, so decorations do not
affect the images.
"""

import re
from collections import Counter, defaultdict
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from mordor_lab.grading.errors import CheckFailure
from mordor_lab.grading.execution.client import SubmissionClient
from mordor_lab.grading.execution.protocol import CapturedFigure, TextLabel
from mordor_lab.grading.reference_env import MordorEnv

# Distinct from every state index and reward, and equally wide when printed.
MIN_VALUE = 1011.3
MAX_VALUE = 1911.3
COLORBAR_TOLERANCE = 100  # a colorbar may omit the extremes, as seaborn's robust= does
COLOR_RTOL = 0.1  # as a fraction of the range of all the cells' colors
MAX_OVERLAP_FRACTION = 0.15  # of a cell, that may have another cell's color
MIN_LABEL_TOLERANCE = 0.01  # a label's further digits may be rounding errors
NUMBER_PATTERN = re.compile(
    r"-?\d+(?:,\d{3})*(?:\.\d+)?(?:e[+-]?\d{1,2})?", re.IGNORECASE
)


class CellGrid(NamedTuple):
    """The pixel coordinates of the cell borders in an image."""

    row_borders: np.ndarray
    column_borders: np.ndarray

    def get_cell_slices(self, row: int, column: int) -> tuple[slice, slice]:
        """Return the index of one cell's pixels."""
        top, bottom = self.row_borders[row : row + 2].clip(0)
        left, right = self.column_borders[column : column + 2].clip(0)
        return slice(top, bottom), slice(left, right)


class ImagePair(NamedTuple):
    """The images of V and of its permutation."""

    pixels: np.ndarray  # six channels: RGB in the first image, then in the second
    changed: np.ndarray  # True where the two images differ


def check_heatmap(client: SubmissionClient) -> None:
    """Check that the saved image shows each value in its own cell, and a colorbar."""
    V, permuted_V = generate_test_values(client.env)
    client.call_plot_heatmaps(V.flatten())  # a style may apply only from the next call
    original = client.call_plot_heatmaps(V.flatten())
    permuted = client.call_plot_heatmaps(permuted_V.flatten())
    repeated = client.call_plot_heatmaps(V.flatten())

    is_uniform = (original.pixels == original.pixels[0, 0]).all()
    if is_uniform and not original.colorbars:
        raise CheckFailure(
            "the saved image is blank; between drawing and saving, "
            "neither start a new figure with plt.figure() nor close it"
        )
    check_colorbar(original)
    if len(repeated.colorbars) > len(original.colorbars):
        raise CheckFailure(
            "colorbars accumulate from call to call; start a new figure each time"
        )
    if not np.array_equal(original.pixels, repeated.pixels):
        raise CheckFailure("the same V gave two different images; start a new figure")

    changed = np.any(original.pixels != permuted.pixels, axis=2)
    if not changed.any():
        raise CheckFailure("the colors do not change when V does")
    images = ImagePair(np.dstack([original.pixels, permuted.pixels]), changed)
    grid = locate_grid(changed, V)
    check_cell_boundaries(images, grid, V)
    if not are_colors_consistent(images, V, permuted_V):
        cause = diagnose_orientation(images, V, permuted_V)
        raise CheckFailure(
            f"each value must be in its own cell, with state 0 at the top left; {cause}"
        )
    check_labels(repeated, grid, V)


def generate_test_values(env: MordorEnv) -> tuple[np.ndarray, np.ndarray]:
    """Return two grids that are 0 in terminal states and differ widely elsewhere."""
    is_nonterminal = np.any(env.masks, axis=1).reshape(np.shape(env.layout))
    count = is_nonterminal.sum()
    levels = np.linspace(MIN_VALUE, MAX_VALUE, count).round(1)
    ranks = np.random.default_rng(0).permutation(count)
    V = np.zeros(is_nonterminal.shape)
    V[is_nonterminal] = levels[ranks]
    permuted_V = np.zeros(is_nonterminal.shape)
    permuted_V[is_nonterminal] = levels[(ranks + count // 2) % count]
    return V, permuted_V


def check_colorbar(figure: CapturedFigure) -> None:
    """Check that some colorbar covers the range of the test values."""
    if not figure.colorbars:
        raise CheckFailure("the saved figure has no colorbar")
    for vmin, vmax in figure.colorbars:
        covers_minimum = vmin < MIN_VALUE + COLORBAR_TOLERANCE
        covers_maximum = vmax > MAX_VALUE - COLORBAR_TOLERANCE
        if covers_minimum and covers_maximum:
            return
    raise CheckFailure(
        f"the colorbar ranges from {vmin:g} to {vmax:g}, but V from 0 to "
        f"{MAX_VALUE:g}; plot V itself, with no fixed vmin or vmax"
    )


def locate_grid(changed: np.ndarray, V: np.ndarray) -> CellGrid:
    """Fit a grid of V's shape to the bounding box of the changed pixels."""
    return CellGrid(locate_row_borders(changed, V), locate_row_borders(changed.T, V.T))


def locate_row_borders(changed: np.ndarray, V: np.ndarray) -> np.ndarray:
    """Map the rows of cells that changed linearly onto the rows of pixels that did."""
    pixel_rows = np.flatnonzero(changed.any(axis=1))
    cell_rows = np.flatnonzero(V.any(axis=1))  # excludes a row that has only walls
    pixel_span = pixel_rows[-1] + 1 - pixel_rows[0]
    cell_height = pixel_span / (cell_rows[-1] + 1 - cell_rows[0])
    borders = pixel_rows[0] + cell_height * (np.arange(len(V) + 1) - cell_rows[0])
    return np.round(borders).astype(int)


def extract_cell_pixels(
    images: ImagePair, grid: CellGrid, V: np.ndarray
) -> list[np.ndarray]:
    """Return the changed pixels of each nonzero cell of V, in row-major order."""
    cells = []
    for row, column in np.argwhere(V):
        region = grid.get_cell_slices(row, column)
        cells.append(images.pixels[region][images.changed[region]])
    return cells


def check_cell_boundaries(images: ImagePair, grid: CellGrid, V: np.ndarray) -> None:
    """Check that no color crosses a cell border, as in a grid of another shape."""
    cells = [pixels for pixels in extract_cell_pixels(images, grid, V) if len(pixels)]
    cell_colors = {tuple(np.median(pixels, axis=0)) for pixels in cells}
    cell_area = max(len(pixels) for pixels in cells)
    for pixels in cells:
        other_colors = cell_colors - {tuple(np.median(pixels, axis=0))}
        color_counts = Counter(map(tuple, pixels.tolist()))
        overlap_area = sum(color_counts[color] for color in other_colors)
        if overlap_area > MAX_OVERLAP_FRACTION * cell_area:
            row_count, column_count = V.shape
            raise CheckFailure(
                f"the image does not show {row_count} complete rows of {column_count} "
                f"cells; reshape V to {V.shape}, rows first, and check that none are "
                "cropped by ylim or xlim"
            )


def are_colors_consistent(
    images: ImagePair, V: np.ndarray, permuted_V: np.ndarray
) -> bool:
    """Return whether each value has the same color in both images, in this layout."""
    # Locate the grid again, as diagnose_orientation passes V flipped or transposed.
    cells = extract_cell_pixels(images, locate_grid(images.changed, V), V)
    if any(len(pixels) == 0 for pixels in cells):
        return False
    colors = np.array([np.median(pixels, axis=0) for pixels in cells])
    original_colors, permuted_colors = np.hsplit(colors, 2)
    original_by_value = original_colors[np.argsort(V[V != 0])]
    permuted_by_value = permuted_colors[np.argsort(permuted_V[V != 0])]
    distances = np.linalg.norm(original_by_value - permuted_by_value, axis=1)
    color_range = np.linalg.norm(np.ptp(original_colors, axis=0))
    return bool(distances.max() < COLOR_RTOL * color_range)


def diagnose_orientation(
    images: ImagePair, V: np.ndarray, permuted_V: np.ndarray
) -> str:
    """Name the transposition or flip that explains the images, or give a hint."""
    if are_colors_consistent(images, V.T, permuted_V.T):
        return "rows and columns are swapped"
    if are_colors_consistent(images, np.flipud(V), np.flipud(permuted_V)):
        return "the map is upside down"
    return f"reshape V to {V.shape}, rows first, and draw no second plot of it"


def check_labels(figure: CapturedFigure, grid: CellGrid, V: np.ndarray) -> None:
    """If the cells are labeled with values, check that each has its own value.

    A note such as "max 1911.3" may lie on any cell. So the cells count as labeled only
    if most of them show a value, and a single mismatch is allowed: a swap causes two.
    """
    labels_by_state = group_value_labels(figure, grid, V)
    mislabeled_states = []
    for state, labels in labels_by_state.items():
        if not any(match_label_to_cells(label, V).flat[state] for label in labels):
            mislabeled_states.append(state)
    are_cells_labeled = len(labels_by_state) > np.count_nonzero(V) / 2
    if are_cells_labeled and len(mislabeled_states) > 1:
        state = mislabeled_states[0]
        text = labels_by_state[state][0].text
        raise CheckFailure(
            f"each value and its label must be in its own cell, but state {state} "
            f"has the label {text!r:.30}, and the value {V.flat[state]:g}"
        )


def group_value_labels(
    figure: CapturedFigure, grid: CellGrid, V: np.ndarray
) -> dict[int, list[TextLabel]]:
    """Group the labels that show a nonzero value of V by the cell that they lie on."""
    height, width, _ = figure.pixels.shape
    row_count, column_count = V.shape
    labels_by_state = defaultdict(list)
    for label in figure.labels:
        row = np.searchsorted(grid.row_borders, label.y_fraction * height) - 1
        column = np.searchsorted(grid.column_borders, label.x_fraction * width) - 1
        is_on_grid = 0 <= row < row_count and 0 <= column < column_count
        if is_on_grid and match_label_to_cells(label, V).any():
            labels_by_state[int(row * column_count + column)].append(label)
    return labels_by_state


def match_label_to_cells(label: TextLabel, V: np.ndarray) -> np.ndarray:
    """Return a mask of the values that `label` shows, to its printed precision."""
    matches = np.zeros(V.shape, dtype=bool)
    for text in NUMBER_PATTERN.findall(label.text):
        number = Decimal(text.replace(",", ""))
        precision = 10.0 ** int(number.as_tuple().exponent)
        matches |= abs(V - float(number)) <= max(precision, MIN_LABEL_TOLERANCE)
    return matches & (V != 0)
