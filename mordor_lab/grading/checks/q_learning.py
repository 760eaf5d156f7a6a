"""Five of the seven checks. Each raises a CheckFailure that says what is wrong."""

from collections import Counter
from itertools import groupby

import numpy as np

from mordor_lab.grading.checks.goal_probability import compute_goal_probability
from mordor_lab.grading.checks.replay import ACTION_NAMES, ALL_ACTIONS, compute_max_Q
from mordor_lab.grading.checks.training import TrainingRuns
from mordor_lab.grading.checks.training_run import TrainingRun
from mordor_lab.grading.errors import CheckFailure
from mordor_lab.grading.reference_env import WALL


def check_shapes_and_types(runs: TrainingRuns) -> None:
    """Check that Q, the policy and each V are arrays, and the policy's range.

    The policy may hold floats, as it does in the course's starter file.
    """
    for run in runs.get_completed():
        if run.Q.dtype.kind != "f":
            raise CheckFailure(f"Q must hold floats, not {run.Q.dtype}")
        checkpoints = run.arguments.checkpoints
        if len(run.values) != len(checkpoints):
            raise run.make_failure(
                f"returned {len(run.values)} V for checkpoints {checkpoints}, and "
                f"training ended in episode {run.steps[-1].episode}; store exactly one "
                "V at the end of each of those episodes, counting episodes from 1"
            )
        if not isinstance(run.return_values.values, list):
            raise CheckFailure("the checkpoint values must be returned as a list")
        outputs = {"Q": run.return_values.Q, "the policy": run.return_values.policy}
        for episode, V in zip(checkpoints, run.return_values.values, strict=True):
            outputs[f"the V for checkpoint {episode}"] = V
        for name, output in outputs.items():
            if not isinstance(output, np.ndarray):
                raise CheckFailure(f"{name} must be a numpy array")

        for state, action in enumerate(run.policy):
            if not run.legal_actions[state] and action != -1:
                raise CheckFailure(
                    f"policy[{state}] is {action:g}; it must be -1 where no action is "
                    "legal, as in terminal states and on walls"
                )
            if run.legal_actions[state] and action not in ALL_ACTIONS:
                raise run.make_failure(
                    f"policy[{state}] is {action:g}; it must be 0 to 3"
                )


def check_legal_actions(runs: TrainingRuns) -> None:
    """Check that env.step gets only legal actions, even in a run that then crashed."""
    for run in runs.recorded_runs:
        if run.illegal_steps:
            step = run.illegal_steps[0]
            if step.action in ALL_ACTIONS:
                action_name = ACTION_NAMES[int(step.action)]
                explanation = (
                    "which leaves the grid or hits a wall; either the action is not "
                    "checked, or your state is not updated to next_state"
                )
            else:
                action_name = str(step.action)
                explanation = "but the actions are 0 to 3"
            raise run.make_failure(
                f"episode {step.episode}: took action {action_name} "
                f"in state {step.state}, {explanation}"
            )
    if all(run.error for run in runs.recorded_runs):
        runs.raise_first_error()


def check_episodes_and_Q(runs: TrainingRuns) -> None:
    """Check that every run completes num_episodes episodes, with the replay's Q."""
    runs.raise_first_error()
    for run in runs.get_completed():
        for episode, steps in groupby(run.steps, key=lambda step: step.episode):
            final_state = list(steps)[-1].next_state
            if run.legal_actions[final_state]:
                raise run.make_failure(
                    f"episode {episode} was truncated in state {final_state}, "
                    "which is not terminal"
                )
        last_episode = run.steps[-1].episode
        if last_episode != run.arguments.num_episodes:
            raise run.make_failure(
                f"ran {last_episode} episodes, not {run.arguments.num_episodes}"
            )
    diagnosis = runs.diagnose_by_rerunning()
    if diagnosis is not None:
        raise CheckFailure(diagnosis.message)
    for run in runs.get_completed():
        check_seeded_once(run)


def check_seeded_once(run: TrainingRun) -> None:
    """Reject a repeated env seed: the grader ignores it, but a real env does not."""
    for seed, use_count in Counter(run.seeds).items():
        if use_count > run.arguments.num_episodes / 2 and run.env.slip_prob > 0:
            raise CheckFailure(
                f"env.reset(seed={seed}) started {use_count} episodes, so each "
                "would have the same slips; seed once, before the first episode"
            )


