"""The program's own git directory: objects, diffs and history."""
