"""Depth-limited expectimax: the probability that Pacman is caught under optimal play.

Berkeley's features detect a ghost only when it is adjacent, which is too late in a dead
end. This search expands every trajectory of the next few steps. A ghost node takes the
expectation over the ghosts' successors, which are uniformly random. A Pacman node takes
the action that minimizes the capture probability. With this feature the agent wins
nearly every episode on the small maze, where the four features alone lose one in four.
The same states recur often, so the search is memoized.
"""

from functools import lru_cache
from itertools import product

from mordor_lab.pacman.features.distances import compute_distances
from mordor_lab.pacman.ghosts import Ghost, list_ghost_successors
from mordor_lab.pacman.maze import Maze

EXPECTIMAX_DEPTH = 3  # in steps
# Two ghosts can block both ends of a corridor. Each further ghost would multiply the
# branching factor.
MAX_SEARCH_GHOSTS = 2


@lru_cache(maxsize=2**17)
def compute_capture_probability(
    maze: Maze, cell: int, ghosts: tuple[Ghost, ...], depth: int
) -> float:
    """Return the probability of capture within `depth` steps of moving to `cell`."""
    nearest_ghosts = select_nearest_ghosts(maze, cell, ghosts, depth)
    if not nearest_ghosts:
        return 0.0
    if is_caught(cell, nearest_ghosts):
        return 1.0

    successor_lists = [list_ghost_successors(maze, ghost) for ghost in nearest_ghosts]
    joint_successors = list(product(*successor_lists))
    capture_count = 0
    child_probabilities = []
    for next_ghosts in joint_successors:
        if is_caught(cell, next_ghosts):
            capture_count += 1
        elif depth > 1:
            child_probabilities.append(
                compute_min_capture_probability(maze, cell, next_ghosts, depth - 1)
            )
    return (capture_count + sum(child_probabilities)) / len(joint_successors)


def compute_min_capture_probability(
    maze: Maze, cell: int, ghosts: tuple[Ghost, ...], depth: int
) -> float:
    """Return the minimum capture probability over Pacman's actions in `cell`."""
    min_probability = 1.0
    for next_cell in maze.successors[cell].values():
        probability = compute_capture_probability(maze, next_cell, ghosts, depth)
        if probability == 0:  # the lower bound, so prune the remaining actions
            return 0.0
        min_probability = min(min_probability, probability)
    return min_probability


def select_nearest_ghosts(
    maze: Maze, cell: int, ghosts: tuple[Ghost, ...], depth: int
) -> tuple[Ghost, ...]:
    """Return the nearest ghosts in range of `cell`. Ties go to the lower cell index."""
    distances = compute_distances(maze, cell)
    ghosts_in_range = []
    for ghost in ghosts:
        # Both sides move, so the distance can shrink by 2 per step.
        if distances[ghost.cell] < 2 * depth:
            ghosts_in_range.append(ghost)
    if len(ghosts_in_range) > 1:
        ghosts_in_range.sort(key=lambda ghost: (distances[ghost.cell], ghost))
    return tuple(ghosts_in_range[:MAX_SEARCH_GHOSTS])


def is_caught(cell: int, ghosts: tuple[Ghost, ...]) -> bool:
    """Return whether any of `ghosts` is on `cell`."""
    return cell in [ghost.cell for ghost in ghosts]
