"""The worker's entry point: execute each request, and reply with what was recorded.

Nothing is scored here. process.py starts this program, and uses its stdin and stdout.
"""

import io
import os
import pickle
import signal
import sys
import threading
import time
import traceback
from pathlib import Path
from typing import Any, BinaryIO, TextIO

import numpy as np

from mordor_lab.grading.errors import CheckFailure
from mordor_lab.grading.execution.protocol import (
    LoadRequest,
    NonNumericValue,
    PlotRequest,
    TimeLimits,
    TrainingArguments,
    WorkerReply,
    WorkerRequest,
)
from mordor_lab.grading.execution.worker.env_recorder import (
    EnvRecorder,
    seed_all_generators,
)
from mordor_lab.grading.execution.worker.figure_capture import (
    FigureCapture,
    reject_savefig_into,
)
from mordor_lab.grading.execution.worker.imports import hide_notebook_modules
from mordor_lab.grading.execution.worker.limits import (
    Watchdog,
    interrupt_main_thread,
    kill_process_group,
    limit_memory,
)
from mordor_lab.grading.execution.worker.loader import SubmissionModule
from mordor_lab.grading.execution.worker.skipped import (
    describe_skipped_causes,
    find_needed_names,
)
from mordor_lab.grading.reference_env import MordorEnv, is_number

GLOBAL_ENV_HINT = (
    "q_learning must call env.step on a global `env`, created once, outside any "
    "function"
)
NO_ENV_MESSAGE = f"the file has no env; {GLOBAL_ENV_HINT}"


class WorkerServer:
    """Executes requests on one submission, and writes the replies to `reply_pipe`."""

    def __init__(
        self, submission_path: Path, env: MordorEnv, reply_pipe: BinaryIO
    ) -> None:
        self.submission_path = submission_path
        self.reply_pipe = reply_pipe
        self.working_directory = Path.cwd()
        self.module_path = self.working_directory / "mordor.py"
        self.request_start_cpu_seconds = 0.0
        self.is_loading = False
        self.submission = SubmissionModule(self.module_path)
        self.env_recorder = EnvRecorder(env)
        self.figure_capture = FigureCapture()
        self.watchdog = Watchdog(self.handle_timeout)

    def send_reply(self, reply: WorkerReply) -> None:
        """Write `reply` to the grader process."""
        self.reply_pipe.write(pickle.dumps(reply))
        self.reply_pipe.flush()

    def handle_request(self, request: WorkerRequest, limits: TimeLimits) -> WorkerReply:
        """Execute `request` within `limits`, and return its result or its error."""
        self.env_recorder.steps.clear()
        self.env_recorder.seeds.clear()
        self.request_start_cpu_seconds = time.process_time()
        self.is_loading = isinstance(request, LoadRequest)
        try:
            with self.watchdog.limit_time(limits):
                result = self.dispatch_request(request)
        except BaseException as error:
            formatter = self.submission.formatter
            message = formatter.format_error(error, quote_source=self.is_loading)
            names = find_needed_names(error, formatter)
            message += describe_skipped_causes(self.submission.skipped, names)
            return self.make_reply(error=message)
        return self.make_reply(result)

    def make_reply(self, result: Any = None, error: str = "") -> WorkerReply:
        """Build a reply with the steps, seeds and CPU time of the current request."""
        cpu_seconds = time.process_time() - self.request_start_cpu_seconds
        steps = tuple(self.env_recorder.steps)
        seeds = tuple(self.env_recorder.seeds.values())
        return WorkerReply(result, error, steps, seeds, cpu_seconds)

    def dispatch_request(self, request: WorkerRequest) -> Any:
        """Reset the process's state, and call the method for this type of request."""
        os.chdir(self.working_directory)
        reopen_output_streams()
        seed_all_generators()
        if isinstance(request, TrainingArguments):
            return self.call_q_learning(request)
        if isinstance(request, PlotRequest):
            plot_heatmaps = self.submission.get_global("plot_heatmaps")
            return self.figure_capture.capture_heatmap(plot_heatmaps, request.V)
        # Execute a copy of the file, as a submission may write beside `__file__`.
        source = self.submission_path.read_bytes()
        self.submission = SubmissionModule(self.module_path, source)
        return self.submission.load()

    def call_q_learning(self, arguments: TrainingArguments) -> Any:
        """Call q_learning with its env recorded, and return a picklable result."""
        q_learning = self.submission.get_global("q_learning")
        env = self.submission.get_global("env", NO_ENV_MESSAGE)
        if not hasattr(env, "step"):
            raise CheckFailure(NO_ENV_MESSAGE)
        self.env_recorder.patch_env(env, arguments.num_episodes)
        result = q_learning(*arguments)
        if not self.env_recorder.steps:
            raise CheckFailure(f"no step was recorded; {GLOBAL_ENV_HINT}")
        return extract_numeric_result(result)

    def handle_timeout(self, reason: str) -> None:
        """Report where the submission hangs, and stop it. Runs on the watchdog."""
        frame = sys._current_frames()[threading.main_thread().ident or 0]
        formatter = self.submission.formatter
        line_numbers = formatter.find_line_numbers(traceback.extract_stack(frame))
        message = formatter.format_location(line_numbers, self.is_loading) + reason
        if self.is_loading and self.submission.has_required_functions():
            self.submission.timeout_message = message
            interrupt_main_thread()  # stops only the top-level code
        else:
            self.send_reply(self.make_reply(error=message)._replace(worker_exited=True))
            kill_process_group()


