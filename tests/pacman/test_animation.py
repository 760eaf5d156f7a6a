import weakref

import numpy as np
import pytest
from PIL import Image, ImageSequence
from support.pacman_envs import make_walled_env

from mordor_env import RIGHT
from mordor_lab.pacman import animation
from mordor_lab.pacman.maze import STOP

CELL_PIXELS = 24
YELLOW = (255, 255, 0)


def read_pacman_columns(path):
    """Return Pacman's maze column in each frame of the GIF at `path`."""
    columns = []
    with Image.open(path) as gif:
        for frame in ImageSequence.Iterator(gif):
            pixels = np.array(frame.convert("RGB"), dtype=int)
            is_yellow = abs(pixels - YELLOW).max(axis=2) < 16
            ys, xs = np.nonzero(is_yellow)
            columns.append(int(xs.mean() / CELL_PIXELS))
    return columns


def save_corridor_animation(step_count, path):
    """Save a GIF in which Pacman moves right `step_count` times."""
    env = make_walled_env("P" + "." * step_count)
    recorder = animation.FrameRecorder(env)
    recorder.reset()
    for _ in range(step_count):
        recorder.step(RIGHT)
    animation.save_animation(env.maze, recorder.frame_states, path)


def test_recorder_keeps_only_the_latest_episode():
    recorder = animation.FrameRecorder(make_walled_env("P.."))
    recorder.reset()
    recorder.step(STOP)
    recorder.reset()
    recorder.step(RIGHT)
    recorder.step(RIGHT)
    assert [frame_state.state.pacman for frame_state in recorder.frame_states] == [
        6,
        7,
        8,
    ]
    assert [frame_state.score for frame_state in recorder.frame_states] == [0, 9, 518]


@pytest.mark.parametrize(
    ("limit", "value"),
    [
        ("MAX_FRAMES", 4),
        ("MAX_TOTAL_PIXELS", 4 * (10 * CELL_PIXELS) * (4 * CELL_PIXELS)),
    ],
)
def test_long_episode_is_subsampled(tmp_path, monkeypatch, limit, value):
    monkeypatch.setattr(animation, limit, value)
    save_corridor_animation(7, tmp_path / "episode.gif")
    assert read_pacman_columns(tmp_path / "episode.gif") == [1, 4, 7, 8]


def test_subsampling_keeps_the_final_state(tmp_path, monkeypatch):
    monkeypatch.setattr(animation, "MAX_FRAMES", 2)
    monkeypatch.setattr(animation, "LAST_FRAME_REPEATS", 1)
    save_corridor_animation(7, tmp_path / "episode.gif")
    assert read_pacman_columns(tmp_path / "episode.gif") == [1, 6, 8]


def test_rgb_frames_are_released_during_encoding(tmp_path, monkeypatch):
    render_frames = animation.render_frames
    frame_references = []  # a weak reference does not keep its frame in memory
    live_frame_counts = []

    def render_and_count_frames(maze, frame_states):
        for frame in render_frames(maze, frame_states):
            frame_references.append(weakref.ref(frame))
            live_count = sum(reference() is not None for reference in frame_references)
            live_frame_counts.append(live_count)
            yield frame

    monkeypatch.setattr(animation, "render_frames", render_and_count_frames)
    save_corridor_animation(7, tmp_path / "episode.gif")
    assert len(frame_references) == 8 + 15
    assert max(live_frame_counts) <= 3  # the first, previous and current frames
