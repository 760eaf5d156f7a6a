"""Find a discount, noise and living reward for each behavior on Berkeley's grids."""

from argparse import ArgumentParser, Namespace

from mordor_lab.commands.common.arguments import add_output_argument
from mordor_lab.commands.common.console import print_table, save_and_report
from mordor_lab.commands.common.runner import add_workers_argument
from mordor_lab.experiments import tuning
from mordor_lab.experiments.behaviors import Behavior
from mordor_lab.plotting.tuning import plot_behavior_maps

BRIDGE_GAMMA = 0.9


def add_arguments(parser: ArgumentParser) -> None:
    """Add the arguments of `tune`."""
    add_workers_argument(parser)
    add_output_argument(parser)


def run(args: Namespace) -> None:
    """Tune the bridge's noise, and then the discount grid's three parameters."""
    noise = tuning.find_max_crossing_noise(BRIDGE_GAMMA)
    print(f"At discount {BRIDGE_GAMMA} the bridge is crossed up to noise {noise}.\n")

    behaviors = tuning.classify_search_space(args.workers)
    examples = {}
    for behavior in tuning.TARGET_BEHAVIORS:
        examples[behavior] = tuning.select_robust_parameters(behaviors == behavior)
    print_examples(examples)
    figure = plot_behavior_maps(behaviors, list(examples.values()))
    save_and_report(figure, args.out / "tune.png")


def print_examples(examples: dict[Behavior, tuning.GridParameters]) -> None:
    """Print a row of parameters for each behavior."""
    header = ["on the discount grid", "discount", "noise", "living reward"]
    rows = [[behavior.value, *parameters] for behavior, parameters in examples.items()]
    print_table(header, rows)
