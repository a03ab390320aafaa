"""Reading Markdown as spans, with its equations and the marks of notes."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from git_bob.formats.ooxml.spans import COMMENT, EQUATION, NOTE, PLAIN, Span, equation_span

_EMPHASIS_TAGS = {"strong": "bold", "em": "italic", "s": "strike"}
SPECIAL = re.compile(r"[\\*`\[\]<~$]")
_CHANGE_TAG = re.compile(r"<(/?)(ins|del)(?: [^>]*)?>")
_EQUATION = re.compile(r"\$\$(?:\\.|[^\\$])+\$\$|\$(?!\s)(?:\\.|[^\\$])+(?<!\s)\$", re.DOTALL)
# LaTeX's other way to write one. In Markdown these are also escaped brackets, so it takes a sign of mathematics.
_IN_PARENTHESES = re.compile(r"\\\((.+?)\\\)")
_IN_BRACKETS = re.compile(r"\\\[(.+?)\\\]")
_COMMAND = re.compile(r"(?<!\\)\\[a-zA-Z]{2}")
_SURELY_LATEX = re.compile(r"[\\^{]|^\$_|^\$[^\W\d]\$|^\$\$")
# `[^a-z]` is a regular expression.
_NOTE = re.compile(r"\[\^(?!(?:\w-\w)+\])[\w-]+\]")
# Keeps an equation apart from a word that touches it.
SEPARATOR = "<wbr>"


def _read_equation(state: StateInline, silent: bool) -> bool:
    """The parser's rule for equations. It passes over `$5-$10`, `$HOME/$USER` and `a$x + b$y`."""
    match = _EQUATION.match(state.src, state.pos, state.posMax)
    if match is None:
        return False
    if state.src[match.end() : match.end() + 1].isalnum() and not _SURELY_LATEX.search(match[0]):
        return False
    return _take(state, silent, EQUATION, match[0])


def _read_bracketed_equation(state: StateInline, silent: bool) -> bool:
    r"""The parser's rule for `\(x^2\)` and `\[\frac{1}{2}\]`, which some models write in place of dollar signs."""
    match = _IN_PARENTHESES.match(state.src, state.pos, state.posMax)
    display = match is None
    if display:
        match = _IN_BRACKETS.match(state.src, state.pos, state.posMax)
    if match is None:
        return False
    latex = match[1].strip()
    if not _COMMAND.search(latex) and (display or not re.search(r"[_^=<>]|^[a-zA-Z]$", latex)):
        return False
    if not silent:
        state.push(EQUATION, "", 0).content = equation_span(latex, display).text
    state.pos = match.end()
    return True


def _read_note(state: StateInline, silent: bool) -> bool:
    """The parser's rule for the marks of notes and comments."""
    match = _NOTE.match(state.src, state.pos, state.posMax)
    # While it looks ahead, the parser takes a bracket that a rule has read for a link inside a link.
    if match is None or silent:
        return False
    return _take(state, silent, COMMENT if re.fullmatch(r"\[\^c\d+\]", match[0]) else NOTE, match[0])


def _take(state: StateInline, silent: bool, kind: str, source: str) -> bool:
    if not silent:
        state.push(kind, "", 0).content = source
    state.pos += len(source)
    return True


class _Parser(MarkdownIt):
    def __init__(self) -> None:
        super().__init__("commonmark")
        self.inline.ruler.before("link", EQUATION, _read_equation)
        self.inline.ruler.before("escape", "bracketed", _read_bracketed_equation)
        self.inline.ruler.before("link", NOTE, _read_note)

    def normalizeLink(self, url: str) -> str:
        """Keep an address as it was written."""
        return url


@cache
def parser(underlined_headings: bool = True) -> MarkdownIt:
    """The parser for whole documents."""
    document_parser = _Parser().enable(["table", "strikethrough"])
    if not underlined_headings:
        document_parser.disable("lheading")
    return document_parser


@cache
def _line_parser() -> MarkdownIt:
    return _Parser().enable("strikethrough").disable(["entity", "autolink"])


def parse(line: str) -> list[Span]:
    """The spans of a line as it is shown and edited. Underscores and entities are text, as they are to its author."""
    if not line:
        return []
    if not SPECIAL.search(line):
        return [Span(line)]
    tokens = _line_parser().parseInline(line)[0].children or []
    return spans_of(map(_underscores_as_text, _accepted(tokens)))


def _underscores_as_text(token: Token) -> Token:
    if token.markup in ("_", "__"):
        return Token("text", "", 0, content=token.markup)
    return token


def spans_of(tokens: Iterable[Token]) -> list[Span]:
    """The spans of inline tokens. HTML stays text, except for `<br>`, `<sub>`, `<sup>` and `<hidden>`."""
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
        elif html in ("<hidden>", "</hidden>"):
            marks = replace(marks, hidden=html == "<hidden>")
        elif token.type in (EQUATION, NOTE):
            spans.append(Span(token.content, marks, kind=token.type))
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


def _accepted(tokens: Iterable[Token]) -> Iterator[Token]:
    """The tokens without deleted text, the tags of tracked changes, and the marks of comments."""
    is_deleted = False
    for token in tokens:
        html = token.content.lower() if token.type == "html_inline" else ""
        change = _CHANGE_TAG.fullmatch(html)
        if change:
            if change[2] == "del":
                is_deleted = not change[1]
        # Emphasis that begins or ends in deleted text also holds for text that stays.
        elif token.nesting or not (is_deleted or token.type == COMMENT or html == SEPARATOR):
            yield token
