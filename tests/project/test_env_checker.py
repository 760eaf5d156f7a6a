import gymnasium as gym
import pytest
from gymnasium.utils.env_checker import check_env

from mordor_lab.gridworld.env import LAYOUTS
from mordor_lab.pacman.maze import MAZES


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("env_id", "env_kwargs"),
    [
        *(("GridWorld-v0", {"layout": layout}) for layout in [*LAYOUTS, "S"]),
        *(("Pacman-v0", {"layout": layout}) for layout in [*MAZES, "%%%%\n%P.%\n%%%%"]),
    ],
)
def test_env_passes_gymnasium_env_checker(env_id, env_kwargs):
    check_env(gym.make(env_id, **env_kwargs).unwrapped)


@pytest.mark.filterwarnings("ignore:.*render_mode")
@pytest.mark.parametrize("env_id", ["Mordor-v0", "GridWorld-v0", "Pacman-v0"])
@pytest.mark.parametrize("render_mode", ["human", "rgb_array"])
def test_unsupported_render_mode_fails_only_in_render(env_id, render_mode):
    env = gym.make(env_id, render_mode=render_mode)
    env.reset(seed=0)
    assert env.step(0)[1] <= 2
    with pytest.raises(ValueError, match=f"'ansi'.*, not '{render_mode}'"):
        env.unwrapped.render()
