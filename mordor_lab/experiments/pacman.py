"""Compare approximate and tabular Q-learning on Pacman, with one evaluation method."""

from functools import cache, partial
from typing import NamedTuple

import gymnasium as gym
import numpy as np

from mordor_lab.approximate import (
    DEFAULT_ALPHA,
    DEFAULT_EPSILON,
    DEFAULT_GAMMA,
    FeatureExtractor,
    FeatureVector,
    approximate_q_learning,
    play,
)
from mordor_lab.experiments.berkeley import run_berkeley_q_learning
from mordor_lab.experiments.parallel import run_in_parallel
from mordor_lab.pacman.env import PacmanEnv
from mordor_lab.pacman.features.extractors import pacman_features
from mordor_lab.pacman.maze import Maze
from mordor_lab.pacman.observation import Observation

# The learners, by their labels.
LOOK_AHEAD = "four features + look-ahead"
BERKELEY = "Berkeley's four features"
TABULAR = "table"

DEFAULT_TRAINING_EPISODES = 50
TRAINING_EPISODES = {  # the points of each learning curve
    LOOK_AHEAD: (1, 3, 10, DEFAULT_TRAINING_EPISODES),
    BERKELEY: (1, 3, 10, DEFAULT_TRAINING_EPISODES),
    TABULAR: (1, 10, DEFAULT_TRAINING_EPISODES, 200, 500, 1000, 2000),
}
TRAINING_MAZES = ("small", "medium")

MAX_STEPS = 1000
TEST_EPISODES = 100
TEST_STEPS_PER_CELL = 3  # enough to clear a large maze
TEST_SEED_OFFSET = 2**32  # so that no test episode repeats a training episode

train_weights = partial(approximate_q_learning, max_steps=MAX_STEPS)


class PacmanTrial(NamedTuple):
    """One configuration of the experiment."""

    learner: str  # LOOK_AHEAD, BERKELEY or TABULAR
    num_episodes: int  # of training
    training_maze: str
    test_maze: str


class PacmanEvaluation(NamedTuple):
    """The performance of one trained agent."""

    win_rate: float
    mean_score: float  # the mean undiscounted return
    weights: FeatureVector


TrialResults = dict[PacmanTrial, list[PacmanEvaluation]]  # one evaluation per run


def compare_learners(seeds: range, worker_count: int) -> TrialResults:
    """Run every trial once per seed, in the order of `seeds`."""
    trials = list_trials()
    jobs = [(trial, seed) for trial in trials for seed in seeds]
    evaluations = run_in_parallel(run_trial, jobs, worker_count)
    results: TrialResults = {trial: [] for trial in trials}
    for (trial, _), evaluation in zip(jobs, evaluations, strict=True):
        results[trial].append(evaluation)
    return results


def list_trials() -> list[PacmanTrial]:
    """List the points of every learning curve, and the transfers to the large maze."""
    trials = []
    for maze in TRAINING_MAZES:
        for learner, training_lengths in TRAINING_EPISODES.items():
            for num_episodes in training_lengths:
                trials.append(PacmanTrial(learner, num_episodes, maze, maze))
    for learner in (LOOK_AHEAD, BERKELEY):  # a Q table does not transfer between mazes
        trials.append(
            PacmanTrial(learner, DEFAULT_TRAINING_EPISODES, "medium", "large")
        )
    return trials


def get_win_rates(evaluations: list[PacmanEvaluation]) -> np.ndarray:
    """Return the win rate of each evaluation."""
    return np.array([evaluation.win_rate for evaluation in evaluations])


def compute_mean_weights(evaluations: list[PacmanEvaluation]) -> FeatureVector:
    """Return each feature's mean weight over the evaluations."""
    means = {}
    for name in evaluations[0].weights:
        weights = [evaluation.weights[name] for evaluation in evaluations]
        means[name] = float(np.mean(weights))
    return means


def run_trial(trial: PacmanTrial, seed: int) -> PacmanEvaluation:
    """Train a new agent, and evaluate it."""
    if trial.learner == TABULAR:
        return run_tabular_trial(trial, seed)
    env, features = get_env_and_features(trial.training_maze, trial.learner)
    weights = train_weights(env, features, trial.num_episodes, seed=seed)
    env, features = get_env_and_features(trial.test_maze, trial.learner)
    return evaluate_weights(env, features, weights, seed)


def run_tabular_trial(trial: PacmanTrial, seed: int) -> PacmanEvaluation:
    """Train a Q table with approximate_q_learning's defaults, and evaluate it."""
    env = StateIndexWrapper(PacmanEnv(trial.training_maze))
    Q, policy, values = run_berkeley_q_learning(
        trial.num_episodes,
        [],
        DEFAULT_GAMMA,
        DEFAULT_EPSILON,
        env=env,
        seed=seed,
        alpha=DEFAULT_ALPHA,
        max_steps=MAX_STEPS,
    )

    # As a single feature of weight 1, the table is evaluated like any other features.
    def get_q_feature(state: int, action: int) -> FeatureVector:
        return {"Q": Q.item(state, action)}  # a numpy scalar is slower than a float

    return evaluate_weights(env, get_q_feature, {"Q": 1}, seed)


@cache  # so that all runs share what the feature extractor caches about the maze
def get_env_and_features(
    layout: str, learner: str
) -> tuple[PacmanEnv, FeatureExtractor]:
    """Return the env for `layout`, and the feature extractor of `learner`."""
    env = PacmanEnv(layout)
    return env, pacman_features(env, look_ahead=learner == LOOK_AHEAD)


def evaluate_weights(
    env: gym.Env,
    features: FeatureExtractor,
    weights: FeatureVector,
    seed: int,
    num_episodes: int = TEST_EPISODES,
    progress: bool = False,
) -> PacmanEvaluation:
    """Run test episodes with the greedy policy. `seed` is the training seed."""
    maze = env.get_wrapper_attr("maze")
    episodes = play(
        env,
        features,
        weights,
        num_episodes,
        seed=TEST_SEED_OFFSET + seed,
        max_steps=max(MAX_STEPS, TEST_STEPS_PER_CELL * len(maze.successors)),
        progress=progress,
    )
    win_rate = np.mean([episode.info["won"] for episode in episodes])
    mean_score = np.mean([episode.score for episode in episodes])
    return PacmanEvaluation(float(win_rate), float(mean_score), weights)


class StateIndexWrapper(gym.ObservationWrapper):
    """Maps each observation to a row index of the Q table, in order of first visit."""

    def __init__(self, env: PacmanEnv) -> None:
        super().__init__(env)
        self.observation_space = gym.spaces.Discrete(count_states(env.maze))
        self.indices: dict[Observation, int] = {}

    def observation(self, observation: Observation) -> int:
        return self.indices.setdefault(observation, len(self.indices))


def count_states(maze: Maze) -> int:
    """Return an upper bound on the number of observations, if there is no capsule."""
    states_per_ghost = 1  # at its start cell, with no heading
    for successors in maze.successors.values():
        states_per_ghost += len(successors) - 1  # a heading per action, except STOP
    ghost_state_count = states_per_ghost ** len(maze.ghost_starts)
    food_state_count = 2 ** len(maze.pellets)
    return len(maze.successors) * ghost_state_count * food_state_count
