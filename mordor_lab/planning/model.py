"""A transition model as arrays, so that numpy can process all states at once.

The state is the last axis of every array, because numpy is fastest along that axis.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

# The successor of a transition that terminates the episode. Every V in the planner has
# one extra entry, always 0, so V[END] is that 0 and V[:END] holds the states' values.
END = -1
ILLEGAL = -np.inf  # the reward of an illegal action, so that no maximum selects it
PROBABILITY_TOLERANCE = 1e-6  # how far a sum of probabilities may be from 1
CANCELLATION_RTOL = 1e-14  # relative to the terms of a sum


@dataclass(eq=False)
class Model:
    """A finite MDP in which each state-action pair has a few transitions."""

    successors: np.ndarray  # the next states, or END, by [action, transition, state]
    probabilities: np.ndarray  # by [action, transition, state]
    rewards: np.ndarray  # the expected rewards, or ILLEGAL, by [action, state]

    @property
    def num_states(self) -> int:
        return self.rewards.shape[-1]

    @cached_property
    def legal(self) -> np.ndarray:
        """By [action, state]: whether the action is legal."""
        return self.rewards > ILLEGAL

    @cached_property
    def is_nonterminal(self) -> np.ndarray:
        """By state: whether it has a legal action."""
        return np.any(self.legal, axis=0)

    def compute_expectation(self, per_successor: np.ndarray) -> np.ndarray:
        """Return the expectation of one number per successor, by [action, state]."""
        # This is (probabilities * per_successor).sum(axis=1), with no large temporary.
        return np.einsum("ats,ats->as", self.probabilities, per_successor)

    def select(self, actions: np.ndarray, states: np.ndarray) -> Model:
        """Return the submodel of these actions and states."""
        return Model(
            successors=self.successors.take(states, axis=-1)[actions],
            probabilities=self.probabilities.take(states, axis=-1)[actions],
            rewards=self.rewards.take(states, axis=-1)[actions],
        )

    def broadcast(self) -> Model:
        """Return the model by [action, transition, state], which a GridModel is not."""
        return self


@dataclass(eq=False)
class GridModel(Model):
    """A grid's model, in smaller arrays that are faster to sweep.

    A transition is a direction. Its successor does not depend on the action, and its
    probability does not depend on the state. So `successors` is by [direction, state],
    and `probabilities` by [action, direction].
    """

    def compute_expectation(self, per_successor: np.ndarray) -> np.ndarray:
        return self.probabilities.dot(per_successor)

    def select(self, actions: np.ndarray, states: np.ndarray) -> Model:
        return GridModel(
            successors=self.successors.take(states, axis=-1),
            probabilities=self.probabilities[actions],
            rewards=self.rewards.take(states, axis=-1)[actions],
        )

    def broadcast(self) -> Model:
        # Broadcasting repeats an array along its missing axis, with no copy.
        successors, probabilities = np.broadcast_arrays(
            self.successors[np.newaxis, :, :], self.probabilities[:, :, np.newaxis]
        )
        return Model(successors, probabilities, self.rewards)


def sum_reward_terms(terms: np.ndarray, axis: int) -> np.ndarray:
    """Sum probability × reward. Terms that cancel give exactly 0.

    At γ = 1, a fair bet's rounding error would otherwise accumulate without bound.
    """
    total = terms.sum(axis)
    is_rounding_error = abs(total) < CANCELLATION_RTOL * abs(terms).sum(axis)
    return np.where(is_rounding_error, 0.0, total)
