"""Pacman as a Gymnasium env, with the rules of UC Berkeley's CS188 course."""

from typing import Any

import gymnasium as gym
import numpy as np

from mordor_env import sample_uniform, validate_integer, validate_render_mode
from mordor_lab.pacman.ghosts import (
    Ghost,
    get_nearest_cell,
    get_occupied_cells,
    list_ghost_successors,
    scare_ghosts,
)
from mordor_lab.pacman.maze import EMPTY, PACMAN, STOP, WALL, Maze
from mordor_lab.pacman.observation import (
    Food,
    Observation,
    make_observation,
    make_observation_space,
)

STEP_REWARD = -1.0
PELLET_REWARD = 10
GHOST_REWARD = 200  # for eating a scared ghost
WIN_REWARD = 500
CAUGHT_REWARD = -500

ACTIONS = range(STOP + 1)


class PacmanEnv(gym.Env):
    """Pacman in a maze, as a Gymnasium env.

    In one step, Pacman moves, eats the food in the new cell, and collides with any
    ghost there. Then each ghost in turn moves at random, and may collide with Pacman.
    The episode terminates when Pacman eats the last pellet or is caught.
    observation.py specifies the observations.

    Args:
        layout: The name of a built-in maze, or maze text: rows of "%" (wall),
            "." (pellet), "o" (capsule), "P" (Pacman), "G" or "1" to "4" (ghost) and
            spaces.
        render_mode: "ansi" for `render` to return the maze as text, or None.

    Attributes:
        maze: The parsed maze.
        layout: The rows of the maze's text.

    Raises:
        InvalidInputError: A ValueError, if `layout` is unknown or malformed.
    """

    metadata = {"render_modes": ["ansi"], "render_fps": 4}

    def __init__(self, layout: str = "small", render_mode: str | None = None) -> None:
        self.maze = Maze(layout)
        self.layout = self.maze.rows
        self.render_mode = render_mode
        self.action_space = gym.spaces.Discrete(len(ACTIONS))
        self.observation_space = make_observation_space(self.maze)
        self.masks = {}  # open cell -> action mask
        for cell, successors in self.maze.successors.items():
            is_legal = [action in successors for action in ACTIONS]
            self.masks[cell] = np.array(is_legal, dtype=np.int8)

        # The episode's state, which reset() initializes.
        self.has_started = False
        self.pacman = self.maze.pacman_start
        self.ghosts: list[Ghost] = []
        self.food: Food = ()
        self.won = False
        self.lost = False

    def reset(
        self, *, seed: int | None = None, options: dict | None = None
    ) -> tuple[Observation, dict]:
        """Start a new episode.

        Args:
            seed: Seeds the ghosts' movement. None continues the current random stream.
            options: Unused; part of the Gymnasium interface.

        Returns:
            The initial observation, and an info dictionary as for `step`.
        """
        super().reset(seed=seed)
        self.has_started = True
        self.pacman = self.maze.pacman_start
        self.ghosts = [Ghost(cell) for cell in self.maze.ghost_starts]
        self.food = (1,) * len(self.maze.food_cells)
        self.won = False
        self.lost = False
        return self._get_observation(), self._get_info()

    def step(self, action: int) -> tuple[Observation, float, bool, bool, dict]:
        """Apply Pacman's action, then move the ghosts.

        Args:
            action: 0 to 4, for up, down, left, right and stop. An action into a wall
                is illegal, and has the effect of stop.

        Returns:
            The observation, the reward, terminated, truncated (always False), and an
            info dictionary with the keys "action_mask" and "won".

        Raises:
            gymnasium.error.ResetNeeded: If `reset` has not been called.
            InvalidInputError: If `action` is not an integer from 0 to 4.
        """
        if not self.has_started:
            raise gym.error.ResetNeeded("call reset() before step()")
        successors = self.maze.successors[self.pacman]
        # Skip validation for a legal int, to keep the common case fast.
        if type(action) is not int or action not in successors:
            action = validate_integer("action", action, maximum=STOP)

        self.pacman = successors.get(action, self.pacman)  # a wall stops Pacman
        reward = STEP_REWARD + self._consume_food()
        for ghost_index in range(len(self.ghosts)):
            reward += self._resolve_collision(ghost_index)
        if not (self.won or self.lost):
            reward += self._move_ghosts()

        terminated = self.won or self.lost
        return self._get_observation(), reward, terminated, False, self._get_info()

    def _consume_food(self) -> float:
        """Remove any food in Pacman's cell, apply its effect, and return the reward."""
        food_index = self.maze.food_index.get(self.pacman)
        if food_index is None or not self.food[food_index]:
            return 0
        food = list(self.food)
        food[food_index] = 0
        self.food = tuple(food)

        if self.pacman in self.maze.capsules:
            self.ghosts = scare_ghosts(self.ghosts)
            return 0
        pellets = food[: len(self.maze.pellets)]
        if any(pellets):
            return PELLET_REWARD
        self.won = True
        return PELLET_REWARD + WIN_REWARD

    def _resolve_collision(self, ghost_index: int) -> float:
        """Apply any collision between Pacman and one ghost, and return the reward.

        They collide at a distance of half a cell or less. On the winning step Pacman
        can still eat a scared ghost, but cannot be caught. Moving onto several ghosts
        that are not scared incurs CAUGHT_REWARD for each.
        """
        ghost = self.ghosts[ghost_index]
        if self.pacman not in get_occupied_cells(self.maze, ghost):
            return 0
        if ghost.is_scared:
            self.ghosts[ghost_index] = Ghost(self.maze.ghost_starts[ghost_index])
            return GHOST_REWARD
        if self.won:
            return 0
        self.lost = True
        return CAUGHT_REWARD

    def _move_ghosts(self) -> float:
        """Move each ghost in turn, and return the total reward of the collisions."""
        reward = 0.0
        for ghost_index, ghost in enumerate(self.ghosts):
            successors = list_ghost_successors(self.maze, ghost)
            self.ghosts[ghost_index] = sample_uniform(successors, self.np_random.random)
            reward += self._resolve_collision(ghost_index)
            if self.lost:  # a loss ends the step, so later ghosts do not move
                break
        return reward

    def _get_observation(self) -> Observation:
        """Return the observation of the current state."""
        return make_observation(self.maze, self.pacman, self.ghosts, self.food)

    def _get_info(self) -> dict:
        """Return the info dictionary. A terminal state has no legal action."""
        mask = self.masks[self.pacman].copy()
        if self.won or self.lost:
            mask.fill(0)
        return {"action_mask": mask, "won": self.won}

    def render(self) -> Any:
        """Render the current state as text.

        Returns:
            The maze in its layout's symbols, with "g" for a scared ghost, or None if
            `render_mode` is None.

        Raises:
            gymnasium.error.ResetNeeded: If `reset` has not been called.
            InvalidInputError: If `render_mode` is neither "ansi" nor None.
        """
        if not self.has_started:
            raise gym.error.ResetNeeded("call reset() before render()")
        if self.render_mode is None:
            return None
        validate_render_mode(self)

        symbols = [WALL] * self.maze.size
        for cell in self.maze.successors:
            symbols[cell] = EMPTY
        for cell, is_uneaten in zip(self.maze.food_cells, self.food, strict=True):
            if is_uneaten:
                symbols[cell] = self.maze.cells[cell]
        symbols[self.pacman] = PACMAN
        for ghost in self.ghosts:
            ghost_cell = get_nearest_cell(self.maze, ghost)
            symbols[ghost_cell] = "g" if ghost.is_scared else "G"

        rows = np.reshape(symbols, (self.maze.height, self.maze.width))
        return "".join("".join(row) + "\n" for row in rows)
