"""The exact probability that a policy reaches Mount Doom."""

from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike

from mordor_lab.grading.reference_env import InvalidInputError

HORIZON = 2**40  # effectively infinite, and only 40 matrix squarings


def compute_goal_probability(env: gym.Env, policy: ArrayLike) -> float:
    """Compute the exact probability that a policy reaches Mount Doom from the start.

    Args:
        env: A MordorEnv, whose `P` gives the transition probabilities. Any wrappers
            around it are ignored.
        policy: One action for each state. The agent stays in a state where that
            action is illegal or -1.

    Returns:
        The probability, from 0 to 1.

    Raises:
        ValueError: If `env` is not a MordorEnv, or `policy` has the wrong shape.
    """
    # The grader has its own MordorEnv class, so isinstance would reject the user's.
    mordor: Any = getattr(env, "unwrapped", env)
    if not hasattr(mordor, "slip_prob"):
        raise InvalidInputError(f"env must be a MordorEnv, not {type(mordor).__name__}")
    policy = np.asarray(policy)
    if policy.shape != (len(mordor.P),):
        raise InvalidInputError(
            f"policy needs one action for each of the {len(mordor.P)} states, "
            f"not shape {policy.shape}"
        )

    transition_matrix = np.zeros((len(policy), len(policy)))  # [state, next_state]
    for state, action in enumerate(policy):
        if action in mordor.P[state]:
            for probability, next_state, _, _ in mordor.P[state][action]:
                transition_matrix[state, next_state] += probability
        else:
            transition_matrix[state, state] = 1
    limit_matrix = np.linalg.matrix_power(transition_matrix, HORIZON)
    final_distribution = limit_matrix[mordor.start]
    is_goal = np.array(mordor.cells) == "Doom"
    return float(final_distribution @ is_goal)
