"""Teach Frodo to cross Mordor by Q-learning, and draw heatmaps of the state values."""

from __future__ import annotations

import argparse
import math
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike

from mordor_env import (
    DEFAULT_SLIP_PROB,
    DIRECTIONS,
    MORDOR,
    REWARDS,
    TERMINALS,
    WALL,
    InvalidInputError,
    LegalActions,
    MordorEnv,
    get_discrete_range,
    is_number,
    sample_uniform,
    validate_fraction,
    validate_integer,
)

if TYPE_CHECKING:  # matplotlib is slow to import, so only the plotting code does so
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.image import AxesImage

DEFAULT_EPSILON_DECAY = 0.9999

env: gym.Env = MordorEnv()  # q_learning's default; main creates its own from --slip


def q_learning(
    num_episodes: int,
    checkpoints: Iterable[int],
    gamma: float = 0.9,
    epsilon: float = 0.9,
    *,
    env: gym.Env | None = None,
    seed: int | None = None,
    alpha: float | None = None,
    epsilon_decay: float = DEFAULT_EPSILON_DECAY,
    random_ties: bool = False,
    max_steps: int = 10_000,
    progress: bool = False,
) -> tuple[np.ndarray, np.ndarray, list[np.ndarray]]:
    """Learn Q, a policy and state values by tabular ε-greedy Q-learning.

    After each transition from s to s' by action a, with reward r:

        η       = 1 / (1 + num_updates[s, a])              the learning rate
        Q(s, a) ← (1 - η) Q(s, a) + η [r + γ V(s')]        towards the TD target
        V(s)    = max Q(s, a) over the legal actions a

    Args:
        num_episodes: The number of training episodes.
        checkpoints: The episode counts after which to keep a copy of V.
        gamma: The discount factor, γ.
        epsilon: The exploration probability, ε, in the first episode.
        env: The environment. The default is this module's global `env`.
        seed: Seeds the agent and the env.
        alpha: A constant learning rate to use in place of η.
        epsilon_decay: Multiplies ε after each episode.
        random_ties: Whether to break ties between greedy actions at random.
        max_steps: Truncates an episode after this many steps.
        progress: Whether to show the progress of a long run on a terminal.

    Returns:
        Q: An array of shape (states, actions). Illegal actions stay at 0.
        policy: An array of each state's greedy action, or -1 where none is legal.
        values: A list with one array, V, for each checkpoint, in the order given.

    Raises:
        ValueError: If an argument is invalid, or `env` returns a state outside its
            observation space or a reward that is not finite.
    """
    num_episodes = validate_integer("num_episodes", num_episodes)
    checkpoints = validate_checkpoints(checkpoints, num_episodes)
    gamma = validate_fraction("gamma", gamma)
    epsilon = validate_fraction("epsilon", epsilon)
    epsilon_decay = validate_fraction("epsilon_decay", epsilon_decay)
    max_steps = validate_integer("max_steps", max_steps, minimum=1)
    if alpha is not None:
        alpha = validate_learning_rate(alpha)
    uses_global_env = env is None
    if env is None:
        env = get_default_env()
    random, env_seed = create_random_streams(seed)

    action_source = LegalActions(env)
    # Seed the env only once, or every episode would have the same slips.
    state, info = env.reset(seed=env_seed)
    if uses_global_env:  # an autograder's own Mordor may have no action mask
        action_source.infer_mordor_actions(state, info)

    # legal[state] lists the legal actions. Mordor's are known in advance, but some
    # envs report them only for the current state, so the loop refreshes the list.
    legal = action_source.list_actions_by_state()
    states = range(len(legal))
    actions = get_discrete_range(env.action_space)

    # Q and V are lists, because numpy is slow at scalar access. num_updates is the
    # matrix that the assignment asks for.
    Q = [[0.0] * len(actions) for state in states]
    V = [compute_state_value(Q[state], legal[state]) for state in states]
    num_updates = np.zeros((len(states), len(actions)), dtype=int)
    snapshots = {0: V.copy()}  # V, by episode count
    checkpoint_set = set(checkpoints)

    for episode in track_progress(range(1, num_episodes + 1), show=progress):
        if episode > 1:
            state, info = env.reset()
        legal[state] = action_source.list_current_actions(state, info)

        for _ in range(max_steps):
            legal_actions = legal[state]
            if not legal_actions:
                break

            # ε-greedy: explore with probability ε, and otherwise exploit.
            if random() < epsilon:
                action = sample_uniform(legal_actions, random)
            else:
                action = select_greedy_action(
                    Q[state], V[state], legal_actions, random_ties, random
                )
            next_state, reward, terminated, truncated, info = env.step(action)
            legal[next_state] = action_source.list_current_actions(next_state, info)

            # The update, by the three formulas above.
            update_count = num_updates.item(state, action)  # as a Python int
            eta = 1 / (1 + update_count) if alpha is None else alpha
            next_value = 0.0 if terminated else V[next_state]
            td_target = float(reward) + gamma * next_value
            Q[state][action] = (1 - eta) * Q[state][action] + eta * td_target
            V[state] = compute_state_value(Q[state], legal_actions)
            num_updates[state, action] = update_count + 1

            if terminated or truncated:
                break
            state = next_state

        epsilon *= epsilon_decay
        if episode in checkpoint_set:
            snapshots[episode] = V.copy()

    Q_table = np.array(Q)
    if not np.isfinite(Q_table).all():
        raise InvalidInputError("env returned a reward that is not a finite number")
    policy = [select_policy_action(Q[state], legal[state]) for state in states]
    values = [np.array(snapshots[checkpoint]) for checkpoint in checkpoints]
    return Q_table, np.array(policy), values


