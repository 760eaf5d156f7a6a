"""The heatmap check. It uses the saved pixels, so any plotting method can pass.

After one warm-up call, the submission plots a V, a permutation of it, and the first V
again. The saved images are compared first. A decoration that depends on V, such as
policy arrows, can fail that comparison, so the undecorated images are compared next.
Either way, most of the cells must be visible in the saved image.
"""

import numpy as np

from mordor_lab.grading.checks.heatmap_images import (
    ImagePair,
    ValuePair,
    are_cells_hidden,
    is_heatmap_of,
    locate_grid,
)
from mordor_lab.grading.checks.heatmap_labels import check_labels
from mordor_lab.grading.errors import CheckFailure
from mordor_lab.grading.execution.client import SubmissionClient
from mordor_lab.grading.execution.protocol import CapturedFigure
from mordor_lab.grading.reference_env import MordorEnv

# Distinct from every state index and reward, and equally wide when printed.
MIN_VALUE = 1011.3
MAX_VALUE = 1911.3
COLORBAR_TOLERANCE = 100  # a colorbar may omit the extremes, as seaborn's robust= does
COVER_HINT = (
    "draw nothing opaque over the cells, such as a Rectangle without fill=False, "
    "another image, or new axes from plt.axes()"
)


def check_heatmap(client: SubmissionClient) -> None:
    """Check that the saved image shows each value in its own cell, and a colorbar."""
    V, permuted_V = generate_test_values(client.env)
    client.call_plot_heatmaps(V.flatten())  # a style may apply only from the next call
    original = client.call_plot_heatmaps(V.flatten())
    permuted = client.call_plot_heatmaps(permuted_V.flatten())
    repeated = client.call_plot_heatmaps(V.flatten())

    check_colorbar(original)
    check_repeatable(original, repeated)
    values = ValuePair(V, permuted_V, find_color_changes(original, permuted, V.shape))
    images = select_matching_images(original, permuted, values)
    check_labels(repeated, locate_grid(images, values), V)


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
        if (figure.pixels == figure.pixels[0, 0]).all():
            raise CheckFailure(
                "the saved image is blank; between drawing and saving, "
                "neither start a new figure with plt.figure() nor close it"
            )
        raise CheckFailure("the saved figure has no colorbar")
    for vmin, vmax, _ in figure.colorbars:
        covers_minimum = vmin < MIN_VALUE + COLORBAR_TOLERANCE
        covers_maximum = vmax > MAX_VALUE - COLORBAR_TOLERANCE
        if covers_minimum and covers_maximum:
            return
    raise CheckFailure(
        f"the colorbar ranges from {vmin:g} to {vmax:g}, but V from 0 to "
        f"{MAX_VALUE:g}; plot V itself, with no fixed vmin or vmax"
    )


def check_repeatable(original: CapturedFigure, repeated: CapturedFigure) -> None:
    """Check that the same V gives the same figure."""
    advice = "start a new figure each time"
    if len(repeated.colorbars) > len(original.colorbars):
        raise CheckFailure(f"colorbars accumulate from call to call; {advice}")
    if len(set(repeated.labels)) > len(set(original.labels)):
        raise CheckFailure(f"labels accumulate from call to call; {advice}")
    if not np.array_equal(original.undecorated_pixels, repeated.undecorated_pixels):
        raise CheckFailure(f"the same V gave two different images; {advice}")


def find_color_changes(
    original: CapturedFigure, permuted: CapturedFigure, shape: tuple[int, ...]
) -> np.ndarray:
    """Return the cells whose color a colorbar says will change. There must be some."""
    changed_cells = np.zeros(shape, dtype=bool)
    for before, after in zip(original.colorbars, permuted.colorbars, strict=False):
        changed_cells |= np.any(before.colors != after.colors, axis=1).reshape(shape)
    if not changed_cells.any():
        raise CheckFailure(
            "too few colors to tell the orientation: the colormap gives one color to "
            f"all the values from {MIN_VALUE} to {MAX_VALUE}; use more colors"
        )
    return changed_cells


def select_matching_images(
    original: CapturedFigure, permuted: CapturedFigure, values: ValuePair
) -> ImagePair:
    """Return the saved or else the undecorated images, if they show `values`."""
    saved = ImagePair(original.pixels, permuted.pixels)
    undecorated = ImagePair(original.undecorated_pixels, permuted.undecorated_pixels)
    # Opaque squares may leave thin margins of each cell, which is_heatmap_of accepts.
    is_mostly_unchanged = are_cells_hidden(undecorated, values, saved.changed_pixels)
    if not is_mostly_unchanged and is_heatmap_of(saved, values):
        return saved
    if are_cells_hidden(undecorated, values, original.visible_pixels):
        raise CheckFailure(f"most cells are covered in the saved image; {COVER_HINT}")
    if is_heatmap_of(undecorated, values):
        return undecorated
    if original.plot_count > 1:
        raise CheckFailure(f"the figure has {original.plot_count} plots of V; draw one")
    raise CheckFailure(diagnose_images(undecorated, values))


def diagnose_images(images: ImagePair, values: ValuePair) -> str:
    """Return why `images` do not show `values`."""
    if not images.changed_pixels.any():
        return f"the colors do not change when V does; plot V itself, and {COVER_HINT}"
    requirement = "each value must be in its own cell, with state 0 at the top left"
    for cause, states in list_wrong_arrangements(values.V.shape):
        if is_heatmap_of(images, values.rearrange(states)):
            return f"{requirement}; {cause}"
    return (
        f"{requirement}; draw every value of V, in the given order, as a cell of one "
        "color, and check that none are covered, or cropped by ylim or xlim"
    )


def list_wrong_arrangements(shape: tuple[int, ...]) -> list[tuple[str, np.ndarray]]:
    """List each common bug, with the grid of states that it draws."""
    states = np.arange(np.prod(shape)).reshape(shape)
    arrangements = [
        ("rows and columns are swapped", states.T),
        ("the map is upside down", np.flipud(states)),
        ("left and right are swapped", np.fliplr(states)),
        ("the states are in reverse order", np.flip(states)),
    ]
    for row_count in range(1, states.size + 1):
        if states.size % row_count == 0 and row_count != len(states):
            grid = states.reshape(row_count, -1)
            cause = (
                f"the image has shape {grid.shape}; reshape V to {shape}, rows first"
            )
            arrangements.append((cause, grid))
    return arrangements
