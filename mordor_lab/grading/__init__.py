"""Package the assignment, and grade submissions. Nothing here imports mordor.py.

Student code runs only in a worker process. docs/development.md follows a submission
through the packages. packaging.py builds the starter, check.pyz and the autograder.
"""
