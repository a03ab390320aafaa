"""Formatted text within one paragraph."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from git_bob.core.text import printable

CODE_FONT = "Consolas"
# The kinds of span that are no text: `$x^2$`, a note's mark `[^1]`, and a comment's mark `[^c1]`.
EQUATION = "equation"
NOTE = "note"
COMMENT = "comment"


@dataclass(frozen=True)
class Marks:
    """The formatting that Markdown can tell. `script` is `sub`, `sup` or empty."""

    bold: bool = False
    italic: bool = False
    strike: bool = False
    code: bool = False
    script: str = ""
    link: str = ""
    hidden: bool = False

    def changes_to(self, other: "Marks") -> dict[str, Any]:
        """The marks of `other` that differ from these."""
        return {name: value for name, value in vars(other).items() if getattr(self, name) != value}


PLAIN = Marks()


@dataclass(frozen=True)
class Change:
    """A tracked change. `tag` is `ins` or `del`."""

    tag: str
    author: str


@dataclass(frozen=True)
class Span:
    """Text in one format. An image's text is its Markdown, and `image` its path.

    A span with a `kind` also has its Markdown as text. `changes` lie around it, the outermost first.
    """

    text: str
    marks: Marks = PLAIN
    image: str = ""
    kind: str = ""
    changes: tuple[Change, ...] = ()

    @property
    def is_accepted(self) -> bool:
        """Whether this is part of the text once all changes are accepted and all comments gone."""
        return self.kind != COMMENT and all(change.tag != "del" for change in self.changes)


def equation_span(latex: str, display: bool = False) -> Span:
    """An equation. With `display`, it stands on a line of its own."""
    sign = "$$" if display else "$"
    return Span(sign + latex + sign, kind=EQUATION)


def latex_of(span: Span) -> tuple[str, bool]:
    """What `equation_span` was given."""
    if span.text.startswith("$$"):
        return span.text[2:-2], True
    return span.text[1:-1], False


def xml_safe(text: str) -> str:
    """The text without the characters that XML cannot hold."""
    text = printable(re.sub("[\v\f]", " ", text))
    return re.sub("[\ufffe\uffff]", "", text)


def text_of(spans: Iterable[Span]) -> str:
    """The text without its marks."""
    return "".join(span.text for span in spans)


def without_marks(spans: Iterable[Span]) -> list[Span]:
    """The same spans, all plain. Hidden text stays marked, or it would pass for text that a reader sees."""
    return [replace(span, marks=Marks(hidden=span.marks.hidden)) for span in spans]
