"""Markdown as a flat list of the things that a document or a slide is made of."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

from markdown_it.tree import SyntaxTreeNode

from git_bob.formats.ooxml.spans import Marks, Span, parser, spans_of, storable, text_of

Rows = tuple[tuple[tuple[Span, ...], ...], ...]


@dataclass(frozen=True)
class Text:
    """A paragraph. `kind` is heading, body, bullet, number, quote or code (one line of it).

    `level` is a heading's level, or else the number of lists around it. An item has its `number`, and `opens` if it
    is the first of its list.
    """

    kind: str
    spans: tuple[Span, ...]
    level: int = 0
    number: int = 1
    opens: bool = False


@dataclass(frozen=True)
class Picture:
    """An image on a line of its own."""

    source: str
    description: str


@dataclass(frozen=True)
class Table:
    """Rows of cells, the first being the head, and each column's alignment and part of the width."""

    rows: Rows
    alignments: tuple[str, ...]
    shares: tuple[float, ...]


@dataclass(frozen=True)
class Rule:
    """A line `---`."""


@dataclass(frozen=True)
class Comment:
    """An HTML comment."""

    text: str


Block = Text | Picture | Table | Rule | Comment


def parse(markdown: str, underlined_headings: bool = True) -> list[Block]:
    """The blocks of a Markdown text."""
    root = SyntaxTreeNode(parser(underlined_headings).parse(storable(markdown).removeprefix("\ufeff")))
    return [block for node in root.children for block in _blocks(node, "body", 0)]


def picture_of(span: Span) -> Picture:
    """The picture that an image's span names."""
    return Picture(span.image, span.text[2 : -len(span.image) - 3])


def _blocks(node: SyntaxTreeNode, kind: str, level: int) -> Iterator[Block]:
    if node.type == "heading":
        yield from _paragraphs(_spans(node), "heading", int(node.tag[1]))
    elif node.type == "paragraph":
        yield from _paragraphs(_spans(node), kind, level)
    elif node.type in ("bullet_list", "ordered_list"):
        yield from _items(node, level + 1)
    elif node.type == "blockquote":
        yield from (block for child in node.children for block in _blocks(child, "quote", level))
    elif node.type in ("fence", "code_block"):
        for index, line in enumerate(node.content.removesuffix("\n").expandtabs(4).split("\n")):
            yield Text("code", (Span(line, Marks(code=True)),), level, opens=index == 0)
    elif node.type == "table":
        rows = [row for part in node.children for row in part.children]
        alignments = tuple(str(cell.attrs.get("style", "left")).rpartition(":")[2] for cell in rows[0].children)
        cells = tuple(tuple(_spans(cell) for cell in row.children) for row in rows)
        yield Table(cells, alignments, _shares(cells))
    elif node.type == "hr":
        yield Rule()
    else:
        yield from _html(node.content.strip(), kind, level)


def _shares(rows: Rows) -> tuple[float, ...]:
    """More width for more text, and enough for a column's longest word."""
    needs = []
    for column in zip(*rows, strict=True):
        texts = [text_of(cell) for cell in column]
        word = max((len(word) for text in texts for word in text.split()), default=1)
        needs.append(max(min(word, 25), min(max(map(len, texts)), 120) ** 0.8) + 3)
    return tuple(need / sum(needs) for need in needs)


def _html(source: str, kind: str, level: int) -> Iterator[Block]:
    if source.startswith("<!--") and "-->" in source:
        comment, _, source = source[4:].partition("-->")
        yield Comment(comment.strip())
    yield from _paragraphs(tuple(spans_of(parser().parseInline(source)[0].children or [])), kind, level)


def _spans(node: SyntaxTreeNode) -> tuple[Span, ...]:
    spans = spans_of(node.children[0].to_tokens()[0].children or [])
    # An entity such as `&#12;` brings back what was taken out of the source.
    return tuple(replace(span, text=storable(span.text)) for span in spans)


def _paragraphs(spans: tuple[Span, ...], kind: str, level: int) -> Iterator[Block]:
    for is_image, group in groupby(spans, key=lambda span: bool(span.image)):
        first, *rest = group
        if is_image:
            yield from map(picture_of, (first, *rest))
        elif text_of((first, *rest)).strip():
            yield Text(kind, (replace(first, text=first.text.lstrip()), *rest), level)


def _items(node: SyntaxTreeNode, level: int) -> Iterator[Block]:
    kind = "number" if node.type == "ordered_list" else "bullet"
    start = int(node.attrs.get("start", 1))
    for index, item in enumerate(node.children):
        inside = [block for child in item.children for block in _blocks(child, "body", level)]
        lead = inside.pop(0) if inside and isinstance(inside[0], Text) and inside[0].kind == "body" else None
        yield Text(kind, lead.spans if isinstance(lead, Text) else (), level, start + index, index == 0)
        yield from inside
