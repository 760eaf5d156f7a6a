"""Mordor as a Gymnasium env. Below it: how to find the legal actions of any env."""

import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from itertools import compress
from types import MethodType
from typing import Any, TypeVar

import gymnasium as gym
import numpy as np

# "." is an open cell and "#" is a wall. A state is row * width + column.
MORDOR = (
    (".", ".", "Doom", "."),
    (".", ".", ".", "."),
    (".", "Sauron", "Sauron", "Sauron"),
    ("Start", "Cave", ".", "."),
)
REWARDS = {"Doom": 2000.0, "Cave": 2.0, "Sauron": -100.0}  # for entering the cell
TERMINALS = ("Doom", "Cave")
WALL = "#"
DEFAULT_SLIP_PROB = 0.1

UP, DOWN, LEFT, RIGHT = range(4)
DIRECTIONS = {UP: (-1, 0), DOWN: (1, 0), LEFT: (0, -1), RIGHT: (0, 1)}  # rows, columns

# As in Gymnasium's toy text envs: (probability, next_state, reward, terminated).
Transition = tuple[float, int, float, bool]


def get_cell(state: int) -> str:
    """Return the name of the cell that `state` stands for."""
    row, column = divmod(state, len(MORDOR[0]))
    return MORDOR[row][column]


def get_legal_actions(state: int) -> dict[int, int]:
    """Map each legal action in `state` to its next state if there is no slip."""
    if get_cell(state) in TERMINALS or get_cell(state) == WALL:
        return {}
    height = len(MORDOR)
    width = len(MORDOR[0])
    row, column = divmod(state, width)
    next_states = {}
    for action, (row_offset, column_offset) in DIRECTIONS.items():
        next_row = row + row_offset
        next_column = column + column_offset
        is_in_bounds = 0 <= next_row < height and 0 <= next_column < width
        if is_in_bounds and MORDOR[next_row][next_column] != WALL:
            next_states[action] = next_row * width + next_column
    return next_states


def list_transitions(
    state: int, action: int, slip_prob: float, pay_slips: bool
) -> list[Transition]:
    """Return P[state][action]: the transition probabilities, with their rewards."""
    legal_actions = get_legal_actions(state)
    if action not in legal_actions:  # an illegal action leaves the state unchanged
        terminated = not legal_actions
        return [(1.0, state, 0.0, terminated)]

    transitions = []
    for direction, next_state in legal_actions.items():
        is_slip = direction != action
        if is_slip:  # the other legal directions are equally likely
            probability = slip_prob / (len(legal_actions) - 1)
        elif len(legal_actions) == 1:  # there is no other direction to slip in
            probability = 1.0
        else:
            probability = 1 - slip_prob

        cell = get_cell(next_state)
        reward = float(REWARDS.get(cell, 0))
        if is_slip and not pay_slips:
            reward = 0.0
        if probability > 0:
            transitions.append((probability, next_state, reward, cell in TERMINALS))
    return transitions


