import gc
import signal
from functools import partial

import pytest
from hypothesis import settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, database=None
)
settings.load_profile("seeded")
gc.set_threshold(100_000)  # as the check command does, and for the same reason


@pytest.fixture
def empty_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def default_sigint_handler():
    """A preexec_fn. A background test run ignores SIGINT, and children inherit that."""
    return partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
