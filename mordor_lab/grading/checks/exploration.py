"""The exploration test: are the non-greedy actions consistent with ε-greedy?

The replay gives the greedy actions at each step, and ε gives the probability of any
other action. That is the null hypothesis of a likelihood ratio test. Each alternative
hypothesis is a known bug, and a run fails only if one of them makes the recorded
actions a billion times as likely.

Under the null hypothesis the likelihood ratio has mean 1, so it reaches a billion with
probability below 1e-9 (Markov's inequality). A submission is tested against fewer than
1,000 alternatives over all its runs, so the false positive rate is below 1e-6.
"""

from typing import NamedTuple

import numpy as np

from mordor_lab.grading.checks.replay import (
    ACTION_NAMES,
    ALL_ACTIONS,
    ReplayResult,
    compute_max_Q,
)
from mordor_lab.grading.checks.training import TrainingRuns
from mordor_lab.grading.checks.training_run import TrainingRun
from mordor_lab.grading.errors import CheckFailure

EPSILON_DECAY = 0.9999
MAX_LOG_LIKELIHOOD_RATIO = np.log(1e9)
WRONG_DECAYS = (0.9998, 0.9995, 0.999, 0.998, 0.995, 0.99, 0.98, 0.95, 0.9)
EPSILON_FLOORS = (0.001, 0.01, 0.05, 0.1, 0.2)
MAX_Z_SCORE = 4.5  # of a hypothesis that fits the data

# The recorded actions cannot distinguish these two causes, so the message names both.
FAST_DECAY_CAUSE = (
    f"an epsilon that decays too fast; either its decay is below {EPSILON_DECAY}, "
    "or it decays at each step, not once after each episode"
)
RESEEDING_HINT = "that no random generator is reseeded in each episode"

# For the approximate test on the final Q, when the updates match no known rule.
MIN_RELATIVE_Q_GAP = 0.1  # of a non-greedy action, as a fraction of the maximum Q
MIN_CHOICE_COUNT = 1000


class ActionChoice(NamedTuple):
    """A step at which some legal actions were clearly not greedy."""

    episode_index: int  # counted from 0
    step_index: int  # in the whole run
    legal_actions: tuple[int, ...]
    non_greedy_actions: tuple[int, ...]  # a subset of legal_actions
    action: int


class AlternativeHypothesis(NamedTuple):
    """A known exploration bug."""

    cause: str  # completes the phrase "that fits ..."
    epsilon: np.ndarray  # the probability of a random action at each choice


class ChoiceSample:
    """The choices of one run, as arrays with one entry for each choice."""

    def __init__(self, run: TrainingRun, choices: list[ActionChoice]) -> None:
        self.run = run
        self.choices = choices
        self.episode_indices = np.array([choice.episode_index for choice in choices])
        self.step_indices = np.array([choice.step_index for choice in choices])
        self.legal_counts = np.array([len(choice.legal_actions) for choice in choices])
        non_greedy_counts = [len(choice.non_greedy_actions) for choice in choices]
        self.non_greedy_fractions = np.array(non_greedy_counts) / self.legal_counts
        self.is_non_greedy = np.array(
            [choice.action in choice.non_greedy_actions for choice in choices], bool
        )
        decay_factors = EPSILON_DECAY**self.episode_indices
        self.expected_epsilon = run.arguments.epsilon * decay_factors

    def compute_log_likelihood(self, epsilon: np.ndarray) -> float:
        """Return the log likelihood of the choices, given `epsilon` at each."""
        probabilities = epsilon * self.non_greedy_fractions
        return compute_bernoulli_log_likelihood(self.is_non_greedy, probabilities)


def check_exploration(runs: TrainingRuns) -> None:
    """Check that the actions are ε-greedy, with ε decaying once per episode."""
    completed_runs = runs.get_completed()
    if not any(run.arguments.epsilon for run in completed_runs):
        runs.raise_first_error()
    if any(run.illegal_steps for run in completed_runs):
        raise CheckFailure('cannot be checked until "legal moves" passes')

    diagnosis = runs.diagnose_by_rerunning()
    if diagnosis is None:  # Q is correct
        replays = [run.expected_replay for run in completed_runs]
    elif diagnosis.rule is not None:  # Q has a bug that can be replayed
        replays = [run.replay(diagnosis.rule) for run in completed_runs]
    elif is_consistent_with_final_Q(completed_runs):
        return
    else:
        raise CheckFailure('cannot be checked until "episodes and Q" passes')
    check_samples(list(map(extract_choices, completed_runs, replays)))


