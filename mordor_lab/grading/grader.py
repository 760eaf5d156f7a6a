"""Grade one submission on the seven checks."""

from collections.abc import Callable, Sequence
from pathlib import Path
from threading import Event
from typing import Any, NamedTuple, TypeVar

import numpy as np

from mordor_lab.grading.checks import q_learning
from mordor_lab.grading.checks.exploration import check_exploration
from mordor_lab.grading.checks.heatmap import check_heatmap
from mordor_lab.grading.checks.training import record_training_runs
from mordor_lab.grading.errors import CheckFailure, format_internal_error
from mordor_lab.grading.execution.client import (
    SubmissionClient,
    open_submission,
    validate_temporary_directory,
)
from mordor_lab.grading.execution.protocol import compute_time_limits
from mordor_lab.grading.reference_env import (
    DEFAULT_SLIP_PROB,
    TERMINALS,
    InvalidInputError,
    MordorEnv,
    is_number,
)

LEARNING_CHECKS = {
    "shapes and types": q_learning.check_shapes_and_types,
    "legal moves": q_learning.check_legal_actions,
    "episodes and Q": q_learning.check_episodes_and_Q,
    "checkpoints": q_learning.check_checkpoints,
    "exploration": check_exploration,
    "policy": q_learning.check_policy,
}
CHECK_NAMES = [*LEARNING_CHECKS, "heatmap"]
DEFAULT_TIMEOUT_SECONDS = 20
MAX_TIMEOUT_SECONDS = 1_000_000

CheckResult = dict[str, Any]  # in the format of a Gradescope test
CheckInput = TypeVar("CheckInput")


class Grade(NamedTuple):
    """The results of one submission."""

    check_results: list[CheckResult]  # in the order of CHECK_NAMES
    notes: Sequence[str] = ()  # for the student; they do not affect the score


def check(
    path: str | Path,
    timeout: float = DEFAULT_TIMEOUT_SECONDS,
    slip: float = DEFAULT_SLIP_PROB,
) -> list[CheckResult]:
    """Grade one submission. This runs its code, and is not a sandbox.

    Args:
        path: The submission's Python file.
        timeout: The CPU seconds allowed for its import, and for each function call.
        slip: The slip probability of the env that it is graded on.

    Returns:
        One dict for each of the seven checks, with the keys "name", "score" (0 or 1),
        "max_score", "status" ("passed" or "failed") and "output" (the feedback).

    Raises:
        ValueError: If `path` is not a file, `timeout` or `slip` is out of range, or
            the map in mordor_env.py is unsuitable for grading.
        OSError: If the worker process cannot start, or the temporary directory is full.
    """
    if not Path(path).is_file():
        raise InvalidInputError(f"path must be a file, and {path} is not one")
    return Grader(timeout, slip).grade(Path(path)).check_results


class Grader:
    """Grades submissions. Several threads may share one instance."""

    def __init__(self, timeout: float, slip: float) -> None:
        validate_timeout(timeout)
        self.limits = compute_time_limits(timeout)
        self.env = create_reference_env(slip)
        self.interrupted = Event()  # set it to raise KeyboardInterrupt in every `grade`

    def grade(self, path: Path) -> Grade:
        """Grade one submission. If the grader itself cannot run, raise OSError."""
        path = path.resolve()
        with open_submission(path, self.env, self.limits, self.interrupted) as client:
            client.start_worker()
            try:
                check_results = run_all_checks(client)
            except CheckFailure as failure:  # the file does not load
                check_results = fail_all_checks(str(failure))
            except Exception as error:
                check_results = fail_all_checks(format_internal_error(error))
        # By now the submission's own files are deleted, so it did not fill the disk.
        if any(result["output"] for result in check_results):
            validate_temporary_directory()
        return Grade(check_results, client.notes)


def run_all_checks(client: SubmissionClient) -> list[CheckResult]:
    """Load the submission, and return the result of each check."""
    client.load_module()
    # The heatmap is checked first, in case q_learning leaves its own figures open.
    heatmap_feedback = run_check(check_heatmap, client)
    runs = record_training_runs(client)
    results = []
    for name, check_function in LEARNING_CHECKS.items():
        feedback = run_check(check_function, runs)
        results.append(make_check_result(name, feedback))
    results.append(make_check_result("heatmap", heatmap_feedback))
    return results


def run_check(
    check_function: Callable[[CheckInput], None], check_input: CheckInput
) -> str:
    """Return the check's failure message, or "" if it passes."""
    try:
        with np.errstate(all="ignore"):  # a submission may return inf or nan
            check_function(check_input)
    except CheckFailure as failure:
        return str(failure)
    except Exception as error:
        return format_internal_error(error)
    return ""


def make_check_result(name: str, feedback: str) -> CheckResult:
    """Build the result of one check. Empty `feedback` means that it passed."""
    return {
        "name": name,
        "score": 0 if feedback else 1,
        "max_score": 1,
        "status": "failed" if feedback else "passed",
        "output": feedback,
    }


def fail_all_checks(reason: str) -> list[CheckResult]:
    """Build the results of a submission that cannot be run."""
    return [make_check_result(name, reason) for name in CHECK_NAMES]


def validate_timeout(timeout: float) -> None:
    """Raise InvalidInputError unless 0 < timeout < MAX_TIMEOUT_SECONDS."""
    if not (is_number(timeout) and 0 < timeout < MAX_TIMEOUT_SECONDS):
        raise InvalidInputError(
            f"timeout must be between 0 and {MAX_TIMEOUT_SECONDS:,} seconds, "
            f"not {timeout}"
        )


def create_reference_env(slip: float) -> MordorEnv:
    """Create the env that submissions are graded on, and validate its map."""
    env = MordorEnv(slip)
    has_terminal_state = any(cell in TERMINALS for cell in env.cells)
    start_has_actions = env.masks[env.start].any()
    nonterminal_count = np.any(env.masks, axis=1).sum()
    if not (has_terminal_state and start_has_actions and nonterminal_count >= 2):
        raise InvalidInputError(
            "for grading, the map needs a terminal state, "
            "and legal actions in Start and in one more state"
        )
    return env
