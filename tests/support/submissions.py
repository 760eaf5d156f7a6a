"""Sample submissions, each defined as edits to one correct source file."""

import re
from threading import Event
from typing import NamedTuple

from mordor_lab.grading.execution.client import open_submission
from mordor_lab.grading.execution.protocol import compute_time_limits
from mordor_lab.grading.reference_env import MordorEnv

CORRECT_SOURCE = """\
import random

import gymnasium as gym
import matplotlib.pyplot as plt
import matrix_mdp
import numpy as np
from tqdm import tqdm


def get_targets(state):
    row, column = divmod(state, 4)
    cells = [(row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)]
    return {a: 4 * r + c for a, (r, c) in enumerate(cells) if 0 <= r < 4 and 0 <= c < 4}


P, R = np.zeros((16, 16, 4)), np.zeros((16, 16, 4))
for s in set(range(16)) - {2, 13}:
    for a, target in get_targets(s).items():
        for cell in get_targets(s).values():
            P[cell, s, a] = 0.9 if cell == target else 0.1 / (len(get_targets(s)) - 1)
        R[target, s, a] = {2: 2000, 13: 2, 9: -100, 10: -100, 11: -100}.get(target, 0)
env = gym.make("matrix_mdp/MatrixMDP-v0", p_0=np.eye(16)[12], p=P, r=R)


def q_learning(num_episodes, checkpoints, gamma=0.9, epsilon=0.9):
    Q, num_updates, snapshots = np.zeros((16, 4)), np.zeros((16, 4)), []
    env.reset()
    for episode in tqdm(range(num_episodes)):
        s, done = env.reset()[0], False
        while not done:
            a = np.random.randint(4) if np.random.rand() < epsilon else np.argmax(Q[s])
            if a not in get_targets(s):
                a = np.random.choice(list(get_targets(s)))
            s2, reward, done, _, _ = env.step(a)
            eta = 1 / (1 + num_updates[s, a])
            Q[s, a] = (1 - eta) * Q[s, a] + eta * (reward + gamma * np.max(Q[s2]))
            num_updates[s, a] += 1
            s = s2
        epsilon *= 0.9999
        if episode + 1 in checkpoints:
            snapshots.append(Q.max(axis=1))
    policy = Q.argmax(axis=1).astype(float)
    policy[[2, 13]] = -1
    return Q, policy, snapshots


def plot_heatmaps(V, filename):
    plt.figure()
    plt.imshow(V.reshape(4, 4), cmap="hot"); plt.colorbar()
    plt.savefig(filename)
    plt.close()


if __name__ == "__main__":
    q_learning(10_000, [10, 500, 10_000])
"""

# The fragments of CORRECT_SOURCE that are replaced most often.
FIRST_IMPORT = "import random"
INITIAL_RESET = "    env.reset()\n"
EPISODE_RESET = "env.reset()[0]"
EXPLORATION_DRAW = "np.random.randint(4) if np.random.rand() < epsilon"
GREEDY_ACTION = "np.argmax(Q[s])"
FALLBACK_ACTION = "a = np.random.choice(list(get_targets(s)))"
LEARNING_RATE = "1 / (1 + num_updates[s, a])"
NEXT_STATE_VALUE = "np.max(Q[s2])"
STATE_UPDATE = "s = s2"
EPSILON_DECAY = "epsilon *= 0.9999"
RETURN = "return Q, policy, snapshots"
IMSHOW = 'plt.imshow(V.reshape(4, 4), cmap="hot"); plt.colorbar()'
SAVEFIG = "plt.savefig(filename)"
SAVEFIG_TIGHT = "plt.savefig(filename, bbox_inches='tight')"
CLOSE = "plt.close()"
MAIN_GUARD = 'if __name__ == "__main__":'
MAIN_CALL = "q_learning(10_000, [10, 500, 10_000])"

