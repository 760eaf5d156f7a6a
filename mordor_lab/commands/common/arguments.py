"""Command-line arguments that several commands share."""

from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path

from mordor_env import InvalidInputError, validate_integer


def add_run_arguments(parser: ArgumentParser, default_run_count: int) -> None:
    """Add --runs and --seed."""
    parser.add_argument(
        "--runs",
        type=int,
        default=default_run_count,
        help="number of runs per configuration (default: %(default)s)",
    )
    parser.add_argument(
        "--seed", type=int, default=0, help="random seed (default: %(default)s)"
    )


def add_gamma_argument(parser: ArgumentParser) -> None:
    """Add --gamma."""
    parser.add_argument(
        "--gamma",
        type=float,
        default=0.9,
        help="discount factor (default: %(default)s)",
    )


def add_output_argument(parser: ArgumentParser) -> None:
    """Add --out."""
    parser.add_argument(
        "--out",
        type=Path,
        default="plots/lab",
        help="output directory for the figure (default: %(default)s)",
    )


def generate_run_seeds(seed: int, run_count: int) -> range:
    """Return one seed per run. Different values of `seed` give disjoint ranges."""
    seed = validate_integer("seed", seed)
    run_count = validate_integer("runs", run_count, minimum=1)
    return range(seed * run_count, (seed + 1) * run_count)


def read_layout_argument(argument: str, builtin_names: Sequence[str]) -> str:
    """Return a built-in layout's name unchanged, or else the named file's text."""
    if argument in builtin_names:
        return argument
    path = Path(argument)
    if not path.is_file():
        raise InvalidInputError(
            f"{argument!r} is neither a file nor one of {', '.join(builtin_names)}"
        )
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InvalidInputError(
            f"{argument} must be encoded as UTF-8: {error}"
        ) from error
