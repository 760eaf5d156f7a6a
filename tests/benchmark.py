"""Speed against peers, side by side in one run, and how each interface scales.

pip install -e ".[bench]"
python tests/benchmark.py [learning] [planning] [play] [scaling] [commands]
"""

import os
import platform
import subprocess
import sys
import tempfile
import time
import tracemalloc
from functools import partial
from importlib.util import find_spec
from itertools import product
from pathlib import Path

import numpy as np
from support.reference import (
    StepRecorder,
    make_matrix_mordor,
    make_toy_text_env,
    make_winding_layout,
    run_reference_q_learning,
)
from support.submissions import (
    CORRECT_SUBMISSIONS,
    INCORRECT_SUBMISSIONS,
    write_submission,
)

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT))

import mordor_lab as lab  # noqa: E402
from mordor import plot_heatmaps, q_learning  # noqa: E402
from mordor_env import MordorEnv  # noqa: E402

BARE_HEATMAPS = """
import gymnasium, numpy, matplotlib.pyplot as plt
for name in "abc":
    plt.figure()
    plt.imshow(numpy.arange(16).reshape(4, 4))
    plt.colorbar()
    plt.savefig(name + ".png")
    plt.close()
"""
# A child's peak memory starts from its parent's, so a bare interpreter stands between.
PEAK_MEMORY = """
import resource, subprocess, sys
done = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
assert done.returncode in (0, 1) and b"Traceback" not in done.stderr, done.stderr
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def measure_median_seconds(*functions, rounds=5):
    """Return each function's median time, over interleaved rounds."""
    times = np.zeros((rounds, len(functions)))
    for round_index, index in np.ndindex(times.shape):
        start = time.perf_counter()
        functions[index]()
        times[round_index, index] = time.perf_counter() - start
    return np.median(times, axis=0)


def run_python(*arguments):
    environment = {**os.environ, "PYTHONPATH": str(ROOT), "MPLBACKEND": "agg"}
    command = [sys.executable, *arguments]
    return subprocess.run(
        command, env=environment, capture_output=True, check=True
    ).stdout


def measure_peak_megabytes(*arguments):
    peak = int(run_python("-c", PEAK_MEMORY, sys.executable, *arguments))
    return peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def make_grid_layout(side, walls=0.0):
    """Return a grid with that fraction of walls, and S and the exit in two corners."""
    cells = np.where(
        np.random.default_rng(side).random((side, side)) < walls, "#", "."
    ).astype("U2")
    cells[:, 0] = cells[0] = "."
    cells[-1, 0], cells[0, -1], cells[1, -1] = "S", "1", "-1"
    return "\n".join(map(" ".join, cells))


