from random import Random

import numpy as np
import pytest

import mordor
from mordor_env import MordorEnv
from mordor_lab.experiments.spread import (
    SpreadConfig,
    TieBreakingRule,
    estimate_band,
    estimate_coverage,
    measure_spread,
    sample_run,
)

LOW_EXPLORATION = SpreadConfig(
    num_episodes=100, gamma=0.9, epsilon=0.1, slip_prob=0.1, pay_slips=True
)


def learn_with_lowest_legal_ties(config, seed):
    """Return the final V of a Q-learner that shares no code with q_learning."""
    env = MordorEnv(config.slip_prob)
    env.reset(seed=seed)
    rng = Random(seed)
    Q = [dict.fromkeys(np.flatnonzero(mask).tolist(), 0.0) for mask in env.masks]
    update_counts = np.zeros((16, 4))
    for episode in range(config.num_episodes):
        state, info = env.reset()
        terminated = False
        while not terminated:
            action = max(Q[state], key=Q[state].get)
            if rng.random() < config.epsilon * 0.9999**episode:
                action = rng.choice(list(Q[state]))
            next_state, reward, terminated, truncated, info = env.step(action)
            target = reward + config.gamma * max(Q[next_state].values(), default=0)
            update_counts[state, action] += 1
            td_error = target - Q[state][action]
            Q[state][action] += td_error / update_counts[state, action]
            state = next_state
    return [max(row.values(), default=0) for row in Q]


def learn_with_default_ties(config, seed, random_ties=False):
    env = MordorEnv(config.slip_prob)
    Q, policy, [V] = mordor.q_learning(
        config.num_episodes,
        [config.num_episodes],
        config.gamma,
        config.epsilon,
        env=env,
        seed=seed,
        random_ties=random_ties,
    )
    return V


def learn_with_random_ties(config, seed):
    return learn_with_default_ties(config, seed, random_ties=True)


@pytest.mark.parametrize(
    "learn",
    [learn_with_default_ties, learn_with_random_ties, learn_with_lowest_legal_ties],
)
def test_band_covers_new_runs_of_each_tie_breaking_rule(learn):
    band = measure_spread(LOW_EXPLORATION, range(100), worker_count=1).band
    new_runs = np.array([learn(LOW_EXPLORATION, seed) for seed in range(100, 200)])
    is_inside = (band.low <= new_runs) & (new_runs <= band.high)
    assert is_inside.all(axis=1).mean() >= band.coverage > 0.9


def test_lowest_legal_rule_matches_independent_learner():
    # Without exploration, a run is determined by the seed of the env alone.
    config = LOW_EXPLORATION._replace(epsilon=0, slip_prob=0.3)
    _, env_seed = mordor.create_random_streams(0)
    expected = learn_with_lowest_legal_ties(config, env_seed)
    sample = sample_run(config, TieBreakingRule.LOWEST_LEGAL, [100], seed=0)
    assert sample.values[0] == pytest.approx(expected)


def test_rule_that_never_terminates_is_not_sampled():
    config = LOW_EXPLORATION._replace(num_episodes=5, epsilon=0, slip_prob=0)
    summary = measure_spread(config, range(4), worker_count=1)
    assert summary.band.coverage == pytest.approx(0.05**0.5)  # two runs per rule


@pytest.mark.parametrize(
    ("run_count", "expected"), [(0, 0), (1, 0), (3, 0.368), (100, 0.970), (1000, 0.99)]
)
def test_stated_coverage_grows_with_run_count(run_count, expected):
    assert estimate_coverage(run_count) == pytest.approx(expected, abs=1e-3)


def test_band_adds_margins_to_range():
    two_runs = np.array([[0, 0, 5, 100], [0, 0, 5, 200]])
    has_legal_action = np.array([False, True, True, True])
    band = estimate_band(two_runs, has_legal_action, rule_count=2)
    # The shared margin is 2% of 100. The last state's own margin is 40% of 50.
    assert band.low.tolist() == [0, -2, 3, 78]
    assert band.high.tolist() == [0, 2, 7, 222]
    assert band.coverage == 0


def test_band_covers_99_percent_of_new_runs_in_all_states_at_once():
    rng = np.random.default_rng(0)
    coverages = []
    for _ in range(20):
        runs = -rng.exponential(np.arange(16), (2300, 16))  # skewed, as V is
        band = estimate_band(runs[:300], np.arange(16) > 0, rule_count=1)
        new_runs = runs[300:]
        is_inside = (band.low <= new_runs) & (new_runs <= band.high)
        coverages.append(is_inside.all(axis=1).mean())
    assert band.coverage == 0.99
    assert 0.99 < np.quantile(coverages, 0.2) < 0.9999
