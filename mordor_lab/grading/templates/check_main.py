"""The __main__.py of check.pyz: `mordor-lab check`, with the assignment's slip."""

import os
import sys

SLIP = 0.1
REQUIRED_PACKAGES = ("numpy", "gymnasium", "matplotlib")

if sys.version_info < (3, 10):  # noqa: UP036 (a student may have any version)
    sys.exit("check.pyz needs Python 3.10 or later, not " + sys.version.split()[0])

from importlib.util import find_spec  # noqa: E402

missing = [package for package in REQUIRED_PACKAGES if find_spec(package) is None]
if missing:
    # A bare `pip` may belong to another Python, and PowerShell rejects a quoted path.
    python = os.path.basename(sys.executable)
    pip_command = python + " -m pip install " + " ".join(missing)
    advice = "Run this first, with the same Python:\n" + pip_command
    sys.exit("check.pyz needs " + ", ".join(missing) + ". " + advice)

from mordor_lab.commands import check  # noqa: E402

check.main(SLIP)
