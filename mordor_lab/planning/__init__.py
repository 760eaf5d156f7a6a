"""Dynamic programming on a known transition model. Start with solvers.py."""
