"""Load an env's transition model, `P[state][action]`, and its mask into a Model."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import gymnasium as gym
import numpy as np

from mordor_env import (
    InvalidInputError,
    TabularEnv,
    find_action_mask,
    find_wrapper_attribute,
)
from mordor_lab.planning.model import (
    END,
    ILLEGAL,
    PROBABILITY_TOLERANCE,
    Model,
    sum_reward_terms,
)
from mordor_lab.planning.step_overrides import validate_subclass, validate_wrappers

Table = Mapping | Sequence  # P[state][action]
TABLE_FORMAT = (
    "P[state][action] must be a list of (probability, next_state, reward, terminated), "
    "with states and actions as integers from 0, as in Gymnasium's toy text envs"
)


class TransitionColumns(NamedTuple):
    """The contents of P, with one entry per transition in every column."""

    state: np.ndarray
    action: np.ndarray
    position: np.ndarray  # in P[state][action]
    probability: np.ndarray
    successor: np.ndarray
    reward: np.ndarray
    terminated: np.ndarray


def load_model(env: gym.Env | Table) -> Model:
    """Return the model in P, or in `env.P` less the actions that its mask forbids."""
    if isinstance(env, Mapping | Sequence | np.ndarray):
        return parse_table(env)

    P, wrappers = find_wrapper_attribute(env, "P")
    if P is None:
        raise InvalidInputError(f"env has no model, env.P. {TABLE_FORMAT}")
    validate_wrappers(wrappers)
    validate_subclass(wrappers[-1].env if wrappers else env)  # the layer that has P
    action_mask = find_action_mask(env)
    model = parse_table(P)

    if action_mask is None:
        return model
    if model is getattr(P, "model", None) and is_built_in_mask(action_mask):
        return model  # that mask comes from the model, and is slow to call per state
    masks = [action_mask(state) for state in range(model.num_states)]
    is_allowed = np.array(masks, dtype=bool).T
    return replace(model, rewards=np.where(is_allowed, model.rewards, ILLEGAL))


def is_built_in_mask(action_mask: Callable | None) -> bool:
    """Return whether this is TabularEnv's own method, and not an override."""
    return getattr(action_mask, "__func__", None) is TabularEnv.action_mask


def parse_table(P: Table | np.ndarray) -> Model:
    """Convert P to arrays, and validate it."""
    model = getattr(P, "model", None)
    if isinstance(model, Model):  # a GridWorld's P is a view of its model
        return model

    try:
        columns = flatten_table(P)
    except (TypeError, ValueError) as error:
        raise InvalidInputError(TABLE_FORMAT) from error
    validate_columns(columns, num_states=len(P))
    action = columns.action.astype(int)
    position = columns.position.astype(int)
    state = columns.state.astype(int)

    # Shorter lists of transitions are padded with transitions of probability 0.
    shape = (action.max() + 1, position.max() + 1, len(P))
    successors = np.zeros(shape, dtype=np.intp)
    probabilities = np.zeros(shape)
    rewards = np.zeros(shape)
    successors[action, position, state] = columns.successor
    probabilities[action, position, state] = columns.probability
    rewards[action, position, state] = columns.reward

    legal = np.any(probabilities, axis=1)  # an action that P omits is illegal
    validate_probabilities(probabilities, legal)
    expected_rewards = sum_reward_terms(probabilities * rewards, axis=1)
    return Model(successors, probabilities, np.where(legal, expected_rewards, ILLEGAL))


def flatten_table(P: Table | np.ndarray) -> TransitionColumns:
    """Return every transition in P, with END as the successor where it terminates."""
    rows = []
    for state, actions in iterate_items(P):
        for action, transitions in iterate_items(actions):
            for position, transition in enumerate(transitions):
                probability, next_state, reward, done = transition
                successor = END if done else next_state
                row = (state, action, position, probability, successor, reward, done)
                rows.append(row)
    table = np.array(rows, dtype=float).reshape(-1, len(TransitionColumns._fields))
    return TransitionColumns(*table.T)


def iterate_items(table: Table | np.ndarray) -> Iterable[tuple[int, Table]]:
    """Return the (index, item) pairs of one level of P: a dictionary or a list."""
    if isinstance(table, Mapping):
        return table.items()
    return enumerate(table)


def validate_columns(columns: TransitionColumns, num_states: int) -> None:
    """Raise if P is empty, has a number that is not finite, or an invalid index."""
    is_action = (columns.action >= 0) & (columns.action % 1 == 0)
    if len(is_action) == 0 or not is_action.all():
        raise InvalidInputError(TABLE_FORMAT)

    is_valid = np.isin(columns.state, range(num_states))
    is_valid &= np.isin(columns.successor, range(num_states)) | (
        columns.terminated != 0
    )
    for column in columns:
        is_valid &= np.isfinite(column)
    if not is_valid.all():
        state, action, _, *numbers = [column[is_valid.argmin()] for column in columns]
        raise InvalidInputError(
            f"P must hold finite numbers, and states from 0 to {num_states - 1}, but "
            f"P[{state:g}][{action:g}] has {np.array(numbers).tolist()}"
        )


def validate_probabilities(probabilities: np.ndarray, legal: np.ndarray) -> None:
    """Raise if a legal action's transition probabilities are not a distribution."""
    has_wrong_sum = abs(probabilities.sum(axis=1) - 1) > PROBABILITY_TOLERANCE
    has_negative = (probabilities < 0).any(axis=1)
    is_invalid = legal & (has_wrong_sum | has_negative)
    if is_invalid.any():
        action, state = np.argwhere(is_invalid)[0]
        raise InvalidInputError(
            f"the probabilities in P[{state}][{action}] must sum to 1, "
            f"with none negative, not {probabilities[action, :, state].tolist()}"
        )
