import os
import tempfile

import matplotlib
import numpy as np
import pytest
import seaborn
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from support.reference import make_toy_text_env

import mordor
from mordor import format_values, plot_heatmaps


@pytest.fixture
def draw_axes(monkeypatch):
    """Draw as plot_heatmaps does, but return the axes of the map and its colorbar."""

    def draw_and_return_axes(*arguments, **options):
        figures = []
        monkeypatch.setattr(
            mordor, "save_figure", lambda figure, _: figures.append(figure)
        )
        plot_heatmaps(*arguments, "unused", **options)
        figures[0].draw_without_rendering()
        return figures[0].axes

    return draw_and_return_axes


def get_cell_texts(axes, row, column):
    return {
        t.get_text()
        for t in axes.texts
        if np.allclose(t.get_position(), (column, row), 0, 0.5)
    }


def test_cells_show_value_caption_and_arrow(draw_axes):
    policy = [1, 3, -1, 2] + [0] * 9 + [-1, 0, 0]
    axes, colorbar = draw_axes(2000 - 100 * np.arange(16), policy=policy)
    assert [get_cell_texts(axes, 0, column) for column in range(4)] == [
        {"2000", "↓"},
        {"1900", "→"},
        {"1800", "Mount Doom", "+2000, ends"},
        {"1700", "←"},
    ]
    assert get_cell_texts(axes, 2, 3) == {"900", "↑", "Sauron -100"}
    assert get_cell_texts(axes, 3, 0) == {"800", "↑", "Start"}
    assert get_cell_texts(axes, 3, 1) == {"700", "Cave", "+2, ends"}
    assert colorbar.get_ylabel() == "Value V(s)" and colorbar.get_ylim() == (500, 2000)


@pytest.mark.parametrize("V", [np.zeros(16), np.full(16, 7.5), -np.arange(16.0)])
def test_colorbar_covers_constant_and_negative_values(draw_axes, V):
    colorbar = draw_axes(V)[1]
    low, high = colorbar.get_ylim()
    assert low <= V.min() <= V.max() <= high and high - low >= 1
    assert not colorbar.yaxis.get_offset_text().get_text()
    assert colorbar.yaxis.label.get_window_extent().x1 < colorbar.figure.bbox.x1


def test_text_color_contrasts_with_cell_color(draw_axes):
    axes, _ = draw_axes([1, 2], layout=[[".", "."]])
    assert [text.get_color() for text in axes.texts] == ["white", "black"]


def test_small_values_keep_precision_beside_large_value():
    numbers = format_values(np.array([2000, -17.28, 4.375, -1e-9]))
    assert numbers.tolist() == ["2000", "-17.3", "4.38", "0"]


@given(st.lists(st.floats(-1e12, 1e12), min_size=1))
def test_formatted_values_are_fixed_point_and_accurate(values):
    numbers = format_values(np.array(values))
    assert not any(
        "e" in text or (text[0] == "-" and float(text) == 0) for text in numbers
    )
    assert list(map(float, numbers)) == pytest.approx(
        values, abs=max(map(abs, values)) / 100 + 1e-9
    )


def test_walls_are_blank_and_large_grids_have_no_text(draw_axes):
    axes, colorbar = draw_axes([5, 0, 6], layout=[["Start", "#", "$1$"]])
    assert get_cell_texts(axes, 0, 1) == set() and colorbar.get_ylim() == (5, 6)
    assert not draw_axes(np.arange(2500), layout=[["."] * 50] * 50)[0].texts


def test_title_is_not_parsed_as_math(draw_axes):
    assert (
        draw_axes(np.zeros(16), title=r"$5 to $\nonsense{")[0].get_title()
        == r"$5 to $\nonsense{"
    )


def test_custom_arrows_follow_action_order(draw_axes):
    lake = make_toy_text_env("FrozenLake").unwrapped
    axes = draw_axes(
        np.zeros(16), policy=[2, 0, 1, 3] * 4, layout=lake.desc, arrows="←↓→↑"
    )[0]
    assert [get_cell_texts(axes, 0, c) - {"0", "S", "F"} for c in range(4)] == [
        {a} for a in "→←↓↑"
    ]


def test_layout_rows_may_be_strings(draw_axes):
    axes, _ = draw_axes([1, 2, 3, 4, 5, 6], layout=["SFF", "FHG"])
    assert axes.images[0].get_array().tolist() == [[1, 2, 3], [4, 5, 6]]
    assert get_cell_texts(axes, 1, 1) == {"5.00", "H"}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "settings",
    [
        {"image.origin": "lower", "image.interpolation": "bicubic"},
        {"image.aspect": "auto", "image.cmap": "gray"},
        {"font.size": 16, "figure.autolayout": True},
        {"savefig.transparent": True, "savefig.bbox": "tight"},
        {"text.usetex": True},
        seaborn.plotting_context("talk") | seaborn.axes_style("darkgrid"),
    ],
)
def test_rcparams_do_not_affect_output_and_are_preserved(tmp_path, settings):
    options = {"title": "γ = 0.9", "layout": [["Start", "#"], [".", "Doom"]]}
    plot_heatmaps(np.arange(4), tmp_path / "a.png", **options)
    with matplotlib.rc_context(settings):
        rcparams = matplotlib.rcParams.copy()
        plot_heatmaps(np.arange(4), tmp_path / "b.png", **options)
        assert dict.items(matplotlib.rcParams) == dict.items(rcparams)
    assert (tmp_path / "a.png").read_bytes() == (tmp_path / "b.png").read_bytes()


