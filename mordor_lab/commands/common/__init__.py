"""Argument parsing, console output and error handling shared by the commands."""
