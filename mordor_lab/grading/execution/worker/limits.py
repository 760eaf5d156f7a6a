"""Enforce the submission timeout and the memory limit, inside the worker process.

The watchdog is a thread, so it can report the line at which a submission hangs. A call
into native code that never releases the GIL blocks that thread. An operating system
timer covers that case, and the grader process's own deadline is the last resort.
TimeLimits, in protocol.py, defines the durations.
"""

import os
import re
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NoReturn

from mordor_lab.grading.execution.protocol import POLL_INTERVAL_SECONDS, TimeLimits

# With the worker's and the grader's own 100 MB each, within Gradescope's 768 MB.
MAX_SUBMISSION_MEMORY_BYTES = 450 * 2**20
THREAD_STACK_BYTES = 8 * 2**20  # the usual default on Linux
GRADER_PID = os.getppid()


class Watchdog:
    """A thread that calls `on_timeout` with a message when a time limit is exceeded.

    It starts once, before any student code runs. So a failure to start it is never
    the submission's, and a submission that fills its memory cannot cause one.
    """

    def __init__(self, on_timeout: Callable[[str], None]) -> None:
        self.on_timeout = on_timeout
        self.lock = threading.Lock()
        self.limits: TimeLimits | None = None  # None while nothing is being timed
        self.cpu_start = 0.0
        self.wall_clock_start = 0.0
        # For every new thread, because stacks count toward the memory limit.
        threading.stack_size(THREAD_STACK_BYTES)
        threading.Thread(target=self.poll_limits, daemon=True).start()

    @contextmanager
    def limit_time(self, limits: TimeLimits) -> Iterator[None]:
        """Apply `limits` to the block."""
        self.cpu_start = time.process_time()
        self.wall_clock_start = time.monotonic()
        self.limits = limits
        set_kill_timer(limits.native_cpu)
        try:
            yield
        finally:
            with self.lock:  # if it has just timed out, that reply must be the only one
                self.limits = None
            set_kill_timer(0)

    def poll_limits(self) -> None:
        """Check the limits until the grader process exits, and then exit too."""
        while os.getppid() == GRADER_PID:
            time.sleep(POLL_INTERVAL_SECONDS)
            with self.lock, suppress(MemoryError):  # the submission may free some
                message = self.describe_exceeded_limit()
                if message:
                    self.on_timeout(message)
                    self.limits = None
        kill_process_group()  # the grader was killed, and cannot clean up

    def describe_exceeded_limit(self) -> str:
        """Return the message for a limit that has been exceeded, or ""."""
        if self.limits is None:
            return ""
        if time.process_time() - self.cpu_start > self.limits.cpu:
            return (
                f"timed out after {self.limits.cpu:g} seconds of CPU time; "
                "check for an infinite loop"
            )
        if time.monotonic() - self.wall_clock_start > self.limits.wall_clock:
            return f"timed out after waiting for {self.limits.wall_clock:g} seconds"
        return ""


def set_kill_timer(cpu_seconds: float) -> None:
    """Have the operating system kill this process after `cpu_seconds`. 0 cancels."""
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_PROF, cpu_seconds)


def interrupt_main_thread() -> None:
    """Raise KeyboardInterrupt in the main thread, even while it sleeps."""
    if sys.platform == "win32":
        signal.raise_signal(signal.SIGINT)
    else:
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)


def kill_process_group() -> NoReturn:
    """Kill this process and its descendants, without joining any thread."""
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(os.getpid(), signal.SIGKILL)
    os._exit(0)


def limit_memory() -> None:
    """On Linux, allow MAX_SUBMISSION_MEMORY_BYTES more than is reserved already.

    RLIMIT_DATA counts reserved memory, used or not, and free-threaded Python reserves
    1 GB at start-up.
    """
    if sys.platform != "linux":
        return
    import resource

    status = Path("/proc/self/status").read_text()
    [reserved_kilobytes] = re.findall(r"VmData:\s*(\d+)", status)
    limit = 1024 * int(reserved_kilobytes) + MAX_SUBMISSION_MEMORY_BYTES
    _, hard_limit = resource.getrlimit(resource.RLIMIT_DATA)
    if hard_limit != resource.RLIM_INFINITY:
        limit = min(limit, hard_limit)
    resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))
