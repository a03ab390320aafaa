"""The places that hold issues and pull requests: one folder each, and one line in `registry`."""
