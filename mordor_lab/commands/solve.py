"""Solve an environment by value iteration, and optionally compare with Q-learning."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import numpy as np

from mordor import format_policy_arrows, format_values
from mordor_env import DEFAULT_SLIP_PROB, WALL, InvalidInputError, MordorEnv, TabularEnv
from mordor_lab.commands.common import arguments
from mordor_lab.commands.common.console import print_table, save_and_report
from mordor_lab.experiments.solve import (
    ValueEstimate,
    get_longest_side,
    run_q_learning,
    run_value_iteration,
    sample_early_sweeps,
)
from mordor_lab.gridworld.env import ACTIONS, DEFAULT_NOISE, LAYOUTS, GridWorld
from mordor_lab.plotting.value_maps import ValuePanel, plot_q_values, plot_state_values

ENV_NAMES = ["mordor", *LAYOUTS]

PANEL_COUNT = 6  # in the figure of V
MAX_TITLE_NAME_LENGTH = 30  # characters

# The longest side, in cells, of a grid that fits on a terminal.
MAX_SIDE_FOR_VALUES = 15
MAX_SIDE_FOR_POLICY = 30

MAX_LISTED_TIES = 3  # above this, only the count is printed


def add_arguments(parser: ArgumentParser) -> None:
    """Add the arguments of `solve`."""
    parser.add_argument("env", help=f"{', '.join(ENV_NAMES)}, or a layout file")
    arguments.add_gamma_argument(parser)
    parser.add_argument(
        "--noise",
        "--slip",
        type=float,
        help="probability that an action slips "
        f"(default: {DEFAULT_NOISE}; for mordor, {DEFAULT_SLIP_PROB})",
    )
    arguments.add_option(
        parser, "--living-reward", float, 0.0, "reward per gridworld step"
    )
    parser.add_argument("--iterations", type=int, help="stop after this many sweeps")
    parser.add_argument(
        "--episodes",
        type=int,
        help="also run Q-learning for this many episodes, and compare",
    )
    parser.add_argument(
        "--alpha",
        type=float,
        help="use this constant learning rate, no epsilon decay and random ties",
    )
    arguments.add_option(
        parser, "--epsilon", float, 0.9, "exploration rate for Q-learning"
    )
    arguments.add_option(parser, "--seed", int, 0, "random seed for Q-learning")
    parser.add_argument("--q", action="store_true", help="show Q-values, four per cell")
    arguments.add_output_argument(parser)


def run(args: Namespace) -> None:
    """Solve the env, print the values and policy, and save their figure."""
    validate_arguments(args)
    env, parameter_text = create_env(args.env, args.noise, args.living_reward)

    planned = run_value_iteration(env, args.gamma, args.iterations)
    print(format_heading(env, planned))
    print_estimate(env, planned, args.q)
    estimates = [planned]
    panels = [ValuePanel(planned.label, planned.V, planned.policy)]

    if args.episodes is not None:
        learned = run_q_learning(
            env, args.episodes, args.gamma, args.epsilon, args.alpha, args.seed
        )
        error = learned.V - planned.V
        print(f"{format_heading(env, learned)}, largest error {abs(error).max():.4f}")
        print_estimate(env, learned, args.q)
        estimates.append(learned)
        panels.append(ValuePanel(learned.label, learned.V, learned.policy))
        panels.append(ValuePanel("Error: learned − exact", error, is_error=True))

    name = Path(args.env).stem
    subject = f"{name[:MAX_TITLE_NAME_LENGTH]}: γ = {args.gamma:g}, {parameter_text}"
    cells = np.array(env.layout)
    if args.q:
        figure = plot_q_values(f"Q on {subject}", cells, estimates)
        save_and_report(figure, args.out / f"solve_{name}_q.png")
    else:
        sample_count = PANEL_COUNT - len(panels)
        samples = sample_early_sweeps(env, args.gamma, sample_count, args.iterations)
        early_panels = [ValuePanel(sample.label, sample.V) for sample in samples]
        figure = plot_state_values(f"V on {subject}", cells, early_panels + panels)
        save_and_report(figure, args.out / f"solve_{name}.png")


def validate_arguments(args: Namespace) -> None:
    """Raise InvalidInputError for a combination of arguments that has no meaning."""
    if args.alpha is not None and args.episodes is None:
        raise InvalidInputError(f"--alpha {args.alpha:g} requires --episodes")
    if args.iterations is not None and args.episodes is not None:
        raise InvalidInputError(
            f"--episodes needs exact values, so omit --iterations {args.iterations}"
        )


def create_env(
    name: str, noise: float | None, living_reward: float
) -> tuple[TabularEnv, str]:
    """Return the env that `name` selects, and its parameters as text for a title."""
    if name == "mordor":
        if living_reward != 0:
            raise InvalidInputError(f"mordor has no living reward, not {living_reward}")
        if noise is None:
            noise = DEFAULT_SLIP_PROB
        return MordorEnv(noise), f"slip = {noise:g}"

    if noise is None:
        noise = DEFAULT_NOISE
    layout = arguments.read_layout_argument(name, ENV_NAMES)
    env = GridWorld(layout, noise, living_reward)
    return env, f"noise = {noise:g}, living reward = {living_reward:g}"


def format_heading(env: TabularEnv, estimate: ValueEstimate) -> str:
    """Return the estimate's label and its value of the start state."""
    return f"{estimate.label}: V(start) = {estimate.V[env.start]:.4f}"


def print_estimate(env: TabularEnv, estimate: ValueEstimate, show_Q: bool) -> None:
    """Print the values and then the policy, each only if it fits on a terminal."""
    side = get_longest_side(env)
    if side <= MAX_SIDE_FOR_VALUES:
        if show_Q:
            print_q_values(env, estimate.Q)
        else:
            print_state_values(env, estimate.V)
    if side <= MAX_SIDE_FOR_POLICY:
        arrows = format_policy_arrows(estimate.policy)
        print(f"\n{env.format_map(arrows)}")
        print_ties(estimate)
        print()


def print_ties(estimate: ValueEstimate) -> None:
    """Report the tied states, where a single arrow would imply a unique best action."""
    states = np.flatnonzero(estimate.find_greedy_actions().sum(axis=1) > 1).tolist()
    if not states:
        return
    location = f"{len(states)} cells"
    if len(states) <= MAX_LISTED_TIES:
        location = ", ".join(f"state {state}" for state in states)
    print(f"Greedy actions tie in {location}; an arrow there is only one of them.")


def print_state_values(env: TabularEnv, V: np.ndarray) -> None:
    """Print V in the layout of the grid."""
    formatted_V = format_values(V)
    labels = {state: formatted_V[state] for state in list_non_wall_states(env)}
    print(env.format_map(labels))


def print_q_values(env: TabularEnv, Q: np.ndarray) -> None:
    """Print Q with a row per state and a column per action."""
    rows = []
    for state in list_non_wall_states(env):
        cells = [format_q_value(value) for value in Q[state]]
        rows.append([state, *cells])
    action_count = Q.shape[1]  # Mordor has no exit action
    print_table(["state", *ACTIONS[:action_count]], rows)


def format_q_value(value: float) -> str:
    """Format a Q-value to two decimals, or as "-" for an illegal action."""
    if value == -np.inf:
        return "-"
    return f"{value:.2f}"


def list_non_wall_states(env: TabularEnv) -> list[int]:
    """List the states whose cell is not a wall."""
    return [state for state, cell in enumerate(env.cells) if cell != WALL]
