"""Train and animate Pacman on a maze. With no maze, compare features with a Q table."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from mordor import format_count
from mordor_env import InvalidInputError
from mordor_lab.approximate import FeatureVector
from mordor_lab.commands.common import arguments
from mordor_lab.commands.common.console import print_table, save_and_report
from mordor_lab.commands.common.runner import add_workers_argument
from mordor_lab.experiments.pacman import (
    DEFAULT_TRAINING_EPISODES,
    LOOK_AHEAD,
    TABULAR,
    TEST_EPISODES,
    TRAINING_EPISODES,
    TRAINING_MAZES,
    PacmanTrial,
    TrialResults,
    compare_learners,
    compute_mean_weights,
    evaluate_weights,
    get_win_rates,
    train_weights,
)
from mordor_lab.pacman.animation import FrameRecorder, save_animation
from mordor_lab.pacman.env import PacmanEnv
from mordor_lab.pacman.features.extractors import pacman_features
from mordor_lab.pacman.maze import MAZES
from mordor_lab.plotting.pacman import plot_learning_curves


def add_arguments(parser: ArgumentParser) -> None:
    """Add the arguments of `pacman`."""
    parser.add_argument("maze", nargs="?", help=f"{', '.join(MAZES)}, or a .lay file")
    parser.add_argument(
        "--episodes",
        type=int,
        help=f"training episodes on that maze (default: {DEFAULT_TRAINING_EPISODES})",
    )
    arguments.add_run_arguments(parser, default_run_count=10)
    add_workers_argument(parser)
    arguments.add_output_argument(parser)


def run(args: Namespace) -> None:
    """Train on the given maze, or else compare the learners."""
    if args.maze is not None:
        run_single_maze(args)
    elif args.episodes is not None:
        raise InvalidInputError("--episodes requires a maze")
    else:
        run_comparison(args)


def run_single_maze(args: Namespace) -> None:
    """Train and evaluate one agent, and save its first test episode as a GIF."""
    env = PacmanEnv(arguments.read_layout_argument(args.maze, list(MAZES)))
    features = pacman_features(env)
    num_episodes = args.episodes
    if num_episodes is None:
        num_episodes = DEFAULT_TRAINING_EPISODES
    weights = train_weights(env, features, num_episodes, seed=args.seed, progress=True)
    print_weights(weights)

    evaluation = evaluate_weights(env, features, weights, args.seed, progress=True)
    print(
        f"Won {evaluation.win_rate:.0%} of {TEST_EPISODES} test episodes, "
        f"with a mean score of {evaluation.mean_score:.0f}."
    )

    recorder = FrameRecorder(env)
    evaluate_weights(recorder, features, weights, args.seed, num_episodes=1)
    path = args.out / f"pacman_{Path(args.maze).stem}.gif"
    save_animation(env.maze, recorder.frame_states, path)
    print(f"Wrote {path}")


def run_comparison(args: Namespace) -> None:
    """Compare the learners, print two tables, and save the learning curves."""
    seeds = arguments.generate_run_seeds(args.seed, args.runs)
    results = compare_learners(seeds, args.workers)
    print_mean_weights(results, args.runs)
    print()
    print_win_rates(results)
    save_and_report(plot_learning_curves(results, args.runs), args.out / "pacman.png")


def format_weight(weight: float) -> str:
    """Format to one decimal or, below 1, to two significant digits."""
    if 0 < abs(weight) < 1:
        return f"{weight:#.2g}"
    return f"{weight:.1f}"


def print_weights(weights: FeatureVector) -> None:
    """Print a row per feature."""
    rows = [(name, format_weight(weight)) for name, weight in weights.items()]
    print_table(["feature", "weight"], rows)


def print_mean_weights(results: TrialResults, run_count: int) -> None:
    """Print the look-ahead learner's mean weights, with a column per maze."""
    columns = []
    for maze in TRAINING_MAZES:
        trial = PacmanTrial(LOOK_AHEAD, DEFAULT_TRAINING_EPISODES, maze, maze)
        columns.append(compute_mean_weights(results[trial]))
    rows = []
    for name in columns[0]:
        cells = [format_weight(weights[name]) for weights in columns]
        rows.append([name, *cells])
    print(
        f"Weights after {DEFAULT_TRAINING_EPISODES} episodes, "
        f"mean of {format_count(run_count, 'run')}:"
    )
    print_table(["feature", *TRAINING_MAZES], rows)


def print_win_rates(results: TrialResults) -> None:
    """Print a row per learner, and another for the longest tabular training."""
    rows = []
    for learner in TRAINING_EPISODES:
        rows.append(format_win_rates(results, learner, DEFAULT_TRAINING_EPISODES))
    rows.append(format_win_rates(results, TABULAR, max(TRAINING_EPISODES[TABULAR])))
    print(
        f"Win rate in {TEST_EPISODES} test episodes per run; "
        "on large, with the weights from medium:"
    )
    print_table(["learner", "training episodes", *TRAINING_MAZES, "large"], rows)


def format_win_rates(
    results: TrialResults, learner: str, num_episodes: int
) -> list[str]:
    """Return one table row, with "-" for a trial that was not run."""
    trials = [PacmanTrial(learner, num_episodes, maze, maze) for maze in TRAINING_MAZES]
    trials.append(PacmanTrial(learner, num_episodes, "medium", "large"))
    row = [learner, str(num_episodes)]
    for trial in trials:
        if trial in results:
            row.append(f"{get_win_rates(results[trial]).mean():.1%}")
        else:
            row.append("-")
    return row
