"""Tabular Q-learning with the settings of UC Berkeley's CS188 course."""

from functools import partial

from mordor import q_learning

# Epsilon is constant, and ties are broken at random. Berkeley's learning rate is
# constant too, so callers pass `alpha`.
run_berkeley_q_learning = partial(q_learning, epsilon_decay=1, random_ties=True)
