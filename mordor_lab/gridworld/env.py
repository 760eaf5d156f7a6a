"""The gridworlds of UC Berkeley's CS188 course."""

from pathlib import Path

import numpy as np

from mordor_env import (
    DIRECTIONS,
    WALL,
    InvalidInputError,
    TabularEnv,
    is_number,
    validate_fraction,
)
from mordor_lab.gridworld.cells import is_exit
from mordor_lab.gridworld.layout import parse_layout
from mordor_lab.gridworld.transition_table import LazyTransitionTable
from mordor_lab.layout_text import resolve_layout_text
from mordor_lab.planning.model import END, ILLEGAL, GridModel

ACTIONS = ("up", "down", "left", "right", "exit")
EXIT = ACTIONS.index("exit")
DEFAULT_NOISE = 0.2

LAYOUT_FILES = sorted(Path(__file__).parent.glob("layouts/*.txt"))
LAYOUTS = {path.stem: path.read_text() for path in LAYOUT_FILES}


class GridWorld(TabularEnv):
    """A gridworld of open cells, walls and exits, as a Gymnasium env.

    A state is `row * width + column`, from the top left. Actions 0 to 3 move up, down,
    left and right, and a wall or an edge leaves the agent in place. On an exit the only
    legal action is 4, whose reward is the cell's number and which ends the episode.

    Args:
        layout: The name of a built-in layout, or layout text: rows of "." (open),
            "#" (wall), "S" (start) and numbers (exits), as plain text or CSV.
        noise: The probability that the agent moves perpendicular to the intended
            direction. Each side has transition probability `noise` / 2.
        living_reward: The reward of each action from 0 to 3.
        render_mode: "ansi" for `render` to return the grid as text, or None.

    Attributes:
        P: The read-only transition table. `P[state][action]` holds tuples of
            (probability, next state, reward, terminated).
        model: The same transition model as arrays, for the planner.

    Raises:
        InvalidInputError: A ValueError, if `layout` is unknown, malformed or ambiguous,
            `noise` is outside [0, 1], or `living_reward` is not finite.
    """

    def __init__(
        self,
        layout: str = "book",
        noise: float = DEFAULT_NOISE,
        living_reward: float = 0.0,
        render_mode: str | None = None,
    ) -> None:
        noise = validate_fraction("noise", noise)
        if not (is_number(living_reward) and np.isfinite(living_reward)):
            raise InvalidInputError(
                f"living_reward must be a finite number, not {living_reward!r}"
            )
        rows = parse_layout(resolve_layout_text(layout, LAYOUTS))
        self.model = build_grid_model(rows, noise, living_reward)
        masks = self.model.legal.T.astype(np.int8)
        super().__init__(rows, LazyTransitionTable(self.model), masks, render_mode)


def build_grid_model(
    rows: list[list[str]], noise: float, living_reward: float
) -> GridModel:
    """Return the transition model of a parsed layout."""
    cells = [cell for row in rows for cell in row]  # indexed by state
    wall_mask = np.array(cells, dtype=object) == WALL
    exit_rewards = parse_exit_rewards(cells)
    exit_mask = exit_rewards > ILLEGAL
    open_mask = ~wall_mask & ~exit_mask

    successors = compute_successors(wall_mask, width=len(rows[0]))
    successors[:, ~open_mask] = END

    rewards = np.full((len(ACTIONS), len(cells)), ILLEGAL)
    rewards[:EXIT] = np.where(open_mask, float(living_reward), ILLEGAL)  # actions 0-3
    rewards[EXIT] = exit_rewards
    return GridModel(successors, compute_direction_probabilities(noise), rewards)


def parse_exit_rewards(cells: list[str]) -> np.ndarray:
    """Return the reward of the exit action in each state, or ILLEGAL."""
    reward_by_cell = dict.fromkeys(cells, ILLEGAL)  # few, even in a large grid
    for cell in reward_by_cell:
        if is_exit(cell):
            reward_by_cell[cell] = float(cell)
    return np.fromiter(map(reward_by_cell.get, cells), dtype=float)


def compute_successors(wall_mask: np.ndarray, width: int) -> np.ndarray:
    """Return the next state by [direction, state]. `wall_mask` is indexed by state."""
    states = np.arange(len(wall_mask))
    grid = states.reshape(-1, width)
    height = len(grid)
    # Edge padding makes a step off the grid a self-transition.
    padded = np.pad(grid, 1, mode="edge")

    successors = []
    for row_offset, column_offset in DIRECTIONS.values():
        top = 1 + row_offset
        left = 1 + column_offset
        neighbors = padded[top : top + height, left : left + width].ravel()
        successors.append(np.where(wall_mask[neighbors], states, neighbors))
    return np.array(successors)


def compute_direction_probabilities(noise: float) -> np.ndarray:
    """Return the transition probabilities by [action, direction]."""
    intended = 1 - noise
    sideways = noise / 2
    return np.array(
        [
            [intended, 0, sideways, sideways],  # up
            [0, intended, sideways, sideways],  # down
            [sideways, sideways, intended, 0],  # left
            [sideways, sideways, 0, intended],  # right
            [1, 0, 0, 0],  # exit, where every direction leads to END
        ]
    )
