"""Decorations change no heatmap result, whichever way the cells are drawn."""

import math

import pytest
from support.submissions import (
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
