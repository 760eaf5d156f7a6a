"""The worker process: the only one that runs student code.

The grader process never imports this package, which patches matplotlib and the random
number generators. server.py is the entry point, and limits.py limits every request.

    to load the file      loader.py, with notebooks.py and imports.py
    for q_learning        env_recorder.py
    for plot_heatmaps     figure_capture.py, with decorations.py
    to report an error    feedback.py, with skipped.py
"""
