"""A document or a deck as lines of text, each of which knows the XML that it came from."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

from lxml import etree

from git_bob.formats.ooxml.spans import PLAIN, Marks, Span, markdown, parse, text_of

# python-docx and python-pptx give each tag a class of its own, with methods that are generated on import.
Element = Any

PREFIX = re.compile(r"#{1,9} |> | *(?:[-*+]|\d{1,9}\.) ")
CELL_BREAK = "<p>"


def name_of(element: Element) -> str:
    """A tag without its namespace. Empty for a comment."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def format_of(run: Element) -> bytes:
    """What is equal for runs that look the same."""
    properties = run.find("{*}rPr")
    return b"" if properties is None else etree.tostring(properties)


class Runs(Protocol):
    """How Word or PowerPoint spells formatted text."""

    part: Any

    def new(self, text: str, like: Element | None) -> Element:
        """A run in the format of another. `text` is a line break, or has none."""

    def mark(self, run: Element, changes: dict[str, Any]) -> None:
        """Set some fields of `Marks` on a run that is in its paragraph."""

    def tidy(self, paragraph: Element) -> None:
        """Clear up after runs were added and removed."""


@dataclass(eq=False)
class Fixed:
    """Something that is shown but cannot be edited as text, such as a field. It reaches up to `end`."""

    what: str
    end: Element | None = None


@dataclass(frozen=True)
class Piece:
    """The text of one XML node, and the run around it."""

    span: Span
    node: Element
    run: Element
    fixed: Fixed | None = None


@dataclass(eq=False)
class Paragraph:
    """A paragraph. Its prefix is that of a Markdown heading, item or quote."""

    element: Element
    pieces: list[Piece]
    runs: Runs
    prefix: str = ""

    @property
    def text(self) -> str:
        """The text without marks."""
        return text_of(piece.span for piece in self.pieces)

    def inline(self, marked: bool) -> str:
        """The text as Markdown, with or without its marks."""
        return markdown([piece.span if marked else replace(piece.span, marks=PLAIN) for piece in self.pieces])

    def line(self, marked: bool) -> str:
        """The paragraph as it is shown."""
        return self.prefix + self.inline(marked)

    def usual(self) -> Piece | None:
        """A piece in the format that most of the text has."""
        pieces = [piece for piece in self.pieces if not piece.fixed and name_of(piece.node) == "t"]
        weights: Counter[bytes] = Counter()
        for piece in pieces:
            weights[format_of(piece.run)] += len(piece.span.text)
        return max(pieces, key=lambda piece: (not piece.span.marks.link, weights[format_of(piece.run)]), default=None)


@dataclass(eq=False)
class Row:
    """A table's row. A cell that is merged into another has no paragraphs."""

    element: Element
    cells: list[list[Paragraph]]

    def line(self, marked: bool) -> str:
        """The row as it is shown."""
        cells = ([_in_cell(paragraph.inline(marked)) for paragraph in filled(cell)] for cell in self.cells)
        return "| " + " | ".join(f" {CELL_BREAK} ".join(cell) for cell in cells) + " |"


@dataclass(eq=False)
class Label:
    """A line in square brackets that says where the next lines are. Their paragraphs lie in `home`."""

    name: str
    home: Element | None = None
    runs: Runs | None = None

    def line(self, marked: bool) -> str:
        """The label as it is shown."""
        return f"[{' '.join(self.name.split())}]"


Line = Paragraph | Row | Label


def filled(paragraphs: Iterable[Paragraph]) -> list[Paragraph]:
    """The paragraphs that are shown."""
    return [paragraph for paragraph in paragraphs if paragraph.text.strip()]


def _in_cell(text: str) -> str:
    return text.strip().replace("|", "\\|").replace(CELL_BREAK, f"\\{CELL_BREAK}")


def cells_of(line: str) -> list[list[str]]:
    """The paragraphs of each cell in a row's line."""
    cells = re.split(r"(?<!\\)\|", line.strip()[1:-1])
    parts = ([part.strip() for part in re.split(rf"(?<!\\){CELL_BREAK}", cell) if part.strip()] for cell in cells)
    return [[part.replace("\\|", "|").replace(f"\\{CELL_BREAK}", CELL_BREAK) for part in cell] for cell in parts]


def split_prefix(line: str) -> tuple[str, str]:
    """A line's Markdown prefix, and the rest."""
    prefix = found[0] if (found := PREFIX.match(line)) else ""
    return prefix, line[len(prefix) :]


def kind_of(prefix: str, inline: str) -> str:
    """What is equal for paragraphs that should look alike: the prefix without its number, or a tick for code."""
    if prefix:
        return re.sub(r"\d+", "1", re.sub("[*+]", "-", prefix))
    return "`" if inline.startswith("`") and all(span.marks.code for span in parse(inline)) else ""


def text(lines: Sequence[Line], marked: bool = True, spaced: bool = True) -> str:
    """The lines as Markdown. Without `spaced`, only slides are set apart by blank lines."""
    shown = []
    for before, line in zip([None, *lines], lines, strict=False):
        same_table = isinstance(before, Row) and isinstance(line, Row) and _table(before) is _table(line)
        if before and not same_table and (_apart(before, line) if spaced else _opens_slide(line)):
            shown.append("")
        shown.append(line.line(marked))
        if isinstance(line, Row) and not same_table:
            shown.append("|" + " --- |" * len(line.cells))
    return "".join(f"{line}\n" for line in shown)


def _table(row: Row) -> Element:
    return next(row.element.iterancestors("{*}tbl"))


def _opens_slide(line: Line) -> bool:
    return isinstance(line, Label) and line.name.startswith("Slide ")


def _apart(before: Line, line: Line) -> bool:
    return not (isinstance(before, Label) or (_is_listed(before) and _is_listed(line)))


def _is_listed(line: Line) -> bool:
    return isinstance(line, Paragraph) and line.prefix.endswith(("- ", ". "))


def append(runs: Runs, paragraph: Element, spans: Iterable[Span], like: Piece | None = None) -> None:
    """Add text at a paragraph's end, in the format of `like` as far as its marks say nothing else."""
    have = like.span.marks if like else Marks()
    ending = paragraph.find("{*}endParaRPr")
    for span in spans:
        for part in filter(None, re.split("(\n)", span.text)):
            run = runs.new(part, like.run if like else None)
            if ending is None:
                paragraph.append(run)
            else:
                ending.addprevious(run)
            runs.mark(run, have.changes_to(span.marks))
    runs.tidy(paragraph)
