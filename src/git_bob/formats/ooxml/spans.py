"""Formatted text within one paragraph, from and to Markdown."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

from git_bob.core.text import printable

CODE_FONT = "Consolas"

_TOGGLES = {"strong": "bold", "em": "italic", "s": "strike"}
_SPECIAL = re.compile(r"[\\*`\[\]<~]")
_NESTING = ("link", "bold", "italic", "strike", "script", "code")


@dataclass(frozen=True)
class Marks:
    """The formatting that Markdown can tell. `script` is `sub`, `sup` or empty."""

    bold: bool = False
    italic: bool = False
    strike: bool = False
    code: bool = False
    script: str = ""
    link: str = ""

    def changes_to(self, other: "Marks") -> dict[str, Any]:
        """The marks of `other` that differ from these."""
        return {name: value for name, value in vars(other).items() if getattr(self, name) != value}


PLAIN = Marks()


@dataclass(frozen=True)
class Span:
    """Text in one format. An image's text is its Markdown, and `image` its path."""

    text: str
    marks: Marks = PLAIN
    image: str = ""


class _Parser(MarkdownIt):
    def normalizeLink(self, url: str) -> str:
        """Addresses stay as they were written."""
        return url


@cache
def parser(underlined_headings: bool = True) -> MarkdownIt:
    """The parser for whole documents."""
    return _Parser("commonmark").enable(["table", "strikethrough"]).disable([] if underlined_headings else "lheading")


@cache
def _line_parser() -> MarkdownIt:
    return _Parser("commonmark").enable("strikethrough").disable(["entity", "autolink"])


def storable(text: str) -> str:
    """The text without the characters that XML cannot hold."""
    return re.sub("[\ufffe\uffff]", "", printable(re.sub("[\v\f]", " ", text)))


def parse(line: str) -> list[Span]:
    """A line as it is shown and edited. Underscores and entities are text here, as they are to a document's author."""
    if not _SPECIAL.search(line):
        return [Span(line)] if line else []
    tokens = _line_parser().parseInline(line)[0].children or []
    return spans_of(Token("text", "", 0, content=t.markup) if t.markup in ("_", "__") else t for t in tokens)


def spans_of(tokens: Iterable[Token]) -> list[Span]:
    """The spans of inline tokens. HTML stays text, except for `<br>`, `<sub>` and `<sup>`."""
    spans, marks = [], PLAIN
    for token in tokens:
        tag = token.content.lower() if token.type == "html_inline" else ""
        if token.tag in _TOGGLES:
            toggled: dict[str, Any] = {_TOGGLES[token.tag]: token.nesting > 0}
            marks = replace(marks, **toggled)
        elif token.tag == "a":
            marks = replace(marks, link=str(token.attrs.get("href", "")))
        elif tag in ("<sub>", "<sup>", "</sub>", "</sup>"):
            marks = replace(marks, script="" if "/" in tag else tag[1:-1])
        elif token.type == "image":
            spans.append(Span(f"![{token.content}]({token.attrs['src']})", marks, str(token.attrs["src"])))
        elif token.type == "hardbreak" or re.fullmatch(r"<br ?/?>", tag):
            spans.append(Span("\n", marks))
        elif text := " " if token.type == "softbreak" else token.content:
            spans.append(Span(text, replace(marks, code=token.type == "code_inline")))
    return spans


def text_of(spans: Iterable[Span]) -> str:
    """The text without its marks."""
    return "".join(span.text for span in spans)


def markdown(spans: Sequence[Span]) -> str:
    """A line that `parse` reads as the same text: with marks where Markdown can place them, and with few escapes."""
    unemphasised = [replace(span, marks=replace(span.marks, bold=False, italic=False, strike=False)) for span in spans]
    line = ""
    for choice in (spans, unemphasised, [replace(span, marks=PLAIN) for span in spans]):
        for escape in (False, True):
            line = _marked(choice, _NESTING, escape)
            if text_of(parse(line)) == text_of(spans):
                return line
    return line


def _marked(spans: Sequence[Span], names: Sequence[str], escape: bool) -> str:
    if not names or all(span.marks == PLAIN for span in spans):
        return "".join(_literal(span, escape) for span in spans)
    parts = []
    for value, group in groupby(spans, key=lambda span: getattr(span.marks, names[0])):
        inner = _marked(list(group), names[1:], escape)
        parts.append(_wrapped(inner, names[0], value) if value and inner.strip() else inner)
    return "".join(parts)


def _literal(span: Span, escape: bool) -> str:
    text = _SPECIAL.sub(r"\\\g<0>", span.text) if escape and not (span.image or span.marks.code) else span.text
    return text.replace("\n", "<br>")


def _wrapped(text: str, name: str, value: str) -> str:
    if name == "link":
        return f"[{text}](<{value}>)" if re.search(r"[\s()]", value) else f"[{text}]({value})"
    if name == "script":
        return f"<{value}>{text}</{value}>"
    if name == "code":
        return "<br>".join(f"`{line}`" if line else "" for line in text.split("<br>"))
    # Markdown takes no emphasis that begins or ends with white space.
    sign = {"bold": "**", "italic": "*", "strike": "~~"}[name]
    return re.sub(r"^((?:\s|<br>)*+)(.*\S(?<!<br>))", rf"\1{sign}\2{sign}", text, count=1)
