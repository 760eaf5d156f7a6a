import pytest
from hypothesis import given
from hypothesis import strategies as st

from mordor_lab import GridWorld
from mordor_lab.gridworld.layout import parse_layout

EXPECTED_LAYOUT = [[".", ".", "."], [".", "#", "-1"], ["Start", ".", "+2.5"]]


@pytest.mark.parametrize(
    "text",
    [
        ". . .\n. # -1\nS . 2.5",
        "\ufeff\r\n  _  _ _ \r\n\r\n_ # −1\r\ns _ +2.50\r\n \r\n",
        "\t. . .\t\n\t. # -1\n\tS\t. 2.5",
        ",,\n,#,-1\nS,,2.5\n",
        "\t\t\n\t#\t-1\nS\t\t2,5\n",
        ";;\n;#;-1\nS;;2,5",
        '"","",""\n"","#","-1"\n"S","","2,5"',
        ". , ., .\n., #, -1\nS, ., 25e-1",
        ". . .\n. # -1\nS . 2,5",
        "...\n.#−1\nS . 2.5",
    ],
)
def test_equivalent_formats_parse_to_the_same_layout(text):
    assert GridWorld(text).layout == EXPECTED_LAYOUT


def test_exits_in_first_row_are_not_a_header():
    assert parse_layout(",1\nS,") == [[".", "+1"], ["Start", "."]]
    assert parse_layout("+0,+1\nS,.") == [["+0", "+1"], ["Start", "."]]


def test_plain_text_first_row_counting_from_one_is_not_a_header():
    assert parse_layout("1 2\nS .") == [["+1", "+2"], ["Start", "."]]


@given(
    data=st.data(),
    width=st.integers(2, 5),
    delimiter=st.sampled_from([" ", "   ", "\t", ",", ", ", ";", " ; "]),
    newline=st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
)
def test_layout_round_trips_with_any_delimiter(data, width, delimiter, newline):
    cell_strategy = st.sampled_from([".", "#", "+1", "-10", "+0.5", "+100"])
    row_strategy = st.lists(cell_strategy, min_size=width, max_size=width)
    rows = data.draw(st.lists(row_strategy, min_size=1))
    rows[-1][-1] = "Start"

    token_by_cell = {"Start": "S", "+1": "1", "+0.5": "0.5", "+100": "100"}
    if delimiter.strip(" "):  # a spreadsheet may leave open cells empty
        token_by_cell["."] = data.draw(st.sampled_from([".", ""]))
    lines = []
    for row in rows:
        lines.append(delimiter.join(token_by_cell.get(cell, cell) for cell in row))
    assert parse_layout(newline.join(lines)) == rows


@pytest.mark.parametrize(
    ("unspaced", "spaced"),
    [
        ("...1\n.#.-1\nS...", "book"),
        ("S..10", "S . . 10"),
        ("S.\n.1", "S .\n. 1"),
        ("s_\n-10-10", "S .\n-10 -10"),
    ],
)
def test_unspaced_rows_parse_like_spaced_rows(unspaced, spaced):
    assert GridWorld(unspaced).layout == GridWorld(spaced).layout


def test_single_column_preserves_decimals():
    assert parse_layout("1.5\nS\n.5") == [["+1.5"], ["Start"], ["+0.5"]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0 1 2\nS . 1", "header row"),
        ("1;2;3\nS;;1", "header row"),
        (",0,1\n0,S,1", "header row"),
        ("0,1\nS,1", "header row"),
        ("1\t2\nS\t1", "header row"),
        ("S, ., 2,5", "decimal comma"),
        (
            "S.1.5",
            "row 1: 1.5 could be one cell or more; separate the cells with spaces",
        ),
        ("S..\n1.5", "row 2: 1.5 could be"),
    ],
)
def test_ambiguous_tokenization_is_rejected(text, message):
    with pytest.raises(ValueError, match=message):
        parse_layout(text)
