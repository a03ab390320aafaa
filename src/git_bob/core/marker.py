"""The hidden last line of every post: the bot's only memory. docs/architecture.md describes the format."""

import json
import re
from dataclasses import dataclass, field
from typing import Any, Literal

State = Literal["working", "done", "paused", "failed", "refused", "note"]

_PREFIX = "<!-- git-bob:"
_LINE = re.compile(r"<!-- git-bob:v1 (\{.*\}) -->")


@dataclass(frozen=True)
class Marker:
    """Which request a post belongs to, how that request stands, and what a later run needs to know."""

    thread: int
    request: str
    state: State
    facts: dict[str, Any] = field(default_factory=dict)

    def line(self) -> str:
        """The marker as an HTML comment."""
        data = {"thread": self.thread, "request": self.request, "state": self.state, **self.facts}
        text = json.dumps(data, separators=(",", ":"))
        # No fact may end the comment early.
        escaped = text.replace(">", "\\u003e").replace("--", "-\\u002d")
        return f"{_PREFIX}v1 {escaped} -->"


def _last_line(body: str) -> str:
    return body.rstrip().rpartition("\n")[2]


def is_marked(body: str) -> bool:
    """Whether any version of the bot wrote this text, through whichever account."""
    return _last_line(body).startswith(_PREFIX)


def read_marker(body: str) -> Marker | None:
    """The marker of a post. The caller must make sure that the bot's own account wrote that post."""
    match = _LINE.fullmatch(_last_line(body))
    if not match:
        return None
    try:
        data = json.loads(match[1])
        return Marker(data.pop("thread"), data.pop("request"), data.pop("state"), data)
    except (ValueError, KeyError):
        return None