def check_checkpoints(runs: TrainingRuns) -> None:
    """Check that each V equals the replay's V at the end of that episode."""
    for run in runs.get_completed():
        checkpoints = run.arguments.checkpoints
        for episode, V in zip(checkpoints, run.values, strict=False):
            mismatch = describe_V_mismatch(run, V, episode)
            if mismatch:
                cause = diagnose_wrong_V(run)
                raise run.make_failure(f"checkpoint {episode} has {mismatch}: {cause}")
        if len(run.values) < len(checkpoints):
            first_missing = checkpoints[len(run.values)]
            raise run.make_failure(f"checkpoint {first_missing} is missing")


def describe_V_mismatch(run: TrainingRun, V: np.ndarray, episode: int) -> str:
    """Describe how `V` differs from the replay's after `episode`, or return ""."""
    Q_tables = run.expected_replay.Q_tables
    Q = Q_tables[min(episode, len(Q_tables) - 1)]
    all_actions_V = np.max(Q, axis=1)
    legal_actions_V = [
        compute_max_Q(Q[state], actions)
        for state, actions in enumerate(run.legal_actions)
    ]
    is_wall = np.array(run.env.cells) == WALL
    tolerance = run.compute_tolerance(run.Q, V)

    if (is_wall | np.isclose(V, all_actions_V, rtol=0, atol=tolerance)).all():
        return ""
    is_correct = is_wall | np.isclose(V, legal_actions_V, rtol=0, atol=tolerance)
    if is_correct.all():
        return ""
    state = np.flatnonzero(~is_correct)[0]
    expected = legal_actions_V[state]
    return f"V[{state}] = {V[state]:g}, but the recorded steps give {expected:g}"


def diagnose_wrong_V(run: TrainingRun) -> str:
    """Return the most likely cause of a wrong checkpoint."""
    if run.has_wrong_Q():
        return 'Q is wrong too, so start with "episodes and Q"'
    last_episode = run.arguments.num_episodes
    if not any(describe_V_mismatch(run, V, last_episode) for V in run.values):
        return "every checkpoint equals the final V; append copies"
    causes_by_offset = {
        1: "each V is stored one episode late",
        -1: "each V is stored one episode early",
    }
    snapshots = list(zip(run.arguments.checkpoints, run.values, strict=False))
    for offset, cause in causes_by_offset.items():
        if not any(
            describe_V_mismatch(run, V, episode + offset) for episode, V in snapshots
        ):
            return cause
    return (
        "V(s) is the maximum Q(s, a) at the end of that episode, "
        "and 0 in terminal states"
    )


def check_policy(runs: TrainingRuns) -> None:
    """Check that the policy is greedy in Q and, if Q is wrong, reaches Mount Doom."""
    completed_runs = runs.get_completed()
    for run in completed_runs:
        for state, action in enumerate(run.policy):
            is_nonterminal = bool(run.legal_actions[state])
            if is_nonterminal and action not in find_greedy_actions(run, state):
                raise run.make_failure(
                    f"policy[{state}] is {action:g}, "
                    f"which is not a greedy action in Q[{state}]"
                )

    # The attainable probability depends on the map, the slip and the sampled steps. So
    # the baseline is what the correct update learns from the same steps.
    longest_run = max(completed_runs, key=lambda run: run.arguments.num_episodes)
    if longest_run.has_wrong_Q():
        env = longest_run.env
        expected_Q = longest_run.expected_replay.Q_tables[-1]
        expected_policy = np.where(env.masks, expected_Q, -np.inf).argmax(axis=1)
        expected = compute_goal_probability(env, expected_policy)
        actual = compute_goal_probability(env, longest_run.policy)
        if actual < expected / 2:
            raise longest_run.make_failure(
                f"the policy reaches Mount Doom with probability {actual:.0%}, "
                f"where a correct Q would give {expected:.0%}"
            )


def find_greedy_actions(run: TrainingRun, state: int) -> list[int]:
    """Return the greedy actions. A plain argmax is allowed, so some may be illegal."""
    Q_row = run.Q[state]
    threshold = Q_row[run.legal_actions[state]].max() - run.compute_tolerance(run.Q)
    return np.flatnonzero(Q_row >= threshold).tolist()
