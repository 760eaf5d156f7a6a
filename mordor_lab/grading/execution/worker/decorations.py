"""Divide a figure's artists into the heatmap's cells and its decorations.

Cells may be an image, a mesh, markers or patches, and so may decorations, so the type
of an artist does not identify them. Instead, artists of one type and style form a
layer, and a layer holds cells if it has about one distinct fill for each value of V.
A mask, a set of arrows or a highlight has fewer, and a photograph has more.

Colorbars are decorations too, as they may overlap the cells. Their ranges, like the
cells' labels, are read from the figure and not from its pixels.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import Collection
from matplotlib.figure import Figure, FigureBase
from matplotlib.image import AxesImage
from matplotlib.layout_engine import ConstrainedLayoutEngine, TightLayoutEngine
from matplotlib.legend import Legend
from matplotlib.patches import Patch
from matplotlib.spines import Spine
from matplotlib.text import Text
from matplotlib.transforms import Bbox

DECORATION_TYPES = (Axis, Legend, Spine, Text)  # these are never cells
MAX_FILLS_PER_STATE = 2  # leaves room for markers in the same style as the cells
MAX_SAMPLES_PER_SIDE = 200  # of an image, when its colors are counted


def disable_automatic_layout() -> None:
    """Keep the position of the cells independent of the size of any decoration."""

    def skip_layout(engine: object, figure: Figure) -> None:
        pass

    def get_tightbbox(figure: Figure, *args: object, **kwargs: object) -> Bbox:
        boxes = [figure.bbox, *(axes.bbox for axes in figure.axes)]  # may stick out
        return Bbox.union(boxes).transformed(figure.dpi_scale_trans.inverted())

    TightLayoutEngine.execute = skip_layout  # type: ignore[method-assign, assignment]
    ConstrainedLayoutEngine.execute = skip_layout  # type: ignore[method-assign, assignment]
    Figure.get_tightbbox = get_tightbbox  # type: ignore[method-assign, assignment]


def partition_artists(
    figure: Figure, V: np.ndarray
) -> tuple[list[Artist], list[Artist]]:
    """Return the visible artists that may be the cells of `V`, and the decorations."""
    decorations = []
    layers: dict[object, list[Artist]] = defaultdict(list)
    for parent, artist in walk_artists(figure):
        if hasattr(parent, "_colorbar") or isinstance(artist, DECORATION_TYPES):
            decorations.append(artist)
        elif artist is not getattr(parent, "patch", None):
            layers[get_layer_key(artist)].append(artist)
        elif parent is not figure:  # each cell may be a subplot
            layers["backgrounds"].append(artist)

    cells = []
    others = []
    for layer in layers.values():
        if is_cell_layer(layer, V):
            cells += layer
        else:
            others += layer
    if not cells:  # any of the others could be the cells
        return others, decorations
    return cells, decorations + others


def count_plots(cells: list[Artist], V: np.ndarray) -> int:
    """Return the number of axes whose `cells` show all of `V`."""
    cells_by_axes = defaultdict(list)
    for artist in cells:
        cells_by_axes[artist.axes].append(artist)
    return sum(is_cell_layer(layer, V) for layer in cells_by_axes.values())


def walk_artists(
    parent: FigureBase | Axes,
) -> Iterator[tuple[FigureBase | Axes, Artist]]:
    """Yield each visible artist with its parent, recursing into subfigures and axes."""
    for child in parent.get_children():
        if not child.get_visible():
            continue
        if isinstance(child, FigureBase | Axes):
            yield from walk_artists(child)
        else:
            yield parent, child


def get_layer_key(artist: Artist) -> object:
    """Return what the artists of one layer share: a color scale, or an opacity."""
    if isinstance(artist, AxesImage | Collection):
        array = artist.get_array()
        if array is not None and array.ndim < 3:  # values, not RGB colors
            return type(artist), artist.get_cmap().name, artist.get_clim()
    if isinstance(artist, Patch | Collection):
        return type(artist), frozenset(get_face_colors(artist)[:, 3])
    return artist


def is_cell_layer(layer: list[Artist], V: np.ndarray) -> bool:
    """Return whether `layer` has about one distinct fill for each value of `V`."""
    fills: set[tuple] = set()
    for artist in layer:
        fills.update(map(tuple, get_fills(artist).tolist()))
    min_fill_count = int(np.count_nonzero(V))  # terminal states may be left blank
    return min_fill_count <= len(fills) <= MAX_FILLS_PER_STATE * V.size


def get_fills(artist: Artist) -> np.ndarray:
    """Return one row for each value or color that `artist` is filled with."""
    no_fills = np.empty((0, 1))
    if np.all(artist.get_alpha() == 0):  # drawn only to create a colorbar
        return no_fills
    array = artist.get_array() if isinstance(artist, AxesImage | Collection) else None
    if array is None:
        if isinstance(artist, Patch | Collection):
            return get_face_colors(artist)
        return no_fills
    if array.ndim > 1:
        row_step, column_step = 1 + np.array(array.shape[:2]) // MAX_SAMPLES_PER_SIDE
        array = array[::row_step, ::column_step]
    channel_count = array.shape[2] if array.ndim == 3 else 1
    return np.ma.filled(array, 0).reshape(-1, channel_count)


def get_face_colors(artist: Patch | Collection) -> np.ndarray:
    """Return one RGBA row for each face of `artist`."""
    return np.reshape(artist.get_facecolor(), (-1, 4))
