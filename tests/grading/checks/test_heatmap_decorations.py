"""Decorations change no heatmap result unless they cover most of the cells."""

import math

import pytest
from support.submissions import (
    CLOSE,
    EDITS,
    IMSHOW,
    INCORRECT_HEATMAPS,
    SAVEFIG,
    SAVEFIG_TIGHT,
    assert_fails_as_listed,
    load_edits,
    open_client,
    write_submission,
)

from mordor_lab.grading.checks.heatmap import check_heatmap
from mordor_lab.grading.grader import run_check

# Names for the snippets below. The cell of a state is centered on (x, y).
PRELUDE = """
from matplotlib.patches import Circle, Rectangle
y, x = np.divmod(np.arange(16), 4)
values = np.nan_to_num(V)
grid = values.reshape(4, 4)
best = values.argmax()
sauron = np.isin(np.arange(16), [9, 10, 11]).reshape(4, 4)
scale = plt.cm.ScalarMappable(plt.Normalize(0, values.max()), "hot")
def add_square(s, **style):
    ax.add_patch(Rectangle((x[s] - 0.5, y[s] - 0.5), 1, 1, **style))
def add_colorbar():
    ax.set(xlim=(-0.5, 3.5), ylim=(3.5, -0.5))
    plt.colorbar(scale, ax=ax)
fig = plt.gcf()
ax = fig.axes[0] if fig.axes else plt.gca()
"""

CELLS = {
    "imshow": "plt.colorbar(ax.imshow(grid, cmap='hot'))",
    "RGB image": "ax.imshow(scale.to_rgba(grid)); add_colorbar()",
    "pcolormesh": "ax.pcolormesh(range(4), range(4), grid); add_colorbar()",
    "seaborn": "import seaborn; seaborn.heatmap(grid, annot=True, fmt='.0f')",
    "scatter": "ax.scatter(x, y, 2000, values, marker='s'); add_colorbar()",
    "one scatter for each cell": """
for s in range(16):
    ax.scatter(x[s], y[s], 2000, [values[s]], marker="s", norm=scale.norm)
add_colorbar()
""",
    "patches": """
for s in range(16):
    add_square(s, facecolor=scale.to_rgba(values[s]), edgecolor="black")
add_colorbar()
""",
    "translucent, partly hatched patches": """
for s in range(16):
    hatch = "xxx" if sauron.flat[s] else None
    add_square(s, facecolor=scale.to_rgba(values[s]), alpha=0.8, hatch=hatch)
add_colorbar()
""",
    "patches over a transparent image": """
ax.imshow(grid, alpha=0)
for s in range(16):
    add_square(s, color=scale.to_rgba(values[s]))
add_colorbar()
""",
    "two masked images": """
for mask in (sauron, ~sauron):
    ax.imshow(np.ma.array(grid, mask=mask), norm=scale.norm)
add_colorbar()
""",
}

# No layer of these has one fill for each value, so no layer can be hidden.
UNRECOGNIZED_CELLS = {
    "opacity as the value": """
for s in range(16):
    add_square(s, color="red", alpha=values[s] / values.max(), linewidth=0)
add_colorbar()
""",
    "line markers": """
for s in range(16):
    ax.plot(x[s], y[s], "s", color=scale.to_rgba(values[s]), markersize=50)
add_colorbar()
""",
    "table": "ax.table(cellColours=scale.to_rgba(grid), loc='center'); add_colorbar()",
}

