"""The submission timeouts, the memory limit, and the cleanup of child processes."""

import _thread
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support import submissions
from support.submissions import (
    format_location,
    get_failures,
    open_client,
    write_submission,
)

import mordor
import mordor_lab
from mordor_lab.__main__ import main
from mordor_lab.commands import check
from mordor_lab.grading.checks.training_run import record_training_run
from mordor_lab.grading.errors import CheckFailure
from mordor_lab.grading.execution.protocol import TrainingArguments, compute_time_limits
from mordor_lab.grading.grader import DEFAULT_TIMEOUT_SECONDS, run_all_checks

SHORT_RUN = TrainingArguments(5, [], 0.9, 0.9)
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs fork and /proc")

# Forks, writes the child's PID to a file, and runs one statement in both processes.
FORK = """\
    import os, pathlib, time
    child = os.fork()
    if child:
        pathlib.Path(os.environ["CHILD_FILE"]).write_text(str(child))
    {}
"""
NATIVE_HANG = "sum(range(10**15))"


@pytest.fixture
def child_pid_file(tmp_path, monkeypatch):
    """The file to which FORK writes the child's PID."""
    monkeypatch.setenv("CHILD_FILE", str(tmp_path / "child"))
    return tmp_path / "child"


def wait_until(condition):
    """Poll `condition` for up to 30 seconds, and return its last value."""
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()


def has_exited(pid_file):
    try:
        status = Path("/proc", pid_file.read_text(), "status").read_text()
    except OSError:
        return True
    return "zombie" in status


def get_training_error(tmp_path, statement, **limits):
    """Return a short run's error under `limits`. Loading has the default limits."""
    with open_client(
        write_submission(tmp_path, {submissions.INITIAL_RESET: statement})
    ) as client:
        client.load_module()
        client.limits = client.limits._replace(**limits)
        return client.call_q_learning(SHORT_RUN).error


def test_sleep_does_not_count_toward_the_cpu_timeout(tmp_path):
    assert (
        get_training_error(tmp_path, "    __import__('time').sleep(0.3)\n", cpu=0.1)
        == ""
    )


def test_timeout_fails_one_run_and_the_others_are_graded(tmp_path):
    edits = {
        submissions.FALLBACK_ACTION: "continue",
        submissions.CLOSE: "while True: pass",
    }
    # Only the CPU limit is short, so that the test passes on a loaded machine.
    with open_client(write_submission(tmp_path, edits), cpu=1.5) as client:
        failures = get_failures(run_all_checks(client))
    assert list(failures) == ["episodes and Q", "exploration", "heatmap"]
    assert re.match(r"line \d+.*timed out.* epsilon 0\)$", failures["episodes and Q"])
    assert "repeating the exploration draw" in failures["exploration"]
    assert failures["heatmap"].startswith(
        format_location(submissions.CLOSE) + "timed out"
    )


@pytest.mark.parametrize("script", ["while True:", "if __import__('time').sleep(999):"])
def test_top_level_hang_after_both_functions_is_ignored(tmp_path, script):
    path = write_submission(tmp_path, {submissions.MAIN_GUARD: script})
    with open_client(path, cpu=0.5, wall_clock=2) as client:
        run = record_training_run(client, SHORT_RUN)
    assert not run.error and not run.has_wrong_Q()


def test_sleep_is_stopped_by_the_wall_clock_timeout(tmp_path):
    message = get_training_error(
        tmp_path, "    __import__('time').sleep(999)\n", wall_clock=0.1
    )
    assert (
        message
        == format_location(submissions.INITIAL_RESET)
        + "timed out after waiting for 0.1 seconds"
    )


@linux_only
@pytest.mark.parametrize(
    ("limit", "signal_name"), [("native_cpu", "SIGPROF"), ("reply", "SIGKILL")]
)
def test_hang_in_native_code_kills_the_worker_and_its_child(
    tmp_path, child_pid_file, limit, signal_name
):
    with open_client(
        write_submission(
            tmp_path, {submissions.INITIAL_RESET: FORK.format(NATIVE_HANG)}
        )
    ) as client:
        worker = client.start_worker()
        client.load_module()
        client.limits = client.limits._replace(**{"reply": 30, limit: 0.3})
        assert "exceeding the time limit" in client.call_q_learning(SHORT_RUN).error
    assert signal.Signals(-worker.popen.returncode).name == signal_name
    assert wait_until(lambda: has_exited(child_pid_file))


@linux_only
def test_child_process_does_not_outlive_a_correct_submission(tmp_path, child_pid_file):
    assert get_training_error(tmp_path, FORK.format("child or time.sleep(999)")) == ""
    assert wait_until(lambda: has_exited(child_pid_file))


def test_total_timeout_is_within_gradescopes_ten_minutes(tmp_path):
    assert compute_time_limits(DEFAULT_TIMEOUT_SECONDS).total <= 8 * 60
    path = write_submission(
        tmp_path, {submissions.FIRST_IMPORT: "__import__('time').sleep(999)"}
    )
    with open_client(path, total=0.1) as client:
        with pytest.raises(CheckFailure, match="time limit"):
            client.load_module()
        assert "time limit" in client.call_q_learning(SHORT_RUN).error


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on memory")
def test_memory_limit_is_within_gradescopes_768_megabytes(tmp_path):
    assert "MemoryError" in get_training_error(tmp_path, "    bytearray(550 * 2**20)\n")


