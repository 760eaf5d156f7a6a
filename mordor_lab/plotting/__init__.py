"""Figures of value functions and of experiment results."""
