"""The API reference lists every public name, with its real signature and summary."""

import inspect
import re
from importlib import import_module
from pathlib import Path

import mordor_lab

PAGE = Path(mordor_lab.__file__).parent / "docs" / "api.md"
PUBLIC_NAMES = {
    "mordor": ["q_learning", "plot_heatmaps"],
    "mordor_env": ["MordorEnv", "InvalidInputError"],
    "mordor_lab": mordor_lab.__all__,
    "mordor_lab.approximate": ["q_value", "update"],
    "mordor_lab.pacman.observation": ["read_observation"],
}


def format_signature(member):
    """Return the parameters and their defaults, without annotations."""
    if inspect.isclass(member) and issubclass(member, Exception):
        return ""
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(member).parameters.values()
    ]
    signature = str(inspect.Signature(parameters))
    return signature.replace(repr(import_module("mordor_env").MORDOR), "MORDOR")


def format_reference():
    lines = []
    for module_name, names in PUBLIC_NAMES.items():
        lines.append(f"## `{module_name}`")
        for name in names:
            member = getattr(import_module(module_name), name)
            summary = inspect.getdoc(member).splitlines()[0]
            lines += [f"- `{name}{format_signature(member)}`", f"  {summary}"]
    return lines


def test_api_reference_matches_code():
    documented = re.findall(r"(?m)^(?:## |- |  ).*", PAGE.read_text("utf-8"))
    assert [line.removesuffix("\\") for line in documented] == format_reference()