# These are outside the cells' axes, or of a type that is never a cell.
MARGIN_DECORATIONS = {
    "legend": """
for s, name in [(12, "Start"), (2, "Mount Doom"), (13, "Cave"), (9, "Sauron")]:
    ax.plot(x[s], y[s], "*", label=name)
ax.legend()
""",
    "figure legend": "fig.legend([Circle((0, 0))], ['#' * (best + 1)])",
    "line on the colorbar": "for bar in fig.axes[1:]: bar.axhline(values[12])",
    "colorbar tick": "for bar in fig.axes[1:]: bar.set_yticks([values[12]])",
    "long title": "ax.set_title('Value function ' * 8 + '#' * best)",
    "suptitle": "fig.suptitle('Values\\n' * (1 + best // 3))",
    "axis label": "ax.set_ylabel('row\\n' * (1 + best // 3))",
    "text box": """
summary = f"max {values.max():.1f}\\nmin {values.min():.1f}"
ax.text(0.02, 0.98, summary, transform=ax.transAxes, va="top", bbox={"color": "white"})
""",
    "annotations": """
for s, position in [(best, (1, 1)), (12, (1, 2)), (0, (2, 3))]:
    ax.annotate(f"{values[s]:.1f}", (x[s], y[s]), position, arrowprops={"width": 9})
""",
    "grid lines": "ax.grid(linewidth=20, alpha=0.5)",
}
OVERLAYS = {
    "translucent patches": "for s in (9, 10, 11): add_square(s, fc='r', alpha=0.25)",
    "hatches": "for s in (9, 10, 11): add_square(s, fill=False, hatch='xxxx')",
    "frame on the best cell": "add_square(best, fill=False, lw=12, clip_on=False)",
    "circle": "ax.add_patch(Circle((x[best], y[best]), 0.49, color='white'))",
    "markers": "ax.scatter(x[9:12], y[9:12], 3000, 'red', alpha=0.4)",
    "path": "ax.plot([0, 0, x[best]], [3, 0, y[best]], linewidth=40, alpha=0.5)",
    "quiver": "ax.quiver(x, y, *np.gradient(grid), width=0.05)",
    "contours": "ax.contour(grid, colors='white', linewidths=8)",
    "mask": "ax.imshow(sauron, cmap='Reds', alpha=0.3, extent=ax.axis(), zorder=3)",
    "RGBA mask": "ax.imshow(sauron[..., None] * [1, 0, 0, 0.4], extent=ax.axis())",
    "watermark": "ax.imshow(np.random.rand(300, 300, 3), alpha=0.3, extent=ax.axis())",
    "inset": "ax.inset_axes([0.5, 0.5, 0.5, 0.5]).bar(range(16), values)",
    "table": "ax.table([['#' * best]], colWidths=[best / 16])",
}
DECORATIONS = MARGIN_DECORATIONS | OVERLAYS
LAYOUTS = {
    "tight bbox": SAVEFIG_TIGHT,
    "tight bbox by default": f"plt.rc('savefig', bbox='tight'); {SAVEFIG}",
    "extra artists": """
plt.savefig(filename, bbox_inches="tight", bbox_extra_artists=[ax.title, *fig.legends])
""",
    "axes beyond the figure": f"fig.subplots_adjust(top=2, right=2); {SAVEFIG_TIGHT}",
    "colorbar in the margin of tight_layout": f"""
ax.set(aspect="auto", position=[0.1, 0.1, 0.8, 0.8])
plt.tight_layout(rect=[0, 0, 0.8, 1])
fig.colorbar(scale, cax=fig.add_axes([0.85, 0.1, 0.06, 0.8]))
{SAVEFIG}
""",
    "tight_layout": f"plt.tight_layout(); {SAVEFIG}",
    "constrained layout": SAVEFIG,
}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    path = write_submission(tmp_path_factory.mktemp("submission"))
    with open_client(path, total=math.inf) as client:
        yield client


def join_snippets(*snippets):
    """Join PRELUDE and `snippets` into one fragment of a function body."""
    return "\n".join([PRELUDE, *snippets]).replace("\n", "\n    ")


def grade_heatmap(client, edits):
    load_edits(client, edits)
    return run_check(check_heatmap, client)


@pytest.mark.parametrize(
    "name",
    ["legend", "translucent patches", "line on the colorbar", "long title", "text box"],
)
def test_single_decoration_passes(client, name):
    edits = {SAVEFIG: join_snippets(DECORATIONS[name], SAVEFIG_TIGHT)}
    assert grade_heatmap(client, edits) == ""


