"""Pacman's feature extractors, and the searches that compute their values."""
