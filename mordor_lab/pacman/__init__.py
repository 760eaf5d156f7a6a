"""Berkeley's Pacman: the env, its mazes, its features and its animation."""
