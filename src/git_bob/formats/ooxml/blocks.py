"""Markdown as a flat list of the things that a document or a slide is made of."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

from markdown_it.tree import SyntaxTreeNode

from git_bob.formats.ooxml.from_markdown import parser, spans_of
from git_bob.formats.ooxml.spans import Marks, Span, text_of, xml_safe

Cell = tuple[Span, ...]
Rows = tuple[tuple[Cell, ...], ...]


@dataclass(frozen=True)
class Text:
    """A paragraph. `kind` is heading, body, bullet, number, quote or code (one line of it).

    `level` is a heading's level, or else the number of lists around it. An item has its `number`.
    `is_first` marks the first item of a list, and the first line of a block of code.
    """

    kind: str
    spans: tuple[Span, ...]
    level: int = 0
    number: int = 1
    is_first: bool = False

    @property
    def is_item(self) -> bool:
        """Whether this is an item of a list."""
        return self.kind in ("bullet", "number")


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
    source = xml_safe(markdown).removeprefix("\ufeff")
    root = SyntaxTreeNode(parser(underlined_headings).parse(source))
    return list(_blocks_inside(root, "body", 0))


def picture_of(span: Span) -> Picture:
    """The picture that an image's span names."""
    description = span.text.removeprefix("![")[: -len(f"]({span.image})")]
    return Picture(span.image, description)


def _blocks_inside(node: SyntaxTreeNode, kind: str, level: int) -> Iterator[Block]:
    for child in node.children:
        yield from _blocks(child, kind, level)


def _blocks(node: SyntaxTreeNode, kind: str, level: int) -> Iterator[Block]:
    """The blocks of one node. Its paragraphs get `kind`, and `level` lists are around it."""
    if node.type == "heading":
        yield from _paragraphs(_spans(node), "heading", int(node.tag[1]))
    elif node.type == "paragraph":
        yield from _paragraphs(_spans(node), kind, level)
    elif node.type in ("bullet_list", "ordered_list"):
        yield from _items(node, level + 1)
    elif node.type == "blockquote":
        yield from _blocks_inside(node, "quote", level)
    elif node.type in ("fence", "code_block"):
        yield from _code_lines(node.content, level)
    elif node.type == "table":
        yield _table(node)
    elif node.type == "hr":
        yield Rule()
    else:
        yield from _html(node.content.strip(), kind, level)


def _code_lines(code: str, level: int) -> Iterator[Text]:
    lines = code.removesuffix("\n").expandtabs(4).split("\n")
    for index, line in enumerate(lines):
        yield Text("code", (Span(line, Marks(code=True)),), level, is_first=index == 0)


def _table(node: SyntaxTreeNode) -> Table:
    row_nodes = []
    for head_or_body in node.children:
        row_nodes += head_or_body.children
    alignments = tuple(map(_alignment, row_nodes[0].children))
    rows = tuple(tuple(map(_spans, row.children)) for row in row_nodes)
    return Table(rows, alignments, _width_shares(rows))


def _alignment(cell: SyntaxTreeNode) -> str:
    return str(cell.attrs.get("style", "left")).removeprefix("text-align:")


def _width_shares(rows: Rows) -> tuple[float, ...]:
    """Each column's part of the width: more for more text, and enough for its longest word."""
    widths = []
    for column in zip(*rows, strict=True):
        texts = [text_of(cell) for cell in column]
        longest_word = max(map(len, " ".join(texts).split()), default=1)
        longest_text = max(map(len, texts))
        for_word = min(longest_word, 25)
        for_text = min(longest_text, 120) ** 0.8
        widths.append(max(for_word, for_text) + 3)
    return tuple(width / sum(widths) for width in widths)


def _html(source: str, kind: str, level: int) -> Iterator[Block]:
    """A leading comment, and the rest as text."""
    if source.startswith("<!--") and "-->" in source:
        comment, _, source = source.removeprefix("<!--").partition("-->")
        yield Comment(comment.strip())
    tokens = parser().parseInline(source)[0].children or []
    yield from _paragraphs(tuple(spans_of(tokens)), kind, level)


def _spans(node: SyntaxTreeNode) -> tuple[Span, ...]:
    inline = node.children[0].to_tokens()[0]
    spans = spans_of(inline.children or [])
    # An entity such as `&#12;` brings back what was taken out of the source.
    return tuple(replace(span, text=xml_safe(span.text)) for span in spans)


def _paragraphs(spans: tuple[Span, ...], kind: str, level: int) -> Iterator[Block]:
    """A paragraph, cut at its images, each of which becomes a block."""
    for is_image, group in groupby(spans, key=lambda span: bool(span.image)):
        part = list(group)
        if is_image:
            yield from map(picture_of, part)
        elif text_of(part).strip():
            part[0] = replace(part[0], text=part[0].text.lstrip())
            yield Text(kind, tuple(part), level)


def _items(node: SyntaxTreeNode, level: int) -> Iterator[Block]:
    """A list's items. An item's first paragraph is its text, and its other blocks follow it."""
    kind = "number" if node.type == "ordered_list" else "bullet"
    start = int(node.attrs.get("start", 1))
    for index, item in enumerate(node.children):
        content = list(_blocks_inside(item, "body", level))
        spans: tuple[Span, ...] = ()
        if content and isinstance(content[0], Text) and content[0].kind == "body":
            spans = content[0].spans
            del content[0]
        yield Text(kind, spans, level, number=start + index, is_first=index == 0)
        yield from content
