"""Give a submission's imports the same result on every machine, or warn of them."""

import ast
import builtins
import sys
from collections.abc import Iterable, Iterator
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any

NOTEBOOK_MODULES = ("IPython", "ipywidgets", "google.colab")
NOTEBOOK_PACKAGES = {name.partition(".")[0] for name in NOTEBOOK_MODULES}
# What templates/setup.sh installs, with the dependencies that a submission may import.
AUTOGRADER_PACKAGES = {
    *("numpy", "gymnasium", "matplotlib", "matrix_mdp", "tqdm", "seaborn"),
    *("mpl_toolkits", "pylab", "PIL", "cycler", "dateutil", "packaging", "pandas"),
    *("cloudpickle", "typing_extensions", "mordor", "mordor_env"),
}


class DisplayStub:
    """Replaces IPython or tqdm. Any call does nothing, but may wrap an iterable."""

    __all__ = ["clear_output", "display", "tqdm", "trange"]

    def __init__(self, iterable: Iterable = ()) -> None:
        self.iterable = iterable

    def __getattr__(self, name: str) -> "DisplayStub":
        return self

    def __call__(self, iterable: Iterable = (), *args: Any, **kwargs: Any) -> Any:
        return DisplayStub(iterable)

    def __iter__(self) -> Iterator:
        return iter(self.iterable)

    def __enter__(self) -> "DisplayStub":
        return self

    def __exit__(self, *exception_info: object) -> None:
        pass

    def trange(self, *args: int, **kwargs: Any) -> "DisplayStub":
        return DisplayStub(range(*args))

    def get_ipython(self) -> None:
        """Return None, as IPython does outside a notebook."""


def hide_notebook_modules() -> None:
    """Make NOTEBOOK_MODULES appear not to be installed, as they are on Gradescope."""
    original_find_spec = PathFinder.find_spec

    def find_spec(fullname: str, *args: Any, **kwargs: Any) -> ModuleSpec | None:
        if fullname in NOTEBOOK_MODULES:
            return None
        return original_find_spec(fullname, *args, **kwargs)

    PathFinder.find_spec = staticmethod(find_spec)  # type: ignore[method-assign]


def create_builtins(tree: ast.Module) -> dict[str, Any]:
    """Return builtins whose `import` gives a stub for a missing IPython or tqdm.

    The stub is not in sys.modules: libraries take that key to mean that IPython is
    running. An import inside `try` gets no stub, because it may be a test for that too.
    """
    guarded_line_numbers: set[int] = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Try) and node.handlers:
            guarded_line_numbers.update(range(node.lineno, node.handlers[0].lineno))

    def import_module(name: str, *args: Any, **kwargs: Any) -> Any:
        package = name.partition(".")[0]
        try:
            if package == "tqdm":  # tqdm.notebook would need ipywidgets
                tqdm: Any = __import__("tqdm")
                tqdm.notebook = sys.modules["tqdm.notebook"] = tqdm
            return __import__(name, *args, **kwargs)
        except ModuleNotFoundError:
            is_guarded = sys._getframe(1).f_lineno in guarded_line_numbers
            if is_guarded or package not in ("IPython", "tqdm"):
                raise
            return DisplayStub()

    return vars(builtins) | {"__import__": import_module, "display": DisplayStub()}


def find_unavailable_packages(tree: ast.Module) -> list[str]:
    """Return the packages that `tree` imports, and setup.sh does not install."""
    modules = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            modules.append(node.module)
    packages = {module.partition(".")[0] for module in modules}
    packages -= NOTEBOOK_PACKAGES  # these are hidden on every machine
    return sorted(packages - AUTOGRADER_PACKAGES - sys.stdlib_module_names)