class TabularEnv(gym.Env[Any, Any]):
    """A grid env that samples each step from its transition model, `P[state][action]`.

    `layout` has the cell names by row and column, and `masks` an action mask by state.
    """

    metadata = {"render_modes": ["ansi"], "render_fps": 4}

    def __init__(
        self,
        layout: Sequence[Sequence[str]],
        P: Mapping,
        masks: list[np.ndarray] | np.ndarray,
        render_mode: str | None,
    ) -> None:
        self.layout = layout
        self.P = P
        self.masks = masks
        self.render_mode = render_mode
        self.observation_space = gym.spaces.Discrete(len(masks))
        self.action_space = gym.spaces.Discrete(len(masks[0]))
        self.cells = [cell for row in layout for cell in row]  # by state
        self.start = self.cells.index("Start")
        self.state: int | None = None
        self._samples: list[float] = []
        self._sample_generator: np.random.Generator | None = None

    def action_mask(self, state: int) -> np.ndarray:
        """Return a 1 for each legal action in `state`, and a 0 for the others."""
        return self.masks[state].copy()

    def reset(
        self, *, seed: int | None = None, options: dict | None = None
    ) -> tuple[int, dict]:
        """Begin an episode.

        Args:
            seed: Reseeds the generator that samples the transitions.
            options: Unused.

        Returns:
            The start state, and an info dictionary with its "action_mask".
        """
        if seed is not None:
            super().reset(seed=seed)
        self.state = self.start
        return self.start, {"action_mask": self.masks[self.start].copy()}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict]:
        """Sample one transition.

        Args:
            action: An illegal one leaves the state unchanged, with reward 0.

        Returns:
            The next state, reward, terminated, truncated (always False) and info.

        Raises:
            ValueError: If `action` is outside the action space.
            gymnasium.error.ResetNeeded: If reset has not been called.
        """
        try:
            transitions = self.P[self.state][action]
        except (KeyError, TypeError):  # validating only here keeps a valid step fast
            self._validate_step(action)
            transitions = self.P[self.state][int(action)]

        # One numpy call costs as much as a whole step, so sample in batches.
        # Reseeding replaces the generator, which discards the rest of the batch.
        if not self._samples or self._sample_generator is not self._np_random:
            self._sample_generator = self.np_random  # creates _np_random if it is None
            self._samples = self.np_random.random(256).tolist()

        # Inverse transform sampling: the probabilities partition the interval [0, 1).
        sample = self._samples.pop()
        for transition in transitions:
            probability, next_state, reward, terminated = transition
            if sample < probability:
                break
            sample -= probability

        self.state = next_state
        info = {"action_mask": self.masks[next_state].copy()}
        return next_state, reward, terminated, False, info

    def _validate_step(self, action: object) -> None:
        if self.state is None:
            raise gym.error.ResetNeeded("call reset() before step()")
        if not self.action_space.contains(action):
            raise InvalidInputError(
                f"action must be in {self.action_space}, not {action!r}"
            )

    def render(self) -> Any:
        """Return the map as text with the agent's cell in brackets, in "ansi" mode."""
        if self.render_mode is None:
            return None
        validate_render_mode(self)
        labels = {state: f" {cell}" for state, cell in enumerate(self.cells)}
        if self.state is not None:
            labels[self.state] = f"[{self.cells[self.state]}]"
        return self.format_map(labels) + "\n"

    def format_map(self, labels: Mapping[int, str]) -> str:
        """Return the map as text, with `labels[state]` in place of that cell's name."""
        texts = [labels.get(state, cell) for state, cell in enumerate(self.cells)]
        column_width = max(len(text) for text in texts)
        padded = [text.ljust(column_width) for text in texts]
        rows = np.reshape(padded, (len(self.layout), -1))
        return "\n".join(" ".join(row).rstrip() for row in rows)


class MordorEnv(TabularEnv):
    """The assignment's env: the MORDOR map, with REWARDS and TERMINALS.

    Args:
        slip_prob: The probability that the agent goes in another legal direction.
        render_mode: "ansi" or None.
        pay_slips: If False, entering a cell by a slip gives reward 0.

    Raises:
        ValueError: If an argument or the MORDOR map is invalid.
    """

    def __init__(
        self,
        slip_prob: float = DEFAULT_SLIP_PROB,
        render_mode: str | None = None,
        pay_slips: bool = True,
    ) -> None:
        validate_map()
        slip_prob = validate_fraction("slip_prob", slip_prob)
        P: dict[int, dict[int, list[Transition]]] = {}
        masks = []
        for state in range(np.size(MORDOR)):
            P[state] = {}
            for action in DIRECTIONS:
                P[state][action] = list_transitions(state, action, slip_prob, pay_slips)
            is_legal = [action in get_legal_actions(state) for action in DIRECTIONS]
            masks.append(np.array(is_legal, dtype=np.int8))
        super().__init__(MORDOR, P, masks, render_mode)
        self._slip_prob = slip_prob

    @property
    def slip_prob(self) -> float:
        """Read-only, because P is built from it."""
        return self._slip_prob


if "Mordor-v0" not in gym.registry:  # this file may be loaded twice
    gym.register("Mordor-v0", entry_point="mordor_env:MordorEnv")


# ---- Validation and sampling, which the envs and the learners share


