"""Replay recorded steps through the Q-learning update, or through a common bug."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

from mordor_lab.grading.execution.protocol import RecordedStep
from mordor_lab.grading.reference_env import DIRECTIONS

ALL_ACTIONS = list(DIRECTIONS)
ACTION_NAMES = ("up", "down", "left", "right")
QTable = list[list[float]]  # indexed by [state][action]


class UpdateRule(NamedTuple):
    """A variant of the Q-learning update. The defaults give the assignment's."""

    bug_description: str = ""  # the feedback for a submission that follows this rule
    max_over_all_actions: bool = False  # allowed: V includes illegal actions' zeros
    count_by: Literal["pair", "state", "episode"] = "pair"  # in η = 1 / (1 + count)
    counts_before_update: bool = False  # the count includes the current update
    bootstraps_from_state: bool = False  # the target uses V(s), not V(s')
    eta: float | None = None  # a constant learning rate
    gamma: float | None = None  # a discount factor that overrides the argument


class QUpdate(NamedTuple):
    """The terms of one step's update."""

    step: RecordedStep
    Q_row: list[float]  # Q[state] before the update
    eta: float
    next_state_value: float
    new_Q: float


class ReplayResult(NamedTuple):
    """Every update of a run, and Q after 0, 1, 2... episodes."""

    updates: list[QUpdate]
    Q_tables: list[QTable]


def replay_steps(
    steps: Sequence[RecordedStep],
    legal_actions: list[list[int]],
    gamma: float,
    rule: UpdateRule,
) -> ReplayResult:
    """Apply `rule` to each of `steps`, starting from Q = 0."""
    Q = [[0.0] * len(ALL_ACTIONS) for _ in legal_actions]
    update_counts: Counter = Counter()
    updates = []
    Q_tables: list[QTable] = []
    if rule.gamma is not None:
        gamma = rule.gamma

    for step in steps:
        episode, state, action, reward, next_state = step
        if episode > len(Q_tables):
            Q_tables.append(Q.copy())
        if not isinstance(action, int) or action not in ALL_ACTIONS:
            continue  # Q has no entry for it

        key = state if rule.count_by == "state" else (state, action)
        count = episode - 1 if rule.count_by == "episode" else update_counts[key]
        update_counts[key] += 1
        if rule.counts_before_update:
            count += 1
        eta = rule.eta or 1 / (1 + count)

        target_state = state if rule.bootstraps_from_state else next_state
        if rule.max_over_all_actions:
            target_actions = ALL_ACTIONS
        else:
            target_actions = legal_actions[target_state]
        next_state_value = compute_max_Q(Q[target_state], target_actions)

        Q_row = Q[state]
        new_Q = (1 - eta) * Q_row[action] + eta * (reward + gamma * next_state_value)
        Q[state] = Q_row.copy()  # copy on write, as earlier results share the row
        Q[state][action] = new_Q
        updates.append(QUpdate(step, Q_row, eta, next_state_value, new_Q))

    Q_tables.append(Q)
    return ReplayResult(updates, Q_tables)


def compute_max_Q(Q_row: list[float], actions: list[int]) -> float:
    """Return V. It duplicates mordor.py's, so that no edit there changes a score."""
    max_Q = Q_row[actions[0]] if actions else 0.0
    for action in actions:  # max() would double the time of a replay
        if Q_row[action] > max_Q:
            max_Q = Q_row[action]
    return max_Q


def list_common_bugs() -> list[UpdateRule]:
    """List each known bug, with V over all actions and with V over the legal ones.

    The first rule that reproduces a submission's Q is reported. A new kind of bug
    needs a field in UpdateRule.
    """
    rules = [
        UpdateRule(
            "the first update has eta = 1/2; increment num_updates after the update",
            counts_before_update=True,
        ),
        UpdateRule(
            "the maximum is over the current state, not the next state",
            bootstraps_from_state=True,
        ),
        UpdateRule("gamma is omitted", gamma=1),
    ]
    for count_by in ("episode", "state"):
        description = f"eta is counted by {count_by}, not by state-action pair"
        rule = UpdateRule(description, count_by=count_by)
        rules.append(rule)
        rules.append(rule._replace(counts_before_update=True))
    for gamma in (0.9, 0.95, 0.99, 0.8, 0):
        rules.append(UpdateRule(f"gamma is fixed at {gamma}", gamma=gamma))
    hundredths = [n / 100 for n in range(1, 101)]
    for eta in (0.001, *hundredths):
        description = f"the learning rate eta is a constant {eta:g}"
        rules.append(UpdateRule(description, eta=eta))
    return [rule._replace(max_over_all_actions=True) for rule in rules] + rules
