"""Load errors quote their source line, and notebook exports get specific advice."""

import json
import math

import pytest
from support.submissions import (
    ALL_CHECKS,
    FIRST_IMPORT,
    INITIAL_RESET,
    MAIN_CALL,
    get_failures,
    open_client,
    write_submission,
)

from mordor_lab import check
from mordor_lab.grading.errors import CheckFailure
from mordor_lab.grading.execution.protocol import TrainingArguments
from mordor_lab.grading.execution.worker.notebooks import get_notebook_hint

SHORT_RUN = TrainingArguments(5, [], 0.9, 0.9)
NOTEBOOK_ADVICE = "works only in a notebook; delete it"


@pytest.fixture(scope="module", params=["not installed", "installed"])
def client(request, tmp_path_factory):
    """A worker with or without stand-ins for IPython and google.colab on its path."""
    packages = tmp_path_factory.mktemp("packages")
    if request.param == "installed":
        for name in ("IPython/__init__.py", "IPython/display.py", "google/colab.py"):
            (packages / name).parent.mkdir(exist_ok=True)
            (packages / name).write_text("clear_output = drive = None")
    path = write_submission(tmp_path_factory.mktemp("submission"))
    with open_client(path, total=math.inf) as client:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("PYTHONPATH", str(packages))
            client.start_worker()
        yield client


def get_load_error(client, source):
    client.path.write_bytes(source)
    with pytest.raises(CheckFailure) as failure:
        client.load_module()
    return str(failure.value)


def get_training_error(client, edits):
    write_submission(client.path.parent, edits)
    client.load_module()
    return client.call_q_learning(SHORT_RUN).error


@pytest.mark.parametrize(
    "line",
    [
        "!pip install matrix-mdp-gym",
        "! pip install tqdm",
        "%matplotlib inline",
        "%%time",
        "get_ipython().run_line_magic('matplotlib', 'inline')",
        "display(1)",
        "from google.colab import drive",
        "from google import colab",
        "import IPython",
        "from IPython.display import clear_output",
    ],
)
def test_notebook_line_is_quoted_with_advice_to_delete_it(client, line):
    message = get_load_error(client, f"import os\n{line}\n".encode())
    assert message.startswith(f"line 2, `{line}`: ")
    assert NOTEBOOK_ADVICE in message and "must install" not in message


@pytest.mark.parametrize(
    ("source", "prefix"),
    [
        (b"if True:\npass", "line 2, `pass`: IndentationError: expected"),
        (b"x = (1,\r\n2", "line 1, `x = (1,`: SyntaxError: '(' was never closed"),
        (b"x = 1\n% 4", "line 2, `% 4`: SyntaxError"),
        (b"x = 1\n!= 4", "line 2, `!= 4`: SyntaxError"),
        (b"\xef\xbb\xbfy  # IPython", "line 1, `y  # IPython`: NameError"),
        (b"import google.no_such", "line 1, `import google.no_such`: ModuleNotFound"),
        (b"def f():\n  1 / 0\nf()", "line 3, then line 2, `1 / 0`: ZeroDivisionError"),
        (
            b"def f(n):\n  return 1 / n + g(n)\ndef g(n):\n  return f(n - 1)\nf(1)",
            "line 5, then line 4, then line 2, `return 1 / n + g(n)`: ZeroDivision",
        ),
        (b"\neval('1 +')", "line 2, `eval('1 +')`: SyntaxError"),
        (b"y" * 500, f"line 1, `{'y' * 100}`: NameError"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_other_load_error_is_quoted_without_notebook_advice(client, source, prefix):
    message = get_load_error(client, source)
    assert message.startswith(prefix) and "notebook" not in message


def test_notebook_line_in_a_function_gets_the_advice(client):
    message = get_training_error(client, {INITIAL_RESET: "    import IPython\n"})
    assert ", `import IPython`: " in message and NOTEBOOK_ADVICE in message


def test_tqdm_notebook_gets_its_replacement(client):
    edits = {"from tqdm import": "from tqdm.notebook import"}
    assert "use `from tqdm import tqdm`" in get_training_error(client, edits)


@pytest.mark.parametrize(
    "edits",
    [
        {FIRST_IMPORT: "try: import IPython\nexcept ImportError: pass"},
        {FIRST_IMPORT: "import importlib.util as u; assert not u.find_spec('IPython')"},
        {FIRST_IMPORT: "import pandas; pandas.set_option('html.table_schema', True)"},
        {FIRST_IMPORT: "import importlib.metadata as m; m.version('numpy')"},
        {"from tqdm import": "from tqdm.auto import"},
        {MAIN_CALL: "pass\nfrom google.colab import files"},
    ],
    ids=["guarded", "find_spec", "pandas", "metadata", "tqdm.auto", "after functions"],
)
def test_optional_use_of_notebook_modules_passes(client, edits):
    assert get_training_error(client, edits) == ""


@pytest.mark.parametrize("name", ["mordor.ipynb", "mordor.py"])
def test_notebook_gets_export_instructions_and_is_not_run(tmp_path, name):
    marker = tmp_path / "was_run"
    cell = {"cell_type": "code", "source": [f"open({str(marker)!r}, 'w')"]}
    notebook = {"cells": [cell | {"execution_count": None}], "nbformat": 4}
    (tmp_path / name).write_text(json.dumps(notebook))
    failures = get_failures(check(tmp_path / name))
    assert list(failures) == ALL_CHECKS
    assert "Colab: File > Download > Download .py" in failures["heatmap"]
    assert "Export Notebook As > Executable Script" in failures["heatmap"]
    assert not marker.exists()


def test_timeout_while_loading_quotes_its_line(tmp_path):
    path = write_submission(tmp_path)
    with open_client(path, cpu=0.2) as client:
        message = get_load_error(client, b"while True: pass")
    assert message.startswith("line 1, `while True: pass`: timed out")


def test_tqdm_notebook_hint_does_not_depend_on_tqdm_being_installed():
    error = ModuleNotFoundError("No module named 'tqdm'", name="tqdm")
    hint = get_notebook_hint(error, "from tqdm.notebook import tqdm")
    assert "from tqdm import tqdm" in hint


def test_exported_cell_magic_is_not_to_be_deleted():
    error = NameError("name 'get_ipython' is not defined", name="get_ipython")
    line = "get_ipython().run_cell_magic('time', '', 'def q_learning(): ...')"
    hint = get_notebook_hint(error, line)
    assert "export the notebook again" in hint and "delete" not in hint
