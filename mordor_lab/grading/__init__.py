"""Package the assignment, and grade submissions. Nothing here imports mordor.py.

Student code runs only in a worker process. One call of its q_learning takes this path:

    grader process
        grader.py            runs the checks, and turns each CheckFailure into a score
        checks/training.py   chooses the arguments
        execution/           sends the request, and kills a worker that does not reply
    worker process
        execution/worker/    loads the file, calls the function under a timeout, and
                             records each env.step on the env of reference_env.py
    grader process
        checks/              replays the recorded steps, and compares the results

A call of plot_heatmaps starts and ends in checks/heatmap.py, and the worker records
the saved figure instead of the steps.

For a class, discovery/ finds the submissions, results.py pairs each with its scores,
and output/ formats them. packaging.py builds the starter, check.pyz and the Gradescope
autograder.
"""
