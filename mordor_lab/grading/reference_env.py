"""The grader's private copy of every name in mordor_env.py.

In a student's directory, `import mordor_env` would find their file, and a submission
may modify the module that it imports. So this module executes the project's file in
its own namespace.
"""

from importlib.machinery import PathFinder
from pathlib import Path
from typing import TYPE_CHECKING

PROJECT_ROOT = Path(__file__).resolve().parents[2]  # a directory, or check.pyz

if TYPE_CHECKING:
    from mordor_env import *  # noqa: F403
else:
    loader = PathFinder.find_spec("mordor_env", [str(PROJECT_ROOT)]).loader
    exec(loader.get_code("mordor_env"))