def compute_state_value(Q_row: list[float], legal_actions: list[int]) -> float:
    """Return V(s): the maximum Q over the legal actions, or 0 if there are none."""
    if not legal_actions:
        return 0.0
    max_Q = Q_row[legal_actions[0]]
    for action in legal_actions:  # for so few actions, this is faster than max()
        if Q_row[action] > max_Q:
            max_Q = Q_row[action]
    return max_Q


def select_greedy_action(
    Q_row: list[float],
    max_Q: float,
    legal_actions: list[int],
    random_ties: bool,
    random: Callable[[], float],
) -> int:
    """Return the action to take when not exploring. `max_Q` is the state's V."""
    if random_ties:
        tied = [action for action in legal_actions if Q_row[action] == max_Q]
        return sample_uniform(tied or legal_actions, random)  # none ties with a NaN
    action = Q_row.index(max_Q)  # the lowest such action
    if action in legal_actions:
        return action
    # An illegal action's 0 equals max_Q. The assignment then asks for a random action.
    return sample_uniform(legal_actions, random)


def select_policy_action(Q_row: list[float], legal_actions: list[int]) -> int:
    """Return the legal action with the maximum Q, or -1 if there is none."""
    return max(legal_actions, key=lambda action: Q_row[action], default=-1)


def create_random_streams(seed: int | None) -> tuple[Callable[[], float], int]:
    """Return the agent's sampler of floats in [0, 1), and a seed for the env."""
    if seed is None:  # so that np.random.seed() also makes a run reproducible
        seed = int(np.random.randint(2**63, dtype=np.int64))
    generator = Random(validate_integer("seed", seed))
    return generator.random, generator.getrandbits(32)


def get_default_env() -> gym.Env:
    """Return the global `env`, which q_learning's parameter shadows."""
    return env


def validate_checkpoints(checkpoints: Iterable[int], num_episodes: int) -> list[int]:
    """Return the checkpoints as ints, or raise if one is not in 0 to num_episodes."""
    if not np.iterable(checkpoints):  # a scalar stands for a list of one
        checkpoints = np.ravel(checkpoints)
    return [
        validate_integer("each of checkpoints", checkpoint, maximum=num_episodes)
        for checkpoint in checkpoints
    ]


def validate_learning_rate(alpha: float) -> float:
    """Return `alpha` as a float, or raise if it is outside (0, 1]."""
    if not (is_number(alpha) and 0 < alpha <= 1):
        raise InvalidInputError(
            f"alpha must be a number above 0, up to 1, not {alpha!r}"
        )
    return float(alpha)


def track_progress(items: Sequence, show: bool = True) -> Iterator:
    """Yield `items`. After two seconds, show the percentage done on a terminal."""
    if not (show and sys.stderr.isatty()):
        yield from items
        return
    next_report_time = time.monotonic() + 2
    line = ""
    for done_count, item in enumerate(items):
        if time.monotonic() > next_report_time:
            next_report_time = time.monotonic() + 0.2
            line = f"{done_count / len(items):4.0%} done"
            sys.stderr.write(line + "\r")
        yield item
    if line:
        sys.stderr.write(" " * len(line) + "\r")


# ---- The heatmaps

