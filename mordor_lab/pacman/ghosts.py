"""A ghost's state and its transition model."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from mordor_env import DOWN, LEFT, RIGHT, UP
from mordor_lab.pacman.maze import STOP, Maze

SCARED_DURATION = 40  # in ghost turns
REVERSE = {UP: DOWN, DOWN: UP, LEFT: RIGHT, RIGHT: LEFT, STOP: STOP}


class Ghost(NamedTuple):
    """The state of one ghost."""

    cell: int  # the cell that it is on, or is entering if `halfway` is 1
    heading: int = STOP  # the direction of its last move, or STOP before its first
    timer: int = 0  # the number of turns for which it remains scared
    halfway: int = 0  # 1 if it is half a cell short of `cell`

    @property
    def is_scared(self) -> bool:
        """Whether Pacman can eat this ghost."""
        return self.timer > 0


def scare_ghosts(ghosts: Sequence[Ghost]) -> list[Ghost]:
    """Return the ghosts' states immediately after Pacman eats a capsule."""
    return [ghost._replace(timer=SCARED_DURATION) for ghost in ghosts]


@lru_cache(maxsize=2**15)  # the look-ahead searches revisit the same ghost states
def list_ghost_successors(maze: Maze, ghost: Ghost) -> list[Ghost]:
    """Return the possible states of `ghost` after its turn, all equally probable.

    A scared ghost moves half a cell per turn, and cannot change heading between two
    cells. If its timer expires there, it snaps to the nearest cell with that heading.
    """
    if ghost.halfway:
        return [Ghost(ghost.cell, ghost.heading, ghost.timer - 1)]

    successors = []
    for heading in list_legal_headings(maze, ghost):
        cell = maze.successors[ghost.cell][heading]
        if ghost.is_scared:
            successor = Ghost(cell, heading, ghost.timer - 1, halfway=1)
            if not successor.is_scared:
                successor = Ghost(get_nearest_cell(maze, successor), heading)
        else:
            successor = Ghost(cell, heading)
        successors.append(successor)
    return successors


def list_legal_headings(maze: Maze, ghost: Ghost) -> list[int]:
    """Return the headings of a ghost, which never stops and reverses only if forced."""
    reverse = REVERSE[ghost.heading]
    actions = maze.successors[ghost.cell]
    headings = [action for action in actions if action not in (STOP, reverse)]
    return headings or [reverse]


def get_occupied_cells(maze: Maze, ghost: Ghost) -> list[int]:
    """Return the cell that `ghost` is on, or the two cells that it is between."""
    if ghost.halfway:
        previous_cell = ghost.cell - maze.offsets[ghost.heading]
        return [previous_cell, ghost.cell]
    return [ghost.cell]


def get_nearest_cell(maze: Maze, ghost: Ghost) -> int:
    """Round the position of `ghost` to a cell. A half rounds right or up."""
    if ghost.halfway and ghost.heading in (LEFT, DOWN):
        return ghost.cell - maze.offsets[ghost.heading]
    return ghost.cell
