"""Failing top-level statements are skipped, and notebook exports run unedited."""

import json
import math
import re
from importlib.util import find_spec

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
from mordor_lab.__main__ import main
from mordor_lab.grading.errors import CheckFailure
from mordor_lab.grading.execution.protocol import TrainingArguments
from mordor_lab.grading.execution.worker.imports import AUTOGRADER_PACKAGES
from mordor_lab.grading.packaging import TEMPLATE_DIRECTORY

SHORT_RUN = TrainingArguments(5, [], 0.9, 0.9)
NOTEBOOK_FILES = ("IPython/__init__.py", "IPython/display.py", "google/colab.py")
MACHINES = {  # the files to put on the worker's path
    "plain": {},
    "with IPython": dict.fromkeys(NOTEBOOK_FILES, "exit('this must not be imported')"),
    "without tqdm": {"tqdm.py": "raise ModuleNotFoundError('tqdm', name='tqdm')"},
}


@pytest.fixture(scope="module", params=MACHINES)
def client(request, tmp_path_factory):
    packages = tmp_path_factory.mktemp("packages")
    for name, source in MACHINES[request.param].items():
        (packages / name).parent.mkdir(exist_ok=True)
        (packages / name).write_text(source)
    path = write_submission(tmp_path_factory.mktemp("submission"))
    with open_client(path, total=math.inf) as client:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("PYTHONPATH", str(packages))
            client.start_worker()
        yield client


def get_notes(client, source):
    client.path.write_bytes(source)
    client.load_module()
    return client.notes


def get_load_error(client, source):
    with pytest.raises(CheckFailure) as failure:
        get_notes(client, source)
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
        " !pip install tqdm",
        "!echo it's (unbalanced",
        "!pip install numpy \\\n    tqdm",
        "pip install -q tqdm",
        "cd drive/My Drive",
        "files = !ls",
        "%config InlineBackend.figure_format = 'retina'",
        "%%time",
        "get_ipython().run_line_magic('matplotlib', 'inline')",
        "from google.colab import drive",
        "from google import colab",
        "import ipywidgets",
        "input()",
    ],
)
def test_notebook_line_is_skipped_and_listed(client, line):
    assert get_training_error(client, {FIRST_IMPORT: f"import os\n{line}"}) == ""
    [note] = client.notes
    assert note.startswith(f"Skipped line 2, `{line.splitlines()[0].strip()}`: ")
    assert "must install" not in note


def test_shell_line_is_never_executed_and_keeps_line_numbers(client, tmp_path):
    lines = ["!touch \\", f" {tmp_path}/a", "if 1:", f"  !touch {tmp_path}/b", "1 / 0"]
    notes = get_notes(client, "\r\n".join(lines).encode("utf-8-sig"))
    assert [note.split(",")[0] for note in notes] == [
        f"Skipped line {number}" for number in (1, 4, 5)
    ]
    assert not list(tmp_path.iterdir())


def test_text_that_resembles_a_magic_line_is_kept(client):
    source = b"x = 4\ny = (7\n%x)\nz = '''\n!ls\n'''\nassert (y, z) == (3, '\\n!ls\\n')"
    assert get_notes(client, source) == []


def test_future_import_applies_to_later_statements(client):
    source = b"'''A cell'''\n!ls\nfrom __future__ import annotations\nx: undefined = 1"
    assert len(get_notes(client, source)) == 1
    assert "NameError" in get_notes(client, b"x: list = eval('undefined')")[0]


