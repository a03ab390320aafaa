"""The code blocks of a post, for the forges that need them written differently."""

from collections.abc import Callable
from dataclasses import dataclass

from git_bob.core.markdown import parser


@dataclass(frozen=True)
class Fence:
    """A fenced code block. `source` is the block as it is written, with its backticks."""

    label: str
    content: str
    source: str


def map_fences(body: str, change_fence: Callable[[Fence], str], change_line: Callable[[str], str] = str) -> str:
    """Rewrite each outermost code block with `change_fence`, and every other line with `change_line`."""
    text = body.replace("\r", "")
    lines = text.split("\n")
    parts: list[str] = []
    position = 0
    for token in parser().parse(text):
        if token.type != "fence" or token.level != 0 or not token.map:
            continue
        start, end = token.map
        parts.extend(map(change_line, lines[position:start]))
        parts.append(change_fence(Fence(token.info, token.content, "\n".join(lines[start:end]))))
        position = end
    parts.extend(map(change_line, lines[position:]))
    return "\n".join(parts)
