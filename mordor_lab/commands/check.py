"""Grade submissions of the Mordor assignment. This runs their code, with no sandbox."""

import errno
import gc
import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from pathlib import Path
from typing import TextIO

from mordor_lab.commands.common.arguments import add_option
from mordor_lab.commands.common.runner import (
    add_workers_argument,
    count_cores,
    run_command,
)
from mordor_lab.grading.discovery.submissions import (
    DiscoveredClass,
    SubmissionEntry,
    discover_class,
)
from mordor_lab.grading.execution.protocol import POLL_INTERVAL_SECONDS
from mordor_lab.grading.grader import DEFAULT_TIMEOUT_SECONDS, Grader
from mordor_lab.grading.output import console
from mordor_lab.grading.output.csv_report import write_csv
from mordor_lab.grading.reference_env import DEFAULT_SLIP_PROB, InvalidInputError
from mordor_lab.grading.results import GradingResult, grade_entry

CLOSED_PIPE_ERRNOS = (errno.EPIPE, errno.EINVAL)  # Windows reports the second


def main(slip: float) -> None:
    """Run this command as check.pyz, with `slip` as the default slip probability."""
    parser = ArgumentParser(prog="check.pyz", description=__doc__)
    parser.set_defaults(run=run)
    add_arguments(parser, slip)
    run_command(parser)


def add_arguments(parser: ArgumentParser, slip: float = DEFAULT_SLIP_PROB) -> None:
    """Add the command's arguments to `parser`."""
    parser.add_argument(
        "paths",
        type=Path,
        nargs="*",
        default=[Path("mordor.py")],
        help="submissions, or directories to search for them (default: mordor.py)",
    )
    add_option(parser, "--slip", float, slip, "slip probability")
    add_option(
        parser, "--timeout", float, DEFAULT_TIMEOUT_SECONDS, "CPU seconds per call"
    )
    parser.add_argument(
        "--csv", type=Path, metavar="FILE", help="also write the scores to a CSV file"
    )
    parser.add_argument(
        "--json", action="store_true", help="print a line of JSON for each submission"
    )
    add_workers_argument(parser)


def run(args: Namespace) -> None:
    """Find, grade and report the submissions. Exit with status 1 if a check fails."""
    grader = Grader(args.timeout, args.slip)
    if args.csv is None:
        results = grade_class(grader, args, partial(print, flush=True))
    else:
        results = grade_class_to_csv(grader, args)
    if any(result.first_failure for result in results):
        raise SystemExit(1)


def grade_class_to_csv(grader: Grader, args: Namespace) -> list[GradingResult]:
    """Grade the class, and either write the CSV file or say that it was not written."""
    validate_csv_path(args.csv)
    try:
        results = grade_class(grader, args, print_unless_closed)
    except BaseException:  # including Ctrl-C
        print_unless_closed(f"{args.csv} was not written.", file=sys.stderr)
        raise
    try:
        write_csv(results, args.csv)
    except OSError as error:
        raise OSError(f"{args.csv} was not written: {error.strerror}") from error
    return results


def grade_class(
    grader: Grader, args: Namespace, print_text: Callable[..., None]
) -> list[GradingResult]:
    """Grade the submissions in `args.paths`, and print the results and the summary."""
    discovered = discover_class(*args.paths)
    if args.csv is not None:
        discovered = exclude_csv_entry(discovered, args.csv)

    if args.json:
        format_result = console.format_json
    elif len(discovered.entries) == 1:
        format_result = console.format_report
    else:
        format_result = console.format_row

    def print_result(result: GradingResult) -> None:
        print_text(format_result(result), file=sys.stdout)

    results = grade_concurrently(grader, discovered.entries, args.workers, print_result)
    # Summarize even one row, unless one file was given: a class may have been misread.
    if len(args.paths) > 1 or args.paths[0].is_dir():
        print_text(console.format_class_summary(discovered), file=sys.stderr)
    return results


def grade_concurrently(
    grader: Grader,
    entries: list[SubmissionEntry],
    worker_count: int,
    on_result: Callable[[GradingResult], None],
) -> list[GradingResult]:
    """Grade `entries`, and pass each result to `on_result` in order as they finish."""
    # The checks allocate many small records. At the default threshold, garbage
    # collection would take a third of their time.
    gc.set_threshold(100_000)

    results = []
    # Threads suffice, because each submission runs in its own process. More than one
    # per core would only contend for the CPU.
    pool = ThreadPoolExecutor(min(worker_count, count_cores()))
    try:
        futures = [pool.submit(grade_entry, grader, entry) for entry in entries]
        for future in futures:
            while not future.done():  # on Windows, Ctrl-C is handled only between waits
                wait([future], POLL_INTERVAL_SECONDS)
            result = future.result()
            on_result(result)
            results.append(result)
    finally:  # on Ctrl-C, each thread kills its worker and removes its directory
        grader.interrupted.set()
        pool.shutdown(cancel_futures=True)
    return results


def print_unless_closed(text: str, file: TextIO) -> None:
    """Print `text`, or discard it if the pipe's reader, such as `head`, has exited."""
    try:
        print(text, file=file, flush=True)
    except OSError as error:
        if error.errno not in CLOSED_PIPE_ERRNOS:
            raise
        # Otherwise Python's final flush would fail too, and change the exit status.
        with open(os.devnull, "wb") as null_device:
            os.dup2(null_device.fileno(), file.fileno())


def validate_csv_path(path: Path) -> None:
    """Raise InvalidInputError unless `path` is a CSV file, so no work is replaced."""
    is_not_regular_file = path.exists() and not path.is_file()
    if path.suffix.lower() != ".csv" or is_not_regular_file:
        raise InvalidInputError(
            f"--csv needs a file whose name ends in .csv, not {path}"
        )


def exclude_csv_entry(discovered: DiscoveredClass, csv_path: Path) -> DiscoveredClass:
    """Drop the entry of an earlier CSV file in the class, which is not a student."""
    target = csv_path.resolve()
    entries = [entry for entry in discovered.entries if entry.path.resolve() != target]
    if not entries:
        raise InvalidInputError(f"no student was found, only the earlier {csv_path}")
    return discovered._replace(entries=entries)
