"""Writing a changed value into a JSON text, so that all that did not change keeps its spelling and layout."""

import json
import re
from dataclasses import dataclass
from typing import Any

from git_bob.formats.pairing import find_origins

_GAP = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


@dataclass(frozen=True)
class _Layout:
    indent: str | None
    line_end: str
    separators: tuple[str, str]
    ascii_only: bool

    def dump(self, value: Any, depth: int) -> str:
        text = json.dumps(value, indent=self.indent, separators=self.separators, ensure_ascii=self.ascii_only)
        # Half a surrogate pair can only be saved as an escape.
        text = text.encode(errors="backslashreplace").decode()
        return text.replace("\n", self.line_end + (self.indent or "") * depth)


@dataclass(frozen=True)
class _Item:
    """A member of an object or array: where it begins, where its value begins, and where it ends."""

    key: str
    start: int
    value: int
    end: int


def updated(text: str, new: Any) -> str:
    """`text`, a JSON object, changed to hold `new`."""
    body = text.strip()
    lead = text[: len(text) - len(text.lstrip())]
    return lead + _patched(body, json.loads(body), new, _layout_of(body), 0) + text[len(lead) + len(body) :]


def _layout_of(text: str) -> _Layout:
    opening = re.match(r"\{[ \t]*(\r?\n)([ \t]*)", text)
    colon = found[1] if (found := re.search(r'"( ?: ?)', text)) else ": "
    escapes = text.isascii() and re.search(r"(?<!\\)(?:\\\\)*\\u(?!00[0-7])", text) is not None
    if opening:
        return _Layout(opening[2], opening[1], (",", colon), escapes)
    return _Layout(None, "\n", (", " if colon.endswith(" ") else ",", colon), escapes)


def _patched(text: str, old: Any, new: Any, layout: _Layout, depth: int) -> str:
    if old == new:
        return text
    if not (old and new and isinstance(old, dict | list) and isinstance(new, type(old))):
        return layout.dump(new, depth)
    items = _items(text)
    opening, closing = text[: items[0].start], text[items[-1].end :]
    between = text[items[0].end : items[1].start] if items[1:] else layout.separators[0] + opening[1:]
    origins = _origins(items, old, new)
    parts = []
    for key in new if isinstance(new, dict) else range(len(new)):
        if key in origins:
            item, was = origins[key]
            value = _patched(text[item.value : item.end], was, new[key], layout, depth + 1)
            parts.append(text[item.start : item.value] + value)
        else:
            name = layout.dump(key, 0) + layout.separators[1] if isinstance(new, dict) else ""
            parts.append(name + layout.dump(new[key], depth + 1))
    return opening + between.join(parts) + closing


def _origins(items: list[_Item], old: Any, new: Any) -> dict[Any, tuple[_Item, Any]]:
    """The old member and value behind each key or index of `new`."""
    if isinstance(old, dict):
        return {item.key: (item, old[item.key]) for item in items}
    found = find_origins([repr(value) for value in old], [repr(value) for value in new])
    return {j: (items[i], old[i]) for j, i in found.items()}


def _items(text: str) -> list[_Item]:
    items = []
    start = _skip(text, 1)
    while start < len(text) - 1:
        key, value = "", start
        if text[0] == "{":
            key, end = _DECODER.raw_decode(text, start)
            value = _skip(text, end)
        _, end = _DECODER.raw_decode(text, value)
        items.append(_Item(key, start, value, end))
        start = _skip(text, end)
    return items


def _skip(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position
