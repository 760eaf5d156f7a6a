"""Parse and validate a gridworld layout. Ambiguous input is rejected.

A token is a cell as the text spells it, such as "s" or "2,5". The parser maps each
token to a canonical cell, such as "Start" or "+2.5".
"""

from mordor_env import InvalidInputError
from mordor_lab.gridworld.cells import (
    SPACING_HINT,
    START,
    SYMBOLS,
    normalize_exit_token,
)
from mordor_lab.gridworld.tokenizer import tokenize_layout

MAX_CELLS = 250_000
OPEN_SYMBOLS = {".", "_"}  # an empty token is an open cell too


def parse_layout(text: str) -> list[list[str]]:
    """Return rows of ".", "#", "Start" and signed exit rewards such as "+2.5"."""
    text = text.replace("\N{MINUS SIGN}", "-").replace("\N{EN DASH}", "-")
    rows = tokenize_layout(text)
    if sum(len(row) for row in rows) > MAX_CELLS:
        raise InvalidInputError(f"the layout has over {MAX_CELLS:,} cells")

    cell_by_token = dict(SYMBOLS)  # a cache, so each distinct token is parsed once
    tokens = set().union(*rows)
    has_decimal_comma = any("," in token for token in tokens)
    layout = []
    for row_number, row in enumerate(rows, start=1):
        new_tokens = set(row) - cell_by_token.keys()
        for token in sorted(new_tokens, key=row.index):  # to report the first error
            location = f"row {row_number}, column {row.index(token) + 1}"
            cell = normalize_exit_token(token, location, has_decimal_comma)
            cell_by_token[token] = cell
        if len(row) != len(rows[0]):
            raise InvalidInputError(
                f"row {row_number} has {len(row)} cells, but row 1 has {len(rows[0])}. "
                + SPACING_HINT
            )
        layout.append([cell_by_token[token] for token in row])

    validate_single_start(layout)
    reject_ambiguous_zeros(tokens, cell_by_token)
    if "" in tokens and tokens & OPEN_SYMBOLS:
        reject_empty_rows_and_columns(rows)
    return layout


def validate_single_start(layout: list[list[str]]) -> None:
    """Raise InvalidInputError unless `layout` has exactly one start cell."""
    start_rows = []
    for row_number, row in enumerate(layout, start=1):
        start_rows += [row_number] * row.count(START)
    if len(start_rows) != 1:
        raise InvalidInputError(
            f"the layout needs one start (S), not {len(start_rows)}; "
            f"in rows: {start_rows}"
        )


def reject_ambiguous_zeros(tokens: set[str], cell_by_token: dict[str, str]) -> None:
    """Reject an unsigned 0 in a layout with no open cell, where it may mean "open"."""
    if "" in tokens or tokens & OPEN_SYMBOLS:
        return
    for token in tokens:
        if token.startswith("0") and cell_by_token[token] == "+0":
            raise InvalidInputError(
                "the layout has zeros and no open cell: "
                "write . for open, +0 for an exit"
            )


def reject_empty_rows_and_columns(rows: list[list[str]]) -> None:
    """Reject empty rows and columns if every other open cell has an explicit symbol.

    A spreadsheet may have exported them by accident.
    """
    empty_locations = []
    nonempty_rows = []
    for row_number, row in enumerate(rows, start=1):
        if any(row):
            nonempty_rows.append(row)
        else:
            empty_locations.append(f"row {row_number}")

    columns = zip(*nonempty_rows, strict=True)
    for column_number, column in enumerate(columns, start=1):
        if not any(column):
            empty_locations.append(f"column {column_number}")
        elif "" in column:
            return  # this layout does use empty tokens for open cells
    raise InvalidInputError(
        f"{empty_locations[0]} is empty: delete it, or fill it with . if it is open"
    )