def extract_numeric_result(value: Any, max_depth: int = 3) -> Any:
    """Keep numbers, and arrays and lists of them. Reduce other objects to a type."""
    if isinstance(value, np.ndarray) and value.dtype.kind in "iuf":
        return np.array(value)
    if isinstance(value, list | tuple) and max_depth > 0:
        return [extract_numeric_result(item, max_depth - 1) for item in value]
    if isinstance(value, np.floating):  # its dtype determines the tolerance
        return value
    if is_number(value):
        return float(value)
    if isinstance(value, np.ndarray):
        return NonNumericValue(f"array of {value.dtype}")
    return NonNumericValue(type(value).__name__)


def reopen_output_streams() -> None:
    """Replace a closed stdout or stderr, as when a script closes its log file."""
    for name in ("stdout", "stderr"):
        if getattr(getattr(sys, name), "closed", False):
            setattr(sys, name, io.StringIO())


def open_protocol_pipes() -> tuple[BinaryIO, BinaryIO]:
    """Reserve stdin and stdout for the protocol, out of reach of input and print."""
    request_pipe = os.fdopen(os.dup(sys.stdin.fileno()), "rb")
    reply_pipe = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    redirect_to_devnull(sys.stdin)
    redirect_to_devnull(sys.stdout)
    # A forked child must neither reply nor hold the pipe open while the grader waits.
    if sys.platform != "win32":
        os.register_at_fork(after_in_child=reply_pipe.close)
    return request_pipe, reply_pipe


def redirect_to_devnull(stream: TextIO) -> None:
    """Point the file descriptor of `stream` at the null device."""
    devnull = os.open(os.devnull, os.O_RDWR)
    os.dup2(devnull, stream.fileno())


def main() -> None:
    """Initialize the worker, and serve requests until the grader disconnects."""
    request_pipe, reply_pipe = open_protocol_pipes()
    submission_path, env = pickle.load(request_pipe)
    server = WorkerServer(submission_path, env, reply_pipe)
    reject_savefig_into(submission_path.parent, server.working_directory.resolve())
    limit_memory()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # SIG_IGN is inherited

    hide_notebook_modules()
    sys.path.insert(0, str(server.working_directory))  # as for any script

    redirect_to_devnull(sys.stderr)  # last, so that start-up errors reach the grader
    server.send_reply(WorkerReply())  # ready
    try:
        while True:
            request, limits = pickle.load(request_pipe)
            server.send_reply(server.handle_request(request, limits))
    finally:  # the grader process has exited
        kill_process_group()