class InvalidInputError(ValueError):
    """An invalid argument or file. Commands report it in one line, unlike a bug."""


def validate_map() -> None:
    """Raise if MORDOR has an unknown cell, unequal rows, or not exactly one Start."""
    width = len(MORDOR[0])
    known_cells = {".", WALL, "Start", *REWARDS, *TERMINALS}
    for row_number, row in enumerate(MORDOR, start=1):
        if len(row) != width:
            raise InvalidInputError(
                f"row {row_number} of MORDOR has {len(row)} cells, not {width} as row 1"
            )
        for cell in row:
            if cell not in known_cells:
                raise InvalidInputError(
                    f"row {row_number} of MORDOR has the unknown cell {cell!r}; "
                    f"correct it to one of {sorted(known_cells)}, or add it to REWARDS"
                )
    start_count = sum(row.count("Start") for row in MORDOR)
    if start_count != 1:
        raise InvalidInputError(f"MORDOR needs exactly one 'Start', not {start_count}")


def is_number(value: object) -> bool:
    """Return whether `value` is a real scalar, of Python's or of numpy's."""
    return isinstance(value, (int, float, np.integer, np.floating))


def validate_fraction(name: str, value: float) -> float:
    """Return `value` as a float, or raise if it is outside [0, 1]."""
    if not (is_number(value) and 0 <= value <= 1):
        raise InvalidInputError(f"{name} must be a number from 0 to 1, not {value!r}")
    return float(value)


def validate_integer(
    name: str, value: Any, minimum: int = 0, maximum: float = math.inf
) -> int:
    """Return `value` as an int, or raise if it is fractional or out of range."""
    number = np.asarray(value)[()]  # [()] turns np.array(5) into 5, and leaves 5 alone
    is_integer = is_number(number) and float(number).is_integer()
    if not (is_integer and minimum <= number <= maximum):
        raise InvalidInputError(
            f"{name} must be an integer from {minimum} to {maximum}, not {value!r}"
        )
    return int(value)


def validate_render_mode(env: gym.Env) -> None:
    """Check the mode in render(): libraries construct envs with modes that we lack."""
    modes = env.metadata.get("render_modes", [])
    if env.render_mode not in modes:
        raise InvalidInputError(
            f"render() needs a render_mode in {modes}, not {env.render_mode!r}"
        )


Item = TypeVar("Item")


def sample_uniform(items: Sequence[Item], random: Callable[[], float]) -> Item:
    """Return one of `items` at random. `random` returns a float in [0, 1)."""
    return items[math.floor(random() * len(items))]


# ---- The legal actions of any env
#
# Mordor's come from get_legal_actions, above, so you may skip this on a first reading.
# Other envs give an action mask, a 1 for each legal action, in one of three ways:
#
#   env.action_mask(state)   for any state
#   env.action_masks()       for the current state
#   info["action_mask"]      for the current state, with each reset and step


class LegalActions:
    """The legal actions in each state of an env, from all of its action masks."""

    def __init__(self, env: gym.Env) -> None:
        states = get_discrete_range(env.observation_space)
        actions = get_discrete_range(env.action_space)
        if states.start != 0 or actions.start != 0:
            raise InvalidInputError(
                f"env must count from 0, not {states} and {actions}"
            )

        action_mask = find_action_mask(env)
        self._by_state = []
        for state in states:
            legal_actions = list(actions)
            if action_mask is not None:
                mask = action_mask(state)
                legal_actions = [action for action in actions if mask[action]]
            self._by_state.append(legal_actions)

        self._has_mask = action_mask is not None
        self._current = CurrentLegalActions(env)
        self._is_static = has_static_masks(env)  # true of our own grids

    def infer_mordor_actions(self, start: int, info: dict) -> None:
        """Give an env with no mask MORDOR's actions, if its spaces and start match."""
        if self._has_mask or self._current.get_mask(info) is not None:
            return
        states = range(np.size(MORDOR))
        has_same_spaces = self._by_state == [list(DIRECTIONS)] * len(states)
        if has_same_spaces and start == np.ravel(MORDOR).tolist().index("Start"):
            self._by_state = [list(get_legal_actions(state)) for state in states]

    def list_actions_by_state(self) -> list[list[int]]:
        """Return each state's legal actions, as far as is known without visiting it."""
        return self._by_state.copy()

    def list_current_actions(self, state: int, info: dict) -> list[int]:
        """Return the legal actions in the `state` that reset or step just returned."""
        if self._is_static:
            return self._by_state[state]
        if not 0 <= state < len(self._by_state):
            raise InvalidInputError(
                f"env's state {state} is outside its observation_space"
            )
        allowed = self._current.list_actions(info)
        return [action for action in self._by_state[state] if action in allowed]


