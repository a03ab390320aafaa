"""Setting up the environment in which a tree's commands run, and building each side of a change."""
