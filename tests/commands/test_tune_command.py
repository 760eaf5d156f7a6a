from pathlib import Path

import numpy as np
import pytest

from mordor_lab import GridWorld, value_iteration
from mordor_lab.__main__ import main
from mordor_lab.experiments import tuning

pytestmark = pytest.mark.usefixtures("empty_working_directory")
CLIFF_EDGE_STATE = 16  # to the right of the discount grid's start


def run_noiseless_rollout(policy):
    """Return the exit reward (None for a loop), and whether the cliff was passed."""
    env = GridWorld("discount", noise=0)
    state, info = env.reset()
    visited = []
    while state not in visited:
        visited.append(state)
        state, reward, terminated, truncated, info = env.step(policy[state])
        if terminated:
            return reward, CLIFF_EDGE_STATE in visited
    return None, False


def test_printed_parameters_produce_their_behaviors(capsys, monkeypatch):
    monkeypatch.setattr(tuning, "NOISES", np.array([0, 0.1, 0.2]))
    main(["tune"])
    lines = capsys.readouterr().out.splitlines()
    assert lines[0] == "At discount 0.9 the bridge is crossed up to noise 0.0169."

    rollouts = {}
    for line in lines[3:-1]:
        label, gamma, noise, living_reward = line.rsplit(maxsplit=3)
        env = GridWorld("discount", float(noise), float(living_reward))
        policy = value_iteration(env, float(gamma)).policy
        rollouts[label] = run_noiseless_rollout(policy)
    assert rollouts == {
        "near exit, by the cliff": (1, True),
        "near exit, the long way": (1, False),
        "far exit, by the cliff": (10, True),
        "far exit, the long way": (10, False),
        "never exits": (None, False),
    }
    assert Path("plots/lab/tune.png").exists()
