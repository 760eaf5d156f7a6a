"""Record a Pacman episode, and save it as an animated GIF."""

from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import NamedTuple, SupportsFloat

import gymnasium as gym
from PIL import Image  # Pillow is a dependency of matplotlib

from mordor import track_progress
from mordor_lab.pacman.maze import Maze
from mordor_lab.pacman.observation import Observation, PacmanState, read_observation
from mordor_lab.pacman.rendering import MazeRenderer

FRAME_MILLISECONDS = 100
LAST_FRAME_REPEATS = 15  # pauses the animation on the final state

# An animation that would exceed either limit skips frames, to bound its memory use.
MAX_FRAMES = 600
MAX_TOTAL_PIXELS = 85_000_000


class FrameState(NamedTuple):
    """The data that one frame shows."""

    state: PacmanState
    score: float  # the sum of the episode's rewards so far


class FrameRecorder(gym.Wrapper):
    """Wraps a PacmanEnv, and records each state of its latest episode."""

    def __init__(self, env: gym.Env) -> None:
        super().__init__(env)
        self.frame_states: list[FrameState] = []

    def reset(
        self, *, seed: int | None = None, options: dict | None = None
    ) -> tuple[Observation, dict]:
        """Reset the env, and start a new recording."""
        observation, info = self.env.reset(seed=seed, options=options)
        self.frame_states = [FrameState(read_observation(observation), score=0)]
        return observation, info

    def step(self, action: int) -> tuple[Observation, SupportsFloat, bool, bool, dict]:
        """Step the env, and record the next state and the score."""
        observation, reward, terminated, truncated, info = self.env.step(action)
        score = self.frame_states[-1].score + float(reward)
        self.frame_states.append(FrameState(read_observation(observation), score))
        return observation, reward, terminated, truncated, info


def save_animation(maze: Maze, frame_states: list[FrameState], path: Path) -> None:
    """Save an episode as a looping GIF. Ctrl-C leaves an existing file intact."""
    # Frames are rendered lazily, as Pillow consumes them. It stores one byte per
    # pixel, whereas a list of RGB frames would store four.
    frames = render_frames(maze, frame_states)
    first_frame = next(frames)
    buffer = BytesIO()
    first_frame.save(
        buffer,
        format="GIF",
        save_all=True,
        append_images=frames,
        duration=FRAME_MILLISECONDS,
        loop=0,  # 0 loops indefinitely
    )
    path.write_bytes(buffer.getvalue())


def render_frames(maze: Maze, frame_states: list[FrameState]) -> Iterator[Image.Image]:
    """Yield the animation's frames, subsampled to MAX_FRAMES and MAX_TOTAL_PIXELS."""
    renderer = MazeRenderer(maze)
    width, height = renderer.canvas.get_width_height()
    max_frames = min(MAX_FRAMES, MAX_TOTAL_PIXELS // (width * height))
    stride = 1 + len(frame_states) // max_frames
    repeat_count = max(LAST_FRAME_REPEATS, stride)  # never skip the final state
    frame_states = frame_states + [frame_states[-1]] * repeat_count
    for step in track_progress(range(0, len(frame_states), stride)):
        current = frame_states[step]
        previous = frame_states[max(step - 1, 0)]
        is_new_state = current is not previous
        is_mouth_narrow = is_new_state and step % 2 == 1
        renderer.update_pacman(
            current.state.pacman, previous.state.pacman, is_mouth_narrow
        )
        renderer.update_ghosts(current.state.ghosts)
        pixels = renderer.render_pixels(current.state.food, current.score)
        yield Image.fromarray(pixels).convert("RGB")
