"""The tokens that denote one cell of a layout, and their canonical forms."""

import math
import re

from mordor_env import WALL, InvalidInputError

OPEN = "."
START = "Start"
# The canonical cell of each token that is not a number.
SYMBOLS = {"": OPEN, ".": OPEN, "_": OPEN, "#": WALL, "S": START, "s": START}

# Matches 10, -2.5, 2,5, .5 and 25e-1.
NUMBER_PATTERN = re.compile(r"[+-]?(\d+[.,]?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
# Matches 1,000 and 1.000. Each is a thousand in some locales, and one in others.
THOUSANDS_PATTERN = re.compile(r"[+-]?[1-9]\d{0,2}[,.]\d{3}")
MAX_QUOTED_LENGTH = 30  # characters of a token to show in an error message
SPACING_HINT = "In plain text, a space separates cells, and an open cell is ."


def normalize_exit_token(token: str, location: str, has_decimal_comma: bool) -> str:
    """Return the signed exit reward, such as "+2.5". Errors begin with `location`."""
    if has_decimal_comma and THOUSANDS_PATTERN.fullmatch(token):
        raise InvalidInputError(
            f"{location}: {token!r} may have a thousands separator, and the layout "
            "may use a decimal comma; write a thousand as 1000, and decimals as in 2.5"
        )
    if NUMBER_PATTERN.fullmatch(token):
        reward = float(token.replace(",", "."))
        if math.isfinite(reward):
            return f"{reward:+}".removesuffix(".0")
    raise InvalidInputError(
        f"{location}: unknown cell {token[:MAX_QUOTED_LENGTH]!r}; "
        f"use . _ # S or a finite number. {SPACING_HINT}"
    )


def is_exit(cell: str) -> bool:
    """Return whether the canonical `cell` is an exit."""
    return cell.startswith(("+", "-"))
