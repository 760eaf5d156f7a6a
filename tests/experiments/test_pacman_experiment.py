from support.pacman_envs import make_walled_env

from mordor_env import LEFT, RIGHT
from mordor_lab.experiments.pacman import StateIndexWrapper
from mordor_lab.pacman.maze import STOP


def test_state_index_is_independent_of_score():
    env = StateIndexWrapper(make_walled_env("P ."))
    state, info = env.reset()
    states = [state]
    for action in (STOP, RIGHT, LEFT):
        state, *_ = env.step(action)
        states.append(state)
    assert states == [0, 0, 1, 0]


def test_observation_space_covers_every_state():
    # 4 cells for Pacman, 7 ghost states, and 2 pellets that are each present or eaten.
    env = StateIndexWrapper(make_walled_env("P..G"))
    assert env.observation_space.n == 4 * 7 * 2**2
