"""Writing a changed value into a JSON text, so that all that did not change keeps its spelling and layout."""

import json
import re
from dataclasses import dataclass
from typing import Any

from git_bob.formats.pairing import find_origins

_GAP = re.compile(r"[\s,:]*")
# An escape of a character beyond ASCII, whose backslash is not itself escaped.
_UNICODE_ESCAPE = re.compile(r"(?<!\\)(?:\\\\)*\\u(?!00[0-7])")
_DECODER = json.JSONDecoder()


@dataclass(frozen=True)
class _Layout:
    """How a JSON text is written."""

    indent: str | None
    line_end: str
    comma: str
    colon: str
    ascii_only: bool

    def dump(self, value: Any, depth: int) -> str:
        """A value's text in this layout, for a place that lies `depth` levels deep."""
        text = json.dumps(value, indent=self.indent, separators=(self.comma, self.colon), ensure_ascii=self.ascii_only)
        # Half a surrogate pair can only be saved as an escape.
        text = text.encode(errors="backslashreplace").decode()
        return text.replace("\n", self.line_end + (self.indent or "") * depth)


@dataclass(frozen=True)
class _Member:
    """A member of an object or array: where it begins, where its value begins, and where it ends."""

    key: str
    start: int
    value_start: int
    end: int


def updated(text: str, new: Any) -> str:
    """`text`, a JSON object, changed to hold `new`."""
    body = text.strip()
    start = len(text) - len(text.lstrip())
    patched = _patch(body, json.loads(body), new, _layout_of(body), 0)
    return text[:start] + patched + text[start + len(body) :]


def _layout_of(text: str) -> _Layout:
    first_colon = re.search(r'"( ?: ?)', text)
    colon = first_colon[1] if first_colon else ": "
    ascii_only = text.isascii() and _UNICODE_ESCAPE.search(text) is not None
    opening = re.match(r"\{[ \t]*(?P<line_end>\r?\n)(?P<indent>[ \t]*)", text)
    if opening:
        return _Layout(opening["indent"], opening["line_end"], ",", colon, ascii_only)
    comma = ", " if colon.endswith(" ") else ","
    return _Layout(None, "\n", comma, colon, ascii_only)


def _patch(text: str, old: Any, new: Any, layout: _Layout, depth: int) -> str:
    """The text of the value `old`, changed to hold `new`. Members that both have are patched in turn."""
    if old == new:
        return text
    is_same_container = isinstance(old, dict | list) and isinstance(new, type(old))
    if not (is_same_container and old and new):
        return layout.dump(new, depth)

    members = _members(text)
    origins = _origins(members, old, new)
    keys = new if isinstance(new, dict) else range(len(new))
    parts = []
    for key in keys:
        if key in origins:
            member, old_value = origins[key]
            value = _patch(text[member.value_start : member.end], old_value, new[key], layout, depth + 1)
            parts.append(text[member.start : member.value_start] + value)
        elif isinstance(new, dict):
            parts.append(layout.dump(key, 0) + layout.colon + layout.dump(new[key], depth + 1))
        else:
            parts.append(layout.dump(new[key], depth + 1))

    opening = text[: members[0].start]
    closing = text[members[-1].end :]
    separator = layout.comma + opening[1:]
    if len(members) > 1:
        separator = text[members[0].end : members[1].start]
    return opening + separator.join(parts) + closing


def _origins(members: list[_Member], old: Any, new: Any) -> dict[Any, tuple[_Member, Any]]:
    """The old member and value behind each key or index of `new`."""
    if isinstance(old, dict):
        return {member.key: (member, old[member.key]) for member in members}
    origins = find_origins(list(map(repr, old)), list(map(repr, new)))
    return {new_index: (members[old_index], old[old_index]) for new_index, old_index in origins.items()}


def _members(text: str) -> list[_Member]:
    """The members of an object's or array's text."""
    members = []
    start = _skip_gap(text, 1)
    while start < len(text) - 1:
        key = ""
        value_start = start
        if text.startswith("{"):
            key, key_end = _DECODER.raw_decode(text, start)
            value_start = _skip_gap(text, key_end)
        _, end = _DECODER.raw_decode(text, value_start)
        members.append(_Member(key, start, value_start, end))
        start = _skip_gap(text, end)
    return members


def _skip_gap(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position
