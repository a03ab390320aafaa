"""From a bug report to a failing test, and the commit that brought the bug."""
