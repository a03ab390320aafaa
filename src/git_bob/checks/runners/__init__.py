"""Getting a result for each test out of any command.

The command stays as it was written. What is in `hooks/` reaches the test runners that it starts, through the
environment, and the other modules read what those leave behind.
"""
