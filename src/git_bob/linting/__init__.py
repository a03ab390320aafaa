"""The repository's own formatters and linters, run on a change."""
