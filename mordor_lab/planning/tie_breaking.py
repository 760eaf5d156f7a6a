"""Break ties between greedy actions so that the policy terminates where it should.

The argmax of Q is not always enough. At γ = 1 with no living reward, a step towards the
exit and a step into a wall have the same Q. For γ < 1, a distant exit adds less to Q
than the error in Q. Either way the greedy policy can loop.

Call a state improper if the policy's most likely path from it loops, although looping
is not optimal there. We redirect each improper state, by a tied action, towards a
proper one. On the `maze` grid at γ = 1 with no noise, the argmax reaches the exit from
none of the 13 open cells, and the redirected policy from all.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mordor_lab.planning.convergence import VALUE_TOLERANCE
from mordor_lab.planning.graph import compute_target_distances
from mordor_lab.planning.model import END, ILLEGAL, Model

TIE_RTOL = 1e-11  # relative to the largest value; rounding errors accumulate
EXACT_TIE_RTOL = 1e-12


class GreedyPolicy(NamedTuple):
    """A greedy policy, and where it fails to terminate."""

    actions: np.ndarray  # by state
    is_improper: np.ndarray  # by state: whether it loops from there, and should not


def select_greedy_policy(model: Model, Q: np.ndarray, gamma: float) -> GreedyPolicy:
    """Return a policy that is greedy in Q[action, state], and loops only if it must.

    A state keeps the lowest action with the maximum Q, unless it is improper.
    """
    V = np.where(model.is_nonterminal, Q.max(axis=0), 0)
    tolerance = compute_tie_tolerance(V, gamma)

    actions = Q.argmax(axis=0)
    may_loop = find_states_allowed_to_loop(model, V, gamma, tolerance)
    policy = GreedyPolicy(actions, find_improper_states(model, actions, may_loop))

    if not policy.is_improper.any():
        return policy

    # Prefer paths that use only each action's most likely transition.
    is_tied = find_greedy_mask(Q.T, tolerance).T
    probabilities = model.probabilities
    is_likeliest = probabilities == probabilities.max(axis=1, keepdims=True)
    policy = redirect_improper_states(model, policy, is_tied, is_likeliest)
    # A state with no such path may still terminate through a slip.
    if policy.is_improper.any():
        policy = redirect_improper_states(model, policy, is_tied, probabilities > 0)
    return policy


def compute_tie_tolerance(V: np.ndarray, gamma: float, is_exact: bool = False) -> float:
    """Compute the difference below which the order of two Q-values is unknown."""
    if is_exact:  # V was swept to floating-point precision
        return EXACT_TIE_RTOL * abs(V).max()
    tolerance = TIE_RTOL * abs(V).max()
    if gamma < 1:
        tolerance += 2 * gamma * VALUE_TOLERANCE  # each Q has γ times V's error
    return tolerance


def find_greedy_mask(Q: np.ndarray, tolerance: float) -> np.ndarray:
    """Return, by [state, action] like Q, the legal actions that tie for the maximum."""
    return (Q > ILLEGAL) & (Q >= Q.max(axis=1, keepdims=True) - tolerance)


def find_states_allowed_to_loop(
    model: Model, V: np.ndarray, gamma: float, tolerance: float
) -> np.ndarray:
    """Return, by state, whether never leaving it is optimal."""
    if gamma == 1:
        return abs(V) <= tolerance  # no reward remains
    max_value = V[model.is_nonterminal].max(initial=-np.inf)
    return V >= max_value - tolerance  # no state is better


def find_improper_states(
    model: Model, actions: np.ndarray, may_loop: np.ndarray
) -> np.ndarray:
    """Return, by state, whether the most likely path misses both END and `may_loop`."""
    full_model = model.broadcast()
    states = np.arange(model.num_states)
    # The chosen actions' probabilities, by [state, transition].
    probabilities = full_model.probabilities[actions, :, states]
    likeliest = probabilities.argmax(axis=1)
    successors = full_model.successors[actions, likeliest, states]
    successors[may_loop | ~model.is_nonterminal] = END
    successors = np.append(successors, END)  # END is absorbing

    # Pointer jumping: look 2, 4, 8, ... steps ahead. A terminating path repeats no
    # state, so num_states steps are enough.
    step_count = 1
    while step_count < model.num_states:
        successors = successors[successors]
        step_count *= 2
    return successors[:END] != END


def redirect_improper_states(
    model: Model, policy: GreedyPolicy, is_tied: np.ndarray, is_edge: np.ndarray
) -> GreedyPolicy:
    """Give each improper state the tied action most likely to approach a proper one.

    `is_tied` is by [action, state]. `is_edge` has the shape of `model.probabilities`,
    and selects the transitions that a path may use.
    """
    # With a weight of 1 for each edge and 0 otherwise, an expectation counts edges.
    graph = replace(model, probabilities=is_edge.astype(float))
    is_candidate = is_tied & policy.is_improper
    is_proper = np.append(~policy.is_improper, True)  # END is proper too
    proper_edge_counts = graph.compute_expectation(is_proper[model.successors])
    if not proper_edge_counts[is_candidate].any():  # as in a region enclosed by walls
        return policy

    distances = compute_target_distances(graph, is_candidate, is_proper)
    has_path = distances[:END] <= model.num_states
    is_redirected = policy.is_improper & has_path

    is_closer = distances[model.successors] < distances[:END]
    progress_probability = model.compute_expectation(is_closer.astype(float))
    progress_probability[~is_tied] = 0
    best_actions = progress_probability.argmax(axis=0)
    actions = np.where(is_redirected, best_actions, policy.actions)
    return GreedyPolicy(actions, policy.is_improper & ~is_redirected)
