"""Classify the ghosts of a maze with capsules as threats to Pacman or as prey."""

from collections.abc import Sequence
from typing import NamedTuple

from mordor_lab.pacman.features.distances import compute_distances
from mordor_lab.pacman.features.reachability import SURVIVAL_HORIZON
from mordor_lab.pacman.ghosts import SCARED_DURATION, Ghost
from mordor_lab.pacman.maze import Maze
from mordor_lab.pacman.observation import Food

# Both sides move, so the distance can shrink by 2 per step.
MAX_THREAT_DISTANCE = 2 * SURVIVAL_HORIZON + 1
CHASE_STEPS_PER_CELL = 1.5  # more than 1, because a scared ghost may move away
PREY_DISCOUNT = 0.8  # per cell between Pacman and a scared ghost
# An eaten ghost is dangerous again at once. So Pacman eats food while that is safe, and
# targets a scared ghost only in the last steps of its timer.
MAX_TARGET_TIMER = 23


class Prey(NamedTuple):
    """A scared ghost's cell, and its distance from Pacman."""

    cell: int
    distance: int


def list_remaining_capsules(maze: Maze, food: Food) -> list[int]:
    """Return the cells of the uneaten capsules."""
    return [cell for cell in maze.capsules if food[maze.food_index[cell]]]


def find_threats(maze: Maze, cell: int, ghosts: Sequence[Ghost]) -> list[Ghost]:
    """Return the ghosts, respawns included, that threaten within SURVIVAL_HORIZON."""
    distances = compute_distances(maze, cell)
    threats = []
    for index, ghost in enumerate(ghosts):
        distance = distances[ghost.cell]
        if distance <= 1 and ghost.is_scared:
            # If eaten, it respawns immediately at its start, no longer scared.
            threats.append(Ghost(maze.ghost_starts[index]))
        if distance <= MAX_THREAT_DISTANCE and ghost.timer <= SURVIVAL_HORIZON:
            threats.append(ghost)
    return threats


def find_immediate_threats(threats: list[Ghost]) -> tuple[Ghost, ...]:
    """Return the `threats` that will not be scared after their next turn."""
    immediate_threats = []
    for ghost in threats:
        if ghost.timer == 0:
            immediate_threats.append(ghost)
        elif ghost.timer == 1:  # the timer expires on that turn
            immediate_threats.append(Ghost(ghost.cell, ghost.heading))
    return tuple(immediate_threats)


def find_prey(
    maze: Maze, cell: int, ghosts: Sequence[Ghost], max_timer: int = SCARED_DURATION
) -> Prey | None:
    """Return the nearest scared ghost that Pacman has time to catch, if any."""
    prey: Prey | None = None
    for ghost in ghosts:
        if 0 < ghost.timer <= max_timer:
            distance = compute_distances(maze, cell)[ghost.cell]
            is_nearest = prey is None or distance < prey.distance
            if is_nearest and ghost.timer > CHASE_STEPS_PER_CELL * distance:
                prey = Prey(ghost.cell, distance)
    return prey
