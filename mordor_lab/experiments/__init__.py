"""Computations behind the commands. They return data, and neither print nor plot."""
