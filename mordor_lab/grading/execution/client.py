"""Call a submission's functions from the grader process, by requests to a worker."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile, gettempdir, mkdtemp
from threading import Event

import numpy as np

from mordor_lab.grading.errors import CheckFailure
from mordor_lab.grading.execution.process import CONNECTION_ERRORS, WorkerProcess
from mordor_lab.grading.execution.protocol import (
    CapturedFigure,
    LoadRequest,
    PlotRequest,
    TimeLimits,
    TrainingArguments,
    WorkerReply,
    WorkerRequest,
)
from mordor_lab.grading.reference_env import MordorEnv

MIN_FREE_BYTES = 2 * 2**20  # far more than a submission and its heatmap need
WORKER_EXITED_REPLY = WorkerReply(
    error="the program exited, or was killed for exceeding the time limit",
    worker_exited=True,
)


class SubmissionClient:
    """Sends requests to a submission's worker, and restarts it after a hang or crash.

    Another thread may set `interrupted`, to raise KeyboardInterrupt in a call.
    """

    def __init__(
        self,
        path: Path,
        env: MordorEnv,
        limits: TimeLimits,
        working_directory: str,
        interrupted: Event,
    ) -> None:
        self.path = path
        self.env = env
        self.limits = limits
        self.working_directory = working_directory
        self.interrupted = interrupted
        self.cpu_seconds = 0.0  # the total of the requests that got a reply
        self.notes: list[str] = []  # on skipped statements and unavailable packages
        self._deadline = time.monotonic() + limits.total
        self._worker: WorkerProcess | None = None

    def start_worker(self) -> WorkerProcess:
        """Start a worker process and wait until it is ready, or raise OSError."""
        self._worker = WorkerProcess(self.working_directory, self.interrupted)
        self._worker.initialize(self.path, self.env)
        return self._worker

    def load_module(self) -> None:
        """Execute the file as a new module, with no state from earlier calls."""
        reply = self._send_request(LoadRequest())
        if reply.error:
            raise CheckFailure(reply.error)
        self.notes = reply.result

    def call_q_learning(self, arguments: TrainingArguments) -> WorkerReply:
        """Call the submission's q_learning. A failed call's reply has steps too."""
        return self._call_function(arguments)

    def call_plot_heatmaps(self, V: np.ndarray) -> CapturedFigure:
        """Return the figure that plot_heatmaps saves, or raise CheckFailure."""
        reply = self._call_function(PlotRequest(V))
        if reply.error:
            raise CheckFailure(reply.error)
        return reply.result

    def stop_worker(self) -> None:
        """Kill the worker process, if there is one."""
        if self._worker is not None:
            self._worker.kill()
            self._worker = None

    def _call_function(self, request: WorkerRequest) -> WorkerReply:
        """Send `request`. With no worker, as after a timeout, load the file first."""
        if self._worker is None:
            reply = self._send_request(LoadRequest())
            if reply.error:
                return reply
        return self._send_request(request)

    def _send_request(self, request: WorkerRequest) -> WorkerReply:
        """Return the worker's reply, or WORKER_EXITED_REPLY if none comes in time."""
        if time.monotonic() > self._deadline:
            return WORKER_EXITED_REPLY
        worker = self._worker or self.start_worker()
        deadline = min(time.monotonic() + self.limits.reply, self._deadline)
        try:
            reply = worker.send_message((request, self.limits), deadline)
        except CONNECTION_ERRORS:
            reply = WORKER_EXITED_REPLY
        self.cpu_seconds += reply.cpu_seconds
        if reply.worker_exited:
            self.stop_worker()
        return reply


@contextmanager
def open_submission(
    path: Path, env: MordorEnv, limits: TimeLimits, interrupted: Event
) -> Iterator[SubmissionClient]:
    """Create a client with a temporary directory. On exit, remove it and the worker."""
    working_directory = mkdtemp()
    client = SubmissionClient(path, env, limits, working_directory, interrupted)
    try:
        yield client
    finally:
        client.stop_worker()
        # Windows may still lock the directory. TemporaryDirectory would then raise.
        shutil.rmtree(working_directory, ignore_errors=True)


def validate_temporary_directory() -> None:
    """Raise OSError if it is full. A write also detects a quota, unlike disk_usage."""
    try:
        with TemporaryFile() as file:
            file.write(os.urandom(MIN_FREE_BYTES))  # which cannot be compressed
    except OSError as error:
        raise OSError(
            f"the grader cannot write to its temporary directory, {gettempdir()}: "
            f"{error.strerror}; free some space, or set TMPDIR"
        ) from error
