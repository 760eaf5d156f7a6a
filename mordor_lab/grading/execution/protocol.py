"""The messages that the grader process and the worker process exchange, as pickles."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

POLL_INTERVAL_SECONDS = 0.05  # how often each process checks its deadlines


class TimeLimits(NamedTuple):
    """The submission timeouts, in seconds.

    Only `cpu` should ever stop a submission that is computing.
    """

    cpu: float  # for one call; other load on the machine does not count toward it
    native_cpu: float  # the same, if native code holds the GIL and blocks the watchdog
    wall_clock: float  # for one call, in case the submission sleeps
    reply: float  # the same, if the watchdog is blocked
    total: float  # wall-clock time for all calls to one submission


def compute_time_limits(timeout: float) -> TimeLimits:
    """Derive every time limit from `timeout`, the CPU seconds for one call."""
    return TimeLimits(
        cpu=timeout,
        native_cpu=1.25 * timeout,
        wall_clock=5 * timeout,
        reply=6 * timeout,  # above wall_clock, so that the watchdog fires first
        total=24 * timeout,  # by default 8 minutes, of Gradescope's 10
    )


class TrainingArguments(NamedTuple):
    """A request to call q_learning, with these positional arguments."""

    num_episodes: int
    checkpoints: list[int]
    gamma: float
    epsilon: float


class RecordedStep(NamedTuple):
    """One call of env.step, and its result."""

    episode: int  # counted from 1
    state: int
    action: int | str  # the repr, if the submission passed a non-integer
    reward: float
    next_state: int


@dataclass  # numpy would convert a NamedTuple to an array row
class NonNumericValue:
    """A placeholder for an object from q_learning that may not be picklable."""

    type_name: str


class TextLabel(NamedTuple):
    """Text in a figure, at fractions of the image's size from its top left corner."""

    text: str
    y_fraction: float
    x_fraction: float


class ColorScale(NamedTuple):
    """The scale of one colorbar."""

    vmin: float
    vmax: float
    colors: np.ndarray  # the RGBA color that it gives to each state's value


class CapturedFigure(NamedTuple):
    """One saved heatmap. Its images are by [row, column, channel], and have no text."""

    pixels: np.ndarray  # the image as saved
    undecorated_pixels: np.ndarray  # the image with only the cells drawn
    visible_pixels: np.ndarray  # a mask of where the cells affect the saved image
    plot_count: int  # the number of axes that show all of V
    colorbars: list[ColorScale]
    labels: list[TextLabel]


class LoadRequest(NamedTuple):
    """A request to execute the submission's file as a new module."""


class PlotRequest(NamedTuple):
    """A request to call plot_heatmaps."""

    V: np.ndarray


WorkerRequest = LoadRequest | TrainingArguments | PlotRequest


class WorkerReply(NamedTuple):
    """The response to one request."""

    result: Any = None  # the notes from loading, q_learning's result, or a figure
    error: str = ""  # why there is no result
    steps: tuple[RecordedStep, ...] = ()  # even if the request then failed
    seeds: tuple[str, ...] = ()  # of each episode that passed one to env.reset
    cpu_seconds: float = 0.0
    worker_exited: bool = False
