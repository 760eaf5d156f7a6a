import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from mordor_lab.planning.graph import compute_terminal_distances
from mordor_lab.planning.model import END


def test_distances_are_shortest_paths():
    # State 0 has a long path and a short one. State 3 leads only to itself.
    edges = [(0, 1), (1, 2), (2, END), (0, 2), (2, 3), (3, 3)]
    sources, targets = np.transpose(edges)
    distances = compute_terminal_distances(sources, targets, num_states=4)
    assert distances[:3].tolist() == [2, 2, 1]
    assert distances[3] > 4
    assert distances[END] == 0


@given(st.integers(0, 999), st.sampled_from([1, 2, 5]))
def test_distances_match_bellman_ford_for_narrow_and_wide_frontiers(seed, degree):
    size = 400
    rng = np.random.default_rng(seed)
    sources = np.append(np.arange(size).repeat(degree), 0)
    targets = np.append(rng.integers(size, size=size * degree), END)
    expected = np.append(np.full(size, size + 1), 0)
    for _ in range(size):
        np.minimum.at(expected, sources, expected[targets] + 1)
    distances = compute_terminal_distances(sources, targets, size)
    assert distances.tolist() == expected.tolist()
