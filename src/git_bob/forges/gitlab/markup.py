"""A post in GitLab's dialect of Markdown."""

import re
import textwrap

from git_bob.core.review import Anchor
from git_bob.forges.fences import map_fences

_QUICK_ACTION = re.compile(r"(?m)^(?=/\w+(?:\s|$))")


def without_quick_actions(body: str) -> str:
    """The same text to a reader, but with no line that GitLab would execute, such as `/close` or `/merge`."""

    def indented(label: str, content: str, source: str) -> str:
        # Not every version of GitLab finds the end of a code block. Markdown takes this indentation off again.
        return textwrap.indent(source, " ", lambda _: True) if _QUICK_ACTION.search(source) else source

    return map_fences(body, indented, lambda line: _QUICK_ACTION.sub("\u2060", line))


def with_range(anchor: Anchor, body: str) -> str:
    """A comment sits on one line, so its suggestion must say how many lines above that one it replaces too."""

    def change(label: str, content: str, source: str) -> str:
        ranged = f"suggestion:-{anchor.last - anchor.first}+0"
        return source.replace(label, ranged, 1) if label == "suggestion" else source

    return map_fences(body, change)
