"""Measure the run-to-run variation of Q-learning on Mordor."""

from enum import Enum, auto
from itertools import cycle
from typing import NamedTuple

import numpy as np

from mordor import q_learning
from mordor_env import MordorEnv, validate_integer
from mordor_lab.experiments.parallel import run_in_parallel
from mordor_lab.grading.checks.goal_probability import compute_goal_probability
from mordor_lab.planning.solvers import value_iteration

MAX_CHECKPOINTS = 25

# The band is the range of the runs plus two margins.
STATE_MARGIN = 0.4  # a fraction of the distance from a state's mean to its extreme
SHARED_MARGIN = 0.02  # a fraction of the widest range, for states with rare outliers

CONFIDENCE = 0.95  # that the band's coverage is at least the stated one
MAX_COVERAGE = 0.99


class TieBreakingRule(Enum):
    """How a learner chooses among greedy actions.

    The assignment allows any rule. With little exploration, the rule decides which
    states are visited, so a band fitted to one rule excludes correct runs of another.
    """

    LOWEST = auto()  # the lowest index with maximum Q; if illegal, a random action
    RANDOM = auto()
    LOWEST_LEGAL = auto()


class SpreadConfig(NamedTuple):
    """The arguments of q_learning and MordorEnv that all runs share."""

    num_episodes: int
    gamma: float
    epsilon: float
    slip_prob: float
    pay_slips: bool

    def create_env(self) -> MordorEnv:
        return MordorEnv(self.slip_prob, pay_slips=self.pay_slips)


class SpreadSample(NamedTuple):
    """The result of one run."""

    values: np.ndarray  # V, by [checkpoint, state]
    goal_probability: float


class ToleranceBand(NamedTuple):
    """An interval for each state's learned V."""

    low: np.ndarray
    high: np.ndarray
    coverage: (
        float  # a lower bound on the fraction of correct runs inside every interval
    )


class GoalProbabilities(NamedTuple):
    """The probability of reaching Mount Doom."""

    exact: float  # under the optimal policy
    mean: float  # over the learned policies
    minimum: float  # likewise


class SpreadSummary(NamedTuple):
    """Statistics over all runs."""

    checkpoints: list[int]
    errors: np.ndarray  # learned V minus exact V, by [run, checkpoint, state]
    exact_V: np.ndarray
    mean_V: np.ndarray  # of the runs' final V
    band: ToleranceBand
    goal_probabilities: GoalProbabilities


def measure_spread(
    config: SpreadConfig, seeds: range, worker_count: int
) -> SpreadSummary:
    """Run Q-learning once per seed, with the tie-breaking rules in rotation."""
    env = config.create_env()
    solution = value_iteration(env, config.gamma)
    checkpoints = choose_checkpoints(config.num_episodes)
    rules = list_tie_breaking_rules(config)
    jobs = []
    for seed, rule in zip(seeds, cycle(rules)):
        jobs.append((config, rule, checkpoints, seed))
    samples = run_in_parallel(sample_run, jobs, worker_count)

    values = np.array([sample.values for sample in samples])
    final_values = values[:, -1]
    probabilities = np.array([sample.goal_probability for sample in samples])
    goal_probabilities = GoalProbabilities(
        exact=compute_goal_probability(env, solution.policy),
        mean=probabilities.mean(),
        minimum=probabilities.min(),
    )
    has_legal_action = np.any(env.masks, axis=1)
    band = estimate_band(final_values, has_legal_action, len(rules))
    return SpreadSummary(
        checkpoints=checkpoints,
        errors=values - solution.V,
        exact_V=solution.V,
        mean_V=final_values.mean(axis=0),
        band=band,
        goal_probabilities=goal_probabilities,
    )


def choose_checkpoints(num_episodes: int) -> list[int]:
    """Return checkpoints from 1 to `num_episodes`, evenly spaced on a log scale."""
    num_episodes = validate_integer("episodes", num_episodes, minimum=1)
    points = np.geomspace(1, num_episodes, MAX_CHECKPOINTS)
    return sorted({round(point) for point in points})


def list_tie_breaking_rules(config: SpreadConfig) -> list[TieBreakingRule]:
    """List the rules under which episodes terminate."""
    if config.epsilon == 0 and config.slip_prob == 0:
        # With no randomness, LOWEST_LEGAL alternates between two states indefinitely.
        return [TieBreakingRule.LOWEST, TieBreakingRule.RANDOM]
    return list(TieBreakingRule)


def sample_run(
    config: SpreadConfig, rule: TieBreakingRule, checkpoints: list[int], seed: int
) -> SpreadSample:
    """Run Q-learning once."""
    env = config.create_env()  # one unpickled from the parent would step more slowly
    if rule is TieBreakingRule.LOWEST_LEGAL:
        sort_legal_actions_first(env)
    Q, policy, values = q_learning(
        config.num_episodes,
        checkpoints,
        config.gamma,
        config.epsilon,
        env=env,
        seed=seed,
        random_ties=rule is TieBreakingRule.RANDOM,
    )
    return SpreadSample(np.array(values), compute_goal_probability(env, policy))


def sort_legal_actions_first(env: MordorEnv) -> None:
    """Renumber each state's actions, so that the lowest greedy one is always legal."""
    for state, mask in enumerate(env.masks):
        order = np.argsort(mask == 0, kind="stable")
        transitions = [env.P[state][action] for action in order]
        env.P[state].update(enumerate(transitions))
        env.masks[state] = mask[order]


def estimate_band(
    values: np.ndarray, has_legal_action: np.ndarray, rule_count: int
) -> ToleranceBand:
    """Estimate bounds on a new run's V from `values`, indexed by [run, state]."""
    mean = values.mean(axis=0)
    minimum = values.min(axis=0)
    maximum = values.max(axis=0)

    # V is always 0 in terminal states and walls. Any other state needs a margin, even
    # if no run has visited it.
    widest_range = (maximum - minimum).max()
    shared_margin = np.where(has_legal_action, SHARED_MARGIN * widest_range, 0)
    low = minimum - STATE_MARGIN * (mean - minimum) - shared_margin
    high = maximum + STATE_MARGIN * (maximum - mean) + shared_margin

    runs_per_rule = len(values) // rule_count
    return ToleranceBand(low, high, estimate_coverage(runs_per_rule))


def estimate_coverage(run_count: int) -> float:
    """Return the coverage to state for a band that contains `run_count` runs of a rule.

    This is the Clopper-Pearson lower bound for n successes in n trials: the p for
    which p^n = 1 - CONFIDENCE. It is approximate here, because the band is fitted to
    the same runs; the margins compensate for that.
    """
    if run_count < 2:  # a single run shows no variation
        return 0.0
    return min((1 - CONFIDENCE) ** (1 / run_count), MAX_COVERAGE)
