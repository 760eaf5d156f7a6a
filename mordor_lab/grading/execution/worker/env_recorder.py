"""Redirect a submission's env to the seeded reference env, and record every step."""

import random
from typing import Any

import numpy as np

from mordor_lab.grading.errors import CheckFailure, InternalGraderError
from mordor_lab.grading.execution.protocol import RecordedStep
from mordor_lab.grading.reference_env import (
    TERMINALS,
    LegalActions,
    MordorEnv,
    is_matrix_mdp,
    is_number,
)

# On some maps a correct agent never terminates, especially at ε = 0. So this step of an
# episode always leads to a terminal state. The update rule applies to it as usual.
MAX_EPISODE_STEPS = 100
ENV_SEED = 25_033_019  # unlikely to equal a seed that a student gives the agent
ORIGINAL_SEED_METHOD = random.Random.seed

StepResult = tuple[int, float, bool, bool, dict]  # as gym.Env.step returns it


class EnvRecorder:
    """Serves a submission's env.reset and env.step from `reference_env`."""

    def __init__(self, reference_env: MordorEnv) -> None:
        self.reference_env = reference_env
        self.legal_actions = LegalActions(reference_env).list_actions_by_state()
        is_terminal = [cell in TERMINALS for cell in reference_env.cells]
        self.terminal_state = is_terminal.index(True)
        self.steps: list[RecordedStep] = []
        self.seeds: dict[int, str] = {}  # the seeds passed to reset, by episode

    def patch_env(self, env: Any, num_episodes: int) -> None:
        """Replace reset and step on the object itself, as it may have other names."""
        self.max_episodes = 2 * num_episodes + 1
        self.episode = 1
        self.episode_step_count = 0
        self.reference_env.reset(seed=ENV_SEED)
        self.submission_env = getattr(env, "unwrapped", env)
        self.submission_env.reset = self.reset
        self.submission_env.step = self.step
        self.is_matrix_mdp = is_matrix_mdp(self.submission_env)
        self.set_state(self.reference_env.start)

    def set_state(self, state: int) -> None:
        """Set the current state, also for a submission that reads env.state."""
        self.state = state
        self.submission_env.state = state

    def reset(self, seed: Any = None, options: Any = None) -> tuple[int, dict]:
        """Start an episode. `seed` is recorded, but not used."""
        if self.episode_step_count:  # a reset with no step is not an episode
            self.episode += 1
            self.episode_step_count = 0
        if seed is not None and not self.is_matrix_mdp:  # MatrixMDP ignores the seed
            self.seeds[self.episode] = f"{seed!s:.30}"
        state, info = self.reference_env.reset()
        self.set_state(state)
        return state, info

    def step(self, action: Any) -> StepResult:
        """Record a step, or raise CheckFailure if the submission should have ended."""
        if not self.legal_actions[self.state]:
            raise CheckFailure(
                "env.step was called after the episode terminated, with no env.reset"
            )
        if self.episode > self.max_episodes:
            raise CheckFailure("ran more than twice num_episodes episodes")
        action = normalize_action(action)
        try:
            return self.record_step(action)
        except (MemoryError, RecursionError):  # the submission exhausted the resource
            raise
        except Exception as error:
            raise InternalGraderError from error

    def record_step(self, action: int | str) -> StepResult:
        """Step the reference env, and append the transition to `steps`."""
        legal_actions = self.legal_actions[self.state]
        if isinstance(action, int) and action in legal_actions:
            executed_action = action
        else:  # substitute a legal action, so that the other checks can still run
            executed_action = legal_actions[len(self.steps) % len(legal_actions)]
        transition = self.reference_env.step(executed_action)
        next_state, reward, terminated, _, info = transition

        self.episode_step_count += 1
        # Force termination with no reward on exactly this step, because a submission
        # may itself truncate episodes at MAX_EPISODE_STEPS.
        if self.episode_step_count == MAX_EPISODE_STEPS and not terminated:
            next_state = self.terminal_state
            reward = 0.0
            terminated = True
            info = {"action_mask": self.reference_env.action_mask(next_state)}

        step = RecordedStep(self.episode, self.state, action, reward, next_state)
        self.steps.append(step)
        self.set_state(next_state)
        truncated = terminated and self.is_matrix_mdp  # MatrixMDP sets both flags
        return next_state, reward, terminated, truncated, info


def normalize_action(action: Any) -> int | str:
    """Convert an integral value of any type to int, and anything else to its repr."""
    if isinstance(action, np.ndarray) and action.size == 1:
        action = action.item()
    if is_number(action) and float(action).is_integer():
        return int(action)
    return f"{action!r:.30}"


def seed_all_generators() -> None:
    """Seed the global generators, and any that is later created without a seed."""
    seed_source = random.Random(0)

    def seed_generator(
        generator: random.Random, a: Any = None, version: int = 2
    ) -> None:
        if a is None:
            a = seed_source.getrandbits(64)
        ORIGINAL_SEED_METHOD(generator, a, version)

    # random.Random() and np.random.default_rng() get their entropy from these.
    random.Random.seed = seed_generator  # type: ignore[method-assign, assignment]
    random.seed = random._inst.seed
    np.random.bit_generator.randbits = seed_source.getrandbits  # type: ignore[attr-defined]
    random.seed()
    np.random.seed(seed_source.getrandbits(32))  # seed() would not reset its state
