"""Every command follows an edit to the map in mordor_env.py."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import mordor

ROOT = Path(mordor.__file__).parent
pytestmark = pytest.mark.usefixtures("empty_working_directory")


def copy_project(rows):
    """Copy the project here, with these rows as its map, and Lava that costs 7."""
    shutil.copytree(ROOT / "mordor_lab", "mordor_lab")
    shutil.copy(ROOT / "mordor.py", ".")
    text = (ROOT / "mordor_env.py").read_text("utf-8")
    layout = [row.split() for row in rows]
    text = re.sub(r"(?ms)^MORDOR = \(.*?^\)", f"MORDOR = {layout}", text)
    text = text.replace("REWARDS = {", 'REWARDS = {"Lava": -7, ')
    Path("mordor_env.py").write_text(text, "utf-8")


def run_module(command):
    return subprocess.check_output([sys.executable, "-m", *command.split()], text=True)


def test_commands_follow_map_with_walls_and_custom_cell():
    copy_project([". Lava . Cave", ". # . .", "Start # Doom ."])
    assert run_module("mordor --episodes 10").splitlines()[3].split()[:3] == [
        "^",
        "#",
        "Doom",
    ]
    # Around the wall in six steps: -7 * 0.9^2 + 2000 * 0.9^5.
    assert "V(start) = 1175.3100" in run_module("mordor_lab solve mordor --slip 0")
    report = json.loads(run_module("mordor_lab spread --runs 2 --episodes 9 --json"))
    assert len(report["low"]) == 12 and report["high"][5] == 0
    assert run_module("mordor_lab check mordor.py").count("passed") == 7