CELL_INCHES = 0.7
MIN_MAP_INCHES = 4.4
MAX_MAP_INCHES = 8
MARGIN_INCHES = 0.3  # left of the map and below it
TITLE_INCHES = 0.79
COLORBAR_GAP_INCHES = 0.2
COLORBAR_WIDTH_INCHES = 0.2
RIGHT_MARGIN_INCHES = 1.5  # for the gap, the colorbar and its tick labels
DPI = 130

POINTS_PER_INCH = 72
MIN_CELL_POINTS_FOR_TEXT = 24  # 24 cells a side, on the largest map
MIN_CELL_POINTS_FOR_ARROWS = 5.75  # 100 cells a side
MAX_VALUE_FONT_SIZE = 20
MAX_CAPTION_FONT_SIZE = 10

# Fractions of a cell's side.
CAPTION_OFFSET = 0.29  # above the center
ARROW_OFFSET = 0.3  # below the center
ARROW_SIZE = 1 / 3.8
UNLABELED_ARROW_SIZE = 0.8
BORDER_SIDE = 0.95
BORDER_WIDTH = 1 / 32

WALL_COLOR = "#a8a8a8"
BORDER_COLORS = {"Doom": "#ffb000", "Cave": "#9ad4ff", "Sauron": "#d62718"}


def plot_heatmaps(
    V_opt: ArrayLike,
    filename: str | Path,
    *,
    title: str | None = None,
    policy: ArrayLike | None = None,
    layout: Iterable[Iterable] = MORDOR,
    arrows: str | None = None,
) -> None:
    """Save a heatmap of state values, with state 0 at the top left.

    Labels fit on layouts of up to 24 cells a side, and arrows on up to 100.

    Args:
        V_opt: The value of each state.
        filename: The output file. A name with no image suffix gets ".png".
        title: The figure's title. The default is "Values".
        policy: An action for each state, drawn as an arrow; -1 draws none.
        layout: The env's rows, each a list of cell names or a string of letters.
        arrows: One character for each action. Our own layouts have a default.

    Raises:
        ValueError: If `V_opt` or `policy` does not fit `layout` and `arrows`.
        OSError: If the file cannot be written.
    """
    cells = parse_layout(layout)
    with use_default_style():
        figure, map_axes, colorbar_axes = create_figure(cells.shape)
        map_axes.set_title(str(title or "Values"), pad=10, parse_math=False)
        image = draw_heatmap(map_axes, V_opt, cells, policy, arrows)
        figure.colorbar(image, colorbar_axes, label="Value V(s)")
        save_figure(figure, filename)


def use_default_style() -> AbstractContextManager:
    """Use matplotlib's default rcParams in a `with` block, then restore the user's."""
    import matplotlib.style

    return matplotlib.style.context("default")


def parse_layout(layout: Iterable[Iterable]) -> np.ndarray:
    """Return the name of each cell, by [row, column]."""
    message = "layout must be a list of rows, all of the same length"
    if isinstance(layout, str):
        raise InvalidInputError(message)
    try:
        return np.array([list(row) for row in layout], dtype=str)
    except (TypeError, ValueError):
        raise InvalidInputError(message) from None


def create_figure(shape: tuple[int, ...]) -> tuple[Figure, Axes, Axes]:
    """Return a figure, with axes for a map of `shape` and for its colorbar."""
    from matplotlib.figure import Figure

    side = np.clip(CELL_INCHES * max(shape, default=0), MIN_MAP_INCHES, MAX_MAP_INCHES)
    width = MARGIN_INCHES + side + RIGHT_MARGIN_INCHES
    height = MARGIN_INCHES + side + TITLE_INCHES
    figure = Figure(figsize=(width, height))

    def add_axes(left_inches: float, width_inches: float) -> Axes:
        # matplotlib takes (left, bottom, width, height) as fractions of the figure.
        left = left_inches / width
        bottom = MARGIN_INCHES / height
        return figure.add_axes((left, bottom, width_inches / width, side / height))

    map_axes = add_axes(MARGIN_INCHES, side)
    colorbar_left = MARGIN_INCHES + side + COLORBAR_GAP_INCHES
    colorbar_axes = add_axes(colorbar_left, COLORBAR_WIDTH_INCHES)
    return figure, map_axes, colorbar_axes


