"""A model that works with tools: the loop, and what it may spend."""
