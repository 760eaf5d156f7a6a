"""Explain a wrong Q: find the first wrong update, show its terms, and name the bug."""

from collections import Counter
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from mordor_lab.grading.checks.replay import (
    ACTION_NAMES,
    QUpdate,
    UpdateRule,
    list_common_bugs,
)
from mordor_lab.grading.checks.training_run import TrainingRun, record_training_run
from mordor_lab.grading.errors import CheckFailure
from mordor_lab.grading.execution.client import SubmissionClient
from mordor_lab.grading.execution.protocol import RecordedStep
from mordor_lab.grading.reference_env import get_legal_actions

LINEAR_SEARCH_EPISODES = 10  # most bugs appear by this episode; after it, bisect
LEAKED_STATE_MESSAGE = (
    "Q is wrong, but correct if this call is the first, so state may persist from an "
    "earlier call; create Q and num_updates inside q_learning"
)


class Diagnosis(NamedTuple):
    """The feedback for a wrong Q."""

    message: str
    rule: UpdateRule | None  # the common bug that reproduces every run, if any


class ShortestFailingRun(NamedTuple):
    """The shortest run that was found to return a wrong Q."""

    run: TrainingRun
    is_minimal: bool  # whether Q was verified to be correct one episode earlier


class UpdateAmbiguity(NamedTuple):
    """A sort key: reasons why an error may precede a pair's last update, by weight."""

    next_state_is_wrong: bool  # the error may have propagated through V(s')
    update_count: int  # of this state-action pair, in the last episode
    update_index: int  # among all updates


def diagnose_wrong_Q(client: SubmissionClient, runs: list[TrainingRun]) -> Diagnosis:
    """Rerun the submission to locate its bug. One of `runs` must have a wrong Q."""
    failing_run = next(run for run in runs if run.has_wrong_Q())
    rerun = reload_and_train(client, failing_run, failing_run.arguments.num_episodes)
    if rerun is None:
        shortest = ShortestFailingRun(failing_run, is_minimal=False)
    elif rerun.has_wrong_Q():
        shortest = find_shortest_failing_run(client, rerun)
    else:
        return Diagnosis(str(failing_run.make_failure(LEAKED_STATE_MESSAGE)), None)

    message = str(failing_run.make_failure(describe_wrong_update(shortest)))
    for rule in list_common_bugs():
        # The shortest run is first, because it rejects most rules cheaply.
        if all(run.matches_rule(rule) for run in [shortest.run, *runs]):
            return Diagnosis(f"{rule.bug_description}: {message}", rule)
    return Diagnosis(message, None)


def find_shortest_failing_run(
    client: SubmissionClient, failing_run: TrainingRun
) -> ShortestFailingRun:
    """Search for the fewest episodes that give a wrong Q, within one call's timeout."""
    cpu_deadline = client.cpu_seconds + client.limits.cpu
    lower_bound = 0  # the most episodes that did not give a wrong Q
    upper_bound = failing_run.arguments.num_episodes  # the fewest that did
    max_correct_episodes = 0  # the most that gave a correct Q
    while lower_bound + 1 < upper_bound and client.cpu_seconds < cpu_deadline:
        if lower_bound < LINEAR_SEARCH_EPISODES:
            num_episodes = lower_bound + 1
        else:
            num_episodes = (lower_bound + upper_bound) // 2
        run = reload_and_train(client, failing_run, num_episodes)
        if run is None:  # inconclusive, so try longer runs
            lower_bound = num_episodes
        elif run.has_wrong_Q():
            failing_run = run
            upper_bound = num_episodes
        else:
            lower_bound = num_episodes
            max_correct_episodes = num_episodes
    is_minimal = max_correct_episodes == upper_bound - 1
    return ShortestFailingRun(failing_run, is_minimal)


