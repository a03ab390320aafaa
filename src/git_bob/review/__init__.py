"""Reviewing a change with a model. It gives a review, and publishes nothing."""
