from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
from support.pacman_envs import make_walled_env, run_actions

from mordor_env import DOWN, LEFT, RIGHT, UP
from mordor_lab import PacmanEnv
from mordor_lab.pacman.ghosts import Ghost, list_ghost_successors
from mordor_lab.pacman.maze import STOP
from mordor_lab.pacman.observation import read_observation


def record_ghost_states(env, step_count):
    """Return the first ghost's state after each of `step_count` STOP actions."""
    ghost_states = []
    for _ in range(step_count):
        observation, *_ = env.step(STOP)
        ghost_states.append(read_observation(observation).ghosts[0])
    return ghost_states


def test_each_step_is_penalized_and_each_pellet_is_rewarded_once():
    env = make_walled_env("P. .")
    assert run_actions(env, STOP, UP, RIGHT, STOP, RIGHT, RIGHT) == [
        (-1, False, "P. ."),
        (-1, False, "P. ."),
        (9, False, " P ."),
        (-1, False, " P ."),
        (-1, False, "  P."),
        (509, True, "   P"),
    ]


def test_last_pellet_wins_even_in_a_ghost_cell():
    env = make_walled_env("P.G")
    assert run_actions(env, STOP) == [(-1, False, "PG ")]
    observation, reward, terminated, truncated, info = env.step(RIGHT)
    assert reward == 509
    assert terminated and info["won"]
    assert not info["action_mask"].any()


def test_collision_on_either_turn_loses_the_episode():
    # Pacman and the ghost cannot swap cells.
    assert run_actions(make_walled_env(".PG"), RIGHT) == [(-501, True, ". G")]
    assert run_actions(make_walled_env(".PG"), STOP) == [(-501, True, ".G ")]
    assert run_actions(make_walled_env(".P.G"), RIGHT) == [(-491, True, ". G ")]
    *_, info = make_walled_env(".PG").step(STOP)
    assert not info["won"]


@pytest.mark.parametrize(
    ("timers", "reward"),
    [((0, 0), -1001), ((0, 9), -301), ((9, 0), -301), ((9, 9), 399)],
)
def test_reward_sums_over_simultaneous_collisions(timers, reward):
    env = make_walled_env(".P   GGo")  # Pacman is in cell 12
    env.ghosts = [Ghost(13, LEFT, timer) for timer in timers]
    [step] = run_actions(env, RIGHT)
    assert step.reward == reward


def test_collision_with_two_ghosts_costs_1000_without_capsules():
    env = make_walled_env(".P G", "%%G%")  # both ghosts must move to Pacman's right
    assert run_actions(env, STOP, RIGHT) == [(-1, False, ".PG "), (-1001, True, ". G ")]


@pytest.mark.parametrize("second_row", ["%.%", "%o%"])
def test_later_ghosts_do_not_move_after_a_capture(second_row):
    [step] = run_actions(make_walled_env("GPG", second_row, "%.%"), STOP)
    assert step == (-501, True, " GG")


def test_reset_restores_initial_state_after_a_win_or_a_loss():
    env = make_walled_env(".PG")
    for action, reward in [(LEFT, 509), (RIGHT, -501), (LEFT, 509)]:
        env.reset()
        assert run_actions(env, action)[0].reward == reward


def test_ghost_starts_in_either_direction_and_reverses_only_at_a_dead_end():
    env = make_walled_env("P.    G ")  # the ghost is in cell 17, and the dead end is 18
    path_counts = Counter()
    for _ in range(400):
        env.reset()
        path = tuple(ghost.cell for ghost in record_ghost_states(env, 3))
        path_counts[path] += 1
    assert path_counts == pytest.approx({(16, 15, 14): 200, (18, 17, 16): 200}, abs=30)


def test_ghost_heading_is_uniform_at_an_intersection():
    env = make_walled_env("%% %", "G   ", "%% %", "P. %")
    heading_counts = Counter()
    for _ in range(600):
        env.reset()
        ghost = record_ghost_states(env, 3)[-1]
        heading_counts[ghost.heading] += 1
    assert heading_counts == pytest.approx({UP: 200, DOWN: 200, RIGHT: 200}, abs=40)


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("P..G", (8, (9, LEFT), (0, 1))),
        ("Po.G", (8, (9, LEFT, 39, 1), (1, 0))),  # pellets come before capsules
    ],
)
def test_observations_match_the_documented_format(row, expected):
    env = make_walled_env(row)
    observation, *_ = env.step(RIGHT)
    assert observation in {expected}
    assert repr(observation) == repr(expected)
    assert observation in env.observation_space


