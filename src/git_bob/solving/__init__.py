"""Making a change with a model. It gives a proposal, and publishes nothing."""
