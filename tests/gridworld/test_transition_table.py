import pickle
import tracemalloc

import numpy as np
import pytest

from mordor_env import RIGHT, UP
from mordor_lab import GridWorld, value_iteration

CUSTOM_TRANSITIONS = [(1.0, 2, 5.0, False)]  # to state 2, with reward 5
MEGABYTE = 2**20


def test_largest_grid_steps_and_plans_without_building_the_full_table():
    text = "S" + " ." * 499 + ("\n" + ". " * 500) * 499
    tracemalloc.start()
    try:
        env = GridWorld(text, noise=0)
        env.reset()
        env.step(RIGHT)
        value_iteration(env, iterations=1)
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert len(env.P) == 250_000
    assert env.state == 1
    assert peak_bytes < 100 * MEGABYTE  # a full table takes several times that


def test_table_keys_are_exactly_the_states():
    P = GridWorld("S . 1").P
    assert list(P) == [0, 1, 2]
    assert -1 not in P
    assert all(key not in P for key in (3, np.int64(3), 0.5, "0", None))


def test_numpy_index_is_not_compared_with_every_state():
    comparisons = []

    class CountingIndex(np.int64):
        __hash__ = np.int64.__hash__

        def __eq__(self, other):
            comparisons.append(other)
            return int(self) == other

    P = GridWorld("S" + " ." * 98 + " 1").P
    [(_, next_state, _, _)] = P[CountingIndex(99)][4]
    assert len(comparisons) < 5
    assert type(next_state) is int and next_state == 99


def test_table_is_read_only_at_every_level():
    P = GridWorld("S . 1").P
    with pytest.raises(TypeError):
        P[0] = {UP: CUSTOM_TRANSITIONS}
    with pytest.raises(TypeError):
        P[0][UP] = CUSTOM_TRANSITIONS
    with pytest.raises(TypeError):
        P[0][UP][0] = CUSTOM_TRANSITIONS[0]


def test_step_and_planner_use_an_edited_copy_of_the_table():
    env = GridWorld("S . 1", noise=0)
    env.P = {state: dict(row) for state, row in env.P.items()}
    env.P[0][UP] = CUSTOM_TRANSITIONS
    env.reset()
    assert env.step(UP)[:2] == (2, 5)
    assert value_iteration(env).V[0] == pytest.approx(5 + 0.9 * 1)


def test_env_is_picklable_after_its_rows_are_built():
    env = GridWorld("S . 1")
    rows = dict(env.P)
    restored = pickle.loads(pickle.dumps(env))
    assert dict(restored.P) == rows