def test_read_observation_returns_named_fields():
    state = read_observation((8, (9, LEFT, 39, 1), (10, STOP, 0, 0), (1, 0)))
    scared, normal = state.ghosts
    assert state.pacman == 8
    assert state.food == (1, 0)
    assert scared == Ghost(cell=9, heading=LEFT, timer=39, halfway=1)
    assert scared.is_scared and not normal.is_scared


def test_action_mask_is_a_copy_and_excludes_walls():
    env = PacmanEnv("small")
    observation, info = env.reset()
    info["action_mask"].fill(0)
    observation, info = env.reset()
    assert info["action_mask"].tolist() == [0, 0, 1, 1, 1]
    *_, info = env.step(np.int64(LEFT))
    assert info["action_mask"].tolist() == [0, 1, 0, 1, 1]


def test_missing_reset_and_invalid_actions_raise_errors():
    env = PacmanEnv("small")
    with pytest.raises(gym.error.ResetNeeded):
        env.step(STOP)
    with pytest.raises(gym.error.ResetNeeded):
        env.render()
    env.reset()
    for action in (-1, 5, 1.5, None):
        with pytest.raises(ValueError, match="action must be"):
            env.step(action)


def test_scared_ghost_has_half_speed_and_collides_at_half_a_cell():
    # Pacman stays in cell 11, and the ghost starts in 14.
    env = make_walled_env(".Po  G")
    assert run_actions(env, RIGHT) == [(-1, False, ". P  g")]
    assert record_ghost_states(env, 3) == [
        Ghost(13, LEFT, timer=38, halfway=0),
        Ghost(12, LEFT, timer=37, halfway=1),
        Ghost(12, LEFT, timer=36, halfway=0),
    ]
    assert run_actions(env, STOP) == [(199, False, ". P  G")]


def test_pacman_eats_a_scared_ghost_half_a_cell_ahead():
    env = make_walled_env(".Po  G")
    env.ghosts = [Ghost(12, RIGHT, timer=9, halfway=1)]  # between cells 11 and 12
    assert run_actions(env, RIGHT)[0].reward == 199


def test_eaten_ghost_respawns_immediately():
    assert run_actions(make_walled_env(".PoG"), RIGHT, STOP) == [
        (199, False, ". PG"),
        (-501, True, ". G "),
    ]


def test_winning_does_not_require_capsules():
    assert run_actions(make_walled_env(".Po G"), LEFT) == [(509, True, "P o G")]


def test_eating_a_scared_ghost_is_rewarded_on_the_winning_step():
    steps = run_actions(make_walled_env("Po.G"), RIGHT, RIGHT)
    assert [step.reward for step in steps] == [-1, 709]


@pytest.mark.parametrize(
    ("heading", "cell"), [(RIGHT, 25), (UP, 17), (LEFT, 24), (DOWN, 24)]
)
def test_ghost_snaps_right_or_up_when_timer_expires_between_cells(heading, cell):
    maze = make_walled_env("P.o  ", "     ", "     ", "     ", "    G").maze
    center_ghost = Ghost(24, heading, timer=1)
    successors = list_ghost_successors(maze, center_ghost)
    same_heading = [ghost for ghost in successors if ghost.heading == heading]
    assert same_heading == [Ghost(cell, heading, timer=0, halfway=0)]


@pytest.mark.parametrize(("row", "reward"), [("1P2o.", -501), ("2P1o.", -301)])
def test_capture_ends_the_step_before_a_later_ghost_is_eaten(row, reward):
    env = make_walled_env(row)
    adjacent_ghosts = {8: Ghost(8, RIGHT), 10: Ghost(10, LEFT, timer=9)}
    env.ghosts = [adjacent_ghosts[cell] for cell in env.maze.ghost_starts]
    [step] = run_actions(env, STOP)
    assert step.reward == reward
    assert step.terminated
