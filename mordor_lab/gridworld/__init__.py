"""Berkeley's gridworlds: the env, its transition table and the layout parser."""
