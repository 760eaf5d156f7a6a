"""Pacman's action features: Berkeley's four, and four that look ahead.

Each feature describes `cell`, the cell that the action leads to. Add a feature in
PacmanFeatures.__call__, and leave extract_berkeley_features as the baseline.
"""

from collections.abc import Sequence

import gymnasium as gym

from mordor_env import InvalidInputError
from mordor_lab.approximate import FeatureExtractor
from mordor_lab.pacman.env import PacmanEnv
from mordor_lab.pacman.features.distances import (
    compute_distances,
    find_nearest_food_distance,
)
from mordor_lab.pacman.features.expectimax import (
    EXPECTIMAX_DEPTH,
    compute_capture_probability,
)
from mordor_lab.pacman.features.reachability import SURVIVAL_HORIZON, count_safe_steps
from mordor_lab.pacman.features.threats import (
    MAX_TARGET_TIMER,
    PREY_DISCOUNT,
    find_immediate_threats,
    find_prey,
    find_threats,
    list_remaining_capsules,
)
from mordor_lab.pacman.ghosts import Ghost, get_nearest_cell, scare_ghosts
from mordor_lab.pacman.maze import Maze
from mordor_lab.pacman.observation import (
    Food,
    Observation,
    PacmanState,
    read_observation,
)

SCALE = 10  # every feature is divided by this, to keep learning stable


def extract_berkeley_features(
    maze: Maze,
    cell: int,
    ghosts: Sequence[Ghost],
    food: Food,
    include_capsules: bool = False,
) -> dict[str, float]:
    """Return Berkeley's four. With `include_capsules`, capsules count as pellets."""
    distances = compute_distances(maze, cell)
    ghosts_close = 0
    for ghost in ghosts:
        if distances[get_nearest_cell(maze, ghost)] <= 1:
            ghosts_close += 1
    pellet_distance = find_nearest_food_distance(maze, cell, food, include_capsules)
    eats_pellet = pellet_distance == 0 and ghosts_close == 0
    return {
        "bias": 1 / SCALE,
        "ghosts_close": ghosts_close / SCALE,
        "eats_pellet": eats_pellet / SCALE,
        "pellet_distance": pellet_distance / maze.size / SCALE,
    }


def extract_capsule_features(
    maze: Maze, cell: int, ghosts: Sequence[Ghost], food: Food
) -> dict[str, float]:
    """Return Berkeley's four features and three more, for a maze with capsules.

    trapped:  the probability of capture within EXPECTIMAX_DEPTH steps of optimal play.
    cornered: the fraction of SURVIVAL_HORIZON for which survival is not guaranteed.
    prey:     the proximity of the nearest scared ghost that Pacman has time to catch.
    """
    capsules = list_remaining_capsules(maze, food)
    if cell in capsules:
        ghosts = scare_ghosts(ghosts)
    threats = find_threats(maze, cell, ghosts)
    immediate_threats = find_immediate_threats(threats)
    safe_steps = count_safe_steps(maze, cell, threats, capsules)

    trapped = 0.0
    if safe_steps < EXPECTIMAX_DEPTH:  # otherwise escape is certain, so skip the search
        trapped = compute_capture_probability(
            maze, cell, immediate_threats, EXPECTIMAX_DEPTH
        )

    vector = extract_berkeley_features(
        maze, cell, immediate_threats, food, include_capsules=True
    )
    vector["trapped"] = trapped / SCALE
    vector["cornered"] = (1 - safe_steps / SURVIVAL_HORIZON) / SCALE
    vector["prey"] = 0.0
    if safe_steps < SURVIVAL_HORIZON:  # when cornered, nothing must attract Pacman
        vector["eats_pellet"] = 0.0
    elif prey := find_prey(maze, cell, ghosts):
        vector["prey"] = PREY_DISCOUNT**prey.distance / SCALE
    return vector


def is_safe_approach(
    maze: Maze, state: PacmanState, cell: int, vector: dict[str, float]
) -> bool:
    """Return whether `cell`, with features `vector`, is safe and nearer the target.

    The target is a scared ghost whose timer is ending, or else the nearest food.
    Without "approaches_target" Pacman may learn to avoid food: "pellet_distance" is
    tiny and nearly collinear with "bias", so the sign of its weight is close to noise.
    """
    if vector["ghosts_close"] or vector["trapped"] or vector.get("cornered"):
        return False
    pacman, ghosts, food = state
    has_capsules = bool(maze.capsules)
    if has_capsules:
        prey = find_prey(maze, pacman, ghosts, MAX_TARGET_TIMER)
        if prey:
            return compute_distances(maze, cell)[prey.cell] < prey.distance
    current_distance = find_nearest_food_distance(maze, pacman, food, has_capsules)
    return vector["pellet_distance"] < current_distance / maze.size / SCALE


class PacmanFeatures:
    """The feature extractor f(observation, action) for one maze."""

    def __init__(self, maze: Maze, look_ahead: bool) -> None:
        self.maze = maze
        self.look_ahead = look_ahead
        self.layout = maze.rows  # lets the learner reject an env with another maze
        self._last_decoded: tuple[Observation, PacmanState] | None = None

    def __call__(self, observation: Observation, action: int) -> dict[str, float]:
        maze = self.maze
        decoded = self._last_decoded  # an observation comes once for each legal action
        if decoded is None or decoded[0] is not observation:
            decoded = self._last_decoded = (observation, read_observation(observation))
        _, state = decoded
        pacman, ghosts, food = state
        cell = maze.successors[pacman].get(action, pacman)  # a wall stops Pacman
        if not self.look_ahead:
            return extract_berkeley_features(maze, cell, ghosts, food)
        if maze.capsules:
            vector = extract_capsule_features(maze, cell, ghosts, food)
        else:
            vector = extract_berkeley_features(maze, cell, ghosts, food)
            trapped = compute_capture_probability(maze, cell, ghosts, EXPECTIMAX_DEPTH)
            vector["trapped"] = trapped / SCALE
        approaches = cell != pacman and is_safe_approach(maze, state, cell, vector)
        # If other actions had 0, not -1, the cost of each step would teach Pacman to
        # stop approaching before it had ever reached a distant pellet.
        vector["approaches_target"] = (1 if approaches else -1) / SCALE
        return vector


def pacman_features(env: gym.Env, *, look_ahead: bool = True) -> FeatureExtractor:
    """Create the feature extractor for the maze of `env`.

    Args:
        env: A PacmanEnv, or a wrapper around one.
        look_ahead: Whether to add "trapped" and "approaches_target", and in a maze with
            capsules "cornered" and "prey". If False, the features ignore capsules and
            scared timers.

    Returns:
        A function from an observation and an action to a new feature dictionary, valid
        for this maze only. Its keys always include Berkeley's "bias", "ghosts_close",
        "eats_pellet" and "pellet_distance".

    Raises:
        InvalidInputError: A ValueError, if the unwrapped `env` is not a PacmanEnv.
    """
    unwrapped = getattr(env, "unwrapped", env)
    if not isinstance(unwrapped, PacmanEnv):
        raise InvalidInputError(
            f"pacman_features needs a PacmanEnv, not {type(unwrapped).__name__}"
        )
    return PacmanFeatures(unwrapped.maze, look_ahead)
