"""Grade submissions, solve environments exactly, and run learning experiments."""

import argparse
from collections.abc import Sequence

from mordor import use_default_style
from mordor_lab.commands import assign, bridge, check, pacman, solve, spread, tune
from mordor_lab.commands.common.runner import run_command

COMMANDS = {
    "assign": assign,
    "check": check,
    "solve": solve,
    "tune": tune,
    "bridge": bridge,
    "spread": spread,
    "pacman": pacman,
}


def main(argv: Sequence[str] | None = None) -> None:
    """Run the command that `argv` names. The default is sys.argv[1:]."""
    with use_default_style():  # so that no figure depends on the user's matplotlibrc
        run_command(build_parser(), argv)


def build_parser() -> argparse.ArgumentParser:
    """Build a parser with one subcommand for each entry of COMMANDS."""
    parser = argparse.ArgumentParser(prog="mordor-lab", description=__doc__)
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, command in COMMANDS.items():
        summary = command.__doc__
        subparser = subparsers.add_parser(name, help=summary, description=summary)
        subparser.set_defaults(run=command.run)
        command.add_arguments(subparser)
    return parser


if __name__ == "__main__":
    main()
