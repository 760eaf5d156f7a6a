"""Recognize notebooks, and parse a script that was exported from one."""

import ast
import codecs
import json
import re

# As in !pip, %config, files = !ls, and pip install. It is tried only on the line of a
# syntax error, so valid Python that looks similar is never removed.
SHELL_OR_MAGIC_PATTERN = re.compile(
    rb"(\s*)(([\w, ]+=\s*)?(!(?!=)|%+[A-Za-z])|(pip3?|conda|cd|ls) +[\w'\"./~-])"
)
# Neither export keeps a cell that starts with %%time as code. Colab comments it out,
# below a notice about compatibility, and Jupyter makes it a string.
MAGIC_CELL_PATTERN = re.compile(
    r"(?<=Python compatibility\.\n)# %%.*(\n#.*)*|^get_ipython\(\)\.run_cell_magic.*",
    re.MULTILINE,
)
MAGIC_CELL_MESSAGE = (
    "the export commented out or quoted this whole cell; remove its %% line in the "
    "notebook, and export again"
)


def is_notebook(source: bytes) -> bool:
    """Return whether `source` is the JSON of an .ipynb file."""
    try:
        document = json.loads(source)
    except ValueError:
        return False
    return isinstance(document, dict) and "cells" in document


def parse_script(source: bytes, filename: str) -> tuple[ast.Module, list[int]]:
    """Parse `source` without its shell and magic lines, and return their numbers."""
    lines = source.removeprefix(codecs.BOM_UTF8).splitlines()
    removed_line_numbers: list[int] = []
    while True:
        try:
            return ast.parse(b"\n".join(lines), filename), removed_line_numbers
        except SyntaxError as error:
            index = (error.lineno or 0) - 1
            line = lines[index] if 0 <= index < len(lines) else b""
            match = SHELL_OR_MAGIC_PATTERN.match(line)
            if not match:
                raise
            removed_line_numbers.append(index + 1)
            last_index = index
            while lines[last_index].endswith(b"\\") and last_index + 1 < len(lines):
                last_index += 1
            lines[index : last_index + 1] = [b""] * (last_index + 1 - index)
            # It may be a block's only line. If wrongly indented, `pass` would be too.
            if not isinstance(error, IndentationError):
                lines[index] = match[1] + b"pass"
