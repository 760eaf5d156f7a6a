"""Q-learning with linear function approximation: Q is a weighted sum of features."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, SupportsFloat

import gymnasium as gym

from mordor import create_random_streams, track_progress, validate_learning_rate
from mordor_env import (
    CurrentLegalActions,
    InvalidInputError,
    sample_uniform,
    validate_fraction,
    validate_integer,
)

# Observations and feature keys are Any, because the user chooses their types.
FeatureVector = Mapping[Any, float]  # feature key -> value
FeatureExtractor = Callable[[Any, int], FeatureVector]  # f(observation, action)
ActionFeatures = dict[int, FeatureVector]  # legal action -> its feature vector

# The settings of Berkeley's Pacman project.
DEFAULT_GAMMA = 0.8
DEFAULT_EPSILON = 0.05
DEFAULT_ALPHA = 0.2

# The weights have diverged if |TD error| exceeds the largest |reward| by this factor.
# No true value comes near it.
MAX_TD_ERROR_RATIO = 1e9
DIVERGENCE_MESSAGE = (
    "the weights diverged or are not finite: "
    "lower alpha, or scale the features to about 1"
)


class EpisodeResult(NamedTuple):
    """The result of one rollout by `play`.

    Attributes:
        score: The undiscounted sum of the episode's rewards.
        info: The env's last info dictionary.
    """

    score: float
    info: dict


def q_value(weights: FeatureVector, vector: FeatureVector) -> float:
    """Compute Q(s, a) = Σ wᵢ fᵢ(s, a).

    Args:
        weights: The weight wᵢ of each feature key. A missing key has weight 0.
        vector: The value fᵢ(s, a) of each feature key.

    Returns:
        The dot product of `weights` and `vector`.

    Raises:
        InvalidInputError: If the dot product is not finite.
    """
    Q = 0.0
    for key, value in vector.items():
        if value:  # most features are 0, so skipping them saves time
            Q += weights.get(key, 0.0) * value
    if not math.isfinite(Q):
        raise InvalidInputError(DIVERGENCE_MESSAGE)
    return float(Q)


def update(
    weights: dict[Any, float], vector: FeatureVector, target: float, alpha: float
) -> float:
    """Apply one semi-gradient TD update, which moves Q(s, a) toward `target`.

        δ  = target - Q(s, a)
        wᵢ ← wᵢ + α δ fᵢ(s, a)

    Args:
        weights: The weight wᵢ of each feature key, updated in place.
        vector: The value fᵢ(s, a) of each feature key.
        target: The TD target, r + γ max Q(s', a').
        alpha: The learning rate, α.

    Returns:
        The TD error, δ.

    Raises:
        InvalidInputError: If Q(s, a) is not finite.
    """
    td_error = target - q_value(weights, vector)
    for key, value in vector.items():
        weights[key] = weights.get(key, 0.0) + alpha * td_error * float(value)
    return td_error


def approximate_q_learning(
    env: gym.Env,
    features: FeatureExtractor,
    num_episodes: int,
    *,
    gamma: float = DEFAULT_GAMMA,
    epsilon: float = DEFAULT_EPSILON,
    alpha: float = DEFAULT_ALPHA,
    seed: int | None = None,
    max_steps: int = 10_000,
    progress: bool = False,
) -> dict[Any, float]:
    """Learn a weight for each feature by ε-greedy linear Q-learning.

    Args:
        env: Any Gymnasium env with a Discrete action space. The legal actions come
            from its `action_masks()` or `info["action_mask"]`, if it has either.
        features: The feature extractor. Given an observation and an action, it
            returns a new mapping from each feature key to its value.
        num_episodes: The number of training episodes.
        gamma: The discount factor, γ, in [0, 1].
        epsilon: The probability of a random action, ε, in [0, 1]. Ties between greedy
            actions are also broken at random.
        alpha: The learning rate, α, in (0, 1].
        seed: Seeds the agent and the env. If None, it is drawn from `np.random`.
        max_steps: Truncates each episode after this many steps.
        progress: Whether to show the progress of a long run on the terminal.

    Returns:
        The learned weight of each feature key.

    Raises:
        InvalidInputError: A ValueError, if an argument is invalid, `features` was made
            for another maze, a reward is not finite, or the weights diverge.
    """
    num_episodes = validate_integer("num_episodes", num_episodes)
    gamma = validate_fraction("gamma", gamma)
    epsilon = validate_fraction("epsilon", epsilon)
    alpha = validate_learning_rate(alpha)
    max_steps = validate_integer("max_steps", max_steps, minimum=1)
    validate_feature_layout(env, features)
    random, env_seed = create_random_streams(seed)
    legal_actions = CurrentLegalActions(env)

    weights: dict[Any, float] = {}
    max_abs_reward = 0.0
    for episode in track_progress(range(num_episodes), show=progress):
        # Seed the env only once, or every episode would repeat the same random numbers.
        observation, info = env.reset(seed=env_seed if episode == 0 else None)
        action_features = extract_action_features(
            features, observation, legal_actions, info
        )

        for _ in range(max_steps):
            if not action_features:  # no action is legal
                break

            # ε-greedy: explore with probability ε, otherwise take a greedy action.
            if random() < epsilon:
                candidates = list(action_features)
            else:
                candidates = find_greedy_actions(weights, action_features)
            action = sample_uniform(candidates, random)
            observation, reward, terminated, truncated, info = env.step(action)
            reward = validate_reward(reward)

            next_features: ActionFeatures = {}
            if not terminated:
                next_features = extract_action_features(
                    features, observation, legal_actions, info
                )
            next_Q = [q_value(weights, vector) for vector in next_features.values()]
            target = reward + gamma * (max(next_Q) if next_Q else 0.0)
            td_error = update(weights, action_features[action], target, alpha)

            max_abs_reward = max(max_abs_reward, abs(reward))
            if abs(td_error) > MAX_TD_ERROR_RATIO * max_abs_reward:
                raise InvalidInputError(DIVERGENCE_MESSAGE)
            if terminated or truncated:
                break
            action_features = next_features

    if not all(math.isfinite(weight) for weight in weights.values()):
        raise InvalidInputError(DIVERGENCE_MESSAGE)
    return weights


def play(
    env: gym.Env,
    features: FeatureExtractor,
    weights: FeatureVector,
    num_episodes: int = 100,
    *,
    seed: int | None = None,
    max_steps: int = 10_000,
    progress: bool = False,
) -> list[EpisodeResult]:
    """Roll out the greedy policy of `weights`, with random ties and no learning.

    Args:
        env: Any Gymnasium env with a Discrete action space.
        features: The feature extractor, as for `approximate_q_learning`.
        weights: The weight of each feature key. A missing key has weight 0.
        num_episodes: The number of rollouts.
        seed: Seeds the tie-breaking and the env. If None, it is drawn from `np.random`.
        max_steps: Truncates each episode after this many steps.
        progress: Whether to show the progress of a long run on the terminal.

    Returns:
        The `score` and the last `info` of each episode.

    Raises:
        InvalidInputError: A ValueError, if an argument is invalid, `features` was made
            for another maze, or a reward or a Q-value is not finite.
    """
    num_episodes = validate_integer("num_episodes", num_episodes)
    max_steps = validate_integer("max_steps", max_steps, minimum=1)
    validate_feature_layout(env, features)
    random, env_seed = create_random_streams(seed)
    legal_actions = CurrentLegalActions(env)

    results = []
    for episode in track_progress(range(num_episodes), show=progress):
        observation, info = env.reset(seed=env_seed if episode == 0 else None)
        score = 0.0
        for _ in range(max_steps):
            action_features = extract_action_features(
                features, observation, legal_actions, info
            )
            if not action_features:  # no action is legal
                break
            greedy_actions = find_greedy_actions(weights, action_features)
            action = sample_uniform(greedy_actions, random)
            observation, reward, terminated, truncated, info = env.step(action)
            score += validate_reward(reward)
            if terminated or truncated:
                break
        results.append(EpisodeResult(score, info))
    return results


def extract_action_features(
    features: FeatureExtractor,
    observation: object,
    legal_actions: CurrentLegalActions,
    info: dict,
) -> ActionFeatures:
    """Return the feature vector of each legal action in the env's current state."""
    actions = legal_actions.list_actions(info)
    return {action: features(observation, action) for action in actions}


def find_greedy_actions(
    weights: FeatureVector, action_features: ActionFeatures
) -> list[int]:
    """Return all the actions that tie for the maximum Q-value."""
    greedy_actions = []
    max_q = -math.inf
    for action, vector in action_features.items():
        Q = q_value(weights, vector)
        if Q > max_q:
            max_q = Q
            greedy_actions = [action]
        elif Q == max_q:
            greedy_actions.append(action)
    return greedy_actions


def validate_reward(reward: SupportsFloat) -> float:
    """Return `reward` as a float, or raise InvalidInputError if it is not finite."""
    try:
        is_finite = math.isfinite(reward)
    except TypeError:  # the course's env returns None for an illegal action
        is_finite = False
    if not is_finite:
        raise InvalidInputError(
            f"env.step returned a reward that is not a finite number: {reward!r}"
        )
    return float(reward)


def validate_feature_layout(env: gym.Env, features: FeatureExtractor) -> None:
    """Reject Pacman features made for another layout, whose values would be wrong."""
    layout = getattr(features, "layout", None)
    if layout and layout != getattr(env.unwrapped, "layout", None):
        raise InvalidInputError(
            "features was made for another maze than env's: "
            "call pacman_features(env) again"
        )
