"""Envs for the planning tests, and policy evaluation by a linear solve."""

from types import SimpleNamespace

import numpy as np
from hypothesis import strategies as st

from mordor_lab import GridWorld


@st.composite
def generate_grids(draw, living_rewards=(-1, -0.04, 0, 0.5)):
    """Generate a GridWorld of up to 4 × 4 cells."""
    height = draw(st.integers(1, 4))
    width = draw(st.integers(1, 4))
    size = height * width
    cell = st.sampled_from([".", ".", ".", "#", "1", "-1", "10", "-100"])
    cells = draw(st.lists(cell, min_size=size, max_size=size))
    start = draw(st.integers(0, size - 1))
    cells[start] = "S"
    noise = draw(st.sampled_from([0, 0.2, 0.5, 1]))
    living_reward = draw(st.sampled_from(living_rewards))
    return GridWorld(
        format_layout(np.reshape(cells, (height, width))), noise, living_reward
    )


def format_layout(rows):
    return "\n".join(" ".join(row) for row in rows)


def make_env(P):
    """Return an object with only the attribute that planning requires."""
    return SimpleNamespace(P=P)


def convert_to_toy_text(grid):
    """Return the same env with a plain P, which the planner must parse."""
    return SimpleNamespace(P=dict(grid.P), action_mask=grid.action_mask)


def make_deterministic(next_state, reward=0, done=False):
    """Return the transitions of a deterministic action."""
    return [(1, next_state, reward, done)]


def make_two_state_cycle(first_reward, second_reward):
    return make_env(
        [[make_deterministic(1, first_reward)], [make_deterministic(0, second_reward)]]
    )


def solve_linear(P, policy, gamma):
    """Return a policy's values, from the equations V = R + γ T V."""
    size = len(policy)
    T = np.zeros((size, size))
    R = np.zeros(size)
    for state, action in enumerate(policy):
        for probability, next_state, reward, done in P[state].get(action, []):
            R[state] += probability * reward
            if not done:
                T[state, next_state] += probability
    return np.linalg.solve(np.eye(size) - gamma * T, R)
