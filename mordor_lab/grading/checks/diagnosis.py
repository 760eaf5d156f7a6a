"""Explain a wrong Q: find the first wrong update, show its terms, and name the bug."""

import math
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

    for rule in list_common_bugs():
        # The shortest run is first, because it rejects most rules cheaply.
        if all(run.matches_rule(rule) for run in [shortest.run, *runs]):
            message = describe_known_bug(shortest.run, rule)
            return Diagnosis(str(failing_run.make_failure(message)), rule)
    message = describe_unknown_bug(shortest)
    return Diagnosis(str(failing_run.make_failure(message)), None)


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

    The seeds are the same, so a run is a prefix of a longer one, unless the
    submission's choices depend on `num_episodes`.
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


def describe_known_bug(run: TrainingRun, rule: UpdateRule) -> str:
    """Name the bug `rule`, and quote the first update whose result it changes."""
    correct_rule = UpdateRule(max_over_all_actions=rule.max_over_all_actions)
    expected_updates = run.replay(correct_rule).updates
    for expected, actual in zip(
        expected_updates, run.replay(rule).updates, strict=True
    ):
        if not math.isclose(expected.new_Q, actual.new_Q):
            break
    return f"{rule.bug_description}: {format_updates(run, [expected], actual.new_Q)}"


def describe_unknown_bug(shortest: ShortestFailingRun) -> str:
    """Quote the last episode's updates of a wrong entry. Only the final Q is known."""
    run = shortest.run
    episode = run.steps[-1].episode
    replay = run.expected_replay
    episode_updates = [each for each in replay.updates if each.step.episode == episode]
    updates_by_pair: dict[tuple, list[QUpdate]] = {}  # of the wrong entries only
    for state, action in np.argwhere(run.find_mismatches(replay)).tolist():
        updates_by_pair[state, action] = []
    for update in episode_updates:
        updates_by_pair.get((update.step.state, update.step.action), []).append(update)

    for (state, action), updates in updates_by_pair.items():
        if not updates:
            expected_Q = replay.Q_tables[-1][state][action]
            expected, actual = format_distinct_floats(expected_Q, run.Q[state, action])
            return (
                f"after episode {episode}, Q[{state}, {ACTION_NAMES[action]}] is "
                f"{actual}, but the recorded steps give {expected}; that action was "
                "never taken in that episode"
            )

    # A minimal run began the episode with a correct Q. So an entry's only update had
    # correct inputs, unless an earlier step had updated the next state's row.
    updated_states = set()
    for update in episode_updates:
        pair = (update.step.state, int(update.step.action))
        is_only_update = len(updates_by_pair.get(pair, [])) == 1
        is_V_correct = update.step.next_state not in updated_states
        if shortest.is_minimal and is_only_update and is_V_correct:
            return format_updates(run, [update], run.Q[pair])
        updated_states.add(update.step.state)

    pair = min(updates_by_pair, key=lambda pair: len(updates_by_pair[pair]))
    message = format_updates(run, updates_by_pair[pair], run.Q[pair])
    if shortest.is_minimal:
        return f"{message}; the error is in a quoted update, or in the V that it uses"
    return f"{message}; the error may have begun in an earlier episode"


def format_updates(run: TrainingRun, updates: list[QUpdate], actual_Q: float) -> str:
    """Format successive updates of one entry, and the submission's result."""
    *earlier, last = updates
    expected, actual = format_distinct_floats(last.new_Q, actual_Q)
    formulas = [f"{format_update(run, each)} = {each.new_Q:g}" for each in earlier]
    formulas.append(f"{format_update(run, last)} = {expected}, but it is {actual}")
    return f"in episode {last.step.episode}, " + ". Then ".join(formulas)


def format_update(run: TrainingRun, update: QUpdate) -> str:
    """Format a step, and the right side of the update rule with its numbers."""
    _, state, action, reward, next_state = update.step
    action = int(action)
    gamma = run.arguments.gamma
    update_number = round(1 / update.eta)
    eta = "1" if update_number == 1 else f"1/{update_number}"
    action_name = ACTION_NAMES[action]
    next_value = f"{update.next_state_value:g}"

    verb = "slipped" if is_slip(update.step) else "led"
    transition = f"{action_name} from state {state} {verb} to state {next_state}"
    entry = f"update {update_number} of Q[{state}, {action_name}]"
    inputs = f"r = {reward:g}, eta = {eta}, gamma = {gamma:g}"
    inputs += f" and V({next_state}) = {next_value}"
    old_term = f"(1 - {eta}) * {update.Q_row[action]:g}"
    target = f"({reward:g} + {gamma:g} * {next_value})"
    formula = f"{old_term} + {eta} * {target}"
    return f"{transition}, for {entry}. With {inputs}, it should be {formula}"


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