@pytest.mark.parametrize("name", CELLS)
def test_cells_pass_with_all_decorations(client, name):
    edits = {IMSHOW: join_snippets(CELLS[name], *DECORATIONS.values())}
    assert grade_heatmap(client, edits) == ""


@pytest.mark.parametrize("name", ["seaborn", "scatter", "patches"])
def test_transposed_cells_fail_with_all_decorations(client, name):
    transpose = "grid = grid.T; values = grid.flatten()"
    edits = {IMSHOW: join_snippets(transpose, CELLS[name], *DECORATIONS.values())}
    assert "its own cell" in grade_heatmap(client, edits)


@pytest.mark.parametrize("name", UNRECOGNIZED_CELLS)
def test_unrecognized_cells_pass_with_margin_decorations(client, name):
    snippets = [UNRECOGNIZED_CELLS[name], *MARGIN_DECORATIONS.values()]
    assert grade_heatmap(client, {IMSHOW: join_snippets(*snippets)}) == ""


@pytest.mark.parametrize("name", LAYOUTS)
def test_layout_does_not_depend_on_text(client, name):
    edits = {SAVEFIG: join_snippets(*MARGIN_DECORATIONS.values(), LAYOUTS[name])}
    if name == "constrained layout":
        edits["plt.figure()"] = "plt.figure(layout='constrained')"
    assert grade_heatmap(client, edits) == ""


@pytest.mark.parametrize("name", INCORRECT_HEATMAPS)
def test_incorrect_heatmap_fails_with_all_decorations(client, name):
    # Drawing an overlay would autoscale the axes, and so undo some of the bugs.
    decorate = join_snippets("ax.axis(ax.axis())", *DECORATIONS.values(), SAVEFIG)
    edits = {SAVEFIG: decorate.replace(SAVEFIG, EDITS[name].get(SAVEFIG, SAVEFIG))}
    message = grade_heatmap(client, EDITS[name] | edits)
    assert_fails_as_listed(name, {"heatmap": message})


def test_two_swapped_labels_fail(client):
    labels = """
values[[0, 1]] = values[[1, 0]]
for s in range(16):
    ax.text(x[s], y[s], f"{values[s]:.1f}", ha="center")
"""
    edits = {SAVEFIG: join_snippets(labels, SAVEFIG)}
    assert "state 0 has the label" in grade_heatmap(client, edits)


@pytest.mark.parametrize(
    ("order", "decoration", "expected"),
    [
        ("values", "", ""),
        ("values", "subplots.flat[best].add_patch(Circle((0.5, 0.5), 0.49))", ""),
        ("grid.T.flat", "", "rows and columns are swapped"),
    ],
)
def test_each_cell_may_be_a_subplot(client, order, decoration, expected):
    cells = f"""
fig.clear()
subplots = fig.subplots(4, 4)
for subplot, value in zip(subplots.flat, {order}):
    subplot.set_facecolor(scale.to_rgba(value))
fig.colorbar(scale, ax=subplots)
"""
    message = grade_heatmap(client, {IMSHOW: join_snippets(cells, decoration)})
    assert message.split("; ")[-1] == expected


COVERS = {
    "filled borders": "for s in range(16): add_square(s, edgecolor='black')",
    "squares with gaps": """
for s in range(16):
    ax.add_patch(Rectangle((x[s] - 0.46, y[s] - 0.46), 0.92, 0.92))
""",
    "terrain map": "ax.imshow(sauron, zorder=3)",
    "map that depends on V": "ax.imshow(grid > np.roll(grid, 1), zorder=3)",
    "three rows": "ax.axhspan(-0.5, 2.5)",
    "new axes": "plt.axes()",
}


