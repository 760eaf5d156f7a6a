"""Reduce policy evaluation to value iteration, on a model with a single action.

That action is to follow the policy. With no choice left, the model's optimal values are
the policy's values.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from mordor_env import InvalidInputError
from mordor_lab.planning.graph import compute_target_distances
from mordor_lab.planning.model import (
    END,
    ILLEGAL,
    PROBABILITY_TOLERANCE,
    GridModel,
    Model,
    sum_reward_terms,
)
from mordor_lab.planning.undiscounted import UnboundedValuesError, sweep_until_converged


def parse_policy(model: Model, policy: ArrayLike) -> np.ndarray:
    """Return the probability that `policy` takes each action, by [action, state]."""
    policy = np.asarray(policy)
    num_actions, num_states = model.legal.shape
    if policy.shape == (num_states, num_actions):
        probabilities = policy.astype(float).T
    elif policy.shape == (num_states,):
        actions = np.arange(num_actions)
        probabilities = actions[:, np.newaxis] == policy.astype(float)
    else:
        raise InvalidInputError(
            f"policy needs shape {(num_states,)} or {(num_states, num_actions)}, "
            f"not {policy.shape}"
        )

    # Entries such as q_learning's -1 are ignored where the episode is already over.
    is_active = ~find_terminal_states(model)
    probabilities = np.where(is_active, probabilities, 0)

    has_illegal_action = ((probabilities > 0) & ~model.legal).any(axis=0)
    if has_illegal_action.any():
        state = has_illegal_action.argmax()
        legal_actions = np.flatnonzero(model.legal[:, state]).tolist()
        raise InvalidInputError(
            f"policy[{state}] is {policy[state]}, but only actions {legal_actions} are "
            f"legal in state {state}. If the env's action_mask forbids the others, "
            "pass env.unwrapped.P in place of env to ignore that mask"
        )

    is_distribution = (probabilities >= 0).all(axis=0)
    is_distribution &= abs(probabilities.sum(axis=0) - 1) < PROBABILITY_TOLERANCE
    is_invalid = is_active & ~is_distribution
    if is_invalid.any():
        state = is_invalid.argmax()
        raise InvalidInputError(
            f"policy[{state}] is {policy[state]}, but must be an action from 0 to "
            f"{num_actions - 1}, or probabilities that sum to 1, with none negative"
        )
    return probabilities


def find_terminal_states(model: Model) -> np.ndarray:
    """Return, by state, whether every legal action terminates with reward 0.

    That is how a P with no mask, such as FrozenLake's, represents a terminal state.
    """
    is_continuing = (model.successors != END).astype(float)
    may_continue = model.compute_expectation(is_continuing) > 0
    has_effect = model.legal & (may_continue | (model.rewards != 0))
    return ~has_effect.any(axis=0)


def build_policy_model(model: Model, action_probabilities: np.ndarray) -> Model:
    """Return the model whose one action samples from `action_probabilities`."""
    # By [action, transition, state].
    weights = action_probabilities[:, np.newaxis, :]
    probabilities = weights * model.broadcast().probabilities
    # A grid's actions share four successors, so sum them into [direction, state].
    if isinstance(model, GridModel):
        probabilities = probabilities.sum(axis=0)

    legal_rewards = np.where(model.legal, model.rewards, 0)
    rewards = sum_reward_terms(action_probabilities * legal_rewards, axis=0)
    rewards[~model.is_nonterminal] = ILLEGAL

    # The transitions of all the actions become the transitions of the single action.
    shape = (1, -1, model.num_states)
    return Model(
        successors=model.successors.reshape(shape),
        probabilities=probabilities.reshape(shape),
        rewards=rewards[np.newaxis, :],
    )


def evaluate_undiscounted(policy_model: Model) -> np.ndarray:
    """Return the policy's values at γ = 1, with ±inf where its return diverges.

    A state diverges if it can reach a closed set that does. No other state depends on
    it, so the sweeps can start again without it.
    """
    limits = np.zeros(policy_model.num_states)  # ±inf where known to diverge
    while True:
        rewards = np.where(limits == 0, policy_model.rewards, ILLEGAL)
        finite_model = replace(policy_model, rewards=rewards)
        try:
            return sweep_until_converged(finite_model).V[:END] + limits
        except UnboundedValuesError as error:
            is_divergent = find_ancestors(policy_model, error.closed_set)
            is_undefined = is_divergent & (limits == -error.limit)
            limits[is_divergent] = error.limit
        if is_undefined.any():
            raise InvalidInputError(
                f"the value of state {is_undefined.argmax()} is undefined at gamma = "
                "1: its return may diverge to +inf or to -inf; use a lower gamma"
            )


def find_ancestors(policy_model: Model, is_target: np.ndarray) -> np.ndarray:
    """Return, by state, whether it is a target or may reach one."""
    # Remove the transitions to END, which the search would count as a target.
    is_terminating = policy_model.successors == END
    probabilities = np.where(is_terminating, 0, policy_model.probabilities)
    graph = replace(policy_model, probabilities=probabilities)
    distances = compute_target_distances(graph, graph.legal, np.append(is_target, True))
    return distances[:END] <= graph.num_states
