"""Helpers for Pacman envs that are small enough to verify manually."""

from typing import NamedTuple

from mordor_lab import PacmanEnv


class PacmanStep(NamedTuple):
    """The result of one step."""

    reward: float
    terminated: bool
    row: str  # the first row inside the walls, after the step


def make_walled_env(*rows):
    """Return a PacmanEnv of `rows` inside a border of walls, already reset."""
    wall_row = "%" * (len(rows[0]) + 2)
    lines = [wall_row] + [f"%{row}%" for row in rows] + [wall_row]
    env = PacmanEnv("\n".join(lines), render_mode="ansi")
    env.reset(seed=0)
    return env


def run_actions(env, *actions):
    """Step `env` with each of `actions`, and return the results."""
    steps = []
    for action in actions:
        observation, reward, terminated, truncated, info = env.step(action)
        first_row = env.render().splitlines()[1]
        steps.append(PacmanStep(reward, terminated, first_row[1:-1]))
    return steps