def draw_heatmap(
    axes: Axes,
    V: ArrayLike,
    layout: ArrayLike,
    policy: ArrayLike | None = None,
    arrows: str | None = None,
    cmap: str = "viridis",
    color_limits: tuple[float, float] | None = None,
) -> AxesImage:
    """Draw V by state on `axes`, and return the image for a colorbar.

    `layout` is by [row, column], and `color_limits` defaults to the range of V.
    """
    cells = np.array(layout, dtype=str)
    values = reshape_to_grid("V_opt", V, cells)
    cell_arrows = build_arrow_grid(policy, arrows, cells)
    image = draw_cells(axes, values, cells, cmap, color_limits)

    cell_points = measure_cell_points(axes, cells)
    backgrounds = image.to_rgba(values)
    if cell_points >= MIN_CELL_POINTS_FOR_TEXT:
        draw_grid_lines(axes, cells)
        draw_labels(axes, values, cells, cell_arrows, backgrounds, cell_points)
    elif cell_points >= MIN_CELL_POINTS_FOR_ARROWS:
        draw_unlabeled_arrows(axes, cell_arrows, backgrounds, cell_points)
    return image


def reshape_to_grid(name: str, per_state: ArrayLike, cells: np.ndarray) -> np.ndarray:
    """Return one number per state in the shape of `cells`. `name` is for the error."""
    numbers = np.asarray(per_state, dtype=float)
    message = f"{name} needs a finite number for each cell of a {cells.shape} layout"
    if cells.ndim != 2 or numbers.shape not in (cells.shape, (cells.size,)):
        raise InvalidInputError(f"{message}, but has shape {numbers.shape}")
    if not np.isfinite(numbers).all():
        state = np.isfinite(numbers).argmin()
        raise InvalidInputError(f"{message}; state {state} has {numbers.flat[state]}")
    return numbers.reshape(cells.shape)


def build_arrow_grid(
    policy: ArrayLike | None, arrows: str | None, cells: np.ndarray
) -> np.ndarray:
    """Return the arrow to draw in each cell, or "" for none."""
    if policy is None:
        return np.full(cells.shape, "")
    if not arrows and "Start" in cells:  # one of our own layouts
        arrows = "↑↓←→ "  # the lab's grids have a fifth action, exit
    symbols = dict(enumerate(arrows or ""))
    symbols[-1] = ""
    actions = reshape_to_grid("policy", policy, cells)
    if not set(actions.flat) <= set(symbols):
        state = np.isin(actions, list(symbols)).argmin()
        raise InvalidInputError(
            f"policy[{state}] is {actions.flat[state]:g}, but must be -1 or an index "
            f"into arrows={arrows!r}"
        )
    grid = np.reshape([symbols[action] for action in actions.flat], cells.shape)
    return np.where(cells == WALL, "", grid)


def draw_cells(
    axes: Axes,
    values: np.ndarray,
    cells: np.ndarray,
    cmap: str,
    color_limits: tuple[float, float] | None,
) -> AxesImage:
    """Color each cell by its value. Walls are masked, and show the background."""
    masked = np.ma.masked_where(cells == WALL, values)
    low, high = color_limits or get_color_limits(masked.min(), masked.max())
    image = axes.imshow(masked, cmap, origin="upper", interpolation="nearest")
    image.set_clim(low, high)
    axes.set(aspect=1, xticks=[], yticks=[], facecolor=WALL_COLOR)
    return image


def get_color_limits(low: float, high: float) -> tuple[float, float]:
    """Return a nonempty range, even if the values differ only by rounding error."""
    if high - low < 1e-9:
        return low, high + 1
    return low, high


def measure_cell_points(axes: Axes, cells: np.ndarray) -> float:
    """Return the side of one cell, in points."""
    row_count, column_count = cells.shape
    pixels = min(axes.bbox.width / column_count, axes.bbox.height / row_count)
    return pixels * POINTS_PER_INCH / axes.figure.dpi


def draw_grid_lines(axes: Axes, cells: np.ndarray) -> None:
    """Separate the cells. Their centers are at integers, so their edges at halves."""
    row_count, column_count = cells.shape
    left, right = axes.get_xlim()
    bottom, top = axes.get_ylim()
    axes.hlines(np.arange(row_count - 1) + 0.5, left, right, "white", linewidth=0.8)
    axes.vlines(np.arange(column_count - 1) + 0.5, bottom, top, "white", linewidth=0.8)