USE_MORDOR_ENV = {
    "env = gym": "from mordor_env import MordorEnv\nenv = MordorEnv()  # gym"
}
ARGMAX_OVER_LEGAL = {GREEDY_ACTION: "max(get_targets(s), key=Q[s].__getitem__)"}
MAX_OVER_LEGAL = {NEXT_STATE_VALUE: "np.max(Q[s2, list(get_targets(s2))])"}
PCOLORMESH = "plt.pcolormesh(V.reshape(4, 4)); plt.colorbar()"
SEABORN = "import seaborn; seaborn.heatmap(V.reshape(4, 4), {})"
LABELS = IMSHOW + "; [plt.text({}, f'{{V[s]:{}}}', size=14) for s in range(16)]"

# Each submission is a dictionary of edits, {old text: new text}.
CORRECT_LEARNERS = {
    "unmodified": {},
    "V over legal actions": {
        **MAX_OVER_LEGAL,
        "Q.max(axis=1)": (
            "np.array([Q[t, list(get_targets(t))].max() for t in range(16)])"
        ),
    },
    "legal targets, whole rows in checkpoints": MAX_OVER_LEGAL,
    "random ties": {GREEDY_ACTION: "random.choice(np.flatnonzero(Q[s] == Q[s].max()))"},
    "argmax over legal actions": ARGMAX_OVER_LEGAL,
    "random module": {
        EXPLORATION_DRAW: "random.randrange(4) if random.random() < epsilon"
    },
    "incremental update": {"= (1 - eta) * Q[s, a] + eta * (": "+= eta * (-Q[s, a] + "},
    "float32 and ints": {
        "snapshots = np.zeros((16, 4))": "snapshots = np.zeros((16, 4), np.float32)",
        "astype(float)": "astype(int)",
    },
    "own rewards, start and slip": {
        "2: 2000": "2: -5",
        "np.eye(16)[12]": "np.eye(16)[0]",
        "0.9 if cell == target else 0.1": "0.2 if cell == target else 0.8",
    },
    "prints and warns": {
        STATE_UPDATE: "s = s2; print('γ' * 99)",
        FIRST_IMPORT: "import warnings; warnings.warn('old')",
    },
    "-inf for illegal actions": {
        INITIAL_RESET: "    Q[~P.any(axis=0)] = -np.inf; Q[[2, 13]] = 0\n"
    },
    "RecordEpisodeStatistics wrapper": {
        "def q_l": "env = gym.wrappers.RecordEpisodeStatistics(env)\ndef q_l",
        "done, _, _ =": "done, _, info =",
        EPSILON_DECAY: f"{EPSILON_DECAY}; info['episode']",
    },
    "stops on truncated, as MatrixMDP allows": {"done, _, _ =": "_, done, _ ="},
    "repeated seed, which MatrixMDP ignores": {EPISODE_RESET: "env.reset(seed=42)[0]"},
    "seeds MordorEnv once": {
        **USE_MORDOR_ENV,
        EPISODE_RESET: "env.reset(seed=None if episode else 42)[0]",
    },
    "a random seed for each episode": {
        **USE_MORDOR_ENV,
        EPISODE_RESET: "env.reset(seed=random.randrange(100))[0]",
    },
    "a render mode that we lack": {
        "env = gym": USE_MORDOR_ENV["env = gym"].replace("()", "(render_mode='human')")
    },
    "replaces stderr": {FIRST_IMPORT: "import io, sys; sys.stderr = io.StringIO()"},
    "saves to a nonexistent absolute path": {
        MAIN_GUARD: "if True:",
        MAIN_CALL: "plot_heatmaps(np.arange(16), '/Users/ann/Desktop/heatmap.png')",
    },
    "closes stdout": {
        INITIAL_RESET: "    print('learning')\n",
        MAIN_GUARD: (
            "import sys; sys.stdout = open('log', 'w'); sys.stdout.close()\nif 0:"
        ),
    },
    "exits at top level": {MAIN_GUARD: "if True:", MAIN_CALL: "exit(1)"},
    "sets its own seeds": {INITIAL_RESET: "    np.random.seed(0); env.reset(seed=0)\n"},
}
CORRECT_HEATMAPS = {
    "seaborn": {IMSHOW: SEABORN.format("annot=True, linewidths=2")},
    "pcolormesh": {IMSHOW: PCOLORMESH + "; plt.gca().invert_yaxis()"},
    "flipped twice": {'4), cmap="hot"': '4)[::-1], origin="lower"'},
    "labels": {IMSHOW: LABELS.format("s % 4, s // 4", ".6f")},
    "interactive backend": {
        FIRST_IMPORT: "import matplotlib; matplotlib.use('TkAgg')",
        "plt.figure()": "plt.switch_backend('TkAgg'); plt.figure()",
    },
    "sets a style after its first figure": {
        SAVEFIG: f"{SAVEFIG}; plt.style.use('bmh')"
    },
    "labels with wide boxes": {
        IMSHOW: LABELS.format("s % 4, s // 4", ".2f").replace(
            "size=14", "size=20, ha='center', bbox={'alpha': 0.5, 'pad': 12}"
        )
    },
    "blank terminal states": {IMSHOW: "V[[2, 13]] = np.nan; " + IMSHOW},
    "scatter": {
        IMSHOW: (
            "S = np.arange(16); plt.scatter(S % 4, -(S // 4), 900, V); plt.colorbar()"
        )
    },
    "interpolation, title and tight bbox": {
        'cmap="hot")': 'interpolation="bicubic"); plt.title(f"{filename} {V[12]}")',
        SAVEFIG: "plt.savefig(filename, bbox_inches='tight', dpi=1200)",
    },
    "labels, wide figure and tight bbox": {
        "plt.figure()": "plt.figure(figsize=(10, 6))",
        IMSHOW: LABELS.format("s % 4, s // 4", ".1f"),
        SAVEFIG: SAVEFIG_TIGHT,
    },
    "redraws after a tight bbox": {
        "plt.figure()": "plt.figure(figsize=(10, 6))",
        IMSHOW: LABELS.format("s % 4, s // 4", ".1f"),
        SAVEFIG: f"{SAVEFIG_TIGHT}; plt.gcf().canvas.draw()",
    },
    "saves a second figure": {CLOSE: "plt.clf(); plt.plot(V); plt.savefig('V.png')"},
    "600 dpi": {"plt.figure()": "plt.figure(figsize=(8, 6), dpi=600)"},
    "poster size in seaborn": {
        "plt.figure()": "plt.figure(figsize=(60, 40), dpi=600).set_dpi(900)",
        IMSHOW: SEABORN.format("annot=True"),
    },
}
CORRECT_SUBMISSIONS = CORRECT_LEARNERS | CORRECT_HEATMAPS

