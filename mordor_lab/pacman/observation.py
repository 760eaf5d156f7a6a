"""The state of a Pacman env, and its encoding as an observation.

An observation is the plain tuple `(pacman, *ghosts, food)`:

    pacman   Pacman's cell
    a ghost  (cell, heading), or in a maze with capsules (cell, heading, timer, halfway)
    food     a 1 or a 0 for each pellet, then for each capsule; 0 means eaten

Gymnasium's spaces describe that form. `read_observation` decodes it to named fields.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from gymnasium import spaces

from mordor_lab.pacman.ghosts import SCARED_DURATION, Ghost
from mordor_lab.pacman.maze import STOP, Maze

Observation = tuple  # its length depends on the number of ghosts
Food = tuple[int, ...]  # in the order of maze.food_cells


class PacmanState(NamedTuple):
    """A decoded observation.

    Attributes:
        pacman: Pacman's cell, `row * width + column`.
        ghosts: The state of each ghost, in turn order.
        food: A 1 or a 0 for each pellet, then for each capsule; 0 means eaten.
    """

    pacman: int
    ghosts: tuple[Ghost, ...]
    food: Food


def read_observation(observation: Observation) -> PacmanState:
    """Decode an observation to named fields.

    Args:
        observation: The tuple `(pacman, *ghosts, food)` that a PacmanEnv returned.

    Returns:
        The state's `pacman`, `ghosts` and `food`. In a maze with no capsules, each
        ghost's `timer` and `halfway` are 0.
    """
    pacman = observation[0]
    ghosts = decode_ghosts(observation[1:-1])
    food = observation[-1]
    return PacmanState(pacman, ghosts, food)


@lru_cache(maxsize=2**10)  # the same ghost states recur
def decode_ghosts(ghost_tuples: tuple[tuple[int, ...], ...]) -> tuple[Ghost, ...]:
    """Convert each plain tuple to a Ghost."""
    return tuple([Ghost(*fields) for fields in ghost_tuples])


def make_observation(
    maze: Maze, pacman: int, ghosts: Sequence[Ghost], food: Food
) -> Observation:
    """Encode a state as an observation."""
    if maze.capsules:
        ghost_tuples = [tuple(ghost) for ghost in ghosts]
    else:  # no ghost can be scared
        ghost_tuples = [(ghost.cell, ghost.heading) for ghost in ghosts]
    return (pacman, *ghost_tuples, food)


def make_observation_space(maze: Maze) -> spaces.Tuple:
    """Return the Gymnasium space that contains every observation of `maze`."""
    ghost_field_sizes = [maze.size, STOP + 1]
    if maze.capsules:
        ghost_field_sizes += [SCARED_DURATION + 1, 2]
    pacman_space = spaces.Discrete(maze.size)
    ghost_spaces = [make_tuple_space(ghost_field_sizes) for _ in maze.ghost_starts]
    food_space = make_tuple_space([2] * len(maze.food_cells))
    return spaces.Tuple([pacman_space, *ghost_spaces, food_space])


def make_tuple_space(sizes: list[int]) -> spaces.Tuple:
    """Return a Tuple space with a Discrete space for each of `sizes`."""
    return spaces.Tuple([spaces.Discrete(size) for size in sizes])