@pytest.mark.parametrize(
    ("source", "prefix"),
    [
        (b"if True:\npass", "line 2, `pass`: IndentationError: expected"),
        (b"x = (1,\r\n2", "line 1, `x = (1,`: SyntaxError: '(' was never closed"),
        (b"x = 1\n% 4", "line 2, `% 4`: SyntaxError"),
        (b"x = 1\n!= 4", "line 2, `!= 4`: SyntaxError"),
        (b"!ls\npip = = 4", "line 2, `pip = = 4`: SyntaxError"),
        (b"x = [1,\n!ls\n]", "line 2, `!ls`: SyntaxError"),
        (b"exit(1)\nreturn", "line 2, `return`: SyntaxError"),
        (b"1 / 0\nimport sys; sys.exit(3)", "line 2, `import sys; sys.exit(3)`: Sys"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_other_syntax_error_or_early_exit_fails_with_its_line(client, source, prefix):
    assert get_load_error(client, source).startswith(prefix)


@pytest.mark.parametrize(
    ("source", "prefix"),
    [
        (b"\xef\xbb\xbfy  # IPython", "line 1, `y  # IPython`: NameError"),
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
def test_skipped_statement_is_quoted(client, source, prefix):
    [note] = get_notes(client, source)
    assert note.startswith(f"Skipped {prefix}")


def test_exit_after_both_functions_ends_the_file(client):
    edits = {MAIN_CALL: "pass\nexit()\ndel q_learning"}
    assert get_training_error(client, edits) == ""
    assert client.notes[0].endswith("so the file ends there")


@pytest.mark.parametrize(
    ("top_level", "in_function"),
    [
        ("from IPython.display import clear_output", "clear_output(wait=True)"),
        ("from IPython.display import *", "clear_output(); display(Q)"),
        ("from IPython import display as d", "d.display(d.HTML('')).update(Q)"),
        ("import IPython", "IPython.display.clear_output()"),
        ("from IPython import get_ipython", "assert get_ipython() is None"),
        ("", "import IPython.display as d; d.clear_output()"),
        ("", "display(Q)"),
        ("", "!echo training"),
        ("from tqdm.notebook import trange", "assert list(trange(1, 3)) == [1, 2]"),
        ("import tqdm.notebook as t", "with t.tqdm(total=2) as bar: bar.update(1)"),
        ("import tqdm as t", "assert list(t.notebook.tqdm([4], leave=False)) == [4]"),
        ("from tqdm import tqdm_notebook", "assert list(tqdm_notebook([4])) == [4]"),
        ("", "from tqdm.notebook import tqdm"),
        ("from tqdm.auto import trange", "list(trange(2))"),
    ],
)
def test_notebook_output_works_inside_the_functions(client, top_level, in_function):
    edits = {FIRST_IMPORT: top_level, INITIAL_RESET: f"    {in_function}\n"}
    assert get_training_error(client, edits) == ""


@pytest.mark.parametrize(
    "test",
    [
        "import google.colab",
        "import IPython",
        "from IPython.display import display",
        "get_ipython()",
        "import importlib.util as u; u.find_spec('IPython').name",
        "import sys; sys.modules['IPython']",
    ],
)
def test_guarded_code_sees_no_notebook(client, test):
    guard = f"try:\n  {test}\nexcept Exception: pass\nelse: exit('a notebook')"
    assert get_notes(client, f"import IPython.display\n{guard}".encode()) == []


@pytest.mark.parametrize(
    "statement",
    [
        "import pandas; pandas.set_option('html.table_schema', True)",
        "import importlib.metadata as m; m.version('numpy')",
    ],
)
def test_libraries_work_without_notebook_modules(client, statement):
    assert get_notes(client, statement.encode()) == []


@pytest.mark.parametrize(
    ("statements", "in_function", "line_numbers"),
    [
        ("import no_such", "no_such.run()", [2]),
        ("from no_such import (\n  a,\n  b)", "b()", [2]),
        ("from no_such import *", "run()", [2]),
        ("import no_such\nsize = no_such.SIZE", "size", [3, 2]),
        ("table = {}\nfor key in 'ab':\n  table[key] = 1 / 0", "table['a']", [4]),
        ("table = []\nfor key in 'ab': table.append(1 / 0)", "table[0]", [3]),
        ("files = !ls", "files", [2]),
        ("Q = 1 / 0", "Q[99]", []),  # that Q is local
        ("import no_such", "undefined", []),
    ],
)
def test_failure_names_only_the_statements_that_it_needs(
    client, statements, in_function, line_numbers
):
    edits = {
        FIRST_IMPORT: f"import ipywidgets\n{statements}\nunused = 1 / 0",
        INITIAL_RESET: f"    {in_function}\n",
    }
    message = get_training_error(client, edits)
    named = re.findall(r"skipped statement at line (\d+)", message)
    assert message and list(map(int, named)) == line_numbers


def test_missing_env_names_the_import_that_registers_it(client):
    edits = {"import matrix_mdp": "import no_such", '"matrix_mdp/': '"no_such/'}
    message = get_training_error(client, edits)
    assert re.match("the file has no env.*`env = gym.*`import no_such`", message)


@pytest.mark.parametrize("exporter", ["Colab", "Jupyter"])
@pytest.mark.parametrize("cell", ["def q_learning(): pass", "x = 1\nenv = make()"])
def test_definition_in_a_timed_cell_is_explained(client, exporter, cell):
    if exporter == "Colab":
        notice = "# Commented out IPython magic to ensure Python compatibility."
        exported = f"{notice}\n%%time\n{cell}".replace("\n", "\n# ")
    else:
        exported = f"\nget_ipython().run_cell_magic('time', '', {cell!r})"
    functions = "" if "def" in cell else "def q_learning(): pass"
    get_notes(client, f"!ls\n{exported}\n\n{functions}".encode())
    message = client.call_q_learning(SHORT_RUN).error
    assert re.match("the file has no .* at line 3, .*remove its %% line", message)
    assert "!ls" not in message and len(client.notes) == 2


def test_report_lists_skipped_statements_and_unavailable_packages(tmp_path, capsys):
    header = "!ls\nimport os.path, pandas, mordor_env\nfrom pytest import approx"
    main(["check", str(write_submission(tmp_path, {FIRST_IMPORT: header}))])
    notes = " ".join(capsys.readouterr().out.partition("7/7.")[2].split())
    assert notes.startswith("Skipped line 1, `!ls`: not Python The autograder's")
    assert re.findall(r"does not install (\w+)", notes) == ["pytest"]


def test_autograder_packages_match_setup_script():
    script = (TEMPLATE_DIRECTORY / "setup.sh").read_text()
    [names] = re.findall("requirements.txt (.*)", script)
    names += " numpy gymnasium matplotlib"
    installed = names.replace("matrix-mdp-gym", "matrix_mdp").split()
    assert set(installed) <= AUTOGRADER_PACKAGES
    assert all(map(find_spec, AUTOGRADER_PACKAGES))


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