def extract_choices(run: TrainingRun, replay: ReplayResult) -> ChoiceSample:
    """Classify each action by the Q that the submission had at that step."""
    tolerance = run.compute_tolerance(run.Q)
    choices = []
    for step_index, update in enumerate(replay.updates):
        legal_actions = run.legal_actions[update.step.state]
        threshold = compute_max_Q(update.Q_row, legal_actions) - tolerance
        choices.append(classify_step(run, step_index, update.Q_row, threshold))
    return ChoiceSample(run, [choice for choice in choices if choice])


def is_consistent_with_final_Q(runs: list[TrainingRun]) -> bool:
    """Run an approximate test, which can pass a submission but cannot name a bug."""
    samples = []
    for run in runs:
        Q = run.Q.tolist()
        choices = []
        for step_index, step in enumerate(run.steps):
            if step.episode > run.arguments.num_episodes / 2:  # Q has nearly converged
                Q_row = Q[step.state]
                max_Q = compute_max_Q(Q_row, run.legal_actions[step.state])
                threshold = max_Q - MIN_RELATIVE_Q_GAP * abs(max_Q)
                choices.append(classify_step(run, step_index, Q_row, threshold))
        samples.append(ChoiceSample(run, [choice for choice in choices if choice]))
    try:
        check_samples(samples)
    except CheckFailure:
        return False
    return any(len(sample.choices) >= MIN_CHOICE_COUNT for sample in samples)


def classify_step(
    run: TrainingRun, step_index: int, Q_row: list[float], threshold: float
) -> ActionChoice | None:
    """Treat Q below `threshold` as non-greedy. Return None if uninformative."""
    step = run.steps[step_index]
    legal_actions = run.legal_actions[step.state]
    non_greedy = tuple(action for action in legal_actions if Q_row[action] < threshold)
    # An argmax may select an illegal action's 0, and a random action is then correct.
    argmax_may_be_illegal = threshold <= 0 and legal_actions != ALL_ACTIONS
    if argmax_may_be_illegal or not non_greedy:
        return None
    return ActionChoice(
        step.episode - 1, step_index, tuple(legal_actions), non_greedy, int(step.action)
    )


def check_samples(samples: list[ChoiceSample]) -> None:
    """Test the greedy run first, because each bug can resemble one tested later."""
    for sample in sorted(samples, key=lambda sample: sample.run.arguments.epsilon):
        if sample.run.arguments.epsilon > 0:
            check_uniformity(sample, "never", relative_rate=0)
            check_uniformity(sample, "too rarely", relative_rate=2 / 3)
        check_exploration_rate(sample, samples)


def check_exploration_rate(sample: ChoiceSample, samples: list[ChoiceSample]) -> None:
    """Test the ε of `sample`. On failure, use all `samples` to name the cause."""
    null = sample.compute_log_likelihood(sample.expected_epsilon)
    best_alternative = max(
        sample.compute_log_likelihood(hypothesis.epsilon)
        for hypothesis in build_alternatives(sample)
    )
    if best_alternative - null > MAX_LOG_LIKELIHOOD_RATIO:
        expected_count = sample.expected_epsilon @ sample.non_greedy_fractions
        raise sample.run.make_failure(
            f"{sample.is_non_greedy.sum()} actions were not greedy, where about "
            f"{expected_count:.0f} are expected: {describe_likely_cause(samples)}"
        )


def check_uniformity(
    sample: ChoiceSample, frequency_text: str, relative_rate: float
) -> None:
    """Test uniform non-greedy actions against one at `relative_rate` times its rate."""
    actions_by_context: dict[tuple, list[int]] = {}
    for choice in sample.choices:
        if choice.action in choice.non_greedy_actions:
            context = (choice.legal_actions, choice.non_greedy_actions)
            actions_by_context.setdefault(context, []).append(choice.action)

    for (legal_actions, non_greedy_actions), taken in actions_by_context.items():
        uniform = np.full(len(taken), 1 / len(non_greedy_actions))
        biased = relative_rate * uniform
        for action in non_greedy_actions:
            was_taken = np.array(taken) == action
            null = compute_bernoulli_log_likelihood(was_taken, uniform)
            alternative = compute_bernoulli_log_likelihood(was_taken, biased)
            if alternative - null > MAX_LOG_LIKELIHOOD_RATIO:
                legal_names = ", ".join(ACTION_NAMES[legal] for legal in legal_actions)
                raise sample.run.make_failure(
                    f'"{ACTION_NAMES[action]}" is {frequency_text} chosen as a random '
                    f"action: {was_taken.sum()} times, where about {uniform.sum():.0f} "
                    f"are expected, in states whose legal actions are {legal_names}; "
                    f"check how the random action is sampled, and {RESEEDING_HINT}"
                )


