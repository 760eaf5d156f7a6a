#!/usr/bin/env bash
# Gradescope runs this once, when it builds the autograder's image.
set -euo pipefail
cd "$(dirname "$0")"

if ! python3 -c 'import sys; sys.exit(sys.version_info < (3, 10))'; then
    echo "The grader needs Python 3.10 or later, and this image has $(python3 -V 2>&1)." \
        "Choose Ubuntu 22.04 or later as the autograder's base image." >&2
    exit 1
fi

if ! python3 -m venv .venv; then
    apt-get update
    apt-get install -y python3-venv
    python3 -m venv --clear .venv
fi

# Submissions often import the last three packages. Add any others that you allow,
# and tell your students: check.pyz warns of every package that is not listed here now.
.venv/bin/pip install -r requirements.txt matrix-mdp-gym tqdm seaborn

# Build matplotlib's font cache once, and not again for every submission.
.venv/bin/python -c "import matplotlib.pyplot"
