"""The training runs that the six q_learning checks share."""

from mordor_lab.grading.checks.diagnosis import Diagnosis, diagnose_wrong_Q
from mordor_lab.grading.checks.training_run import TrainingRun, record_training_run
from mordor_lab.grading.execution.client import SubmissionClient
from mordor_lab.grading.execution.protocol import TrainingArguments

TRAINING_ARGUMENTS = [
    # In order, these test the decay of ε, the exploration draw and the greedy action.
    TrainingArguments(2000, [1, 3, 10, 500, 1000, 2000], gamma=0.9, epsilon=0.9),
    TrainingArguments(1500, [1, 3, 10, 750, 1500], gamma=0.5, epsilon=0.6),
    TrainingArguments(500, [2, 5, 250, 500], gamma=0.7, epsilon=0.0),
]


class TrainingRuns:
    """The recorded runs of one submission, and the client that can run it again."""

    def __init__(self, client: SubmissionClient, runs: list[TrainingRun]) -> None:
        self.client = client
        self.recorded_runs = runs
        self._diagnosis: Diagnosis | None = None

    def get_completed(self) -> list[TrainingRun]:
        """Return the runs with no error. With none, no check can pass, so raise."""
        completed = [run for run in self.recorded_runs if not run.error]
        if not completed:
            self.raise_first_error()
        return completed

    def raise_first_error(self) -> None:
        """Raise CheckFailure if any run crashed or timed out."""
        for run in self.recorded_runs:
            if run.error:
                raise run.make_failure(run.error)

    def diagnose_by_rerunning(self) -> Diagnosis | None:
        """Rerun the submission to explain a wrong Q, and cache the diagnosis.

        Returns None, without rerunning, if Q is correct in every completed run.
        """
        completed = self.get_completed()
        if self._diagnosis is None and any(run.has_wrong_Q() for run in completed):
            self._diagnosis = diagnose_wrong_Q(self.client, completed)
        return self._diagnosis


def record_training_runs(client: SubmissionClient) -> TrainingRuns:
    """Call the submission's q_learning with each of TRAINING_ARGUMENTS."""
    runs = [record_training_run(client, arguments) for arguments in TRAINING_ARGUMENTS]
    return TrainingRuns(client, runs)
