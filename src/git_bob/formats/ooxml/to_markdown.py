"""Writing spans as a line of Markdown."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby

from git_bob.formats.ooxml.from_markdown import SEPARATOR, SPECIAL, parse
from git_bob.formats.ooxml.spans import EQUATION, PLAIN, Span, text_of, without_marks

_EMPHASIS_SIGNS = {"bold": "**", "italic": "*", "strike": "~~"}
# The fields of `Marks`, from the outermost in Markdown to the innermost.
_NESTING = ("hidden", "link", "bold", "italic", "strike", "script", "code")


def _without_emphasis(spans: Iterable[Span]) -> list[Span]:
    return [replace(span, marks=replace(span.marks, bold=False, italic=False, strike=False)) for span in spans]


def markdown(spans: Sequence[Span]) -> str:
    """A line that `parse` reads as the same text: with marks where Markdown can place them, and with few escapes."""
    line = ""
    content = _content_of([span for span in spans if span.is_accepted])
    for variant in (spans, _without_emphasis(spans), without_marks(spans)):
        for escape in (False, True):
            line = _render_changes(variant, escape)
            if _content_of(parse(line)) == content:
                return line
    return line


def _content_of(spans: Sequence[Span]) -> tuple[str, list[str]]:
    """The text, and those parts of it that are equations and notes."""
    return text_of(spans), [span.text for span in spans if span.kind]


def _render_changes(spans: Sequence[Span], escape: bool) -> str:
    parts = []
    for changes, group in groupby(spans, key=lambda span: span.changes):
        text = _render(list(group), _NESTING, escape)
        for change in reversed(changes):
            author = " ".join(re.sub(r'["<>|]', " ", change.author).split())
            text = f'<{change.tag} by="{author}">{text}</{change.tag}>'
        parts.append(text)
    return "".join(parts)


def _render(spans: Sequence[Span], mark_names: Sequence[str], escape: bool) -> str:
    """The spans as Markdown with these marks, of which the first is the outermost."""
    if not mark_names or all(span.marks == PLAIN for span in spans):
        return _literals(spans, escape)
    name, *inner_names = mark_names
    parts = []
    for value, group in groupby(spans, key=lambda span: getattr(span.marks, name)):
        text = _render(list(group), inner_names, escape)
        if value and text.strip():
            text = _with_mark(text, name, value)
        parts.append(text)
    return "".join(parts)


def _literals(spans: Sequence[Span], escape: bool) -> str:
    line = ""
    previous_kind = ""
    for span in spans:
        text = span.text
        if escape and not (span.image or span.kind or span.marks.code):
            text = SPECIAL.sub(r"\\\g<0>", text)
        if escape and previous_kind == EQUATION and text[:1].isalnum():
            line += SEPARATOR
        line += text.replace("\n", "<br>")
        previous_kind = span.kind
    return line


def _with_mark(text: str, name: str, value: str) -> str:
    if name == "link":
        if re.search(r"[\s()]", value):
            return f"[{text}](<{value}>)"
        return f"[{text}]({value})"
    if name == "hidden":
        return f"<hidden>{text}</hidden>"
    if name == "script":
        return f"<{value}>{text}</{value}>"
    if name == "code":
        return "<br>".join(f"`{line}`" if line else "" for line in text.split("<br>"))
    # Markdown takes no emphasis that begins or ends with white space.
    sign = _EMPHASIS_SIGNS[name]
    return re.sub(r"^((?:\s|<br>)*+)(.*\S(?<!<br>))", rf"\1{sign}\2{sign}", text, count=1)
