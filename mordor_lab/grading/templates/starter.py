"""Train Frodo to cross Mordor by Q-learning, and plot heatmaps of the learned values.

Implement the two functions below, and submit this file under the name mordor.py. You
need Python 3.10 or later. In this directory, run:

    pip install -r requirements.txt     once
    python mordor.py                    to run your functions and plot the heatmaps
    python check.pyz                    to see your score

You may import numpy, gymnasium, matplotlib, mordor_env and Python's standard library.
Another package may work here and fail on the autograder; check.pyz names those under
your score. The autograder runs a copy of your submission in an empty directory, so keep
all your code in this file, and read no data from other files. It has its own
mordor_env.py, so your edits to that file are not used.

The map and its rewards are at the top of mordor_env.py. A state is a cell's index, row
by row from 0 at the top left. Actions 0 to 3 are up, down, left and right. Frodo is
clumsy: with probability SLIP, the agent slips in another legal direction.

There are seven checks of one point each, named in [brackets] below. The autograder
calls each function several times, so keep no data between calls. Each call has a
timeout of 20 seconds of CPU time. The autograder simulates its own copy of the map
through `env`, and forces a transition to a terminal state at an episode's 100th step.
Treat that step like any other.
"""

import matplotlib.pyplot as plt  # noqa: F401 (for your plot_heatmaps)
import numpy as np

from mordor_env import MordorEnv

SLIP = 0.1
env = MordorEnv(slip_prob=SLIP)  # keep this global: the autograder uses it

NUM_ROWS, NUM_COLUMNS = np.shape(env.layout)
NUM_STATES = NUM_ROWS * NUM_COLUMNS
NUM_ACTIONS = 4


def q_learning(
    num_episodes: int, checkpoints: list[int], gamma: float = 0.9, epsilon: float = 0.9
) -> tuple[np.ndarray, np.ndarray, list[np.ndarray]]:
    """Run epsilon-greedy Q-learning, and return Q, the policy and a list of V.

    [episodes and Q] Run exactly `num_episodes` episodes on the global `env`. Start each
    with `state, info = env.reset()`, and continue until `terminated` is True in

        next_state, reward, terminated, truncated, info = env.step(action)

    If you pass a seed to env.reset, do so once. The same seed in every episode would
    repeat the same slips.

    Q and num_updates start at 0. After every step from state s to s' by action a, apply
    this update, where eta is the learning rate and `gamma` is the discount factor:

        eta = 1 / (1 + num_updates[s, a])
        Q[s, a] = (1 - eta) * Q[s, a] + eta * (reward + gamma * V(s'))
        num_updates[s, a] += 1

    V(s) is the maximum of Q[s, a] over the legal actions, and 0 if there are none.

    [legal moves] `env.action_mask(state)` has a 1 for each legal action and a 0 for
    the others. Pass only legal actions to env.step. Terminal states and walls have
    none.

    [exploration] Make one random exploration draw per step. With probability `epsilon`,
    choose a legal action uniformly at random. Otherwise choose the greedy action: the
    legal action with the largest Q, with ties broken in any way. If you ever choose an
    illegal action, take a random legal one instead, without repeating the exploration
    draw. After each episode, multiply epsilon by 0.9999. It has no lower bound, and it
    may be 0 from the start. If you seed your random number generator, do that once too.

    [checkpoints] `checkpoints` lists episode numbers in increasing order, counted from
    1. At the end of each of those episodes, store a new array of V(s) for every state.

    [policy] For each state, the policy holds a legal action with the largest final Q.

    [shapes and types] Return `Q, policy, values`:
        Q: a numpy array of floats, of shape (NUM_STATES, NUM_ACTIONS).
        policy: a numpy array of shape (NUM_STATES,), with -1 where no action is legal.
        values: a list with a numpy array of shape (NUM_STATES,) for each checkpoint.
    """
    raise NotImplementedError("q_learning is not implemented yet")


def plot_heatmaps(V_opt: np.ndarray, filename: str) -> None:
    """Save a heatmap of `V_opt`, which has one value for each state.

    [heatmap] Color a grid of NUM_ROWS by NUM_COLUMNS uncropped cells, laid out like the
    map, with state 0 at the top left. Add a colorbar whose range covers the plotted
    values. Compute that range from `V_opt`, and not from the map's rewards, because the
    autograder passes its own values. Labeling the cells with their values is optional,
    but each label must be in the correct cell. Most cells must stay visible.

    Create a new figure on every call, so that the same values always produce the same
    image, and draw no second plot of the values in it. Save it with savefig, under
    exactly the name `filename`. Never call show().
    """
    raise NotImplementedError("plot_heatmaps is not implemented yet")


def main() -> None:
    """Train, print the policy, and save a heatmap for each checkpoint."""
    checkpoints = [10, 500, 10_000]
    Q, policy, values = q_learning(10_000, checkpoints)
    print(policy.reshape(NUM_ROWS, NUM_COLUMNS))
    for checkpoint, V in zip(checkpoints, values, strict=True):
        plot_heatmaps(V, f"heatmap_{checkpoint}.png")


if __name__ == "__main__":
    main()
