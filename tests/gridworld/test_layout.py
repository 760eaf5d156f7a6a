import pytest

from mordor_lab import GridWorld
from mordor_lab.gridworld.layout import parse_layout


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("S . 1\n. .", "row 2 has 2 cells, but row 1 has 3"),
        (". . 1", "one start .*not 0"),
        ("", "one start .*not 0"),
        ("S .\n. s", r"one start .*not 2; in rows: \[1, 2\]"),
        ("S .\n. x", "row 2, column 2: unknown cell 'x'"),
        ("S nan", "row 1, column 2: unknown cell 'nan'"),
        ("S -inf", "row 1, column 2: unknown cell '-inf'"),
        ("S 1e999", "row 1, column 2: unknown cell '1e999'"),
        ("S 1_0", "row 1, column 2: unknown cell '1_0'"),
        ("My maze,,\nS,,1", "row 1, column 1: unknown cell 'My maze'"),
        ("S;1,000", "row 1, column 2: .* decimal comma"),
        ("S;2,5;-1.000", "row 1, column 3: '-1.000' may have a thousands separator"),
        ("S -12.500\n. 0,5", "row 1, column 2: '-12.500' may have a thousands"),
        ("#####\n#S 1#\n#####", r"'#S'.* a space separates cells, .* open cell is \.$"),
        ("#####\n#   #\n#S.1#", "row 2 has 2 cells.* a space separates cells"),
        ("S,.,2,5\n.,.,.", "row 2 has 3 cells"),
        ("S,.,1,\n.,.,.,", "column 4 is empty"),
        ("S,.,1\n,,", "row 2 is empty"),
        ("S 0 0\n0 # 1", r"zeros and no open cell: write \. for open, \+0"),
        ("S;0,0;0,0\n0,0;#;1,0", "zeros and no open cell"),
        ("brigde", "unknown layout 'brigde'.*book, bridge, cliff, discount, maze"),
        (None, "name or layout text"),
        pytest.param("S" + " ." * 250_000, "over 250,000 cells", id="wide"),
        pytest.param("S\n" + ".\n" * 250_000, "over 250,000 cells", id="tall"),
    ],
)
def test_invalid_layout_error_names_the_cause(text, message):
    with pytest.raises(ValueError, match=message):
        GridWorld(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("S;1.125;-1.000", ["+1.125", "-1"]),
        ("S,1.125,25", ["+1.125", "+25"]),
        ("S;2,5;0.125;1.25", ["+2.5", "+0.125", "+1.25"]),
    ],
)
def test_unambiguous_decimal_point_keeps_its_meaning(text, expected):
    assert parse_layout(text) == [["Start", *expected]]


def test_zero_is_an_exit_if_signed_or_if_layout_has_an_open_cell():
    assert parse_layout("S +0") == [["Start", "+0"]]
    assert parse_layout("S . 0") == [["Start", ".", "+0"]]


def test_empty_row_is_open_if_other_open_cells_are_empty_tokens():
    assert parse_layout("S,.\n,1\n,") == [["Start", "."], [".", "+1"], [".", "."]]
