"""Start a worker process, exchange messages with it, and kill it."""

import math
import os
import pickle
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from threading import Event

from mordor_lab.grading.errors import format_exception
from mordor_lab.grading.execution.protocol import POLL_INTERVAL_SECONDS, WorkerReply
from mordor_lab.grading.reference_env import PROJECT_ROOT, MordorEnv

# These override the user's environment variables, so that no score depends on them.
WORKER_ENVIRONMENT = {
    "MATPLOTLIBRC": os.devnull,
    "MPLBACKEND": "agg",
    "PYTHONDONTWRITEBYTECODE": "1",
    "PYTHONHASHSEED": "0",
    "PYTHONIOENCODING": "utf-8:replace",
    "PYTHONOPTIMIZE": "",
    "PYTHONUTF8": "1",
    "PYTHONWARNINGS": "",
    # The stack of each native thread would count toward the memory limit.
    "MKL_NUM_THREADS": "1",
    "NUMEXPR_MAX_THREADS": "1",
    "NUMEXPR_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}

# Imports the project from PROJECT_ROOT, whatever other copy is on sys.path. The root
# itself goes last on sys.path: it may be site-packages, which must not shadow the
# standard library. It is an argument because a PYTHONPATH entry cannot contain ":".
BOOTSTRAP_CODE = """
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec

project_root = sys.argv[1]
sys.path.append(project_root)
for name in ("mordor_env", "mordor_lab"):
    spec = PathFinder.find_spec(name, [project_root])
    sys.modules[name] = module_from_spec(spec)
    spec.loader.exec_module(sys.modules[name])

from mordor_lab.grading.execution.worker.server import main
main()
"""

# OSError includes TimeoutError.
CONNECTION_ERRORS = (EOFError, OSError, pickle.UnpicklingError)


class WorkerProcess:
    """Runs worker/server.py in a subprocess. Another thread may set `interrupted`."""

    def __init__(self, working_directory: str, interrupted: Event) -> None:
        self.interrupted = interrupted
        # A read from a pipe has no timeout, so a second thread does the reading.
        self.io_executor = ThreadPoolExecutor(1)
        self.stderr_file = TemporaryFile()  # noqa: SIM115 (closed by kill)
        self.popen = subprocess.Popen(
            [sys.executable, "-c", BOOTSTRAP_CODE, PROJECT_ROOT],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.stderr_file,  # an unread pipe would block once it is full
            cwd=working_directory,
            env=os.environ | WORKER_ENVIRONMENT,
            start_new_session=True,  # one process group for it and its descendants
        )

    def initialize(self, submission_path: Path, env: MordorEnv) -> None:
        """Send the first message. No student code has run, so a failure is OSError."""
        try:
            self.send_message((submission_path, env), deadline=math.inf)
        except CONNECTION_ERRORS as error:
            self.stderr_file.seek(0)
            stderr = self.stderr_file.read().decode(errors="replace").strip()
            cause = stderr or format_exception(error)
            raise OSError(f"the grader could not start:\n{cause}") from error

    def send_message(self, message: object, deadline: float) -> WorkerReply:
        """Return the reply. Raise TimeoutError once time.monotonic() > `deadline`."""
        future = self.io_executor.submit(self._send_and_receive, message)
        while not self.interrupted.is_set():
            if wait([future], POLL_INTERVAL_SECONDS).done:
                return future.result()
            if time.monotonic() > deadline:
                raise TimeoutError
        raise KeyboardInterrupt

    def _send_and_receive(self, message: object) -> WorkerReply:
        """Write `message`, and block until the reply arrives."""
        assert self.popen.stdin and self.popen.stdout
        pickle.dump(message, self.popen.stdin)
        self.popen.stdin.flush()
        return pickle.load(self.popen.stdout)

    def kill(self) -> None:
        """Kill the worker and its descendants, and close its files."""
        if sys.platform != "win32":  # Windows has no process groups
            with suppress(OSError):  # every process may have exited already
                os.killpg(self.popen.pid, signal.SIGKILL)
        with suppress(OSError), self.popen:  # closes the pipes, and waits for the exit
            self.popen.kill()
            self.io_executor.shutdown()
        self.stderr_file.close()
