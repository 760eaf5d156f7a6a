import pytest

from mordor_lab import GridWorld
from mordor_lab.experiments.solve import sample_early_sweeps


@pytest.mark.parametrize(
    ("length", "expected_sweeps"), [(100, 101), (10_000, 20_000_000 // 10_000)]
)
def test_early_sweeps_cross_grid_or_stop_at_update_limit(length, expected_sweeps):
    env = GridWorld("S" + " ." * (length - 2) + " 1", noise=0)
    first, last = sample_early_sweeps(env, 0.9, sample_count=2, sweep_limit=None)
    assert first.label == "After 1 sweep"
    assert last.label == f"After {expected_sweeps:,} sweeps"
    assert (last.V > 0).sum() == min(length, expected_sweeps)
