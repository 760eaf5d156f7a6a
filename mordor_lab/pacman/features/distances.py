"""Shortest-path distances from a cell to every other cell, and to the nearest food.

The features need them for every legal action at every step, and the walls are static.
So breadth-first search runs once from each cell, and the results are cached.
"""

from array import array
from collections.abc import Sequence
from functools import lru_cache

from mordor_lab.pacman.maze import MAX_CELLS, Maze
from mordor_lab.pacman.observation import Food

UNREACHABLE = MAX_CELLS  # a sentinel that exceeds the length of any shortest path
UINT16 = "H"  # two bytes for each value, because the largest maze caches 10 million


@lru_cache(maxsize=MAX_CELLS)
def compute_distances(maze: Maze, origin: int) -> Sequence[int]:
    """Return the distance in steps from `origin` to each cell, or UNREACHABLE."""
    distances = [UNREACHABLE] * maze.size
    for cell, distance in maze.run_breadth_first_search(origin).items():
        distances[cell] = distance
    return array(UINT16, distances)


def find_nearest_food_distance(
    maze: Maze, origin: int, food: Food, include_capsules: bool
) -> int:
    """Return the distance from `origin` to the nearest uneaten food, or 0 if none."""
    for index in sort_food_by_distance(maze, origin, include_capsules):
        if food[index]:
            cell = maze.food_cells[index]
            return compute_distances(maze, origin)[cell]
    return 0


@lru_cache(maxsize=MAX_CELLS)
def sort_food_by_distance(
    maze: Maze, origin: int, include_capsules: bool
) -> Sequence[int]:
    """Return the indices of the food that is reachable from `origin`, nearest first."""
    distances = compute_distances(maze, origin)
    food_cells = maze.food_cells if include_capsules else maze.pellets
    reachable = [cell for cell in food_cells if distances[cell] != UNREACHABLE]
    reachable.sort(key=lambda cell: distances[cell])
    return array(UINT16, [maze.food_index[cell] for cell in reachable])