@pytest.mark.parametrize("cells", ["imshow", "pcolormesh"])
@pytest.mark.parametrize("name", COVERS)
def test_covered_cells_fail(client, name, cells):
    message = grade_heatmap(client, {IMSHOW: join_snippets(CELLS[cells], COVERS[name])})
    assert "nothing opaque over the cells" in message and "reshape" not in message


@pytest.mark.parametrize(
    "cover",
    [
        "for s in (9, 10, 11, 12): add_square(s)",
        "for s in range(16): ax.add_patch(Circle((x[s], y[s]), 0.4))",
        "ax.table(cellColours=scale.to_rgba(grid), bbox=[0, 0, 1, 1], zorder=3)",
    ],
    ids=["four cells", "centers", "a table with the same colors"],
)
def test_cover_that_leaves_the_values_visible_passes(client, cover):
    assert grade_heatmap(client, {SAVEFIG: join_snippets(cover, SAVEFIG)}) == ""


def draw_with_bins(boundaries, array="grid", decoration=""):
    """Return the edits that draw `array` in one color for each bin."""
    norm = f"plt.matplotlib.colors.BoundaryNorm({boundaries}, 256)"
    cells = f"plt.colorbar(ax.imshow({array}, norm={norm}))"
    return {IMSHOW: join_snippets(cells, decoration)}


@pytest.mark.parametrize(
    "decoration", ["", OVERLAYS["circle"]], ids=["plain", "circle"]
)
@pytest.mark.parametrize("boundary", [1050, 1200, 1500, 1900])
def test_three_colors_pass(client, boundary, decoration):
    edits = draw_with_bins([0, 500, boundary, 2000], decoration=decoration)
    assert grade_heatmap(client, edits) == ""


def test_one_color_for_all_test_values_is_named(client):
    message = grade_heatmap(client, draw_with_bins([0, 1000, 2000]))
    assert message.startswith("too few colors to tell the orientation")


@pytest.mark.parametrize(
    "bins", [[0, 600, 1300, 2000], range(0, 2001, 50)], ids=["3", "40"]
)
@pytest.mark.parametrize(
    ("array", "cause"),
    [
        ("grid.T", "rows and columns are swapped"),
        ("grid[::-1]", "upside down"),
        ("grid[:, ::-1]", "left and right are swapped"),
        ("np.flip(grid)", "reverse order"),
        ("grid.reshape(2, 8)", "has shape (2, 8); reshape V to (4, 4)"),
        ("np.roll(grid, 1)", "in the given order"),
        ("np.ma.array(grid, mask=sauron)", "draw every value"),
    ],
)
def test_wrong_arrangement_is_named(client, array, cause, bins):
    message = grade_heatmap(client, draw_with_bins(bins, array))
    assert cause in message and ("reshape" in message) == ("reshape" in array)


def test_second_heatmap_is_named(client):
    second = "ax.imshow(grid); plt.colorbar(fig.add_subplot(191).imshow(grid))"
    assert "2 plots of V" in grade_heatmap(client, {IMSHOW: join_snippets(second)})


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("f'{values[s]:.1f}'", "labels accumulate"),
        ("f'{values[s] / values.max():.0%}'", "labels accumulate"),
        ("f'state {s}'", ""),
    ],
)
def test_reused_axes_fail_only_if_their_labels_differ(client, label, expected):
    body = f"""
image = ax.imshow(grid)
if len(fig.axes) == 1:
    plt.colorbar(image)
for s in range(16):
    ax.text(x[s], y[s], {label})
"""
    edits = {"plt.figure()": "", CLOSE: "", IMSHOW: join_snippets(body)}
    assert grade_heatmap(client, edits).partition(" from")[0] == expected


def test_second_label_from_another_state_fails(client):
    labels = """
for s in range(16):
    ax.text(x[s], y[s], f"{values[s]:.1f}", ha="center")
    ax.text(x[s], y[s], f"{values[s - 1]:.1f}", ha="center")
"""
    edits = {SAVEFIG: join_snippets(labels, SAVEFIG)}
    assert "has the label" in grade_heatmap(client, edits)