def draw_labels(
    axes: Axes,
    values: np.ndarray,
    cells: np.ndarray,
    cell_arrows: np.ndarray,
    backgrounds: np.ndarray,
    cell_points: float,
) -> None:
    """Draw each cell's value, with its arrow below it and its name above it."""
    labels = format_values(values)
    font_size = choose_value_font_size(labels, cell_points)
    arrow_size = cell_points * ARROW_SIZE
    for row, column in np.argwhere(cells != WALL):
        color = choose_text_color(backgrounds[row, column])
        draw_text(axes, column, row, labels[row, column], font_size, color)
        arrow = cell_arrows[row, column]
        draw_text(axes, column, row + ARROW_OFFSET, arrow, arrow_size, color)
        cell = cells[row, column]
        if cell != ".":
            annotate_cell(axes, row, column, cell, cell_points, color, bool(arrow))


def draw_unlabeled_arrows(
    axes: Axes, cell_arrows: np.ndarray, backgrounds: np.ndarray, cell_points: float
) -> None:
    """Fill each cell with its arrow. Thousands of markers draw faster than text."""
    from matplotlib.textpath import TextPath
    from matplotlib.transforms import Affine2D

    area = (cell_points * UNLABELED_ARROW_SIZE) ** 2
    for arrow in np.unique(cell_arrows):
        if not arrow.strip():
            continue
        glyph = TextPath((0, 0), arrow)
        center = glyph.get_extents().get_points().mean(axis=0)
        marker = Affine2D().translate(*-center).transform_path(glyph)
        rows, columns = np.nonzero(cell_arrows == arrow)
        colors = [choose_text_color(color) for color in backgrounds[rows, columns]]
        axes.scatter(columns, rows, area, colors, marker=marker, linewidths=0.2)


def format_values(values: np.ndarray) -> np.ndarray:
    """Return each value as text, to three digits or more: 2000, -17.3, 4.38, 0.49."""
    # Values below 1 get no more decimals than the largest value needs.
    min_scale = min(abs(values).max(), 1) or 1
    texts = []
    for value in values.flat:
        exponent = math.floor(math.log10(max(abs(value), min_scale)))
        decimals = min(max(2 - exponent, 0), 9)
        text = f"{value:.{decimals}f}"
        texts.append("0" if float(text) == 0 else text)
    return np.reshape(texts, values.shape)


def choose_value_font_size(labels: np.ndarray, cell_points: float) -> float:
    """Return one font size for all the labels, at which the longest fits its cell."""
    max_length = max(len(label) for label in labels.flat)
    fitting_size = 1.3 * cell_points / max(max_length, 5)
    proportional_size = 9 + cell_points / 10
    return min(fitting_size, proportional_size, MAX_VALUE_FONT_SIZE)


def choose_text_color(background: np.ndarray) -> str:
    """Return black or white, whichever contrasts more with the RGBA `background`."""
    red, green, blue, opacity = background
    return "black" if green > 0.6 else "white"  # green dominates luminance


def draw_text(
    axes: Axes, x: float, y: float, text: str, size: float, color: str
) -> None:
    """Draw `text` centered on (x, y), without parsing it as math."""
    if text:
        label = axes.text(x, y, text, ha="center", va="center", parse_math=False)
        label.set(size=size, color=color)


def annotate_cell(
    axes: Axes,
    row: int,
    column: int,
    cell: str,
    cell_points: float,
    text_color: str,
    has_arrow: bool,
) -> None:
    """Draw a special cell's name, its reward and a border."""
    from matplotlib.patches import Rectangle

    caption = cell.replace("Doom", "Mount Doom")
    footnote = ""
    if cell in TERMINALS:
        footnote = f"{REWARDS.get(cell, 0):+g}, ends"
    elif cell in REWARDS:
        caption += f" {REWARDS[cell]:+g}"
    max_length = max(len(caption), len(footnote), 7)
    font_size = min(1.45 * cell_points / max_length, MAX_CAPTION_FONT_SIZE)
    draw_text(axes, column, row - CAPTION_OFFSET, caption, font_size, text_color)
    if not has_arrow:  # the footnote and the arrow have the same position
        draw_text(axes, column, row + ARROW_OFFSET, footnote, font_size, text_color)

    corner = (column - BORDER_SIDE / 2, row - BORDER_SIDE / 2)
    border = Rectangle(corner, BORDER_SIDE, BORDER_SIDE, fill=False)
    border.set_edgecolor(BORDER_COLORS.get(cell, "white"))
    border.set_linewidth(cell_points * BORDER_WIDTH)
    axes.add_patch(border)


