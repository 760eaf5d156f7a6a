"""Console output that several commands share."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from matplotlib.figure import Figure

from mordor import save_figure


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a table with its first column left-aligned and the others right-aligned."""
    table = [list(header)]
    for row in rows:
        table.append([str(cell) for cell in row])
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for row in table:
        cells = [row[0].ljust(widths[0])]
        for cell, width in zip(row[1:], widths[1:], strict=True):
            cells.append(cell.rjust(width))
        print("  ".join(cells))


def save_and_report(figure: Figure, path: Path) -> None:
    """Save `figure`, and print its path."""
    save_figure(figure, path)
    print(f"Wrote {path}")
