"""Measure how correct runs on Mordor vary, and how they differ from the exact V."""

import json
from argparse import ArgumentParser, Namespace

from mordor import save_figure
from mordor_env import DEFAULT_SLIP_PROB
from mordor_lab.commands.common import arguments
from mordor_lab.commands.common.console import print_table, save_and_report
from mordor_lab.commands.common.runner import add_workers_argument
from mordor_lab.experiments.spread import SpreadConfig, SpreadSummary, measure_spread
from mordor_lab.plotting.spread import plot_spread


def add_arguments(parser: ArgumentParser) -> None:
    """Add the arguments of `spread`."""
    arguments.add_option(parser, "--episodes", int, 10_000, "training episodes per run")
    arguments.add_gamma_argument(parser)
    arguments.add_option(parser, "--epsilon", float, 0.9, "initial exploration rate")
    arguments.add_option(parser, "--slip", float, DEFAULT_SLIP_PROB, "slip probability")
    parser.add_argument(
        "--starter-rewards",
        action="store_true",
        help="give no reward for a cell that is entered by a slip",
    )
    parser.add_argument(
        "--json", action="store_true", help="print JSON for a test harness"
    )
    arguments.add_run_arguments(parser, default_run_count=300)
    add_workers_argument(parser)
    arguments.add_output_argument(parser)


def run(args: Namespace) -> None:
    """Measure the spread, print it as a table or as JSON, and save its figure."""
    config = SpreadConfig(
        num_episodes=args.episodes,
        gamma=args.gamma,
        epsilon=args.epsilon,
        slip_prob=args.slip,
        pay_slips=not args.starter_rewards,
    )
    seeds = arguments.generate_run_seeds(args.seed, args.runs)
    summary = measure_spread(config, seeds, args.workers)
    figure = plot_spread(config, summary)
    path = args.out / "spread.png"
    if args.json:
        save_figure(figure, path)  # silently, so that stdout holds only JSON
        print_json(summary, args.episodes, args.runs)
    else:
        print_summary(summary)
        save_and_report(figure, path)


def get_state_columns(summary: SpreadSummary) -> dict[str, list[float]]:
    """Return the per-state statistics, keyed by their table header and JSON key."""
    return {
        "exact": summary.exact_V.tolist(),
        "mean": summary.mean_V.tolist(),
        "low": summary.band.low.tolist(),
        "high": summary.band.high.tolist(),
    }


def print_summary(summary: SpreadSummary) -> None:
    """Print a row per state, the band's coverage and the goal probabilities."""
    columns = get_state_columns(summary)
    rows = []
    for state in range(len(summary.exact_V)):
        cells = [f"{column[state]:.1f}" for column in columns.values()]
        rows.append([state, *cells])
    print_table(["state", *columns], rows)

    coverage = summary.band.coverage
    print(
        f"Low to high covers at least {coverage:.0%} of correct runs, "
        "in all states at once."
    )
    exact, mean, minimum = summary.goal_probabilities
    print(
        "Probability of reaching Mount Doom: "
        f"exact {exact:.4f}, mean {mean:.4f}, lowest {minimum:.4f}"
    )


def print_json(summary: SpreadSummary, num_episodes: int, run_count: int) -> None:
    """Print one JSON object. Test harnesses store it, so its keys must not change."""
    exact, mean, minimum = summary.goal_probabilities
    report = {
        "episodes": num_episodes,
        "runs": run_count,
        **get_state_columns(summary),
        "band_holds": summary.band.coverage,
        "doom_chance": {"exact": exact, "mean": mean, "lowest": minimum},
    }
    print(json.dumps(report))
