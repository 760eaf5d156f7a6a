"""Command-line arguments that several commands share. Included in check.pyz."""

from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path

from mordor_env import InvalidInputError, validate_integer


def add_option(
    parser: ArgumentParser, flag: str, convert: type, default: object, meaning: str
) -> None:
    """Add an option whose help shows its default."""
    help_text = f"{meaning} (default: %(default)s)"
    parser.add_argument(flag, type=convert, default=default, help=help_text)


def add_run_arguments(parser: ArgumentParser, default_run_count: int) -> None:
    """Add --runs and --seed."""
    add_option(parser, "--runs", int, default_run_count, "runs per configuration")
    add_option(parser, "--seed", int, 0, "random seed")


def add_gamma_argument(parser: ArgumentParser) -> None:
    """Add --gamma."""
    add_option(parser, "--gamma", float, 0.9, "discount factor")


def add_output_argument(parser: ArgumentParser) -> None:
    """Add --out."""
    add_option(parser, "--out", Path, "plots/lab", "directory for the figure")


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