SHAPE_CHECKS = ["shapes and types"]
VALUE_CHECKS = ["episodes and Q", "checkpoints"]
ALL_BUT_HEATMAP = [*SHAPE_CHECKS, "legal moves", *VALUE_CHECKS, "exploration", "policy"]
CHECKS_THAT_READ_Q = [*SHAPE_CHECKS, *VALUE_CHECKS, "exploration", "policy"]
ALL_CHECKS = [*ALL_BUT_HEATMAP, "heatmap"]
FAST_DECAY_PATTERN = (
    "decays too fast; either its decay is below 0.9999, or it decays at each step"
)


class IncorrectSubmission(NamedTuple):
    edits: dict
    failed_checks: list  # their names, in order
    message_pattern: str  # a regex for the first failure's message


def make_update_bug(edits, message_pattern):
    return IncorrectSubmission(edits, VALUE_CHECKS, message_pattern)


def make_exploration_bug(edits, message_pattern):
    return IncorrectSubmission(edits, ["exploration"], message_pattern)


def make_crash_bug(edits, message_pattern):
    return IncorrectSubmission(edits, ALL_BUT_HEATMAP, message_pattern)


def make_heatmap_bug(edits, message_pattern):
    return IncorrectSubmission(edits, ["heatmap"], message_pattern)


