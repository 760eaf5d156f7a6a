"""Stub envs, and reference implementations that use none of the project's code."""

import gymnasium as gym
import numpy as np
from matrix_mdp.envs import MatrixMDPEnv

DOOM, START, CAVE = 2, 12, 13


def get_mordor_actions(state):
    """Return Mordor's {legal action: next state without a slip}."""
    if state in (DOOM, CAVE):
        return {}
    row, column = divmod(state, 4)
    targets = [
        (row - 1, column),
        (row + 1, column),
        (row, column - 1),
        (row, column + 1),
    ]
    return {
        a: 4 * r + c for a, (r, c) in enumerate(targets) if 0 <= r < 4 and 0 <= c < 4
    }


def make_matrix_mordor(slip=0.1):
    """Build Mordor as the course does: no mask, and Nones after an illegal action."""
    p, r = np.zeros((16, 16, 4)), np.zeros((16, 16, 4))
    r[DOOM], r[CAVE], r[9:12] = 2000, 2, -100
    for state in range(16):
        actions = get_mordor_actions(state)
        for action in actions:
            for taken, cell in actions.items():
                p[cell, state, action] = (
                    1 - slip if taken == action else slip / (len(actions) - 1)
                )
    return MatrixMDPEnv(np.eye(16)[START], p, r)


def compute_reference_goal_probability(policy, slip=0.1):
    p = make_matrix_mordor(slip).p
    probability = np.zeros(16)
    for _ in range(300):
        probability[DOOM] = 1
        probability = probability @ p[:, np.arange(16), policy]
    return probability[START]


def run_reference_q_learning(env, num_episodes, gamma=0.9, epsilon=0.9):
    """Solve the assignment as a student would, with numpy."""
    legal = [list(get_mordor_actions(state)) for state in range(16)]
    Q, num_updates = np.zeros((16, 4)), np.zeros((16, 4))
    for _ in range(num_episodes):
        state, done = env.reset()[0], False
        while not done:
            action = (
                np.random.randint(4)
                if np.random.rand() < epsilon
                else np.argmax(Q[state])
            )
            if action not in legal[state]:
                action = np.random.choice(legal[state])
            next_state, reward, done, _, _ = env.step(action)
            eta = 1 / (1 + num_updates[state, action])
            target = reward + gamma * np.max(Q[next_state])
            Q[state, action] = (1 - eta) * Q[state, action] + eta * target
            num_updates[state, action] += 1
            state = next_state
        epsilon *= 0.9999
    return Q


def run_reference_sweeps(P, legal, gamma, sweeps):
    """Run value iteration over a toy_text P, in plain loops."""
    V = [0.0] * len(P)

    def compute_Q(state, action):
        return sum(
            probability * (reward + gamma * V[next_state] * (not terminated))
            for probability, next_state, reward, terminated in P[state][action]
        )

    for _ in range(sweeps):
        V = [
            max((compute_Q(state, action) for action in actions), default=0.0)
            for state, actions in enumerate(legal)
        ]
    return np.array(V)


def make_toy_text_env(name, **options):
    """Make the latest installed version of a Gymnasium env."""
    version = max(
        spec.version for spec in gym.registry.values() if spec.id.startswith(f"{name}-")
    )
    return gym.make(f"{name}-v{version}", **options)


class SingleStateEnv(gym.Env):
    """One state, a fixed reward for each action, and fixed termination flags."""

    observation_space = gym.spaces.Discrete(1)

    def __init__(self, rewards, terminated=False, truncated=False, **info):
        self.action_space = gym.spaces.Discrete(len(rewards))
        self.rewards, self.flags, self.info = rewards, (terminated, truncated), info

    def reset(self, *, seed=None, options=None):
        return 0, self.info

    def step(self, action):
        return 0, self.rewards[action], *self.flags, self.info


class NoCaveWrapper(gym.Wrapper):
    """Forbids going right from Mordor's start, though the env's info allows it."""

    def action_mask(self, state):
        return np.array([1, 0, 0, 0]) if state == START else self.env.action_mask(state)


class StepRecorder(gym.Wrapper):
    """Records each episode's (state, action, reward, next state, terminated) steps."""

    def __init__(self, env):
        super().__init__(env)
        self.episodes = []

    @property
    def steps(self):
        return [step for episode in self.episodes for step in episode]

    def reset(self, **options):
        self.last, info = self.env.reset(**options)
        self.episodes.append([])
        return self.last, info

    def step(self, action):
        state, reward, terminated, truncated, info = self.env.step(action)
        self.episodes[-1].append((self.last, action, reward, state, terminated))
        self.last = state
        return state, reward, terminated, truncated, info


def replay_updates(steps, legal, num_actions, gamma, alpha=None):
    """Apply the assignment's update rule to recorded steps, and return Q and V."""
    Q = np.zeros((len(legal), num_actions))
    num_updates = np.zeros_like(Q)

    def get_value(state):
        return max((Q[state, a] for a in legal[state]), default=0.0)

    for s, a, reward, next_state, terminated in steps:
        eta = alpha or 1 / (1 + num_updates[s, a])
        next_value = 0 if terminated else get_value(next_state)
        Q[s, a] = (1 - eta) * Q[s, a] + eta * (reward + gamma * next_value)
        num_updates[s, a] += 1
    return Q, np.array([get_value(s) for s in range(len(legal))])


def list_legal_actions(env):
    """Return each state's legal actions, by the env's action_mask if it has one."""
    unwrapped = env.unwrapped
    mask = getattr(
        unwrapped, "action_mask", lambda state: np.ones(unwrapped.action_space.n)
    )
    return [
        np.flatnonzero(mask(s)).tolist() for s in range(unwrapped.observation_space.n)
    ]


def make_winding_layout(side):
    """Return the layout of one corridor that winds through a square."""
    cells = np.full((side, side), ".")
    cells[1::2], cells[1::4, -1], cells[3::4, 0] = "#", ".", "."
    cells[0, 0], cells[-1, -1] = "S", "1"
    return "\n".join(map(" ".join, cells))
