import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.planning_envs import convert_to_toy_text, generate_grids
from support.reference import list_legal_actions, run_reference_sweeps

from mordor_env import LEFT, RIGHT, UP
from mordor_lab import GridWorld, value_iteration
from mordor_lab.gridworld.env import EXIT

CORRIDOR = "1 . S . 1 #"


@pytest.mark.parametrize(
    ("sweeps", "V"),
    [
        (0, [0, 0, 0, 0, 0, 0]),
        (1, [1, 0, 0, 0, 1, 0]),
        (2, [1, 0.72, 0, 0.72, 1, 0]),  # 0.9 × 0.8 × 1
        (3, [1, 0.8496, 0.5184, 0.8496, 1, 0]),  # 0.9 × (0.8 × 1 + 0.2 × 0.72)
    ],
)
def test_first_sweeps_match_manual_calculation(sweeps, V):
    solution = value_iteration(GridWorld(CORRIDOR), iterations=sweeps)
    assert solution.V == pytest.approx(V)
    assert solution.iterations == sweeps


def test_Q_and_policy_are_a_one_step_lookahead():
    solution = value_iteration(GridWorld(CORRIDOR), iterations=1)
    assert solution.Q[1] == pytest.approx([0.09, 0.09, 0.72, 0, -np.inf])
    assert solution.policy.tolist() == [EXIT, LEFT, UP, RIGHT, EXIT, -1]


@given(generate_grids(), st.floats(0, 1), st.integers(0, 6))
def test_sweeps_match_reference(grid, gamma, sweeps):
    expected = run_reference_sweeps(grid.P, list_legal_actions(grid), gamma, sweeps)
    for env in (grid, convert_to_toy_text(grid)):
        V = value_iteration(env, gamma, iterations=sweeps).V
        assert V == pytest.approx(expected)
