import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.planning_envs import format_layout, make_deterministic, make_env
from support.reference import make_winding_layout

from mordor_env import DIRECTIONS, DOWN, LEFT, RIGHT, UP
from mordor_lab import GridWorld, value_iteration


def find_terminal_cell(text, policy):
    """Return the cell where the policy terminates, or None if it loops."""
    env = GridWorld(text, noise=0)
    state, _ = env.reset()
    for _ in env.cells:
        state, _, terminated, _, _ = env.step(int(policy[state]))
        if terminated:
            return env.cells[state]
    return None


def make_random_maze(side, seed):
    """Return a depth-first search maze, with a negative exit beside the start."""
    rng = np.random.default_rng(seed)
    cells = np.full((side, side), "#", dtype=object)
    cells[0, :3] = ["-1", "S", "."]
    stack = [(0, 2)]
    while stack:
        row, column = stack[-1]
        directions = find_unvisited_directions(cells, row, column)
        if not directions:
            stack.pop()
            continue
        down, right = directions[rng.integers(len(directions))]
        reached = (row + 2 * down, column + 2 * right)
        cells[row + down, column + right] = "."
        cells[reached] = "."
        stack.append(reached)
    cells[-1, -1] = "1"
    return format_layout(cells)


def find_unvisited_directions(cells, row, column):
    """Return the directions in which the cell two steps away is still a wall."""
    directions = []
    for down, right in DIRECTIONS.values():
        target = (row + 2 * down, column + 2 * right)
        is_in_bounds = min(target) >= 0 and max(target) < len(cells)
        if is_in_bounds and cells[target] == "#":
            directions.append((down, right))
    return directions


@given(
    seed=st.integers(0, 999),
    gamma=st.floats(0.01, 1 - 1e-12) | st.just(1),  # rounding swamps a smaller 1 - γ
    noise=st.sampled_from([0, 0.2]),
    loop_value=st.sampled_from([0, -0.004]),
)
def test_policy_reaches_exit_of_any_maze(seed, gamma, noise, loop_value):
    text = make_random_maze(21, seed)
    env = GridWorld(text, noise, living_reward=loop_value * (1 - gamma))
    Q, policy, _, _ = value_iteration(env, gamma)
    assert find_terminal_cell(text, policy) == "+1"
    chosen = Q[range(len(Q)), policy]
    assert (chosen >= Q.max(axis=1) - 1.1e-6).all()


@pytest.mark.parametrize(
    ("text", "gamma", "living_reward"),
    [
        pytest.param("S" + " ." * 130 + " 1", 0.9, -0.04, id="corridor"),
        pytest.param("-1 S" + " ." * 400 + " 1", 0.5, 0, id="negative exit behind"),
        pytest.param("maze", 0.1, -1, id="maze"),
        pytest.param(make_winding_layout(157), 0.9, -0.04, id="winding"),
    ],
)
def test_policy_reaches_distant_exit_of_negligible_value(text, gamma, living_reward):
    solution = value_iteration(GridWorld(text, 0.2, living_reward), gamma)
    assert find_terminal_cell(text, solution.policy) == "+1"
    assert solution.iterations < 100


def test_policy_reaches_distant_nonterminal_goal():
    goal = 299
    P = []
    for state in range(goal):
        back = make_deterministic(max(state - 1, 0))
        onward = make_deterministic(state + 1)
        P.append([back, onward])
    P.append([make_deterministic(goal - 1), make_deterministic(goal, reward=1)])
    assert set(value_iteration(make_env(P), 0.5).policy) == {1}


def test_unlikely_transition_is_used_when_necessary():
    # Both actions have Q = 1, but only the second ever receives the reward.
    self_loop = make_deterministic(0)
    may_terminate = [(0.75, 0, 0, False), (0.25, 0, 1, True)]
    env = make_env([[self_loop, may_terminate]])
    solution = value_iteration(env, 1, iterations=300)  # enough for an exact tie
    assert solution.V == pytest.approx([1])
    assert solution.policy.tolist() == [1]


def test_likeliest_transition_is_preferred():
    may_terminate = [(0.75, 0, 0, False), (0.25, 0, 1, True)]
    P = [
        [make_deterministic(0), may_terminate, make_deterministic(1)],
        [make_deterministic(1), make_deterministic(1, reward=1, done=True)],
    ]
    assert value_iteration(make_env(P), 1).policy.tolist() == [2, 1]


def test_values_within_tolerance_are_tied():
    # The self-loop has Q = 2e-8, and the path to the exit has Q = 1e-8.
    P = [
        [make_deterministic(0, reward=1e-8), make_deterministic(1, reward=-0.5 + 1e-8)],
        [make_deterministic(1, reward=1, done=True)],
    ]
    assert value_iteration(make_env(P), 0.5).policy.tolist() == [1, 0]


def test_with_iterations_ties_go_to_the_lowest_action_unless_gamma_is_one():
    env = GridWorld("S . . 1", noise=0)
    assert value_iteration(env, 0.9, iterations=1).policy[0] == UP
    assert value_iteration(env, 1, iterations=9).policy[0] == RIGHT


def test_equal_paths_use_lowest_action():
    assert value_iteration(GridWorld("S .\n. 1", noise=0)).policy[0] == DOWN
    assert value_iteration(GridWorld("1 S 1", noise=0)).policy[1] == LEFT
