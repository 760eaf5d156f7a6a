"""Reachability on bitsets: the number of steps that Pacman is guaranteed to survive.

The cost of the search in expectimax.py is exponential in its depth, so it stays
shallow. This module solves a simpler problem. It computes every cell that a ghost might
occupy at each step, runs a breadth-first search from Pacman through the other cells,
and counts the steps until no cell is reachable.

A set of cells is a bitset: an int whose bit number `cell` is 1 if the set contains that
cell. Then `a | b` is the union, `a & b` the intersection, and `~a` the complement.
Shifting by 1 translates every cell by one column, and shifting by the maze's width
translates it by one row. So a step costs a few operations, however many cells are
reachable, and a ten-step search is cheap enough to run for every action.

A timeline concatenates one bitset per step. Its lowest `maze.size` bits are the current
step, the next `maze.size` bits are one step later, and so on. Shifting it right by
`maze.size` advances it by one step.
"""

from collections.abc import Iterable
from functools import lru_cache

from mordor_lab.pacman.ghosts import Ghost, list_ghost_successors
from mordor_lab.pacman.maze import Maze

SURVIVAL_HORIZON = 10  # the search depth, in steps


def count_safe_steps(
    maze: Maze, cell: int, ghosts: list[Ghost], capsules: list[int]
) -> int:
    """Return the steps of guaranteed survival from `cell`, up to SURVIVAL_HORIZON.

    Reaching a capsule in another cell counts as surviving the whole horizon.
    """
    if not ghosts:
        return SURVIVAL_HORIZON
    danger_before_turn = 0  # the ghosts' turn
    for ghost in ghosts:
        danger_before_turn |= compute_danger_timeline(maze, ghost, SURVIVAL_HORIZON)
    danger_after_turn = danger_before_turn >> maze.size
    danger_timeline = danger_before_turn | danger_after_turn
    safe_timeline = compute_open_timeline(maze) & ~danger_timeline

    width = maze.width
    reachable = 1 << cell  # the cells that Pacman could occupy
    other_capsules = make_bitset(capsules) & ~reachable
    for step_count in range(SURVIVAL_HORIZON):
        if reachable & other_capsules:
            return SURVIVAL_HORIZON
        reachable &= safe_timeline  # one bitset wide, so only this step's bits apply
        if not reachable:
            return step_count
        horizontal_neighbors = (reachable << 1) | (reachable >> 1)
        vertical_neighbors = (reachable << width) | (reachable >> width)
        reachable |= horizontal_neighbors | vertical_neighbors
        safe_timeline >>= maze.size
    return SURVIVAL_HORIZON


@lru_cache(maxsize=2**15)
def compute_danger_timeline(maze: Maze, ghost: Ghost, depth: int) -> int:
    """Return the cells where `ghost` may be while not scared, at steps 0 to `depth`."""
    successor_timeline = 0
    if depth > 0:
        for successor in list_ghost_successors(maze, ghost):
            successor_timeline |= compute_danger_timeline(maze, successor, depth - 1)
    timeline = successor_timeline << maze.size
    if not ghost.is_scared:
        timeline |= 1 << ghost.cell
    return timeline


@lru_cache(maxsize=2**4)
def compute_open_timeline(maze: Maze) -> int:
    """Return the timeline that contains every open cell at every step."""
    open_cells = make_bitset(maze.successors)
    timeline = 0
    for _ in range(SURVIVAL_HORIZON):
        timeline = (timeline << maze.size) | open_cells
    return timeline


def make_bitset(cells: Iterable[int]) -> int:
    """Return the bitset that contains `cells`."""
    bitset = 0
    for cell in cells:
        bitset |= 1 << cell
    return bitset