INCORRECT_SUBMISSIONS = {
    "first eta is 1/2": make_update_bug(
        {LEARNING_RATE: "1 / (2 + num_updates[s, a])"}, "= 1/2;"
    ),
    "eta by episode": make_update_bug(
        {LEARNING_RATE: "1 / (1 + episode)"}, "counted by episode"
    ),
    "eta by state": make_update_bug(
        {LEARNING_RATE: "1 / (1 + num_updates[s].sum())"}, "by state"
    ),
    "constant eta": make_update_bug({LEARNING_RATE: "0.15"}, "constant 0.15"),
    "fixed gamma": make_update_bug(
        {"gamma * np": "0.9 * np"}, "fixed at 0.9: .*gamma 0.5"
    ),
    "no gamma": make_update_bug({"gamma * np": "np"}, "gamma is omitted"),
    "bootstraps from the current state": IncorrectSubmission(
        {NEXT_STATE_VALUE: "np.max(Q[s])"},
        [*VALUE_CHECKS, "policy"],
        "over the current state",
    ),
    "mean instead of max": IncorrectSubmission(
        {NEXT_STATE_VALUE: "Q[s2].mean()"}, ALL_BUT_HEATMAP[2:], r"^in episode \d, "
    ),
    "floor on eta": make_update_bug(
        {LEARNING_RATE: f"max(0.02, {LEARNING_RATE})"}, "for update 5[1-3] of"
    ),
    "Q initialized to 1": make_update_bug(
        {INITIAL_RESET: "    Q[:2] += 1\n"}, "after episode 1, .*never"
    ),
    "global num_updates": IncorrectSubmission(
        {
            "def q_learning": "N = np.zeros((16, 4))\ndef q_learning",
            INITIAL_RESET: "    num_updates = N\n",
        },
        [*VALUE_CHECKS, "exploration"],
        "may persist from an earlier call",
    ),
    "wrong Q, and crashes in the diagnosis": make_update_bug(
        {LEARNING_RATE: "0.15", INITIAL_RESET: "    checkpoints[1]\n"},
        "^the learning rate eta is a constant 0.15: in episode 1, ",
    ),
    "unknown bug, and crashes in the diagnosis": make_update_bug(
        {"(reward + ": "(1.001 * reward + ", INITIAL_RESET: "    checkpoints[1]\n"},
        r"^after episode 2000, Q\[\d+, \w+\] is .* but the recorded steps give",
    ),
    "extra episode": IncorrectSubmission(
        {"range(num_episodes)": "range(num_episodes + 1)"}, VALUE_CHECKS[:1], "ran 2001"
    ),
    "truncates at Sauron": IncorrectSubmission(
        {STATE_UPDATE: "s = s2; done = done or reward < 0"},
        VALUE_CHECKS[:1],
        "was truncated",
    ),
    "same env seed in every episode": IncorrectSubmission(
        {**USE_MORDOR_ENV, EPISODE_RESET: "env.reset(seed=42)[0]"},
        VALUE_CHECKS[:1],
        "seed=42.* seed once",
    ),
    "late checkpoints": IncorrectSubmission(
        {"episode + 1 in": "episode + 1 == num_episodes or episode in"},
        ["checkpoints"],
        "one episode late",
    ),
    "late checkpoints, with one missing": IncorrectSubmission(
        {"episode + 1 in": "episode in"},
        [*SHAPE_CHECKS, "checkpoints"],
        "5 V for check",
    ),
    "aliased checkpoints": IncorrectSubmission(
        {
            INITIAL_RESET: "    V = np.zeros(16)\n",
            "snapshots.append(Q.max(axis=1))": "V[:] = Q.max(1); snapshots.append(V)",
        },
        ["checkpoints"],
        "append copies",
    ),
    "illegal actions": IncorrectSubmission(
        {"if a not in get_targets(s)": "if False"},
        ["legal moves", "exploration"],
        r"episode \d+: took action (down|left) in state 12, which leaves the grid",
    ),
    "never updates the state": IncorrectSubmission(
        {STATE_UPDATE: "pass"}, ALL_BUT_HEATMAP[1:], "not updated to next_state"
    ),
    "uses reset's tuple as the state": IncorrectSubmission(
        {EPISODE_RESET: "env.reset()", GREEDY_ACTION: "0"},
        ALL_BUT_HEATMAP,
        "^line 32, then line 11: TypeError",
    ),
    "action 4, with Q in a dict": IncorrectSubmission(
        {
            "np.random.randint(4)": "random.randint(0, 4)",
            "if a not in get_targets(s)": "if a < 4 and a not in get_targets(s)",
            INITIAL_RESET: "    fifth = {}\n",
            "            eta =": "            if a == 4: fifth[s] = reward; s = s2; "
            "continue\n            eta =",
        },
        ["legal moves", "exploration"],
        "took action 4 in state .* the actions are 0 to 3",
    ),
    "action 4, which crashes": IncorrectSubmission(
        {"randint(4)": "randint(5)", "if a not in": "if a < 4 and a not in"},
        ["legal moves", "episodes and Q", "exploration"],
        "took action 4",
    ),
    "no -1 in the policy": IncorrectSubmission(
        {"policy[[2, 13]] = -1": ""}, SHAPE_CHECKS, r"policy\[2\] is 0"
    ),
    "policy as a list": IncorrectSubmission(
        {"Q, policy, snap": "Q, list(policy), snap"},
        SHAPE_CHECKS,
        "^the policy must be a numpy",
    ),
    "each V as a list": IncorrectSubmission(
        {"Q.max(axis=1)": "list(Q.max(axis=1))"},
        SHAPE_CHECKS,
        "^the V for checkpoint 1 must",
    ),
    "lists of float32": IncorrectSubmission(
        CORRECT_SUBMISSIONS["float32 and ints"]
        | {"return Q,": "return [list(row) for row in Q],"},
        SHAPE_CHECKS,
        "^Q must be a numpy",
    ),
    "Q in a dict": IncorrectSubmission(
        {"return Q,": "return dict(enumerate(Q)),"},
        CHECKS_THAT_READ_Q,
        "^Q .* not of type dict$",
    ),
    "Q in a DataFrame": IncorrectSubmission(
        {"return Q,": "return __import__('pandas').DataFrame(Q),"},
        CHECKS_THAT_READ_Q,
        "DataFrame$",
    ),
    "checkpoints as one array": IncorrectSubmission(
        {"y, snapshots": "y, np.array(snapshots)"}, SHAPE_CHECKS, "a list"
    ),
    "fast decay": make_exploration_bug(
        {EPSILON_DECAY: "epsilon *= 0.999"}, FAST_DECAY_PATTERN
    ),
    "no decay": make_exploration_bug({EPSILON_DECAY: "pass"}, "never decays"),
    "decays at each step": make_exploration_bug(
        {EPSILON_DECAY: "pass", STATE_UPDATE: f"s = s2; {EPSILON_DECAY}"},
        FAST_DECAY_PATTERN,
    ),
    "decays at each step but the last": make_exploration_bug(
        {
            EPSILON_DECAY: "pass",
            STATE_UPDATE: "s = s2; epsilon *= 1 if done else 0.9999",
        },
        FAST_DECAY_PATTERN,
    ),
    "decay between the tested alternatives": make_exploration_bug(
        {EPSILON_DECAY: "epsilon *= 0.9993"}, FAST_DECAY_PATTERN
    ),
    "reseeds its generator in every episode": make_exploration_bug(
        {EPISODE_RESET: f"np.random.seed(42) or {EPISODE_RESET}"},
        "reseeded in each episode",
    ),
    "floor on epsilon": make_exploration_bug(
        {EPSILON_DECAY: "epsilon = max(0.1, 0.9999 * epsilon)"}, "floor of 0.1"
    ),
    "low floor on epsilon": make_exploration_bug(
        {EPSILON_DECAY: "epsilon = max(0.01, 0.9999 * epsilon)"}, "floor"
    ),
    "inverted exploration draw": make_exploration_bug(
        {"rand() < epsilon": "rand() > epsilon"}, "1 - epsilon"
    ),
    "never samples right": make_exploration_bug(
        {"randint(4)": "randint(0, 3)"}, '"right" is never chosen'
    ),
    "repeats the exploration draw": make_exploration_bug(
        {**ARGMAX_OVER_LEGAL, FALLBACK_ACTION: "continue"},
        "repeating the exploration draw",
    ),
    "one exploration draw per episode": make_exploration_bug(
        {
            "np.random.rand() <": "draw <",
            "[0], False": "[0], False; draw = random.random()",
        },
        "for a whole episode",
    ),
    "falls back to the first legal action": make_exploration_bug(
        {FALLBACK_ACTION: "a = min(get_targets(s))"}, "too rarely"
    ),
    "falls back to the next legal action": make_exploration_bug(
        {FALLBACK_ACTION: "a = min(get_targets(s), key=lambda other: (other - a) % 4)"},
        "too rarely",
    ),
    "argmin": make_exploration_bug(
        {GREEDY_ACTION: "np.argmin(Q[s])"}, "expected: check that the greedy action"
    ),
    "argmin policy": IncorrectSubmission(
        {"Q.argmax(": "Q.argmin("}, ["policy"], "not a greedy action"
    ),
    "two arguments": IncorrectSubmission(
        {", gamma=0.9, epsilon=0.9):": "):\n    gamma = epsilon = 0.9"},
        ALL_BUT_HEATMAP,
        "takes 2 positional arguments",
    ),
    "both functions empty": IncorrectSubmission(
        {INITIAL_RESET: "    return\n", "    plt.figure()": "    return"},
        ALL_CHECKS,
        "no step was recorded",
    ),
    "runs no episodes": IncorrectSubmission(
        {"range(num_episodes)": "range(0)"}, ALL_BUT_HEATMAP, "no step was recorded"
    ),
    "env inside the function": IncorrectSubmission(
        {
            "env = gym": "def make_env(): return gym",
            INITIAL_RESET: "    env = make_env()\n",
        },
        ALL_BUT_HEATMAP,
        "^the file has no env; .* a global `env`",
    ),
    "raises before creating its env": IncorrectSubmission(
        {
            "env = gym": "def make_env(): return gym",
            MAIN_GUARD: "env = make_env(1 / 0)\nif 0:",
        },
        ALL_BUT_HEATMAP,
        r"no env; .* skipped statement at line \d+, `env = .*`: ZeroDivisionError",
    ),
    "divides by 0": make_crash_bug(
        {STATE_UPDATE: "s = 1 // 0"}, "^line 38: ZeroDivision"
    ),
    "exits": make_crash_bug({STATE_UPDATE: "exit()"}, "^line 38: SystemExit"),
    "steps after termination": make_crash_bug(
        {"while not done": "while True"}, "after the episode terminated"
    ),
    "unbounded episode count": make_crash_bug(
        {"range(num_episodes)": "range(10**9)"}, "twice num_episodes"
    ),
    "divides by epsilon": IncorrectSubmission(
        {EPSILON_DECAY: EPSILON_DECAY + "; 1 / epsilon"},
        VALUE_CHECKS[:1],
        r"epsilon 0\)",
    ),
    "no plot_heatmaps": make_heatmap_bug(
        {"def plot_heatmaps": "def plot"}, "no function named plot_heat"
    ),
    "figure depends on the call count": make_heatmap_bug(
        {
            CLOSE: CLOSE + "; R[0, 0, 0] += 1",
            "plt.figure()": "plt.figure(facecolor=str(R[0, 0, 0] / 9))",
        },
        "the same V gave two different images",
    ),
    "transposed": make_heatmap_bug(
        {"(4, 4),": "(4, 4).T,"}, "rows and columns are swapped"
    ),
    "upside down": make_heatmap_bug(
        {IMSHOW: PCOLORMESH}, "state 0 at the top left; the map is upside down"
    ),
    "swapped labels": make_heatmap_bug(
        {IMSHOW: LABELS.format("s // 4, s % 4", ",.0f")}, "label"
    ),
    "swapped labels in seaborn": make_heatmap_bug(
        {IMSHOW: SEABORN.format("annot=V.reshape(4, 4).T")}, r"the label '1.\de\+03'"
    ),
    "swapped labels, wide figure and tight bbox": make_heatmap_bug(
        CORRECT_SUBMISSIONS["labels, wide figure and tight bbox"]
        | {IMSHOW: LABELS.format("s // 4, s % 4", ".1f")},
        "has the label",
    ),
    "a colorbar after saving": make_heatmap_bug(
        {"; plt.colorbar()": "", CLOSE: "plt.colorbar(); plt.gcf().canvas.draw()"},
        "no colorbar",
    ),
    "no colorbar": make_heatmap_bug({"; plt.colorbar()": ""}, "no colorbar"),
    "reuses one figure": make_heatmap_bug(
        {"plt.figure()": "", CLOSE: ""}, "colorbars accumulate"
    ),
    "vmax of 1": make_heatmap_bug(
        {'cmap="hot"': "vmax=1"}, "colorbar ranges from 0 to 1, "
    ),
    "a row cropped": make_heatmap_bug(
        {IMSHOW: IMSHOW + "; plt.ylim(2.5, -0.5)"}, "cropped"
    ),
    "half rows cropped": make_heatmap_bug(
        {IMSHOW: IMSHOW + "; plt.ylim(3, 0)"}, "cropped"
    ),
    "an empty file": make_heatmap_bug(
        {SAVEFIG: "open(filename, 'w').close()"}, "file is empty"
    ),
    "closes before saving": make_heatmap_bug(
        {SAVEFIG: f"{CLOSE}; {SAVEFIG}"}, "image is blank"
    ),
    "a new figure after drawing": make_heatmap_bug(
        {SAVEFIG: f"plt.figure(); {SAVEFIG}"},
        r"blank; .* new figure with plt.figure\(\)",
    ),
    "imsave": make_heatmap_bug(
        {SAVEFIG: "plt.imsave(filename, V.reshape(4, 4))"}, "not imsave"
    ),
    "calls show": make_heatmap_bug({CLOSE: "plt.show()"}, r"show\(\) was called"),
    "imported show": make_heatmap_bug(
        {FIRST_IMPORT: "from matplotlib.pyplot import show", CLOSE: "show()"}, "show"
    ),
    "doubled file extension": make_heatmap_bug(
        {SAVEFIG: "plt.savefig(filename + '.png')"}, "no file has .* found .*png.png"
    ),
}
INCORRECT_HEATMAPS = [
    name
    for name, submission in INCORRECT_SUBMISSIONS.items()
    if submission.failed_checks == ["heatmap"]
]
EDITS = CORRECT_SUBMISSIONS | {
    name: submission.edits for name, submission in INCORRECT_SUBMISSIONS.items()
}

