"""Shortest-path distances to the end of the episode, by breadth-first search.

The search runs backwards from END, one frontier of equidistant states at a time. An
open grid has a few wide frontiers, which numpy expands three times as fast as a loop.
A corridor has thousands of frontiers of one state, which a loop expands far faster.
"""

from typing import NamedTuple

import numpy as np

from mordor_lab.planning.model import END, Model

MIN_WIDE_FRONTIER = 40  # the number of states at which the two take equally long


class ReverseGraph(NamedTuple):
    """The predecessors of state s are predecessors[offsets[s] : offsets[s + 1]].

    This compressed sparse row format needs far less time and memory than nested lists.
    """

    predecessors: np.ndarray
    offsets: np.ndarray


def compute_target_distances(
    model: Model, is_candidate: np.ndarray, is_target: np.ndarray
) -> np.ndarray:
    """Return the fewest candidate actions from each state to a target or END.

    `is_candidate` is by [action, state]. `is_target` and the result are by state,
    followed by an entry for END. A path may use any transition of nonzero probability.
    """
    full_model = model.broadcast()
    is_usable = (full_model.probabilities > 0) & is_candidate[:, np.newaxis, :]
    states = np.arange(model.num_states)
    sources = np.broadcast_to(states, is_usable.shape)[is_usable]
    successors = full_model.successors[is_usable]

    successors[is_target[successors]] = END
    distances = compute_terminal_distances(sources, successors, model.num_states)
    distances[is_target] = 0
    return distances


def compute_terminal_distances(
    sources: np.ndarray, targets: np.ndarray, num_states: int
) -> np.ndarray:
    """Return the distances to END, along the edges from `sources[i]` to `targets[i]`.

    The result is by state, followed by END's own 0. A state with no path gets the
    length of the result, which exceeds every path's length.
    """
    end = num_states  # END, which is -1, as a nonnegative index
    node_count = num_states + 1
    targets = np.where(targets < 0, end, targets)
    graph = build_reverse_graph(sources, targets, node_count)

    distances = np.full(node_count, node_count)
    distances[end] = 0
    frontier = np.array([end])
    while len(frontier) > 0:
        if len(frontier) < MIN_WIDE_FRONTIER:
            frontier = expand_narrow_frontiers(graph, frontier.tolist(), distances)
        else:
            frontier = expand_wide_frontier(graph, frontier, distances)
    return distances


def build_reverse_graph(
    sources: np.ndarray, targets: np.ndarray, node_count: int
) -> ReverseGraph:
    """Group the edges' sources by their targets."""
    is_loop = sources == targets  # such an edge would only slow the search
    sources = sources[~is_loop]
    targets = targets[~is_loop]
    order = np.argsort(targets, kind="stable")
    predecessor_counts = np.bincount(targets, minlength=node_count)
    return ReverseGraph(sources[order], np.append(0, predecessor_counts.cumsum()))


def expand_narrow_frontiers(
    graph: ReverseGraph, frontier: list[int], distances: np.ndarray
) -> np.ndarray:
    """Fill in `distances` until the frontier is empty or wide, and return it."""
    # A loop indexes a memoryview faster than an array, and a list would be a copy.
    predecessors = graph.predecessors.data
    offsets = graph.offsets.data
    distance_view = distances.data

    unvisited = len(distances)
    distance = distance_view[frontier[0]]
    while 0 < len(frontier) < MIN_WIDE_FRONTIER:
        distance += 1
        next_frontier = []
        for state in frontier:
            index = offsets[state]
            stop = offsets[state + 1]
            while index < stop:  # faster than creating a range or a slice
                predecessor = predecessors[index]
                index += 1
                if distance_view[predecessor] == unvisited:
                    distance_view[predecessor] = distance
                    next_frontier.append(predecessor)
        frontier = next_frontier
    return np.array(frontier)


def expand_wide_frontier(
    graph: ReverseGraph, frontier: np.ndarray, distances: np.ndarray
) -> np.ndarray:
    """Fill in `distances` for the next frontier, and return it."""
    # Concatenate the frontier's slices of graph.predecessors.
    stops = graph.offsets[frontier + 1]
    sizes = stops - graph.offsets[frontier]
    shifts = (stops - sizes.cumsum()).repeat(sizes)  # from output index to input index
    predecessors = graph.predecessors[np.arange(len(shifts)) + shifts]

    unvisited = len(distances)
    candidates = predecessors[distances[predecessors] == unvisited]

    # Remove duplicates, faster than np.unique: of writes to one entry, only one lasts.
    positions = np.arange(len(candidates))
    distances[candidates] = positions
    next_frontier = candidates[distances[candidates] == positions]
    distances[next_frontier] = distances[frontier[0]] + 1
    return next_frontier