def run_steps(env, field, count=50_000):
    """Step from one inner cell, so that no reset or terminal state is timed."""
    env.reset(seed=0)
    for action in [0, 1, 2, 3] * (count // 4):
        setattr(env, field, 6)
        env.step(action)


def make_planning_peers(text):
    """Yield each peer's solver. Building its input is not timed."""
    model = lab.GridWorld(text).model
    end = len(model.is_nonterminal)  # an absorbing state
    successors = np.pad(
        model.successors % (end + 1), [(0, 0), (0, 1)], constant_values=end
    )
    rewards = np.append(np.where(model.is_nonterminal, model.rewards.max(axis=0), 0), 0)
    rewards = rewards[:, None].repeat(4, axis=1)
    directions = np.array(
        [np.flatnonzero(model.probabilities[action]) for action in range(4)]
    )
    columns = successors.T[:, directions]
    probabilities = np.broadcast_to(
        np.take_along_axis(model.probabilities[:4], directions, 1), columns.shape
    )

    if find_spec("mdpsolver"):
        import mdpsolver

        lists = {
            "rewards": rewards,
            "tranMatProbs": probabilities,
            "tranMatColumns": columns,
        }
        lists = {name: array.tolist() for name, array in lists.items()}

        def solve_with_mdpsolver():
            solver = mdpsolver.model()
            solver.mdp(discount=0.99, **lists)
            solver.solve(tolerance=1e-6)
            return solver.getValueVector()

        yield "mdpsolver", solve_with_mdpsolver
    if find_spec("quantecon"):
        from quantecon.markov import DiscreteDP
        from scipy.sparse import csr_matrix

        rows = np.arange(rewards.size).repeat(3)
        matrix = csr_matrix((probabilities.ravel(), (rows, columns.ravel())))
        pairs = np.divmod(np.arange(rewards.size), 4)

        def solve_with_quantecon(method, **options):
            problem = DiscreteDP(rewards.ravel(), matrix, 0.99, *pairs)
            return problem.solve(
                method, epsilon=2e-6, max_iter=100_000, **options
            ).v  # within 1e-6

        yield "quantecon's value iteration", partial(solve_with_quantecon, "vi")
        for k in (
            10,
            20,
        ):  # its fastest method; 20 is its default, and 10 is at times better
            yield (
                f"quantecon's modified PI, k={k}",
                partial(solve_with_quantecon, "mpi", k=k),
            )


def solve_layout(text, gamma=0.99):
    return lab.value_iteration(lab.GridWorld(text), gamma)


def train_pacman(env, episodes):
    return lab.approximate_q_learning(env, lab.pacman_features(env), episodes, seed=0)


def print_comparison(label, ours, theirs, ratio):
    print(
        f"{label:58}{ours * 1e3:9.1f} ms against{theirs * 1e3:9.1f} ms  {ratio}",
        flush=True,
    )


def compare_speed(label, ours, theirs, rounds=7):
    ours, theirs = measure_median_seconds(ours, theirs, rounds=rounds)
    print_comparison(label, ours, theirs, f"{theirs / ours:5.2f}x faster")


def run_learning():
    for label, our_env, their_env in [
        (
            "ours on MordorEnv / numpy learner on matrix-mdp-gym",
            MordorEnv,
            make_matrix_mordor,
        ),
        ("ours / numpy learner, both on MordorEnv", MordorEnv, MordorEnv),
        (
            "ours / numpy learner, both on matrix-mdp-gym",
            make_matrix_mordor,
            make_matrix_mordor,
        ),
    ]:
        ours = partial(q_learning, 10_000, [10, 500, 10_000], env=our_env())
        compare_speed(
            label, ours, partial(run_reference_q_learning, their_env(), 10_000)
        )
    lake_steps = partial(run_steps, make_toy_text_env("FrozenLake").unwrapped, "s")
    compare_speed(
        "50,000 Mordor steps / FrozenLake's",
        partial(run_steps, MordorEnv(), "state"),
        lake_steps,
    )

    command, bare = (
        partial(run_python, ROOT / "mordor.py"),
        partial(run_python, "-c", BARE_HEATMAPS),
    )
    ours, bare = measure_median_seconds(command, bare, rounds=11)
    print_comparison(
        "python mordor.py / three bare heatmaps",
        ours,
        bare,
        f"{ours / bare:5.2f}x the time",
    )

    for maze in ("medium", "mediumClassic"):
        train_pacman(recorder := StepRecorder(lab.PacmanEnv(maze)), 50)
        ours, lake = measure_median_seconds(
            lambda m=maze: train_pacman(lab.PacmanEnv(m), 50), lake_steps, rounds=11
        )
        ours, lake = ours / len(recorder.steps) * 1000, lake / 50
        label = f"1,000 training steps on {maze}, cold / FrozenLake's"
        print_comparison(label, ours, lake, f"{ours / lake:5.1f}x the time")


def run_planning():
    """Compare solvers at gamma 0.99. Each side starts from its own built model."""
    for side, walls in product((6, 12, 25, 60, 110, 180, 260), (0, 0.25)):
        text = make_grid_layout(side, walls)
        ours = partial(lab.value_iteration, lab.GridWorld(text), 0.99)
        rounds = 9 if side > 60 else 51
        for name, peer in make_planning_peers(text):
            assert np.allclose(peer()[:-1], ours().V, atol=1e-4)  # also warms up numba
            label = f"{side}x{side}, {walls:.0%} walls / {name}"
            compare_speed(label, ours, peer, rounds)


def run_pacman_evaluation():
    """Print win rate and mean score: 10 runs of 50 training and 100 test episodes."""
    for maze, look_ahead in product(("smallClassic", "mediumClassic"), (True, False)):
        features = lab.pacman_features(
            env := lab.PacmanEnv(maze), look_ahead=look_ahead
        )
        results = []
        for seed in range(10):
            weights = lab.approximate_q_learning(
                env, features, 50, seed=seed, max_steps=1000
            )
            episodes = lab.play(
                env, features, weights, seed=seed + 2**32, max_steps=1000
            )
            results += [(game.info["won"], game.score) for game in episodes]
        print(
            "{}, look_ahead={}: {:.1%}, {:.0f}".format(
                maze, look_ahead, *np.mean(results, 0)
            )
        )


def run_scaling():
    """Ten times the size should cost at most ten times as much."""

    def make_learning_job(make_env, episodes, every=False, **options):
        checkpoints = range(episodes + 1) if every else [episodes]
        return lambda: q_learning(
            episodes, checkpoints, env=make_env(), seed=1, **options
        )

    def make_heatmap_job(side):
        values = np.random.default_rng(0).random(side * side)
        return partial(plot_heatmaps, values, "map.png", layout=[["."] * side] * side)

    def make_evaluation_job(env):
        return partial(
            lab.evaluate_policy, env, lab.value_iteration(env, 0.99).policy, 0.99
        )

    def make_grid_job(side):
        return make_learning_job(
            partial(lab.GridWorld, make_grid_layout(side)), 20, random_ties=True
        )

    def make_hub_job(state_count):
        P = [[[(1, 0, 1, state == 0)]] for state in range(state_count)]
        return partial(lab.value_iteration, P, 0.99)

    taxi = make_toy_text_env("Taxi")
    jobs = {
        "q_learning, episodes": (
            partial(make_learning_job, MordorEnv),
            [1, 50, 10_000, 100_000],
        ),
        "... a checkpoint at each": (
            partial(make_learning_job, MordorEnv, every=True),
            [10_000, 100_000],
        ),
        "... slip 0.9": (
            partial(make_learning_job, partial(MordorEnv, 0.9)),
            [10_000, 100_000],
        ),
        "... Taxi": (partial(make_learning_job, lambda: taxi), [100, 1_000]),
        "... 20 episodes, grid side": (make_grid_job, [100, 316]),
        "plot_heatmaps, side": (make_heatmap_job, [4, 13, 100, 316]),
        "value_iteration, open side": (
            lambda n: partial(solve_layout, make_grid_layout(n)),
            [100, 316],
        ),
        "... maze side": (
            lambda n: partial(solve_layout, make_grid_layout(n, 0.25)),
            [100, 316],
        ),
        "... winding side": (
            lambda n: partial(solve_layout, make_winding_layout(n)),
            [51, 157, 499],
        ),
        "... at gamma 0.9999": (
            lambda n: partial(solve_layout, make_winding_layout(n), 0.9999),
            [157, 499],
        ),
        "... gamma 1, maze side": (
            lambda n: partial(solve_layout, make_grid_layout(n, 0.25), 1),
            [32, 100],
        ),
        "... corridor length": (
            lambda n: partial(solve_layout, "S" + " ." * n + " 1"),
            [5_000, 50_000],
        ),
        "... predecessors of a state": (make_hub_job, [2_000, 20_000]),
        "... Taxi, states": (lambda _: partial(lab.value_iteration, taxi, 0.99), [500]),
        "evaluate_policy, open side": (
            lambda n: make_evaluation_job(lab.GridWorld(make_grid_layout(n))),
            [100, 316],
        ),
        "... on a maze, side": (
            lambda n: make_evaluation_job(lab.GridWorld(make_grid_layout(n, 0.25))),
            [100, 316],
        ),
        "... Taxi states": (lambda _: make_evaluation_job(taxi), [500]),
        "Pacman on medium, episodes": (
            lambda n: partial(train_pacman, lab.PacmanEnv("medium"), n),
            [50, 500],
        ),
        "... on mediumClassic": (
            lambda n: partial(train_pacman, lab.PacmanEnv("mediumClassic"), n),
            [50, 500],
        ),
    }
    for name, (make_job, sizes) in jobs.items():
        for size in sizes:
            [seconds] = measure_median_seconds(job := make_job(size), rounds=3)
            tracemalloc.start()
            job()
            peak = tracemalloc.get_traced_memory()[1] / 1e6
            tracemalloc.stop()
            print(
                f"{name:30}{size:9,}{seconds * 1e3:11.1f} ms{peak:9.1f} MB", flush=True
            )


def sample_evenly(items, count=15):
    return [items[i * len(items) // count] for i in range(count)]


def run_commands():
    for side in (100, 300):
        Path(f"{side}.txt").write_text(make_grid_layout(side))
    # A class of 30: 15 correct, and 15 spread over the kinds of bug.
    bug_edits = [submission.edits for submission in INCORRECT_SUBMISSIONS.values()]
    for i, edits in enumerate(
        sample_evenly([*CORRECT_SUBMISSIONS.values()]) + sample_evenly(bug_edits)
    ):
        write_submission(Path("class", str(i)), edits)
    lines = ["-m mordor", "-m mordor --episodes 100000", "-m mordor --episodes 1000000"]
    lines += [
        f"-m mordor_lab solve {label}"
        for label in ("book", "100.txt", "300.txt --gamma 0.99")
    ]
    for experiment in (
        "tune",
        "bridge --runs 100",
        "bridge",
        "spread --runs 30",
        "spread",
        "pacman --runs 1",
        "pacman",
        "pacman smallClassic",
        "pacman mediumClassic",
        "check class/0",
        "check class",
    ):
        lines.append(f"-m mordor_lab {experiment}")
    run_python("-m", "mordor_lab", "assign", "week")
    lines.append("week/starter/check.pyz class")
    runs = [["-c", f"import {module}"] for module in ("gymnasium", "mordor")]
    for arguments in runs + [line.split() for line in lines]:
        start = time.perf_counter()
        peak = measure_peak_megabytes(*arguments)
        seconds = time.perf_counter() - start
        command = " ".join(arguments)
        print(f"python {command:45}{seconds:7.2f} s{peak:7.0f} MB", flush=True)


SECTIONS = {
    "learning": run_learning,
    "planning": run_planning,
    "play": run_pacman_evaluation,
    "scaling": run_scaling,
    "commands": run_commands,
}

if __name__ == "__main__":
    print("Python", platform.python_version(), "numpy", np.__version__)
    print(os.cpu_count(), "cores")
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        for name in sys.argv[1:] or SECTIONS:
            print(f"\n{name}")
            SECTIONS[name]()
        os.chdir(ROOT)
