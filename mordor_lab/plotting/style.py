"""The color palette and subplot layout that the experiments' figures share."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

# From the Okabe-Ito palette, which is colorblind-safe.
BLUE = "#0072b2"
ORANGE = "#e69f00"
GREEN = "#009e73"
SKY_BLUE = "#56b4e9"
RED = "#d55e00"
PINK = "#cc79a7"


def create_subplots(
    title: str,
    row_count: int,
    column_count: int,
    figsize: tuple[float, float],
    sharex: bool = False,
    sharey: bool = False,
) -> tuple[Figure, list[Axes]]:
    """Create a titled figure, and return it with its axes in row-major order."""
    figure = Figure(figsize=figsize, layout="constrained")
    figure.suptitle(title, size=13, parse_math=False)
    figure.subplots(row_count, column_count, sharex=sharex, sharey=sharey)
    return figure, list(figure.axes)