def build_alternatives(sample: ChoiceSample) -> list[AlternativeHypothesis]:
    """List the alternatives. They decide the score, so adding one changes scores."""
    initial = sample.run.arguments.epsilon
    expected = sample.expected_epsilon
    episodes = sample.episode_indices
    random_and_legal = expected * sample.legal_counts / len(ALL_ACTIONS)
    alternatives = [
        AlternativeHypothesis(
            "an epsilon that never decays, or barely", np.full(len(expected), initial)
        ),
        AlternativeHypothesis(
            "a random action with probability 1 - epsilon", 1 - expected
        ),
        AlternativeHypothesis(
            "repeating the exploration draw (random() < epsilon) after an illegal "
            "action; take a random legal action instead",
            random_and_legal / (random_and_legal + 1 - expected),
        ),
        AlternativeHypothesis(
            "acting greedily when the random action is illegal", random_and_legal
        ),
        AlternativeHypothesis(
            "one exploration draw (random() < epsilon) for a whole episode",
            compute_random_episode_posterior(sample),
        ),
    ]
    for decay in WRONG_DECAYS:
        epsilon = initial * decay**episodes
        alternatives.append(AlternativeHypothesis(FAST_DECAY_CAUSE, epsilon))
    for decay in (EPSILON_DECAY, 0.999):
        epsilon = initial * decay**sample.step_indices
        alternatives.append(AlternativeHypothesis(FAST_DECAY_CAUSE, epsilon))
    for floor in EPSILON_FLOORS:
        cause = f"a floor of {floor} on epsilon"
        alternatives.append(AlternativeHypothesis(cause, np.maximum(expected, floor)))
    for percent in range(0, 101, 5):
        cause = f"epsilon starting at {percent / 100:g}, whatever the argument is"
        epsilon = percent / 100 * EPSILON_DECAY**episodes
        alternatives.append(AlternativeHypothesis(cause, epsilon))
    return alternatives


def compute_random_episode_posterior(sample: ChoiceSample) -> np.ndarray:
    """Return P(the whole episode is random | its earlier choices), at each choice."""
    posteriors = []
    episode_index = None
    priors = sample.expected_epsilon.tolist()
    for choice, prior in zip(sample.choices, priors, strict=True):
        if choice.episode_index != episode_index:
            episode_index = choice.episode_index
            posterior = prior
        posteriors.append(posterior)
        if choice.action in choice.non_greedy_actions:
            posterior = 1.0
        else:  # Bayes' rule: a random action can also be a greedy one
            non_greedy_count = len(choice.non_greedy_actions)
            greedy_fraction = 1 - non_greedy_count / len(choice.legal_actions)
            random_and_greedy = posterior * greedy_fraction
            posterior = random_and_greedy / (random_and_greedy + 1 - posterior)
    return np.array(posteriors)


def describe_likely_cause(samples: list[ChoiceSample]) -> str:
    """Name the maximum likelihood alternative over all runs, if it fits each run."""
    alternatives = [build_alternatives(sample) for sample in samples]  # in one order
    log_likelihoods = np.zeros(len(alternatives[0]))
    for sample, hypotheses in zip(samples, alternatives, strict=True):
        for index, hypothesis in enumerate(hypotheses):
            log_likelihoods[index] += sample.compute_log_likelihood(hypothesis.epsilon)
    best_by_run = [hypotheses[log_likelihoods.argmax()] for hypotheses in alternatives]
    cause = best_by_run[0].cause
    if all(map(is_good_fit, samples, best_by_run)):
        return f"that fits {cause}"
    if cause == FAST_DECAY_CAUSE:  # the actual decay may lie between the tested ones
        return f"that suggests {cause}; if not, check {RESEEDING_HINT}"
    return (
        "check that the greedy action has the maximum Q, how epsilon is used, "
        f"and {RESEEDING_HINT}"
    )


def is_good_fit(sample: ChoiceSample, hypothesis: AlternativeHypothesis) -> bool:
    """Z-test the non-greedy counts, by quarter of the run and by legal action count."""
    probabilities = hypothesis.epsilon * sample.non_greedy_fractions
    quarters = 4 * sample.episode_indices // sample.run.arguments.num_episodes
    for groups in (quarters, sample.legal_counts):
        for group in np.unique(groups):
            expected = probabilities[groups == group]
            residual = sample.is_non_greedy[groups == group].sum() - expected.sum()
            variance = 1 + expected @ (1 - expected)  # the 1 tolerates a few outliers
            if abs(residual) > MAX_Z_SCORE * np.sqrt(variance):
                return False
    return True


def compute_bernoulli_log_likelihood(
    outcomes: np.ndarray, probabilities: np.ndarray
) -> float:
    """Return the log likelihood of independent boolean `outcomes`."""
    likelihoods = np.where(outcomes, probabilities, 1 - probabilities)
    return float(np.log(likelihoods + 1e-300).sum())  # avoids log(0)