@pytest.mark.skipif(os.name != "posix", reason="Windows locks an open temporary file")
def test_open_file_is_overwritten_and_keeps_its_mode():
    with tempfile.NamedTemporaryFile(suffix=".png") as handle:
        plot_heatmaps(np.zeros(16), handle.name)
        assert (
            handle.read(4) == b"\x89PNG"
            and os.stat(handle.name).st_mode & 0o777 == 0o600
        )


@pytest.mark.parametrize(
    ("name", "expected_name", "signature"),
    [
        ("a.png", "a.png", b"\x89PNG"),
        ("a", "a.png", b"\x89PNG"),
        ("alpha_0.05", "alpha_0.05.png", b"\x89PNG"),
        ("a.PNG", "a.PNG", b"\x89PNG"),
        ("a.pdf", "a.pdf", b"%PDF"),
    ],
)
def test_writes_only_named_file_and_preserves_pyplot_state(
    tmp_path, name, expected_name, signature
):
    import matplotlib.pyplot as plt

    with matplotlib.rc_context():
        matplotlib.use("svg")
        plot_heatmaps(np.zeros(16), tmp_path / name)
        assert matplotlib.get_backend() == "svg" and not plt.get_fignums()
    assert [(path.name, path.read_bytes()[:4]) for path in tmp_path.iterdir()] == [
        (expected_name, signature)
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"V_opt": np.zeros(15)}, r"V_opt needs .* each cell of a \(4, 4\)"),
        ({"V_opt": np.zeros((16, 4))}, r"V_opt needs .* has shape \(16, 4\)"),
        ({"V_opt": [0] * 15 + [np.nan]}, "finite .* state 15 has nan"),
        ({"policy": [0] * 15}, "policy needs"),
        ({"policy": [0] * 15 + [7]}, r"policy\[15\] is 7, but"),
        (
            {
                "policy": [2] * 16,
                "layout": make_toy_text_env("FrozenLake").unwrapped.desc,
            },
            "arrows=",
        ),
        ({"layout": "book"}, "^layout must"),
        ({"layout": (4, 4)}, "^layout must"),
        ({"layout": ["SFFF", "FFG"]}, "^layout must"),
    ],
)
def test_invalid_input_preserves_existing_file(tmp_path, options, message):
    path = tmp_path / "map.png"
    path.write_text("earlier")
    with pytest.raises(ValueError, match=message):
        plot_heatmaps(**{"V_opt": np.zeros(16), "filename": path, **options})
    assert path.read_text() == "earlier"


def test_missing_directory_is_created(tmp_path):
    plot_heatmaps(np.zeros(16), tmp_path / "new" / "plots" / "map.png")
    assert (tmp_path / "new" / "plots" / "map.png").read_bytes().startswith(b"\x89PNG")


def test_full_disk_preserves_existing_file(tmp_path, monkeypatch):
    def write_half(self, temporary_file, **options):
        temporary_file.write(b"hal")
        raise OSError("no space left")

    monkeypatch.setattr(Figure, "savefig", write_half)
    (tmp_path / "map.png").write_text("earlier")
    with pytest.raises(OSError, match="no space"):
        plot_heatmaps(np.zeros(16), tmp_path / "map.png")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_temporary_file_is_closed_before_output_is_written(tmp_path, monkeypatch):
    temporary_files = []
    was_closed = []
    monkeypatch.setattr(
        Figure,
        "savefig",
        lambda _, temporary_file, **__: temporary_files.append(temporary_file),
    )
    monkeypatch.setattr(
        "pathlib.Path.write_bytes",
        lambda *_: was_closed.append(temporary_files[0].closed),
    )
    plot_heatmaps(np.zeros(16), tmp_path / "map.png")
    assert was_closed == [True]


@pytest.mark.parametrize("shape", [(25, 25), (64, 64), (3, 100)])
def test_large_grid_has_one_arrow_per_action(draw_axes, shape):
    policy = np.random.default_rng(0).integers(-1, 4, shape)
    layout = np.full(shape, ".")
    layout[1, 1] = "#"
    axes, _ = draw_axes(np.zeros(shape), policy=policy, layout=layout, arrows="←↑→↓")
    policy[1, 1] = -1
    assert len(axes.collections) == 4
    for action, markers in enumerate(axes.collections):  # in order of code point
        positions = np.fliplr(markers.get_offsets())
        assert positions.tolist() == np.argwhere(policy == action).tolist()
    assert axes.get_xlim() == (-0.5, shape[1] - 0.5)
    assert axes.get_ylim() == (shape[0] - 0.5, -0.5)


def test_documented_size_limits_of_labels_and_arrows(draw_axes):
    def draw_row(length):
        zeros = np.zeros(length)
        return draw_axes(zeros, policy=zeros, layout=["." * length], arrows=">")[0]

    assert draw_row(24).texts and not draw_row(25).texts
    assert draw_row(100).collections and not draw_row(101).collections