class CurrentLegalActions:
    """The legal actions in an env's current state, for any observation space."""

    def __init__(self, env: gym.Env) -> None:
        self._actions = get_discrete_range(env.action_space)
        # action_masks() is sb3-contrib's convention.
        self._action_masks, self._wrappers = find_wrapper_attribute(env, "action_masks")

    def get_mask(self, info: dict) -> Any:
        """Return the current state's action mask, or None if the env gives none."""
        if callable(self._action_masks):
            return self._action_masks()
        return info.get("action_mask")

    def list_actions(self, info: dict) -> Sequence[int]:
        """Return the legal actions, given the `info` of the last reset or step."""
        mask = self.get_mask(info)
        if mask is None:
            return self._actions
        reject_wrappers(self._wrappers, gym.ActionWrapper)
        return list(compress(self._actions, mask))


def has_static_masks(env: gym.Env) -> bool:
    """Return whether every mask comes from a TabularEnv's `masks`, so all agree."""
    for method in (TabularEnv.reset, TabularEnv.step, TabularEnv.action_mask):
        inherited = MethodType(method, env)  # equal to env's own, unless overridden
        if getattr(env, method.__name__, None) != inherited:
            return False
    return not hasattr(env, "action_masks")  # with an s: the second way, above


def find_action_mask(env: gym.Env) -> Callable[[int], Any] | None:
    """Return a function from any state to its action mask, if `env` has one."""
    unwrapped: Any = getattr(env, "unwrapped", env)

    def get_matrix_mask(state: int) -> np.ndarray:
        return unwrapped.p[:, state].any(axis=0)  # a legal action has a transition

    action_mask, wrappers = find_wrapper_attribute(env, "action_mask")
    if not callable(action_mask):
        if not is_matrix_mdp(unwrapped):
            return None
        action_mask = get_matrix_mask

    action_masks, _ = find_wrapper_attribute(env, "action_masks")
    if callable(action_masks) and not inspect.signature(action_mask).parameters:
        return None  # it takes no state, so CurrentLegalActions will use action_masks
    reject_wrappers(wrappers, (gym.ObservationWrapper, gym.ActionWrapper))
    return action_mask


def is_matrix_mdp(unwrapped: object) -> bool:
    """Return whether this unwrapped env is the course's, from matrix-mdp-gym."""
    return hasattr(unwrapped, "states_array")


def find_wrapper_attribute(env: gym.Env, name: str) -> tuple[Any, list[gym.Wrapper]]:
    """Return the outermost attribute `name` or None, and the wrappers outside it."""
    wrappers = []
    while isinstance(env, gym.Wrapper) and not hasattr(env, name):
        wrappers.append(env)
        env = env.env
    return getattr(env, name, None), wrappers


def reject_wrappers(wrappers: list[gym.Wrapper], wrapper_types: type | tuple) -> None:
    """Raise if a wrapper around a mask is of a type that invalidates the mask."""
    for wrapper in wrappers:
        if isinstance(wrapper, wrapper_types):
            raise InvalidInputError(
                f"{wrapper.class_name()} changes states or actions, so the mask "
                "inside it is wrong; give the wrapper a mask of its own"
            )


def get_discrete_range(space: gym.Space) -> range:
    """Return the elements of `space`, or raise if it is not Discrete."""
    if not isinstance(space, gym.spaces.Discrete):
        raise InvalidInputError(
            f"env needs a gymnasium.spaces.Discrete space, not {space}"
        )
    return range(space.start, space.start + space.n)
