"""One call of a submission's q_learning: its arguments, steps and return value."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from mordor_lab.grading.checks.replay import (
    ALL_ACTIONS,
    ReplayResult,
    UpdateRule,
    replay_steps,
)
from mordor_lab.grading.errors import CheckFailure
from mordor_lab.grading.execution.client import SubmissionClient
from mordor_lab.grading.execution.protocol import (
    NonNumericValue,
    RecordedStep,
    TrainingArguments,
)
from mordor_lab.grading.reference_env import LegalActions, MordorEnv

TOLERANCE_ULPS = 1000  # rounding errors accumulate over a run's updates


class ReturnedValues(NamedTuple):
    """What q_learning returned, unvalidated: arrays, lists or NonNumericValue."""

    Q: Any
    policy: Any
    values: Any


@dataclass
class TrainingRun:
    """One recorded call. Q, policy and values raise CheckFailure if malformed."""

    env: MordorEnv
    arguments: TrainingArguments
    steps: Sequence[RecordedStep]
    result: Any
    error: str = ""  # why the call did not return
    seeds: Sequence[str] = ()  # those passed to env.reset

    def make_failure(self, message: str) -> CheckFailure:
        """Return a CheckFailure whose message also names this run's arguments."""
        gamma = self.arguments.gamma
        epsilon = self.arguments.epsilon
        return CheckFailure(f"{message} (at gamma {gamma:g}, epsilon {epsilon:g})")

    @cached_property
    def legal_actions(self) -> list[list[int]]:
        """The legal actions of each state."""
        return LegalActions(self.env).list_actions_by_state()

    @cached_property
    def illegal_steps(self) -> list[RecordedStep]:
        """The steps whose action was illegal in their state."""
        legal = self.legal_actions
        return [step for step in self.steps if step.action not in legal[step.state]]

    @cached_property
    def return_values(self) -> ReturnedValues:
        """The three parts of the result."""
        if not isinstance(self.result, list) or len(self.result) != 3:
            raise CheckFailure("q_learning must return Q, the policy and a list of V")
        return ReturnedValues(*self.result)

    @cached_property
    def Q(self) -> np.ndarray:
        """The submission's final Q."""
        shape = (len(self.legal_actions), len(ALL_ACTIONS))
        return convert_to_array("Q", self.return_values.Q, shape)

    @cached_property
    def policy(self) -> np.ndarray:
        """The submission's final policy."""
        shape = (len(self.legal_actions),)
        return convert_to_array("the policy", self.return_values.policy, shape)

    @cached_property
    def values(self) -> list[np.ndarray]:
        """The submission's V at each checkpoint."""
        if not np.iterable(self.return_values.values):
            raise CheckFailure("the checkpoint values must be returned as a list")
        shape = (len(self.legal_actions),)
        return [convert_to_array("each V", V, shape) for V in self.return_values.values]

    @cached_property
    def max_abs_reward(self) -> float:
        """The scale of the rewards, and so of the rounding errors."""
        return max(abs(step.reward) for step in self.steps)

    def compute_tolerance(self, *arrays: np.ndarray) -> float:
        """Return the absolute tolerance for the lowest precision among `arrays`."""
        is_float32 = any(array.dtype == np.float32 for array in arrays)
        machine_epsilon = np.finfo(np.float32 if is_float32 else np.float64).eps
        return float(TOLERANCE_ULPS * machine_epsilon * self.max_abs_reward)

    def replay(self, rule: UpdateRule) -> ReplayResult:
        """Replay this run's steps through `rule`."""
        return replay_steps(self.steps, self.legal_actions, self.arguments.gamma, rule)

    def find_mismatches(self, replay: ReplayResult) -> np.ndarray:
        """Return a [state, action] mask of where Q differs from the replay's."""
        tolerance = self.compute_tolerance(self.Q)
        expected_Q = np.array(replay.Q_tables[-1])
        differs = ~np.isclose(self.Q, expected_Q, rtol=0, atol=tolerance)
        # An illegal action that was never updated may hold 0, a negative or nan.
        is_illegal = np.array(self.env.masks) == 0
        is_sentinel = is_illegal & (expected_Q == 0) & ~(self.Q > tolerance)
        return differs & ~is_sentinel

    def matches_rule(self, rule: UpdateRule) -> bool:
        """Return whether replaying the steps through `rule` reproduces Q."""
        return not self.find_mismatches(self.replay(rule)).any()

    @cached_property
    def expected_replay(self) -> ReplayResult:
        """The correct update's replay, with whichever allowed V fits Q better."""
        all_actions_replay = self.replay(UpdateRule(max_over_all_actions=True))
        mismatch_count = self.find_mismatches(all_actions_replay).sum()
        if mismatch_count == 0:
            return all_actions_replay
        legal_actions_replay = self.replay(UpdateRule())
        if mismatch_count < self.find_mismatches(legal_actions_replay).sum():
            return all_actions_replay
        return legal_actions_replay

    def has_wrong_Q(self) -> bool:
        """Return whether Q differs from the result of the correct update."""
        return bool(self.find_mismatches(self.expected_replay).any())


def record_training_run(
    client: SubmissionClient, arguments: TrainingArguments
) -> TrainingRun:
    """Call the submission's q_learning once with `arguments`."""
    reply = client.call_q_learning(arguments)
    return TrainingRun(
        client.env, arguments, reply.steps, reply.result, reply.error, reply.seeds
    )


def convert_to_array(name: str, value: Any, shape: tuple[int, ...]) -> np.ndarray:
    """Validate the shape. A list is accepted, so it fails only "shapes and types"."""
    requirement = f"{name} must be a numpy array of numbers, of shape {shape}"
    if isinstance(value, NonNumericValue):
        raise CheckFailure(f"{requirement}, not of type {value.type_name}")
    actual = "a list with rows of unequal length, or with non-numeric items"
    with suppress(ValueError):  # rows of unequal length
        array = np.array(value)
        if array.dtype != object:
            if array.shape == shape:
                return array
            actual = f"shape {array.shape}"
    raise CheckFailure(
        f"{requirement}, not {actual}; "
        "return Q, the policy and the list of V, in that order"
    )
