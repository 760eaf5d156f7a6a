"""Measure how often, and how soon, Q-learning learns to cross the noiseless bridge."""

import math
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np

from mordor_env import RIGHT
from mordor_lab.experiments.berkeley import run_berkeley_q_learning
from mordor_lab.experiments.parallel import run_in_parallel
from mordor_lab.gridworld.env import GridWorld

BRIDGE_ENV = GridWorld("bridge", noise=0)
BRIDGE_ENV.P = dict(BRIDGE_ENV.P)  # a plain dict is faster over millions of lookups
BRIDGE_STATES = range(BRIDGE_ENV.start, BRIDGE_ENV.start + 5)
GAMMA = 0.9
NEAR_EXIT_VALUE = GAMMA * 1  # V(start) by the near exit, whose reward is 1
VALUE_TOLERANCE = 1e-9

EPSILONS = (0.0, 0.25, 0.5, 0.75, 1.0)
ALPHAS = (0.1, 0.4, 0.7, 1.0)
EPISODE_BUDGET = 50

# To find when a run first crosses, inspect V at this interval, and retry with each
# episode limit in turn.
CHECKPOINT_INTERVAL = 10
EPISODE_LIMITS = (2_000, 4_000, 8_000, 32_000)

train_on_bridge = partial(run_berkeley_q_learning, gamma=GAMMA, env=BRIDGE_ENV)


class BridgeHyperparameters(NamedTuple):
    """An exploration rate and a learning rate."""

    epsilon: float
    alpha: float


class CrossingRates(NamedTuple):
    """The success rate of each pair of hyperparameters."""

    num_episodes: int
    run_count: int  # per pair
    fractions: np.ndarray  # of the runs whose policy crosses, by [epsilon, alpha]


class CrossingTimes(NamedTuple):
    """The number of episodes that runs need before their policy crosses."""

    hyperparameters: BridgeHyperparameters
    episodes_to_cross: list[float]  # by run; inf if it never crossed
    median: float
    percentile_99: float


def measure_crossing_rates(
    num_episodes: int, seeds: range, worker_count: int
) -> CrossingRates:
    """Run a grid search over EPSILONS and ALPHAS, with all of `seeds` for each pair."""
    jobs = []
    for epsilon, alpha, seed in product(EPSILONS, ALPHAS, seeds):
        jobs.append((BridgeHyperparameters(epsilon, alpha), num_episodes, seed))
    results = run_in_parallel(is_crossing_learned, jobs, worker_count)
    has_crossed = np.reshape(results, (len(EPSILONS), len(ALPHAS), len(seeds)))
    return CrossingRates(num_episodes, len(seeds), has_crossed.mean(axis=2))


def select_best_hyperparameters(rates: CrossingRates) -> BridgeHyperparameters:
    """Return the pair with the highest rate. Ties go to the largest ε, and then α."""
    best_indices = np.argwhere(rates.fractions == rates.fractions.max())
    row, column = best_indices[-1]
    return BridgeHyperparameters(EPSILONS[row], ALPHAS[column])


def measure_crossing_times(
    hyperparameters: BridgeHyperparameters, seeds: range, worker_count: int
) -> CrossingTimes:
    """Train one run per seed, until its policy crosses."""
    jobs = [(hyperparameters, seed) for seed in seeds]
    counts = run_in_parallel(count_episodes_to_cross, jobs, worker_count)
    median, percentile_99 = np.quantile(counts, [0.5, 0.99], method="inverted_cdf")
    return CrossingTimes(hyperparameters, counts, median, percentile_99)


def is_crossing_learned(
    hyperparameters: BridgeHyperparameters, num_episodes: int, seed: int
) -> bool:
    """Train one run, and return whether its policy is RIGHT in every bridge state."""
    options = hyperparameters._asdict()
    Q, policy, values = train_on_bridge(num_episodes, [], seed=seed, **options)
    return all(policy[state] == RIGHT for state in BRIDGE_STATES)


def count_episodes_to_cross(hyperparameters: BridgeHyperparameters, seed: int) -> float:
    """Return the first checkpoint at which V(start) exceeds NEAR_EXIT_VALUE, or inf.

    That is a proxy for crossing, because a checkpoint stores V but not the policy.
    """
    options = hyperparameters._asdict()
    for limit in EPISODE_LIMITS:  # with the same seed, each retry extends the last run
        checkpoints = range(0, limit + 1, CHECKPOINT_INTERVAL)
        Q, policy, values = train_on_bridge(limit, checkpoints, seed=seed, **options)
        for checkpoint, V in zip(checkpoints, values, strict=True):
            if V[BRIDGE_ENV.start] > NEAR_EXIT_VALUE + VALUE_TOLERANCE:
                return checkpoint
    return math.inf