def save_figure(figure: Figure, filename: str | Path) -> None:
    """Save via a temporary file, so that a full disk leaves an existing file intact."""
    path = Path(filename)
    image_formats = figure.canvas.get_supported_filetypes()
    if path.suffix.lower().removeprefix(".") not in image_formats:  # as in alpha_0.05
        path = Path(f"{filename}.png")
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(dir=path.parent) as temporary_file:
        figure.savefig(temporary_file, format=path.suffix.removeprefix("."), dpi=DPI)
        temporary_file.seek(0)
        content = temporary_file.read()
    path.write_bytes(content)  # deleting the temporary file has freed enough space


# ---- The command line


def main(argv: Sequence[str] | None = None) -> None:
    """Run the command line. Invalid input and Ctrl-C print one line, no traceback."""
    parser = build_parser()
    args = parser.parse_args(argv)
    try:
        train_and_plot(args)
    except (InvalidInputError, OSError) as error:
        parser.exit(2, f"{parser.prog}: error: {error}\n")
    except KeyboardInterrupt:
        parser.exit(130, "Interrupted.\n")


def train_and_plot(args: argparse.Namespace) -> None:
    """Train, print the policy, and save a heatmap for each checkpoint."""
    defaults = [min(10, args.episodes), min(500, args.episodes), args.episodes]
    checkpoints = sorted(set(args.checkpoints or defaults))
    args.out.mkdir(parents=True, exist_ok=True)  # to fail before training, not after

    env = MordorEnv(args.slip)
    Q, policy, values = q_learning(
        args.episodes,
        checkpoints,
        args.gamma,
        args.epsilon,
        env=env,
        seed=args.seed,
        alpha=args.alpha,
        epsilon_decay=args.epsilon_decay,
        progress=True,
    )
    print(f"Policy after {format_count(args.episodes, 'episode')}:")
    print(env.format_map(format_policy_arrows(policy)))

    for checkpoint, V in zip(checkpoints, values, strict=True):
        title = format_title(checkpoint, args)
        path = args.out / f"heatmap_{checkpoint}.png"
        is_final = checkpoint == args.episodes  # only the final policy is known
        plot_heatmaps(V, path, title=title, policy=policy if is_final else None)
        print(f"Wrote {path}")


def format_title(checkpoint: int, args: argparse.Namespace) -> str:
    """Return a heatmap's title, with the settings that reproduce it."""
    title = f"Frodo's values after {format_count(checkpoint, 'episode')}\n"
    title += f"γ = {args.gamma:g}, starting ε = {args.epsilon:g}, "
    title += f"slip = {args.slip:g}, seed {args.seed}"
    if args.alpha is not None or args.epsilon_decay != DEFAULT_EPSILON_DECAY:
        learning_rate = args.alpha or "1/(1+n)"
        title += f"\nlearning rate = {learning_rate}, ε decay = {args.epsilon_decay}"
    return title


def build_parser() -> argparse.ArgumentParser:
    """Return the parser of this script's command line."""
    parser = argparse.ArgumentParser(description=__doc__)

    def add_option(flag: str, convert: type, default: object, meaning: str) -> None:
        help_text = f"{meaning} (default: %(default)s)"
        parser.add_argument(flag, type=convert, default=default, help=help_text)

    add_option("--episodes", int, 10_000, "number of training episodes")
    parser.add_argument(
        "--checkpoints",
        type=int,
        nargs="+",
        help="episode counts to plot (default: 10, 500 and the last)",
    )
    add_option("--gamma", float, 0.9, "discount factor")
    add_option("--epsilon", float, 0.9, "initial exploration probability")
    add_option("--epsilon-decay", float, DEFAULT_EPSILON_DECAY, "factor per episode")
    parser.add_argument(
        "--alpha", type=float, help="constant learning rate (default: 1/(1+n))"
    )
    add_option("--slip", float, DEFAULT_SLIP_PROB, "slip probability")
    add_option("--seed", int, 0, "random seed")
    add_option("--out", Path, "plots", "output directory")
    return parser


def format_policy_arrows(policy: np.ndarray) -> dict[int, str]:
    """Return an ASCII arrow for each state whose action is a direction."""
    arrows = {}
    for state, action in enumerate(policy):
        if action in DIRECTIONS:
            arrows[state] = "^v<>"[action]
    return arrows


def format_count(count: int, noun: str) -> str:
    """Return, for example, "1 episode" or "10,000 episodes"."""
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {noun}s"


if __name__ == "__main__":
    main()
