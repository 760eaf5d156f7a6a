"""A grader, value iteration, Berkeley's gridworlds and Pacman."""

import os
import sys
from importlib import import_module
from typing import TYPE_CHECKING

import gymnasium as gym

# `python -m mordor_lab` imports from the working directory first. In a student's, that
# would find their mordor.py instead of ours, so remove it from the path. Inserting our
# directory instead could put all of site-packages ahead of the standard library.
# sys.argv[0] is "-m" only while Python is still locating that module.
if "mordor_lab" in sys.orig_argv and sys.argv[0] == "-m":
    is_run_from_project = os.path.samefile(os.curdir, os.path.dirname(__path__[0]))
    if not is_run_from_project:
        sys.path[:] = [path for path in sys.path if path != os.getcwd()]

# Each public name is imported on first use, so that `check` needs no mordor.py.
LAZY_EXPORTS = {
    "approximate_q_learning": "mordor_lab.approximate",
    "play": "mordor_lab.approximate",
    "compute_goal_probability": "mordor_lab.grading.checks.goal_probability",
    "check": "mordor_lab.grading.grader",
    "GridWorld": "mordor_lab.gridworld.env",
    "PacmanEnv": "mordor_lab.pacman.env",
    "pacman_features": "mordor_lab.pacman.features.extractors",
    "evaluate_policy": "mordor_lab.planning.solvers",
    "value_iteration": "mordor_lab.planning.solvers",
}

if TYPE_CHECKING:  # type checkers see these imports, and no __getattr__
    from mordor_lab.approximate import approximate_q_learning as approximate_q_learning
    from mordor_lab.approximate import play as play
    from mordor_lab.grading.checks.goal_probability import (
        compute_goal_probability as compute_goal_probability,
    )
    from mordor_lab.grading.grader import check as check
    from mordor_lab.gridworld.env import GridWorld as GridWorld
    from mordor_lab.pacman.env import PacmanEnv as PacmanEnv
    from mordor_lab.pacman.features.extractors import pacman_features as pacman_features
    from mordor_lab.planning.solvers import evaluate_policy as evaluate_policy
    from mordor_lab.planning.solvers import value_iteration as value_iteration
else:
    __all__ = list(LAZY_EXPORTS)

    def __getattr__(name: str) -> object:
        if name not in LAZY_EXPORTS:
            raise AttributeError(f"module 'mordor_lab' has no attribute {name!r}")
        return getattr(import_module(LAZY_EXPORTS[name]), name)

    def __dir__() -> list[str]:
        return [*globals(), *LAZY_EXPORTS]


gym.register("GridWorld-v0", entry_point="mordor_lab:GridWorld")
gym.register("Pacman-v0", entry_point="mordor_lab:PacmanEnv")
