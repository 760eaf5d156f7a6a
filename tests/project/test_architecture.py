"""The import direction, unique class names, and the typed exports."""

import ast
from collections import Counter
from pathlib import Path

import pytest

import mordor_lab

ROOT = Path(__file__).resolve().parents[2]
LAB = ROOT / "mordor_lab"
SOURCES = [ROOT / "mordor.py", ROOT / "mordor_env.py", *sorted(LAB.rglob("*.py"))]
SOURCES = [path for path in SOURCES if "templates" not in path.parts]

# A module may import only from its own layer and from lower ones.
LAYERS = {"mordor_env": 0, "mordor": 1, "experiments": 3, "plotting": 4, "commands": 5}
LAYERS["__main__"] = 6
OTHER_LAYER = 2


def get_module_name(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts)


def get_layer(module):
    package = module.removeprefix("mordor_lab.").split(".")[0]
    return LAYERS.get(package, OTHER_LAYER)


def list_nodes(path, node_type):
    tree = ast.parse(path.read_text("utf-8"))
    return [node for node in ast.walk(tree) if isinstance(node, node_type)]


def list_project_imports(path):
    modules = [node.module for node in list_nodes(path, ast.ImportFrom)]
    for node in list_nodes(path, ast.Import):
        modules += [alias.name for alias in node.names]
    return [module for module in modules if module.startswith("mordor")]


def test_imports_run_one_way():
    for path in SOURCES:
        layer = get_layer(get_module_name(path))
        for module in list_project_imports(path):
            assert get_layer(module) <= layer, f"{path} imports {module}"


@pytest.mark.parametrize(
    "path", ["gridworld/*.py", "pacman/env.py", "grading/**/*.py"], ids=str
)
def test_envs_and_grader_do_not_import_learner(path):
    imports = [list_project_imports(source) for source in LAB.glob(path)]
    assert imports and not any("mordor" in modules for modules in imports)


def test_class_names_are_unique():
    classes = [node for path in SOURCES for node in list_nodes(path, ast.ClassDef)]
    counts = Counter(node.name for node in classes)
    assert [name for name, count in counts.items() if count > 1] == []


def test_type_checkers_see_every_lazy_export():
    typed_exports = {}
    for node in list_nodes(LAB / "__init__.py", ast.ImportFrom):
        for alias in node.names:
            if alias.asname:
                typed_exports[alias.asname] = node.module
    assert typed_exports == mordor_lab.LAZY_EXPORTS
