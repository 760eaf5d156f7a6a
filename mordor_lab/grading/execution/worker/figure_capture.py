"""Call a submission's plot_heatmaps with no display, and capture the saved figure."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib import pyplot
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.text import Text
from PIL import Image  # comes with matplotlib, whose imread needs four times the memory

from mordor_lab.grading.errors import CheckFailure, InternalGraderError
from mordor_lab.grading.execution.protocol import (
    CapturedFigure,
    ColorScale,
    TextLabel,
)
from mordor_lab.grading.execution.worker.decorations import (
    count_plots,
    disable_automatic_layout,
    partition_artists,
    walk_artists,
)

FILENAME = "heatmap_500.png"  # constant, because a title may include it
MAX_DPI = 100  # print resolution could exceed the memory limit
MAX_SIDE_PIXELS = 1600  # so could a poster-sized figure
SAMPLE_SIDE_PIXELS = 400  # every image is resampled to this height and width
NEAREST = 0  # Pillow's nearest-neighbor filter, whose name depends on the version
ORIGINAL_DRAW = FigureCanvasAgg.draw
PROTECTED_PATH_MESSAGE = (
    "savefig was given an absolute path in your own directory, where it could "
    "overwrite one of your images; pass a filename with no directory"
)


class FigureCapture:
    """Records rendered figures. Creating one patches matplotlib for the process."""

    def __init__(self) -> None:
        self.show_was_called = False
        self.renderings: list[CapturedFigure] = []  # one for each draw of any figure
        self.V: np.ndarray | None = None  # the values, during capture_heatmap

        def draw(canvas: FigureCanvasAgg) -> None:
            for image in canvas.figure.findobj(AxesImage):
                image.set_interpolation("nearest")  # others blend the cells' colors
            ORIGINAL_DRAW(canvas)  # an error here is the submission's
            if self.V is not None:
                try:
                    self.renderings.append(capture_canvas(canvas, self.V))
                except Exception as error:
                    raise InternalGraderError from error

        def show(*args: Any, **kwargs: Any) -> None:
            self.show_was_called = True

        # There is no display, whichever backend the submission requests.
        pyplot.switch_backend("agg")
        pyplot.switch_backend = skip_call
        matplotlib.use = skip_call
        pyplot.show = show
        Figure.show = show  # type: ignore[method-assign]
        FigureCanvasAgg.draw_idle = skip_call  # type: ignore[method-assign]
        # Text would cover the cells' colors. Labels are read from the figure instead.
        Text.draw = skip_call  # type: ignore[method-assign]
        FigureCanvasAgg.draw = draw  # type: ignore[method-assign]
        limit_figure_dpi()
        disable_automatic_layout()

    def capture_heatmap(self, plot_heatmaps: Callable, V: np.ndarray) -> CapturedFigure:
        """Call `plot_heatmaps`, and return the figure that it saved as FILENAME."""
        self.show_was_called = False
        self.renderings.clear()
        directory = Path.cwd()
        path = directory / FILENAME
        path.unlink(missing_ok=True)
        existing_files = list_files(directory)

        self.V = V.copy()  # the submission may modify its argument
        try:
            plot_heatmaps(V, FILENAME)
        finally:
            self.V = None

        if self.show_was_called:
            raise CheckFailure("show() was called")
        if not path.is_file():
            new_files = sorted(list_files(directory) - existing_files)
            found = ", ".join(new_files) or "no new file"
            raise CheckFailure(
                f"no file has the given filename, {FILENAME}; found {found}"
            )
        pixels = read_pixels(path)
        if not self.renderings:
            raise CheckFailure(
                "no figure was saved, so there is no colorbar; use savefig, not imsave"
            )
        for rendering in reversed(self.renderings):
            if np.array_equal(rendering.pixels, pixels):
                return rendering
        # The file was modified after rendering, so no artist's position is known.
        return self.renderings[-1]._replace(
            pixels=pixels,
            undecorated_pixels=pixels,
            visible_pixels=np.full(pixels.shape[:2], True),
            labels=[],
        )


def skip_call(*args: Any, **kwargs: Any) -> None:
    """Do nothing, in place of a matplotlib function."""


def limit_figure_dpi() -> None:
    """Create and save every figure at a bounded dpi, whatever dpi is requested."""
    original_init = Figure.__init__
    original_savefig = Figure.savefig

    def compute_dpi(figure: Figure) -> float:
        return min(MAX_DPI, MAX_SIDE_PIXELS / max(figure.get_size_inches()))

    def init_figure(figure: Figure, *args: Any, **kwargs: Any) -> None:
        original_init(figure, *args, **kwargs)
        figure.dpi = compute_dpi(figure)

    def savefig(figure: Figure, *args: Any, **kwargs: Any) -> None:
        kwargs["dpi"] = compute_dpi(figure)
        original_savefig(figure, *args, **kwargs)

    Figure.__init__ = init_figure  # type: ignore[method-assign, assignment]
    Figure.savefig = savefig  # type: ignore[method-assign, assignment]
    Figure.set_dpi = skip_call  # type: ignore[method-assign]


def reject_savefig_into(student_directory: Path, working_directory: Path) -> None:
    """Make savefig reject paths in `student_directory`, except `working_directory`."""
    original_savefig = Figure.savefig

    def savefig(figure: Figure, fname: Any, **kwargs: Any) -> None:
        if isinstance(fname, str | os.PathLike):
            parents = Path(fname).resolve().parents
            if student_directory in parents and working_directory not in parents:
                raise CheckFailure(PROTECTED_PATH_MESSAGE)
        original_savefig(figure, fname, **kwargs)

    Figure.savefig = savefig  # type: ignore[method-assign, assignment]


def capture_canvas(canvas: FigureCanvasAgg, V: np.ndarray) -> CapturedFigure:
    """Capture what was just drawn, before the figure can be resized or cleared."""
    colorbars = []
    labels = []
    parents = dict.fromkeys(parent for parent, _ in walk_artists(canvas.figure))
    for axes in [parent for parent in parents if isinstance(parent, Axes)]:
        colorbar = getattr(axes, "_colorbar", None)
        if colorbar is not None:
            colors = colorbar.cmap(colorbar.norm(V))
            colorbars.append(ColorScale(colorbar.vmin, colorbar.vmax, colors))
        for text in axes.texts:
            if text.get_visible() and text.get_text():
                labels.append(locate_label(text, canvas.figure))

    cells, decorations = partition_artists(canvas.figure, V)
    pixels = sample_canvas(canvas)
    undecorated_pixels = render_without(canvas, decorations)
    # Ticks and grid lines cover little, and would take most of this rendering's time.
    ticks = [artist for artist in decorations if isinstance(artist, Axis)]
    visible_pixels = np.any(pixels != render_without(canvas, cells + ticks), axis=2)
    plot_count = count_plots(cells, V)
    return CapturedFigure(
        pixels, undecorated_pixels, visible_pixels, plot_count, colorbars, labels
    )


def render_without(canvas: FigureCanvasAgg, artists: list[Artist]) -> np.ndarray:
    """Return the image with `artists` hidden, and restore the one to be saved."""
    original_image = canvas.copy_from_bbox(canvas.figure.bbox)
    for artist in artists:
        artist.set_visible(False)
    ORIGINAL_DRAW(canvas)
    pixels = sample_canvas(canvas)
    for artist in artists:
        artist.set_visible(True)
    canvas.restore_region(original_image)
    return pixels


def locate_label(text: Text, figure: Figure) -> TextLabel:
    """Return `text` with a position that is inside the cell that it labels."""
    # The anchor may lie on the cell's border, and a long label's center in the next
    # cell. Their midpoint is inside.
    anchor = text.get_transform().transform(text.get_unitless_position())
    center = text.get_window_extent().get_points().mean(axis=0)
    x_fraction, y_from_bottom = (anchor + center) / 2 / figure.bbox.size
    return TextLabel(text.get_text(), float(1 - y_from_bottom), float(x_fraction))


def list_files(directory: Path) -> set[str]:
    """Return the relative path of every file under `directory`."""
    files = [path for path in directory.rglob("*") if path.is_file()]
    return {path.relative_to(directory).as_posix() for path in files}


def read_pixels(path: Path) -> np.ndarray:
    """Read and resample an image file, or raise CheckFailure if it is not one."""
    if path.stat().st_size == 0:
        raise CheckFailure("the saved file is empty")
    try:
        with Image.open(path) as image:
            return sample_pixels(image)
    except OSError:
        raise CheckFailure("the saved file is not a PNG image") from None


def sample_canvas(canvas: FigureCanvasAgg) -> np.ndarray:
    """Resample the image that `canvas` drew last."""
    return sample_pixels(Image.fromarray(np.asarray(canvas.buffer_rgba())))


def sample_pixels(image: Image.Image) -> np.ndarray:
    """Resample `image` to a fixed-size RGB array, without blending colors."""
    size = (SAMPLE_SIDE_PIXELS, SAMPLE_SIDE_PIXELS)
    return np.array(image.resize(size, NEAREST).convert("RGB"))
