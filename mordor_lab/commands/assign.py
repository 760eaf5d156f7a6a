"""Write a starter directory for students, and an autograder for Gradescope."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from mordor_lab.commands.common.arguments import add_option
from mordor_lab.grading.grader import create_reference_env
from mordor_lab.grading.packaging import write_autograder, write_starter
from mordor_lab.grading.reference_env import DEFAULT_SLIP_PROB, InvalidInputError


def add_arguments(parser: ArgumentParser) -> None:
    """Add the command's arguments to `parser`."""
    parser.add_argument(
        "directory", type=Path, help="output directory for starter/ and autograder.zip"
    )
    add_option(parser, "--slip", float, DEFAULT_SLIP_PROB, "slip probability")


def run(args: Namespace) -> None:
    """Validate the map and the slip probability, and write both outputs."""
    slip = create_reference_env(args.slip).slip_prob
    starter_directory = args.directory / "starter"
    autograder_path = args.directory / "autograder.zip"
    for path in (starter_directory, autograder_path):
        if path.exists():
            raise InvalidInputError(
                f"{path} already exists; choose another directory, or move it"
            )

    write_starter(starter_directory, slip)
    print(f"Wrote {starter_directory}")
    write_autograder(autograder_path, slip)
    print(f"Wrote {autograder_path}")
