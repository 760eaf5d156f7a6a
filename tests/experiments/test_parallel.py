import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

import mordor
from mordor_lab.__main__ import main
from mordor_lab.commands import tune
from mordor_lab.experiments.parallel import run_in_parallel

pytestmark = pytest.mark.usefixtures("empty_working_directory")
LONG_EXPERIMENT_SCRIPT = """
import time, types, mordor
from mordor_lab.__main__ import main
fast_clock = types.SimpleNamespace(monotonic=lambda: 10 * time.monotonic())
mordor.time = fast_clock  # so that progress is reported sooner
main("spread --runs 1900 --workers 2".split())
"""


def test_results_are_in_job_order():
    numbers = range(5000)  # enough to be sent in batches
    jobs = [(number, 2) for number in numbers]
    expected = [number**2 for number in numbers]
    assert run_in_parallel(pow, jobs, worker_count=2) == expected


def test_killed_worker_prints_one_line_error(monkeypatch, capsys):
    def kill_worker(args):
        run_in_parallel(os._exit, [(9,)], worker_count=1)

    monkeypatch.setattr(tune, "run", kill_worker)
    with pytest.raises(SystemExit) as exit_info:
        main(["tune"])
    assert exit_info.value.code == 1
    [line] = capsys.readouterr().err.splitlines()
    assert "worker process was killed" in line


@pytest.fixture
def running_experiment(default_sigint_handler):
    """A process that has begun to report progress, and the pty to read it from."""
    if os.name != "posix":
        pytest.skip("requires a pseudoterminal and process groups")
    reader_fd, terminal_fd = os.openpty()
    process = subprocess.Popen(
        [sys.executable, "-c", LONG_EXPERIMENT_SCRIPT],
        env={**os.environ, "PYTHONPATH": str(Path(mordor.__file__).parent)},
        stderr=terminal_fd,
        start_new_session=True,
        preexec_fn=default_sigint_handler,
    )
    os.close(terminal_fd)
    output = b""
    while not output.endswith(b"% done\r"):
        output += os.read(reader_fd, 1)
    assert re.fullmatch(rb" *\d+% done\r", output)
    yield process, reader_fd
    os.close(reader_fd)


def read_until_eof(reader_fd):
    """Read the pty. This blocks until the process and all its workers have exited."""
    output = b""
    with suppress(OSError):  # Linux reports EOF on a pty as EIO
        chunk = os.read(reader_fd, 1000)
        while chunk:
            output += chunk
            chunk = os.read(reader_fd, 1000)
    return output


def test_sigint_stops_parent_and_workers_without_traceback(running_experiment):
    process, reader_fd = running_experiment
    os.killpg(process.pid, signal.SIGINT)
    output = read_until_eof(reader_fd)
    assert process.wait() == 130
    assert re.fullmatch(rb"( *\d+% done\r)*Interrupted\.\r\n", output)


def test_workers_exit_when_parent_is_killed(running_experiment):
    process, reader_fd = running_experiment
    process.kill()
    read_until_eof(reader_fd)
    assert process.wait() == -signal.SIGKILL
