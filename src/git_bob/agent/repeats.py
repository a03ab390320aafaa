"""Noticing a model that makes the same failing call again and again."""

import json
from collections import Counter

from git_bob.agent.tool import Traits
from git_bob.core.chat import ToolResult
from git_bob.core.errors import Stopped
from git_bob.core.text import one_line

MAX_REPEATS = 5


class Repeats:
    """Counts how often each call has failed."""

    def __init__(self) -> None:
        self._commands: Counter[str] = Counter()
        self._others: Counter[str] = Counter()

    def count(self, result: ToolResult, traits: Traits) -> None:
        """Take note of a result, and raise `Stopped` if its call has failed too often."""
        if not result.failed:
            # After a change, running the failing tests again is progress.
            if traits.writes or traits.runs:
                self._commands.clear()
            return
        failures = self._commands if traits.runs else self._others
        key = json.dumps([result.call.name, result.call.arguments], sort_keys=True)
        failures[key] += 1
        if failures[key] >= MAX_REPEATS:
            raise Stopped(
                f"The model repeated one failing call {MAX_REPEATS} times (`{one_line(result.call.name, 40)}`). "
                "Say more about what you want, or use a stronger model."
            )
