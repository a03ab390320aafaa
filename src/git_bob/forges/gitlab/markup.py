"""A post in GitLab's dialect of Markdown."""

import re
import textwrap

from git_bob.core.review import Anchor
from git_bob.forges.fences import Fence, map_fences

_QUICK_ACTION = re.compile(r"(?m)^(?=/\w+(?:\s|$))")
_WORD_JOINER = "\u2060"


def without_quick_actions(body: str) -> str:
    """The same text to a reader, but with no line that GitLab would execute, such as `/close` or `/merge`."""
    return map_fences(body, _escape_fence, _escape_line)


def with_suggestion_range(anchor: Anchor, body: str) -> str:
    """Make each suggestion say how many lines above its own it replaces too, since a comment sits on one line."""

    def add_range(fence: Fence) -> str:
        if fence.label != "suggestion":
            return fence.source
        return fence.source.replace("suggestion", f"suggestion:-{anchor.last - anchor.first}+0", 1)

    return map_fences(body, add_range)


def _escape_line(line: str) -> str:
    return _QUICK_ACTION.sub(_WORD_JOINER, line)


def _escape_fence(fence: Fence) -> str:
    if not _QUICK_ACTION.search(fence.source):
        return fence.source
    # Not every version of GitLab finds the end of a code block. Markdown takes this indentation off again.
    return textwrap.indent(fence.source, " ", predicate=lambda line: True)
