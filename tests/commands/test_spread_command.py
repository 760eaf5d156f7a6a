import json
from pathlib import Path

import numpy as np
import pytest
from support import reference

import mordor
import mordor_env
from mordor_env import MordorEnv
from mordor_lab import value_iteration
from mordor_lab.__main__ import main
from mordor_lab.experiments import spread
from mordor_lab.experiments.spread import TieBreakingRule

pytestmark = pytest.mark.usefixtures("empty_working_directory")
NINE_RUNS = "--episodes 40 --gamma 0.8 --epsilon 0.7 --slip 0.2 --runs 9"


def run_spread(capsys, arguments):
    """Run `spread`, and return its output."""
    main(["spread", *arguments.split()])
    assert Path("plots/lab/spread.png").exists()
    return capsys.readouterr().out


def test_json_summarizes_q_learning_runs(capsys, monkeypatch):
    # q_learning can reproduce the runs of these two rules directly.
    rules = [TieBreakingRule.LOWEST, TieBreakingRule.RANDOM]
    monkeypatch.setattr(spread, "list_tie_breaking_rules", lambda config: rules)
    env = MordorEnv(0.2)
    values = []
    probabilities = []
    for seed in range(9):
        Q, policy, [V] = mordor.q_learning(
            40, [40], 0.8, 0.7, env=env, seed=seed, random_ties=seed % 2 == 1
        )
        values.append(V)
        probability = reference.compute_reference_goal_probability(policy, slip=0.2)
        probabilities.append(probability)
    exact = value_iteration(env, 0.8)

    report = json.loads(run_spread(capsys, f"{NINE_RUNS} --json"))
    assert (report.pop("low") <= np.min(values, axis=0)).all()
    assert (report.pop("high") >= np.max(values, axis=0)).all()
    expected_probabilities = {
        "exact": reference.compute_reference_goal_probability(exact.policy, slip=0.2),
        "mean": np.mean(probabilities),
        "lowest": min(probabilities),
    }
    assert report == {
        "episodes": 40,
        "runs": 9,
        "exact": exact.V.tolist(),
        "mean": pytest.approx(np.mean(values, axis=0)),
        "band_holds": pytest.approx(0.4729, abs=1e-4),  # 0.4729^4 = 0.05
        "doom_chance": pytest.approx(expected_probabilities, abs=1e-4),
    }


def test_output_is_independent_of_worker_count(capsys):
    expected = run_spread(capsys, f"{NINE_RUNS} --json --workers 1")
    assert run_spread(capsys, f"{NINE_RUNS} --json --workers 3") == expected


def test_table_matches_json(capsys):
    report = json.loads(run_spread(capsys, f"{NINE_RUNS} --json"))
    header, *rows = run_spread(capsys, NINE_RUNS).splitlines()
    keys = ["exact", "mean", "low", "high"]
    expected_cells = [f"{report[key][12]:.1f}" for key in keys]
    assert header.split() == ["state", *keys]
    assert rows[12].split() == ["12", *expected_cells]


def test_starter_rewards_change_exact_values(capsys):
    output = run_spread(capsys, "--episodes 5 --runs 2 --starter-rewards --json")
    assert round(json.loads(output)["exact"][12], 1) == 1107.8


def run_sequentially(function, jobs, worker_count):
    """Replace run_in_parallel, because a worker might not inherit a patched map."""
    return [function(*job) for job in jobs]


def test_map_with_wall_is_supported(capsys, monkeypatch):
    monkeypatch.setattr(spread, "run_in_parallel", run_sequentially)
    layout = ((".", ".", "."), ("Start", "#", "Doom"))
    monkeypatch.setattr(mordor_env, "MORDOR", layout)
    output = run_spread(capsys, "--episodes 50 --runs 3 --slip 0 --gamma 0.5 --json")
    report = json.loads(output)
    assert report["exact"] == pytest.approx([500, 1000, 2000, 250, 0, 0])
    assert report["low"][4] == report["high"][4] == 0
    assert report["doom_chance"] == {"exact": 1, "mean": 1, "lowest": 1}
