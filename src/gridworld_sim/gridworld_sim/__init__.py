"""The gridworld: its maps, its moves and its node."""
