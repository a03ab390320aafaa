"""Test results, their comparison, and the verdict. `checker.Checker` is the way in."""
