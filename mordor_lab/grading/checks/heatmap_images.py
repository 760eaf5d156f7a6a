"""Compare the image of V with the image of a permutation of V.

The region that the permutation changes is the grid, and the cells' colors must be
permuted as their values were. That holds for any plotting method and colormap.
"""

from typing import NamedTuple

import numpy as np

COLOR_RTOL = 0.1  # as a fraction of the range of all the cells' colors
MAX_OVERLAP_FRACTION = 0.15  # of a cell, that may have another cell's color
MIN_VISIBLE_FRACTION = 0.25  # of a cell, for it to count as visible


class ValuePair(NamedTuple):
    """The values of the two images. Each array is by [row, column]."""

    V: np.ndarray
    permuted_V: np.ndarray
    changed_cells: np.ndarray  # a coarse colormap leaves some cells unchanged

    def rearrange(self, states: np.ndarray) -> "ValuePair":
        """Return the values as drawn by a plot that has `states` in its cells."""
        return ValuePair(*[array.take(states) for array in self])


class ImagePair:
    """The images of V and of its permutation."""

    def __init__(self, original: np.ndarray, permuted: np.ndarray) -> None:
        self.pixels = np.dstack([original, permuted])  # six channels: RGB of each
        self.changed_pixels = np.any(original != permuted, axis=2)


class CellGrid(NamedTuple):
    """The pixel coordinates of the cell borders in an image."""

    row_borders: np.ndarray
    column_borders: np.ndarray

    def list_regions(self, cells: np.ndarray) -> list[tuple[slice, slice]]:
        """Return the pixel index of each nonzero entry of `cells`, row by row."""
        regions = []
        for row, column in np.argwhere(cells):
            top, bottom = self.row_borders[row : row + 2].clip(0)
            left, right = self.column_borders[column : column + 2].clip(0)
            regions.append((slice(top, bottom), slice(left, right)))
        return regions


def locate_grid(images: ImagePair, values: ValuePair) -> CellGrid:
    """Fit the cells that change color to the bounding box of the changed pixels."""
    row_borders = locate_borders(images.changed_pixels, values.changed_cells)
    column_borders = locate_borders(images.changed_pixels.T, values.changed_cells.T)
    return CellGrid(row_borders, column_borders)


def locate_borders(changed: np.ndarray, changed_cells: np.ndarray) -> np.ndarray:
    """Map the changed cells' rows linearly onto the changed pixels' rows."""
    pixel_rows = np.flatnonzero(changed.any(axis=1))
    cell_rows = np.flatnonzero(changed_cells.any(axis=1))
    pixel_span = pixel_rows[-1] + 1 - pixel_rows[0]
    cell_height = pixel_span / (cell_rows[-1] + 1 - cell_rows[0])
    row_offsets = np.arange(len(changed_cells) + 1) - cell_rows[0]
    return np.round(pixel_rows[0] + cell_height * row_offsets).astype(int)


def are_cells_hidden(
    undecorated: ImagePair, values: ValuePair, is_visible: np.ndarray
) -> bool:
    """Return whether most cells have too few pixels in the mask `is_visible`."""
    if not undecorated.changed_pixels.any():  # no cell was found
        return False
    fractions = []
    for region in locate_grid(undecorated, values).list_regions(values.changed_cells):
        is_cell = undecorated.changed_pixels[region]
        if is_cell.any():
            fractions.append(is_visible[region][is_cell].mean())
    return bool(fractions and np.median(fractions) < MIN_VISIBLE_FRACTION)


def is_heatmap_of(images: ImagePair, values: ValuePair) -> bool:
    """Return whether `images` show `values`, in the same shape and orientation."""
    if not images.changed_pixels.any():
        return False
    cells = extract_cell_pixels(images, values)
    if any(len(pixels) == 0 for pixels in cells):  # the grid extends beyond the image
        return False
    colors = np.array([np.median(pixels, axis=0) for pixels in cells])
    return are_colors_consistent(colors, values) and not do_cells_overlap(cells, colors)


def extract_cell_pixels(images: ImagePair, values: ValuePair) -> list[np.ndarray]:
    """Return the pixels that show each nonzero cell's color, in row-major order.

    Those are its changed pixels, which excludes a marker's background. But a cell keeps
    its color if the colormap has few, and then they are all its pixels.
    """
    regions = locate_grid(images, values).list_regions(values.V)
    cell_area = max(images.changed_pixels[region].sum() for region in regions)
    cells = []
    for region in regions:
        is_selected = images.changed_pixels[region]
        if is_selected.sum() <= MAX_OVERLAP_FRACTION * cell_area:
            is_selected = np.ones_like(is_selected)
        cells.append(images.pixels[region][is_selected])
    return cells


def are_colors_consistent(colors: np.ndarray, values: ValuePair) -> bool:
    """Return whether each value has one color in both images. `colors` is by cell."""
    V, permuted_V, _ = values
    original_colors, permuted_colors = np.hsplit(colors, 2)
    original_by_value = original_colors[np.argsort(V[V != 0])]
    permuted_by_value = permuted_colors[np.argsort(permuted_V[V != 0])]
    distances = np.linalg.norm(original_by_value - permuted_by_value, axis=1)
    color_range = np.linalg.norm(np.ptp(original_colors, axis=0))
    return bool(distances.max() < COLOR_RTOL * color_range)


def do_cells_overlap(cells: list[np.ndarray], colors: np.ndarray) -> bool:
    """Return whether a cell's color crosses its border, as when the grid is cropped."""
    channel_weights = 256 ** np.arange(6, dtype=np.int64)  # make each color one number
    color_codes = colors @ channel_weights
    cell_area = max(len(pixels) for pixels in cells)
    for pixels, own_code in zip(cells, color_codes, strict=True):
        other_codes = color_codes[color_codes != own_code]
        overlap_area = np.isin(pixels @ channel_weights, other_codes).sum()
        if overlap_area > MAX_OVERLAP_FRACTION * cell_area:
            return True
    return False
