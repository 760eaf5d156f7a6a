"""The layout tokenizer: split plain text or spreadsheet CSV into one token per cell."""

import csv
import re

from mordor_env import InvalidInputError
from mordor_lab.gridworld.cells import NUMBER_PATTERN, SYMBOLS

# Between two digits, a comma may be a decimal separator and a space may be a thousands
# separator. Anywhere else, each can only be a delimiter.
DELIMITING_COMMA = re.compile(r"(?<!\d),|,(?!\d)")
DELIMITING_SPACE = re.compile(r"[^\d\s] +\S|\S +[^\d\s]")
COMMA_BETWEEN_DIGITS = re.compile(r"\d,\d")
DECIMAL_SEPARATOR_BETWEEN_DIGITS = re.compile(r"\d[.,]\d")
UNSPACED_TOKEN = re.compile(r"[._#Ss]|[+-]?\d+")  # one token of a row such as .#.-1


def tokenize_layout(text: str) -> list[list[str]]:
    """Return the tokens of each row of `text`."""
    delimiter = detect_delimiter(text)
    if delimiter is None:
        rows = tokenize_plain_text(text)
        reject_header_row(rows, first_indices=[0])  # plain-text 1 2 3 is three exits
    else:
        rows = tokenize_csv(text, delimiter)
        reject_header_row(rows, first_indices=[0, 1])
    return rows


def detect_delimiter(text: str) -> str | None:
    """Return the CSV delimiter of `text`, or None for plain text."""
    if ";" in text:
        return ";"
    if "," in text and DELIMITING_COMMA.search(text):  # `in` fails faster than a regex
        return ","
    if "\t" in text.strip() and not DELIMITING_SPACE.search(text):
        return "\t"
    return None


def tokenize_plain_text(text: str) -> list[list[str]]:
    """Split each line at whitespace, or token by token if it has none."""
    rows = [line.split() for line in text.splitlines() if line.strip()]
    if all(is_single_cell(row) for row in rows):  # in one column, 1.5 is unambiguous
        return rows
    for index, row in enumerate(rows):
        if len(row) == 1:
            rows[index] = tokenize_unspaced_row(row[0], row_number=index + 1)
    return rows


def is_single_cell(row: list[str]) -> bool:
    """Return whether `row` is exactly one symbol or one number."""
    if len(row) != 1:
        return False
    return row[0] in SYMBOLS or bool(NUMBER_PATTERN.fullmatch(row[0]))


def tokenize_unspaced_row(line: str, row_number: int) -> list[str]:
    """Return the tokens of a row that has no delimiters, such as ".#.-1"."""
    ambiguous_match = DECIMAL_SEPARATOR_BETWEEN_DIGITS.search(line)
    if ambiguous_match:
        raise InvalidInputError(
            f"row {row_number}: {ambiguous_match.group()} could be one cell or more; "
            "separate the cells with spaces"
        )
    tokens = UNSPACED_TOKEN.findall(line)
    if "".join(tokens) != line:  # keep one token, to be rejected as an unknown cell
        return [line]
    return tokens


def tokenize_csv(text: str, delimiter: str) -> list[list[str]]:
    """Split each line at `delimiter`, removing quotes and surrounding whitespace."""
    # A line of only tabs is a row of open cells, not a blank line.
    lines = [line for line in text.splitlines() if line.strip() or delimiter in line]
    max_line_length = max(len(line) for line in lines)
    if '"' in text and max_line_length < csv.field_size_limit():
        rows = list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
    else:
        rows = [line.split(delimiter) for line in lines]

    if delimiter == "," and all(has_ambiguous_comma(line) for line in lines):
        raise InvalidInputError(
            "row 1: a comma between digits could be a decimal comma or a delimiter; "
            "write 2.5 for one cell, or 2, 5 for two"
        )
    return [[token.strip() for token in row] for row in rows]


def has_ambiguous_comma(line: str) -> bool:
    """Return whether one comma precedes a space and another is between two digits."""
    return ", " in line and bool(COMMA_BETWEEN_DIGITS.search(line))


def reject_header_row(rows: list[list[str]], first_indices: list[int]) -> None:
    """Reject a first row that numbers the columns, from one of `first_indices`."""
    if len(rows) < 2:
        return
    header = rows[0]
    if header[0] == "":  # an index column has no header
        header = header[1:]
    if len(header) < 2:
        return
    for first_index in first_indices:
        column_indices = [str(first_index + column) for column in range(len(header))]
        if header == column_indices:
            raise InvalidInputError(
                "row 1 looks like a header row: delete it, or write exits as +1"
            )
