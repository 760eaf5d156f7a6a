"""The seven checks. They run in the grader process, on what the worker recorded.

Each check returns None or raises CheckFailure. q_learning.py has five of them, and
exploration.py and heatmap.py have one each. The other modules collect the training
runs, replay their updates, diagnose a wrong Q, and read a heatmap's pixels and labels.
"""
