"""Test whether any epsilon and alpha reliably learn the bridge in 50 episodes."""

from argparse import ArgumentParser, Namespace

from mordor_lab.commands.common.arguments import (
    add_output_argument,
    add_run_arguments,
    generate_run_seeds,
)
from mordor_lab.commands.common.console import print_table, save_and_report
from mordor_lab.commands.common.runner import add_workers_argument
from mordor_lab.experiments.bridge import (
    ALPHAS,
    EPISODE_BUDGET,
    EPSILONS,
    CrossingRates,
    CrossingTimes,
    measure_crossing_rates,
    measure_crossing_times,
    select_best_hyperparameters,
)
from mordor_lab.plotting.bridge import plot_bridge_results

# Success rates near 0 cannot rank the hyperparameters, so a few longer runs do that.
LONG_RUN_EPISODES = 2_000
SHORT_RUNS_PER_LONG_RUN = 25
MIN_LONG_RUNS = 10


def add_arguments(parser: ArgumentParser) -> None:
    """Add the arguments of `bridge`."""
    add_run_arguments(parser, default_run_count=1000)
    add_workers_argument(parser)
    add_output_argument(parser)


def run(args: Namespace) -> None:
    """Search the hyperparameters, and then time the best pair."""
    seeds = generate_run_seeds(args.seed, args.runs)
    short_rates = measure_crossing_rates(EPISODE_BUDGET, seeds, args.workers)
    print_crossing_rates(short_rates)

    long_run_count = max(args.runs // SHORT_RUNS_PER_LONG_RUN, MIN_LONG_RUNS)
    long_seeds = seeds[:long_run_count]
    long_rates = measure_crossing_rates(LONG_RUN_EPISODES, long_seeds, args.workers)
    hyperparameters = select_best_hyperparameters(long_rates)
    times = measure_crossing_times(hyperparameters, seeds, args.workers)
    print_crossing_times(times)

    figure = plot_bridge_results(short_rates, long_rates, times)
    save_and_report(figure, args.out / "bridge.png")


def print_crossing_rates(rates: CrossingRates) -> None:
    """Print the success rates, with a row per epsilon and a column per alpha."""
    print(
        f"Runs that cross after {rates.num_episodes} episodes, "
        f"of {rates.run_count:,} per configuration:"
    )
    header = [f"alpha {alpha}" for alpha in ALPHAS]
    rows = []
    for epsilon, fractions in zip(EPSILONS, rates.fractions, strict=True):
        percentages = [f"{fraction:.1%}" for fraction in fractions]
        rows.append([f"epsilon {epsilon}", *percentages])
    print_table(["", *header], rows)
    print(
        f"The best success rate is {rates.fractions.max():.1%}, and 99% is required. "
        "This is evidence, not proof."
    )


def print_crossing_times(times: CrossingTimes) -> None:
    """Print the best hyperparameters, and how many episodes they need."""
    epsilon, alpha = times.hyperparameters
    print(
        f"The best configuration after {LONG_RUN_EPISODES:,} episodes is "
        f"epsilon {epsilon:g}, alpha {alpha:g}: half its runs cross by "
        f"{times.median:,.0f} episodes, 99% by {times.percentile_99:,.0f}."
    )
