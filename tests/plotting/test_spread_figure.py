from itertools import pairwise

import pytest

from mordor_lab.experiments.spread import SpreadConfig, measure_spread
from mordor_lab.plotting.spread import plot_spread


@pytest.mark.parametrize("side", [4, 5, 8, 11])
@pytest.mark.usefixtures("empty_working_directory")
def test_state_labels_do_not_overlap(monkeypatch, side):
    layout = [["."] * side for _ in range(side)]
    layout[0][:2] = ["Start", "Doom"]
    monkeypatch.setattr("mordor_env.MORDOR", layout)
    monkeypatch.setattr(
        "mordor_lab.experiments.spread.run_in_parallel",
        lambda function, jobs, worker_count: [function(*job) for job in jobs],
    )
    config = SpreadConfig(5, 0.9, 0.9, 0.1, True)
    figure = plot_spread(config, measure_spread(config, range(3), 1))
    figure.savefig(f"{side}.png")
    boxes = [label.get_window_extent() for label in figure.axes[1].get_xticklabels()]
    assert len(boxes) >= 8
    assert all(left.x1 < right.x0 for left, right in pairwise(boxes))