def run_check_command(tmp_path, edits=None, startup_code="", shell_code=":"):
    """Run `check` after `shell_code`. Each Python process first runs `startup_code`."""
    (tmp_path / "sitecustomize.py").write_text(startup_code)
    path = write_submission(tmp_path / "ann", edits)
    python_path = os.pathsep.join([str(tmp_path), str(Path(mordor.__file__).parent)])
    command = [sys.executable, "-m", "mordor_lab", "check", path]
    return subprocess.run(
        ["sh", "-c", f'{shell_code}; exec "$@"', "sh", *command],
        env=os.environ | {"PYTHONPATH": python_path},
        capture_output=True,
        text=True,
    )


@linux_only
def test_reserved_memory_and_stack_limit_do_not_affect_the_score(tmp_path):
    reserve = "import mmap; arena = mmap.mmap(-1, 2**30, mmap.MAP_PRIVATE)"
    use_memory = "import threading; threading.Thread().start(); bytes(300 * 2**20)"
    edits = {submissions.FIRST_IMPORT: use_memory}
    completed = run_check_command(tmp_path, edits, reserve, "ulimit -s 524288")
    assert completed.stdout.endswith("7/7.\n"), completed


@linux_only
def test_lower_hard_memory_limit_is_kept(tmp_path):
    statement = "import resource as r; exit(r.getrlimit(r.RLIMIT_DATA)[1] // 1024)"
    edits = {submissions.FIRST_IMPORT: statement}
    shell_code = "ulimit -d 400000; export OPENBLAS_NUM_THREADS=1"
    completed = run_check_command(tmp_path, edits, shell_code=shell_code)
    assert "SystemExit: 400000" in " ".join(completed.stdout.split()), completed


@linux_only
def test_watchdog_that_cannot_start_gives_no_score(tmp_path):
    startup_code = """
import sys, threading
def raise_runtime_error(thread):
    raise RuntimeError("can't start new thread")
if sys.argv[0] == "-c":  # only in the worker
    threading.Thread.start = raise_runtime_error
"""
    completed = run_check_command(tmp_path, startup_code=startup_code)
    assert (completed.returncode, completed.stdout) == (2, "")
    assert "the grader could not start" in completed.stderr
    assert completed.stderr.endswith("can't start new thread\n")


def test_ctrl_c_interrupts_polling_without_a_signal_as_on_windows(monkeypatch):
    was_interrupted = []

    def simulate_ctrl_c(grader, submission):
        time.sleep(0.2)  # until the main thread is waiting
        _thread.interrupt_main()
        was_interrupted.append(grader.interrupted.wait(30))

    monkeypatch.setattr(check, "grade_entry", simulate_ctrl_c)
    original_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(SystemExit, match="130"):
        main(["check", mordor.__file__])
    signal.signal(signal.SIGINT, original_handler)
    assert was_interrupted == [True]


@pytest.fixture
def blocked_command(tmp_path, child_pid_file, default_sigint_handler):
    """A `check` process that has printed Ann's row, and is waiting for Bob's."""
    (tmp_path / "class" / "ann").mkdir(parents=True)
    (tmp_path / "class" / "bob").mkdir()
    (tmp_path / "scratch").mkdir()
    bob_path = tmp_path / "class" / "bob" / "mordor.py"
    bob_path.write_text("if True:\n" + FORK.format("time.sleep(999)"))
    variables = {"PYTHONPATH": str(Path(mordor.__file__).parent), "TMPDIR": "scratch"}
    with subprocess.Popen(
        [sys.executable, "-m", "mordor_lab", "check", "class"],
        cwd=tmp_path,
        env=os.environ | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=default_sigint_handler,
    ) as command:
        assert command.stdout.readline().startswith(b"0/7  class/ann")
        assert wait_until(
            lambda: child_pid_file.exists() and child_pid_file.read_text()
        )
        yield command


@linux_only
def test_ctrl_c_leaves_no_process_or_directory(
    tmp_path, blocked_command, child_pid_file
):
    assert len(list((tmp_path / "scratch").iterdir())) == 1
    blocked_command.send_signal(signal.SIGINT)
    assert blocked_command.wait() == 130
    assert blocked_command.stderr.read() == b"Interrupted.\n"
    assert wait_until(lambda: has_exited(child_pid_file))
    assert list((tmp_path / "scratch").iterdir()) == []


@linux_only
def test_no_process_outlives_a_killed_grader(blocked_command, child_pid_file):
    blocked_command.kill()
    assert wait_until(lambda: has_exited(child_pid_file))


@linux_only
@pytest.mark.parametrize(
    "save", [submissions.SAVEFIG, f"try: {submissions.SAVEFIG}\n    except OSError: 0"]
)
def test_full_temporary_directory_gives_no_score(tmp_path, save):
    edits = {submissions.SAVEFIG: save}
    completed = run_check_command(tmp_path, edits, shell_code="ulimit -f 8")
    assert (completed.returncode, completed.stdout) == (2, "")
    assert "cannot write to its temporary directory" in completed.stderr


def test_write_error_of_the_submission_alone_is_scored(tmp_path):
    edits = {submissions.SAVEFIG: "raise OSError(28, 'No space left on device')"}
    results = mordor_lab.check(write_submission(tmp_path, edits))
    assert list(get_failures(results)) == ["heatmap"]


@pytest.mark.parametrize("name", ["NUMEXPR_MAX", "NUMEXPR_NUM", "OMP_NUM", "MKL_NUM"])
def test_native_libraries_get_one_thread(tmp_path, monkeypatch, name):
    monkeypatch.setenv(f"{name}_THREADS", "64")
    statement = f"    exit(__import__('os').environ['{name}_THREADS'])\n"
    assert get_training_error(tmp_path, statement).endswith("SystemExit: 1")
