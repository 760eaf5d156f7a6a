import gymnasium as gym
import pytest
from gymnasium.utils.env_checker import check_env

from mordor_env import MordorEnv
from mordor_lab import GridWorld, PacmanEnv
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


@pytest.mark.parametrize("env_class", [MordorEnv, GridWorld, PacmanEnv])
@pytest.mark.parametrize("render_mode", ["human", "rgb_array"])
def test_unsupported_render_mode_is_rejected(env_class, render_mode):
    with pytest.raises(ValueError, match=f"'ansi'.*, not '{render_mode}'"):
        env_class(render_mode=render_mode)
