"""The part of the heatmap check that reads the numbers written on the cells."""

import re
from collections import defaultdict
from decimal import Decimal

import numpy as np

from mordor_lab.grading.checks.heatmap_images import CellGrid
from mordor_lab.grading.errors import CheckFailure
from mordor_lab.grading.execution.protocol import CapturedFigure, TextLabel

MIN_LABEL_TOLERANCE = 0.01  # a label's further digits may be rounding errors
NUMBER_PATTERN = re.compile(
    r"-?\d+(?:,\d{3})*(?:\.\d+)?(?:e[+-]?\d{1,2})?", re.IGNORECASE
)


def check_labels(figure: CapturedFigure, grid: CellGrid, V: np.ndarray) -> None:
    """If the cells are labeled with values, check that each has its own value.

    A note such as "max 1911.3" may lie on any cell. So the labels are wrong only if
    most cells show another state's value, or if most are labeled and at least two lack
    their own value, as when two labels are swapped.
    """
    labels_by_state = group_value_labels(figure, grid, V)
    foreign_labels = {}  # by state: one label that shows another state's value
    states_without_own = []
    for state, labels in labels_by_state.items():
        is_own = [match_label_to_cells(label, V).flat[state] for label in labels]
        if not all(is_own):
            foreign_labels[state] = labels[is_own.index(False)]
        if not any(is_own):
            states_without_own.append(state)

    majority = int(np.count_nonzero(V)) // 2 + 1
    has_swap = len(labels_by_state) >= majority and len(states_without_own) > 1
    if has_swap or len(foreign_labels) >= max(majority, 2):
        state = min(states_without_own or foreign_labels)
        text = foreign_labels[state].text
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
