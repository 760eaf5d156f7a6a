import math

import numpy as np
import pytest

from mordor_lab.experiments.bridge import (
    BridgeHyperparameters,
    CrossingRates,
    count_episodes_to_cross,
    is_crossing_learned,
    measure_crossing_times,
    select_best_hyperparameters,
)

ALWAYS_EXPLORE = BridgeHyperparameters(epsilon=1, alpha=1)


@pytest.mark.parametrize("seed", range(4))
def test_policy_first_crosses_at_reported_episode(seed):
    num_episodes = count_episodes_to_cross(ALWAYS_EXPLORE, seed)
    assert is_crossing_learned(ALWAYS_EXPLORE, num_episodes, seed)
    assert not is_crossing_learned(ALWAYS_EXPLORE, num_episodes - 10, seed)


def test_episode_count_is_infinite_if_run_never_crosses():
    never_explore = BridgeHyperparameters(epsilon=0, alpha=1)
    assert count_episodes_to_cross(never_explore, seed=0) == math.inf


def test_quantiles_are_observed_episode_counts():
    times = measure_crossing_times(ALWAYS_EXPLORE, range(4), worker_count=1)
    first, second, third, last = sorted(times.episodes_to_cross)
    assert times.median == second
    assert times.percentile_99 == last


def test_tie_for_best_rate_selects_larger_epsilon():
    fractions = np.zeros((5, 4))
    fractions[1, 3] = 0.5
    fractions[3, 1] = 0.5
    fractions[4, 3] = 0.4
    rates = CrossingRates(num_episodes=2000, run_count=10, fractions=fractions)
    expected = BridgeHyperparameters(epsilon=0.75, alpha=0.4)
    assert select_best_hyperparameters(rates) == expected
