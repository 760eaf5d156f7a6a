"""Run independent jobs in a pool of worker processes."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from threading import Thread
from typing import TypeVar

from mordor import track_progress

MAX_WORKERS = 61  # the limit on Windows
MAX_BATCHES = 2000  # a short job takes longer to send to a worker than to run

T = TypeVar("T")


def run_in_parallel(
    function: Callable[..., T], jobs: Sequence[tuple], worker_count: int
) -> list[T]:
    """Return `function(*job)` for each job, in order. Jobs include their own seeds."""
    worker_count = min(worker_count, len(jobs), MAX_WORKERS)
    batch_size = 1 + len(jobs) // MAX_BATCHES
    pool = ProcessPoolExecutor(worker_count, initializer=initialize_worker)
    try:
        # Not pool.map: before Python 3.12, its cancellation races with worker exits.
        futures = []
        for start in range(0, len(jobs), batch_size):
            batch = jobs[start : start + batch_size]
            futures.append(pool.submit(run_batch, function, batch))
        results = []
        for future in track_progress(futures):
            results += future.result()
        return results
    finally:
        pool.shutdown(cancel_futures=True)


def run_batch(function: Callable[..., T], batch: Sequence[tuple]) -> list[T]:
    """Run a batch of jobs sequentially in the current process."""
    return [function(*job) for job in batch]


def initialize_worker() -> None:
    """Make this worker exit without a traceback on SIGINT, or when its parent exits."""
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    Thread(target=exit_with_parent, daemon=True).start()


def exit_with_parent() -> None:
    """Block until the parent process exits, and then exit this process."""
    parent = multiprocessing.parent_process()
    if parent is not None:
        parent.join()
        os._exit(1)
