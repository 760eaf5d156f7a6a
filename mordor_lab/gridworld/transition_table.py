"""A grid's transition table, `P[state][action]`, built lazily from its model."""

from collections.abc import Iterator, Mapping
from numbers import Integral
from types import MappingProxyType

from mordor_env import Transition
from mordor_lab.planning.model import END, GridModel

TransitionRow = Mapping[int, tuple[Transition, ...]]  # one state's, by action


class LazyTransitionTable(Mapping[int, TransitionRow]):
    """Builds each row on first access, because 250,000 rows would take a gigabyte.

    It is read-only, because the planner reads the model and would miss an edit.
    """

    def __init__(self, model: GridModel) -> None:
        self.model = model
        self._rows: dict[int, TransitionRow] = {}

    def __getitem__(self, state: int) -> TransitionRow:
        if state not in self._rows:
            # `state in range(...)` would scan the range for a numpy integer.
            if not (isinstance(state, Integral) and 0 <= int(state) < len(self)):
                raise KeyError(state)
            self._rows[state] = self._build_row(int(state))
        return self._rows[state]

    def __iter__(self) -> Iterator[int]:
        return iter(range(len(self)))

    def __len__(self) -> int:
        return self.model.num_states

    def __reduce__(self) -> tuple[type, tuple[GridModel]]:
        """Copy or pickle only the model, because MappingProxyType supports neither."""
        return LazyTransitionTable, (self.model,)

    def _build_row(self, state: int) -> TransitionRow:
        """Return a read-only mapping from each action to its transitions."""
        actions = range(len(self.model.probabilities))
        row = {action: self._build_transitions(state, action) for action in actions}
        return MappingProxyType(row)

    def _build_transitions(self, state: int, action: int) -> tuple[Transition, ...]:
        """Return the transitions of `action` in `state` whose probability is not 0."""
        model = self.model
        if not model.legal[action, state]:  # an illegal action is a self-transition
            terminated = not model.is_nonterminal[state]
            return ((1.0, state, 0.0, terminated),)

        reward = model.rewards.item(action, state)
        transitions = []
        for direction, probability in enumerate(model.probabilities[action].tolist()):
            successor = model.successors.item(direction, state)
            terminated = successor == END
            next_state = state if terminated else successor
            if probability > 0:
                transitions.append((probability, next_state, reward, terminated))
        return tuple(transitions)