def reload_and_train(
    client: SubmissionClient, run: TrainingRun, num_episodes: int
) -> TrainingRun | None:
    """Repeat `run` for `num_episodes` in a new module. Return None if it gives no Q.

    The seeds are the same, so each such run is a prefix of any longer one.
    """
    arguments = run.arguments._replace(
        num_episodes=num_episodes, checkpoints=[num_episodes]
    )
    with suppress(CheckFailure):
        client.load_module()
        rerun = record_training_run(client, arguments)
        if not rerun.error and rerun.Q.size:  # a malformed Q raises CheckFailure
            return rerun
    return None


def describe_wrong_update(shortest: ShortestFailingRun) -> str:
    """Describe the least ambiguous wrong update. Only the final Q is observable."""
    run = shortest.run
    last_episode = run.steps[-1].episode
    replay = run.get_expected_replay()
    is_wrong = run.find_mismatches(replay)
    last_updates: dict[tuple, QUpdate] = {}  # by state-action pair
    last_episode_counts: Counter = Counter()  # likewise
    for update in replay.updates:
        pair = (update.step.state, update.step.action)
        last_updates[pair] = update
        if update.step.episode == last_episode:
            last_episode_counts[pair] += 1

    wrong_pairs = [tuple(pair) for pair in np.argwhere(is_wrong).tolist()]
    for state, action in wrong_pairs:
        if (state, action) not in last_updates:
            return (
                f"after episode {last_episode}, Q[{state}, {ACTION_NAMES[action]}] "
                f"is {run.Q[state, action]:g}, but that action was never taken, "
                "so it should still be 0"
            )

    def measure_ambiguity(pair: tuple) -> UpdateAmbiguity:
        update = last_updates[pair]
        next_state_is_wrong = is_wrong[update.step.next_state].any()
        index = replay.updates.index(update)
        return UpdateAmbiguity(next_state_is_wrong, last_episode_counts[pair], index)

    clearest_pair = min(wrong_pairs, key=measure_ambiguity)
    message = format_update(run, last_updates[clearest_pair])
    ambiguity = measure_ambiguity(clearest_pair)
    if not shortest.is_minimal:
        message += "; the error may have begun in an earlier episode"
    elif ambiguity.next_state_is_wrong or ambiguity.update_count > 1:
        message += "; the error may have begun at an earlier update of that episode"
    return message


def format_update(run: TrainingRun, update: QUpdate) -> str:
    """Format the update rule with this step's numbers, and the submission's result."""
    episode, state, action, reward, next_state = update.step
    action = int(action)
    gamma = run.arguments.gamma
    update_number = round(1 / update.eta)
    eta = "1" if update_number == 1 else f"1/{update_number}"
    action_name = ACTION_NAMES[action]
    next_value = f"{update.next_state_value:g}"
    expected, actual = format_distinct_floats(update.new_Q, run.Q[state, action])

    verb = "slipped" if is_slip(update.step) else "led"
    transition = f"{action_name} from state {state} {verb} to state {next_state}"
    entry = f"update {update_number} of Q[{state}, {action_name}]"
    inputs = f"r = {reward:g}, eta = {eta}, gamma = {gamma:g}"
    inputs += f" and V({next_state}) = {next_value}"
    old_term = f"(1 - {eta}) * {update.Q_row[action]:g}"
    target = f"({reward:g} + {gamma:g} * {next_value})"
    return (
        f"in episode {episode}, {transition}, for {entry}. With {inputs}, "
        f"it should be {old_term} + {eta} * {target} = {expected}, but it is {actual}"
    )


def is_slip(step: RecordedStep) -> bool:
    """Return whether the next state is the destination of a different action."""
    other_destinations = get_legal_actions(step.state)
    other_destinations.pop(int(step.action), None)
    return step.next_state in other_destinations.values()


def format_distinct_floats(expected: float, actual: float) -> tuple[str, str]:
    """Format two numbers with 6 significant digits, or 15 if they would look equal."""
    if f"{expected:g}" != f"{actual:g}":
        return f"{expected:g}", f"{actual:g}"
    return f"{expected:.15g}", f"{actual:.15g}"
