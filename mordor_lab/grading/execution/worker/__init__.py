"""The worker process: the only one that runs student code.

The grader process never imports this package, which patches matplotlib and the random
number generators. server.py is the entry point. It uses env_recorder.py for
q_learning, figure_capture.py and decorations.py for plot_heatmaps, and limits.py for
both. feedback.py formats the submission's errors, with hints from notebooks.py.
"""
