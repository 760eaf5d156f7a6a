import sys
from random import Random

import gymnasium as gym
import numpy as np
import pytest
from support.pacman_envs import make_walled_env

from mordor_env import DOWN, LEFT, RIGHT, UP
from mordor_lab import (
    GridWorld,
    PacmanEnv,
    approximate_q_learning,
    pacman_features,
    play,
)
from mordor_lab.pacman.features.distances import compute_distances
from mordor_lab.pacman.features.reachability import count_safe_steps
from mordor_lab.pacman.ghosts import Ghost, list_ghost_successors
from mordor_lab.pacman.maze import STOP, Maze

BERKELEY_KEYS = ["bias", "ghosts_close", "eats_pellet", "pellet_distance"]


def extract_unscaled_features(env, action, observation=None, look_ahead=True):
    """Return the features of `action` times 10, by default in the initial state."""
    if observation is None:
        observation, info = env.reset()
    vector = pacman_features(env, look_ahead=look_ahead)(observation, action)
    return {name: 10 * value for name, value in vector.items()}


@pytest.mark.parametrize(
    ("action", "values"),
    [(LEFT, [1, 0, 1, 0]), (RIGHT, [1, 1, 0, 0]), (STOP, [1, 0, 0, 1 / 24])],
)
def test_berkeley_features_match_worked_examples(action, values):
    env = make_walled_env(".P.G", "%% %")  # 6 by 4 with its walls
    expected = dict(zip(BERKELEY_KEYS, values, strict=True))
    vector = extract_unscaled_features(env, action, look_ahead=False)
    assert vector == pytest.approx(expected)


def test_pellet_distance_is_shortest_path_to_an_uneaten_pellet():
    env = make_walled_env("P%.", ".% ", "   ")
    observation, *_ = env.step(DOWN)
    vector = extract_unscaled_features(env, UP, observation)
    assert vector["pellet_distance"] == pytest.approx(6 / 25)


def test_distance_cache_of_largest_maze_fits_in_15_megabytes():
    rows = ["P" + "." * 47] + ["." * 48] * 47
    maze = make_walled_env(*rows).maze
    distances = compute_distances(maze, maze.pacman_start)
    assert distances[48 * 50 + 48] == 47 + 47
    assert sys.getsizeof(distances) * len(maze.successors) < 15e6


def test_only_look_ahead_features_count_capsules_as_food():
    env = make_walled_env("o%P o .")  # 9 by 3, and the first capsule is unreachable
    berkeley_vector = extract_unscaled_features(env, STOP, look_ahead=False)
    look_ahead_vector = extract_unscaled_features(env, STOP)
    assert berkeley_vector["pellet_distance"] == pytest.approx(4 / 27)
    assert look_ahead_vector["pellet_distance"] == pytest.approx(2 / 27)


@pytest.mark.parametrize(
    ("rows", "action", "probability"),
    [
        (["P. G"], STOP, 1),  # captured in exactly three steps
        (["P.  G"], STOP, 0),  # four steps exceed the search depth
        (["P.G     "], STOP, 0.5),  # the ghost may start in the other direction
        ([".PG"], RIGHT, 1),
        (["P.G", " % ", "   "], STOP, 0),  # Pacman can escape around the loop
        (["G. P  G"], STOP, 1),  # either ghost alone could be evaded
        (["G. PG", "%%% %", "%%%G%"], RIGHT, 1),  # collides with one of three ghosts
        (["G. P  G", "%%% %%%", "%%% %%%", "%%%G%%%"], STOP, 0),  # searches only two
    ],
)
def test_trapped_matches_worked_examples(rows, action, probability):
    vector = extract_unscaled_features(make_walled_env(*rows), action)
    assert vector["trapped"] == pytest.approx(probability)


def test_prey_and_cornered_match_worked_examples():
    env = make_walled_env("Po  G        .")  # Pacman is in cell 17, and the ghost in 21
    assert extract_unscaled_features(env, RIGHT)["prey"] == pytest.approx(0.8**3)
    # Pacman can reach the capsule first.
    assert extract_unscaled_features(env, STOP)["cornered"] == 0

    # With no capsule left, the ghost may catch Pacman on its fourth turn.
    no_capsule_observation = (17, (21, STOP, 0, 0), (1, 0))
    vector = extract_unscaled_features(env, STOP, no_capsule_observation)
    assert vector["cornered"] == pytest.approx(1 - 3 / 10)


def test_eats_pellet_is_zero_when_cornered():
    env = make_walled_env(".P   Go")
    assert extract_unscaled_features(env, LEFT, look_ahead=False)["eats_pellet"] == 1
    assert extract_unscaled_features(env, LEFT)["eats_pellet"] == 0


@pytest.mark.parametrize(("timer", "expected_count"), [(30, 0), (2, 0), (1, 1)])
def test_only_look_ahead_features_exclude_scared_ghosts(timer, expected_count):
    env = make_walled_env("Po  G        .")
    adjacent_observation = (17, (18, LEFT, timer, 0), (1, 0))
    berkeley_vector = extract_unscaled_features(
        env, STOP, adjacent_observation, look_ahead=False
    )
    look_ahead_vector = extract_unscaled_features(env, STOP, adjacent_observation)
    assert berkeley_vector["ghosts_close"] == 1
    assert look_ahead_vector["ghosts_close"] == expected_count
    assert list(berkeley_vector) == BERKELEY_KEYS
    look_ahead_keys = ["trapped", "cornered", "prey", "approaches_target"]
    assert list(look_ahead_vector) == BERKELEY_KEYS + look_ahead_keys


