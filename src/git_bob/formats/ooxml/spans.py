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

_EMPHASIS_TAGS = {"strong": "bold", "em": "italic", "s": "strike"}
_SPECIAL = re.compile(r"[\\*`\[\]<~]")
_EMPHASIS_SIGNS = {"bold": "**", "italic": "*", "strike": "~~"}
# The fields of `Marks`, from the outermost in Markdown to the innermost.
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
        """Keep an address as it was written."""
        return url


@cache
def parser(underlined_headings: bool = True) -> MarkdownIt:
    """The parser for whole documents."""
    document_parser = _Parser("commonmark").enable(["table", "strikethrough"])
    if not underlined_headings:
        document_parser.disable("lheading")
    return document_parser


@cache
def _line_parser() -> MarkdownIt:
    return _Parser("commonmark").enable("strikethrough").disable(["entity", "autolink"])


def xml_safe(text: str) -> str:
    """The text without the characters that XML cannot hold."""
    text = printable(re.sub("[\v\f]", " ", text))
    return re.sub("[\ufffe\uffff]", "", text)


def parse(line: str) -> list[Span]:
    """The spans of a line as it is shown and edited. Underscores and entities are text, as they are to its author."""
    if not line:
        return []
    if not _SPECIAL.search(line):
        return [Span(line)]
    tokens = _line_parser().parseInline(line)[0].children or []
    return spans_of(map(_underscores_as_text, tokens))


def _underscores_as_text(token: Token) -> Token:
    if token.markup in ("_", "__"):
        return Token("text", "", 0, content=token.markup)
    return token


def spans_of(tokens: Iterable[Token]) -> list[Span]:
    """The spans of inline tokens. HTML stays text, except for `<br>`, `<sub>` and `<sup>`."""
    spans = []
    marks = PLAIN
    for token in tokens:
        html = token.content.lower() if token.type == "html_inline" else ""
        if token.tag in _EMPHASIS_TAGS:
            emphasis: dict[str, Any] = {_EMPHASIS_TAGS[token.tag]: token.nesting > 0}
            marks = replace(marks, **emphasis)
        elif token.tag == "a":
            marks = replace(marks, link=str(token.attrs.get("href", "")))
        elif html in ("<sub>", "<sup>"):
            marks = replace(marks, script=html.strip("<>"))
        elif html in ("</sub>", "</sup>"):
            marks = replace(marks, script="")
        elif token.type == "image":
            source = str(token.attrs["src"])
            spans.append(Span(f"![{token.content}]({source})", marks, source))
        elif token.type == "hardbreak" or re.fullmatch(r"<br ?/?>", html):
            spans.append(Span("\n", marks))
        elif token.type == "softbreak":
            spans.append(Span(" ", marks))
        elif token.content:
            spans.append(Span(token.content, replace(marks, code=token.type == "code_inline")))
    return spans


def text_of(spans: Iterable[Span]) -> str:
    """The text without its marks."""
    return "".join(span.text for span in spans)


def without_marks(spans: Iterable[Span]) -> list[Span]:
    """The same spans, all plain."""
    return [replace(span, marks=PLAIN) for span in spans]


def _without_emphasis(spans: Iterable[Span]) -> list[Span]:
    return [replace(span, marks=replace(span.marks, bold=False, italic=False, strike=False)) for span in spans]


def markdown(spans: Sequence[Span]) -> str:
    """A line that `parse` reads as the same text: with marks where Markdown can place them, and with few escapes."""
    line = ""
    for variant in (spans, _without_emphasis(spans), without_marks(spans)):
        for escape in (False, True):
            line = _render(variant, _NESTING, escape)
            if text_of(parse(line)) == text_of(spans):
                return line
    return line


def _render(spans: Sequence[Span], mark_names: Sequence[str], escape: bool) -> str:
    """The spans as Markdown with these marks, of which the first is the outermost."""
    if not mark_names or all(span.marks == PLAIN for span in spans):
        return "".join(_literal(span, escape) for span in spans)
    name, *inner_names = mark_names
    parts = []
    for value, group in groupby(spans, key=lambda span: getattr(span.marks, name)):
        text = _render(list(group), inner_names, escape)
        if value and text.strip():
            text = _with_mark(text, name, value)
        parts.append(text)
    return "".join(parts)


def _literal(span: Span, escape: bool) -> str:
    text = span.text
    if escape and not (span.image or span.marks.code):
        text = _SPECIAL.sub(r"\\\g<0>", text)
    return text.replace("\n", "<br>")


def _with_mark(text: str, name: str, value: str) -> str:
    if name == "link":
        if re.search(r"[\s()]", value):
            return f"[{text}](<{value}>)"
        return f"[{text}]({value})"
    if name == "script":
        return f"<{value}>{text}</{value}>"
    if name == "code":
        return "<br>".join(f"`{line}`" if line else "" for line in text.split("<br>"))
    # Markdown takes no emphasis that begins or ends with white space.
    sign = _EMPHASIS_SIGNS[name]
    return re.sub(r"^((?:\s|<br>)*+)(.*\S(?<!<br>))", rf"\1{sign}\2{sign}", text, count=1)
