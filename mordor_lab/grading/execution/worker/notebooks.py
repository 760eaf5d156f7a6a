"""Recognize notebooks, and exported lines that work only in a notebook."""

import json
import re
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any

NOTEBOOK_MODULES = ("IPython", "ipywidgets", "google.colab")
NOTEBOOK_BUILTINS = ("get_ipython", "display")
SHELL_OR_MAGIC_PATTERN = re.compile(r"!(?!=)|%+[A-Za-z]")  # !pip, %matplotlib, %%time
NOTEBOOK_LINE_HINT = (
    "This line works only in a notebook; delete it, and any code that depends on it"
)
CELL_MAGIC_HINT = (
    "This line works only in a notebook, and contains a whole cell; remove the %% line "
    "from that cell, and export the notebook again"
)
TQDM_NOTEBOOK_HINT = (
    "tqdm.notebook works only in a notebook; use `from tqdm import tqdm`"
)


def hide_notebook_modules() -> None:
    """Make NOTEBOOK_MODULES appear not to be installed, as they are on Gradescope.

    The score then does not depend on the machine. Setting sys.modules[name] to None
    would not do: libraries take that key to mean that IPython is running.
    """
    original_find_spec = PathFinder.find_spec

    def find_spec(fullname: str, *args: Any, **kwargs: Any) -> ModuleSpec | None:
        if fullname in NOTEBOOK_MODULES:
            return None
        return original_find_spec(fullname, *args, **kwargs)

    PathFinder.find_spec = staticmethod(find_spec)  # type: ignore[method-assign]


def is_notebook(source: bytes) -> bool:
    """Return whether `source` is the JSON of an .ipynb file."""
    try:
        document = json.loads(source)
    except ValueError:
        return False
    return isinstance(document, dict) and "cells" in document


def get_notebook_hint(error: BaseException, source_line: str) -> str:
    """Return advice if `source_line` failed because it needs a notebook, or else ""."""
    if isinstance(error, SyntaxError) and SHELL_OR_MAGIC_PATTERN.match(source_line):
        return NOTEBOOK_LINE_HINT
    if isinstance(error, NameError) and error.name in NOTEBOOK_BUILTINS:
        if "run_cell_magic" in source_line:  # deleting it could delete the solution
            return CELL_MAGIC_HINT
        return NOTEBOOK_LINE_HINT
    if isinstance(error, ImportError):
        # The error names only `google` if no package of that namespace is installed.
        imports_colab = re.search(r"\bgoogle\b.*\bcolab\b", source_line)
        if error.name in NOTEBOOK_MODULES or imports_colab:
            return NOTEBOOK_LINE_HINT
        # IProgress is the ipywidgets class that tqdm.notebook needs. If tqdm itself is
        # missing, installing it would only lead to that error.
        if "IProgress" in str(error) or "tqdm.notebook" in source_line:
            return TQDM_NOTEBOOK_HINT
    return ""
