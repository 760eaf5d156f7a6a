"""Run a submission in a worker process, and return what it did. Nothing is scored here.

grader process                                worker process
client.py -> process.py  <-- protocol.py -->  worker/
"""
