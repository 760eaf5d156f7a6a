"""Search for the parameters that produce each behavior on Berkeley's grids."""

from itertools import product
from typing import NamedTuple

import numpy as np

from mordor_lab.experiments.behaviors import (
    Behavior,
    classify_optimal_policy,
    is_crossing_optimal,
)
from mordor_lab.experiments.parallel import run_in_parallel
from mordor_lab.gridworld.env import GridWorld

NOISE_STEPS = 10_000  # the bridge's maximum noise is found to four decimals

# The search space on the discount grid.
LIVING_REWARDS = (-4.0, -1.0, 0.0, 2.0)
NOISES = np.arange(31) / 50  # 0, 0.02, ... 0.6
DISCOUNTS = np.arange(50) / 50  # 0, 0.02, ... 0.98
NEIGHBORHOOD_RADIUS = 4  # in steps of noise or discount

TARGET_BEHAVIORS = (
    Behavior.NEAR_BY_CLIFF,
    Behavior.NEAR_LONG_WAY,
    Behavior.FAR_BY_CLIFF,
    Behavior.FAR_LONG_WAY,
    Behavior.NEVER_EXITS,
)


class GridParameters(NamedTuple):
    """One point of the search space."""

    discount: float
    noise: float
    living_reward: float


def find_max_crossing_noise(gamma: float) -> float:
    """Bisect for the largest noise at which crossing is optimal, rounding down."""
    low = 0  # crossing is optimal here
    high = NOISE_STEPS // 2  # and far from optimal at a noise of 0.5
    while high - low > 1:
        middle = (low + high) // 2
        if is_crossing_optimal(middle / NOISE_STEPS, gamma):
            low = middle
        else:
            high = middle
    return low / NOISE_STEPS


def classify_search_space(worker_count: int) -> np.ndarray:
    """Return the Behavior on the discount grid, by [living reward, noise, discount]."""
    jobs = list(product(LIVING_REWARDS, NOISES))
    rows = run_in_parallel(classify_each_discount, jobs, worker_count)
    shape = (len(LIVING_REWARDS), len(NOISES), len(DISCOUNTS))
    return np.array(rows).reshape(shape)


def classify_each_discount(living_reward: float, noise: float) -> list[Behavior]:
    """Return the optimal behavior at each of DISCOUNTS."""
    env = GridWorld("discount", noise, living_reward)
    return [classify_optimal_policy(env, gamma) for gamma in DISCOUNTS]


def select_robust_parameters(is_match: np.ndarray) -> GridParameters:
    """Return the first match with the most matching neighbors, so an interior one.

    `is_match` is by [living reward, noise, discount].
    """
    neighbor_counts = np.zeros(is_match.shape)
    for layer, row, column in np.argwhere(is_match):
        neighbors = is_match[layer, get_neighborhood(row), get_neighborhood(column)]
        neighbor_counts[layer, row, column] = neighbors.sum()
    layer, row, column = np.unravel_index(neighbor_counts.argmax(), is_match.shape)
    return GridParameters(DISCOUNTS[column], NOISES[row], LIVING_REWARDS[layer])


def get_neighborhood(index: int) -> slice:
    """Return the indices within NEIGHBORHOOD_RADIUS of `index`."""
    start = max(index - NEIGHBORHOOD_RADIUS, 0)
    return slice(start, index + NEIGHBORHOOD_RADIUS + 1)
