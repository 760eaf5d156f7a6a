"""Error reporting and the --workers option of every command. Included in check.pyz."""

import io
import os
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor

from mordor_env import InvalidInputError
from mordor_lab.grading import reference_env

# Any other exception is an internal error, and keeps its traceback. The grader loads
# its own copy of mordor_env, so its InvalidInputError is a separate class.
USER_ERRORS = (InvalidInputError, reference_env.InvalidInputError, OSError)


def run_command(parser: ArgumentParser, argv: Sequence[str] | None = None) -> None:
    """Call the parser's default `run`, and report a user error in one line."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A pipe's encoding may lack a character of a student's name, as on Windows.
        sys.stdout.reconfigure(errors="backslashreplace")
    args = parser.parse_args(argv)
    try:
        if "workers" in args:  # also where the other arguments leave it unused
            args.workers = resolve_worker_count(args.workers)
        if "out" in args:
            args.out.mkdir(parents=True, exist_ok=True)  # fail before the computation
        args.run(args)
    except USER_ERRORS as error:
        parser.exit(2, f"{parser.prog}: error: {error}\n")
    except BrokenExecutor:
        cause = "a worker process was killed; the machine may be out of memory"
        parser.exit(1, f"{parser.prog}: error: {cause}\n")
    except KeyboardInterrupt:
        parser.exit(130, "Interrupted.\n")


def add_workers_argument(parser: ArgumentParser) -> None:
    """Add --workers to `parser`."""
    parser.add_argument(
        "--workers", type=int, help="number of worker processes (default: one per core)"
    )


def resolve_worker_count(requested: int | None) -> int:
    """Return the `requested` worker count, which defaults to one per core."""
    if requested is None:
        return count_cores()
    if requested < 1:
        raise InvalidInputError(f"workers must be 1 or more, not {requested}")
    return requested


def count_cores() -> int:
    """Return the number of CPU cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
