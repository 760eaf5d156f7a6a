"""The `layout` argument of GridWorld and PacmanEnv: a built-in name, or text."""

import re

from mordor_env import InvalidInputError

BYTE_ORDER_MARK = "\ufeff"  # Windows programs may begin a file with it


def resolve_layout_text(layout: str, built_in: dict[str, str]) -> str:
    """Return the text for `layout`, which is a key of `built_in` or is text already."""
    if not isinstance(layout, str):
        raise InvalidInputError(
            f"layout must be a name or layout text, not {type(layout).__name__}"
        )
    name = layout.strip()
    if name not in built_in and is_name_like(name):
        raise InvalidInputError(
            f"unknown layout {name!r}; the built-in layouts are {', '.join(built_in)}"
        )
    text = built_in.get(name, layout)
    return text.replace(BYTE_ORDER_MARK, "")


def is_name_like(text: str) -> bool:
    """Return whether `text` is one word or path with two adjacent lowercase letters."""
    if not re.fullmatch(r"[\w./\\:-]+", text):
        return False
    return bool(re.search("[a-z]{2}", text))