# These are graded on all seven checks, each in its own worker process.
END_TO_END = [
    "unmodified",
    "prints and warns",
    "interactive backend",
    "replaces stderr",
    "saves to a nonexistent absolute path",
    "600 dpi",
    "labels, wide figure and tight bbox",
    "global num_updates",
    "both functions empty",
    "divides by 0",
    "exits",
    "no plot_heatmaps",
]


def write_submission(directory, edits=None, name="mordor.py"):
    """Write CORRECT_SOURCE with `edits` applied, and return the file's path."""
    source = CORRECT_SOURCE
    for old, new in (edits or {}).items():
        assert source.count(old) == 1, old
        source = source.replace(old, new)
    directory.mkdir(parents=True, exist_ok=True)
    (directory / name).write_text(source, encoding="utf-8")
    return directory / name


def load_edits(client, edits):
    """Reset matplotlib in a shared worker, and load the submission with `edits`."""
    reset = "import matplotlib.pyplot as plt; plt.close('all'); plt.rcdefaults()"
    client.path.write_text(reset)
    client.load_module()
    write_submission(client.path.parent, edits)
    client.load_module()


def get_failures(results):
    """Map the name of each failed check to its message."""
    return {
        result["name"]: result["output"] for result in results if not result["score"]
    }


def assert_fails_as_listed(name, failures):
    """Compare `failures` with the entry for `name` in INCORRECT_SUBMISSIONS."""
    expected = INCORRECT_SUBMISSIONS[name]
    assert list(failures) == expected.failed_checks, failures
    first_message = failures[expected.failed_checks[0]]
    assert re.search(expected.message_pattern, first_message), failures


def format_location(fragment):
    """Return the prefix of a message about the line that contains `fragment`."""
    line_index = CORRECT_SOURCE[: CORRECT_SOURCE.index(fragment)].count("\n")
    return f"line {line_index + 1}: "


def open_client(path, slip=0.1, **limit_overrides):
    """Open a SubmissionClient, for a test that needs only some of the checks."""
    limits = compute_time_limits(20)._replace(**limit_overrides)
    return open_submission(path, MordorEnv(slip), limits, Event())