def list_approaching_actions(env, observation=None):
    vectors = [
        extract_unscaled_features(env, action, observation) for action in range(5)
    ]
    assert all(abs(vector["approaches_target"]) == 1 for vector in vectors)
    return [action for action in range(5) if vectors[action]["approaches_target"] == 1]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([".  P ."], [RIGHT]),
        ([". P ."], [LEFT, RIGHT]),
        (["P ", " ."], [DOWN, RIGHT]),
        (["P%.", "   "], [DOWN]),  # by maze distance
        ([".  P o"], [RIGHT]),  # a capsule is food
        (["     P.G"], []),  # a ghost is close
        ([".P G"], []),  # trapped
        ([". P    G%o"], []),  # cornered
    ],
)
def test_approaches_target_needs_a_safe_step_toward_food(rows, expected):
    assert list_approaching_actions(make_walled_env(*rows)) == expected


@pytest.mark.parametrize(("timer", "expected"), [(24, LEFT), (23, RIGHT), (13, LEFT)])
def test_target_is_a_catchable_ghost_whose_timer_is_ending(timer, expected):
    env = make_walled_env("o. P        G")  # Pacman is in cell 19, the ghost 9 away
    observation = (19, (28, STOP, timer, 0), (1, 0))
    assert list_approaching_actions(env, observation) == [expected]


@pytest.mark.parametrize(
    ("rows", "seed"),
    [
        ([" .    ", "  .   ", "P     "], 5028),
        ([". .  ", " P . ", "   . "], 5079),
        (["    P", "  .  ", " .   ", "     "], 5176),
        ([" " * 8] * 5 + ["G    P  ", "    .   "], 5258),
        (["P" + " " * 28 + "."], 0),  # too far to find by random actions
    ],
)
def test_pacman_learns_to_eat_in_sparse_rooms(rows, seed):
    env = make_walled_env(*rows)
    features = pacman_features(env)
    weights = approximate_q_learning(env, features, 50, seed=seed, max_steps=1000)
    results = play(env, features, weights, 10, seed=0, max_steps=100)
    assert all(result.info["won"] for result in results)


def count_safe_steps_with_sets(maze, cell, ghosts, capsules):
    """Reimplement count_safe_steps with Python sets, as a reference."""
    reachable = {cell}
    other_capsules = set(capsules) - reachable
    for step_count in range(10):
        if reachable & other_capsules:
            break
        next_ghosts = set()
        for ghost in ghosts:
            next_ghosts.update(list_ghost_successors(maze, ghost))
        for ghost in [*ghosts, *next_ghosts]:
            if not ghost.is_scared:
                reachable.discard(ghost.cell)
        if not reachable:
            return step_count
        for origin in list(reachable):
            reachable.update(maze.successors[origin].values())
        ghosts = next_ghosts
    return 10


def test_bitset_search_matches_set_based_reference():
    maze = Maze("smallClassic")
    cells = list(maze.successors)
    random = Random(0)
    observed_counts = set()
    for _ in range(500):
        cell = random.choice(cells)
        ghosts = []
        for start in random.sample(cells, 3):
            ghosts.append(Ghost(start, timer=random.choice([0, 0, 3, 8])))
        expected = count_safe_steps_with_sets(maze, cell, ghosts, maze.capsules)
        assert count_safe_steps(maze, cell, ghosts, maze.capsules) == expected
        observed_counts.add(expected)
    assert observed_counts == set(range(11))


def test_pacman_features_requires_a_pacman_env():
    with pytest.raises(ValueError, match="needs a PacmanEnv, not GridWorld"):
        pacman_features(GridWorld())


def test_features_of_another_maze_are_rejected():
    features = pacman_features(make_walled_env("P. G"))
    mirrored_env = gym.Wrapper(make_walled_env("G .P"))
    with pytest.raises(ValueError, match="another maze"):
        play(mirrored_env, features, {}, 1)
    with pytest.raises(ValueError, match="another maze"):
        approximate_q_learning(mirrored_env, features, 1)
    [result] = play(make_walled_env("P. G"), features, {"eats_pellet": 1}, 1)
    assert result.score == 509


@pytest.mark.parametrize(
    ("layout", "min_win_rate"), [("small", 0.95), ("medium", 0.99)]
)
def test_fifty_training_episodes_reach_the_minimum_win_rate(layout, min_win_rate):
    env = gym.make("Pacman-v0", layout=layout)
    features = pacman_features(env)
    results = []
    for seed in range(10):
        weights = approximate_q_learning(env, features, 50, seed=seed)
        results += play(env, features, weights, 30, seed=100 + seed)
    assert np.mean([result.info["won"] for result in results]) >= min_win_rate


@pytest.mark.parametrize(
    ("layout", "berkeley_score"), [("smallClassic", 775), ("mediumClassic", 1177)]
)
def test_look_ahead_outscores_berkeley_features_on_classic_mazes(
    layout, berkeley_score
):
    env = PacmanEnv(layout)
    features = pacman_features(env)
    weights = approximate_q_learning(env, features, 50, seed=0)
    results = play(env, features, weights, 40, seed=1)
    assert np.mean([result.info["won"] for result in results]) >= 0.95
    assert np.mean([result.score for result in results]) >= 1.25 * berkeley_score
