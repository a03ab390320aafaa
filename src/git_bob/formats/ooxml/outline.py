"""A document or a deck as lines of text, each of which knows the XML that it came from."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

from lxml import etree

from git_bob.core.errors import ToolError
from git_bob.core.text import one_line
from git_bob.formats.ooxml.prefixes import is_item, kind_of, split_prefix
from git_bob.formats.ooxml.spans import PLAIN, Span, text_of, without_marks
from git_bob.formats.ooxml.to_markdown import markdown

# python-docx and python-pptx give each tag a class of its own, with methods that are generated on import.
Element = Any

# Stands between the paragraphs of one cell.
CELL_BREAK = "<p>"


def name_of(element: Element) -> str:
    """A tag without its namespace. Empty for a comment."""
    if not isinstance(element.tag, str):
        return ""
    return element.tag.rpartition("}")[2]


def format_of(run: Element) -> bytes:
    """A run's properties as XML, which is equal for runs that look the same."""
    properties = run.find("{*}rPr")
    if properties is None:
        return b""
    return etree.tostring(properties)


class Runs(Protocol):
    """How Word or PowerPoint spells formatted text. The defaults are for a format without tracked changes."""

    part: Any
    # Whether removed text stays in the file, as a tracked change.
    tracks: bool = False

    def new(self, text: str, like: Element | None) -> Element:
        """A run in the format of another. `text` is a line break, or has none."""

    def mark(self, run: Element, changes: dict[str, Any]) -> None:
        """Set some fields of `Marks` on a run that is in its paragraph."""

    def tidy(self, paragraph: Element) -> None:
        """Clear up after runs were added and removed."""

    def special(self, span: Span, like: Element | None) -> Element:
        """The element for an equation or a note's mark."""
        return self.new(span.text, like)

    def added(self, run: Element) -> None:
        """Take note of a new run, which was just put in its place."""
        return

    def remove(self, run: Element) -> None:
        """Take out a run or an equation."""
        run.getparent().remove(run)

    def displace(self, text: str, what: str, first: Element, last: Element) -> None:
        """Take out something fixed, which reaches from one element to another, unless that would lose it."""
        raise would_damage(text, what)

    def can_join(self, previous: Element, run: Element) -> bool:
        """Whether two runs that look the same may become one."""
        return True


def would_damage(text: str, what: str, advice: str = "") -> ToolError:
    """The error for an edit that would change or lose something fixed."""
    advice = advice or "Keep it as it is, in the same paragraph and order, and change the text around it."
    return ToolError(f"Nothing was changed: `{one_line(text, 80)}` is {what}, which this edit would damage. {advice}")


@dataclass(eq=False)
class Fixed:
    """Something that is shown but cannot be edited as text, such as a field. It reaches from `start` to `end`.

    If it is `replaceable`, its text says all about it, so that it can be removed and written anew.
    """

    what: str
    end: Element | None = None
    start: Element | None = None
    replaceable: bool = False


@dataclass(frozen=True)
class Piece:
    """The text of one XML node, and the run around it."""

    span: Span
    node: Element
    run: Element
    fixed: Fixed | None = None
    # Whether its font would turn new letters into other signs.
    is_symbol: bool = False


@dataclass(frozen=True)
class Number:
    """A number that Word puts before a paragraph, such as `(b)`, and a pattern for the others of its list."""

    label: str
    pattern: str


@dataclass(eq=False)
class Paragraph:
    """A paragraph. Its prefix is that of a Markdown heading, item or quote.

    `pieces` are its text with all changes accepted. If it has tracked changes or comments, `annotated` is shown.
    """

    element: Element
    pieces: list[Piece]
    runs: Runs
    prefix: str = ""
    number: Number | None = None
    annotated: Sequence[Span] = ()

    @property
    def marker(self) -> str:
        """What is shown before the text."""
        if self.number is None:
            return self.prefix
        return f"{self._before_number}{self.number.label} "

    @property
    def _before_number(self) -> str:
        return re.sub(r"\d+\. $", "", self.prefix)

    def without_marker(self, line: str) -> str | None:
        """The rest of a line that begins with a number like this paragraph's."""
        if self.number is None:
            return None
        match = re.match(f"{self._before_number}{self.number.pattern}(?: |$)", line)
        return line[match.end() :] if match else None

    @property
    def is_blank(self) -> bool:
        """Whether there is no text to show, not even deleted text."""
        return not (self.text + text_of(self.annotated)).strip()

    def accepted(self) -> "Paragraph":
        """The same paragraph, shown without its annotations."""
        return replace(self, annotated=())

    @property
    def text(self) -> str:
        """The text without marks."""
        return text_of(piece.span for piece in self.pieces)

    @property
    def kind(self) -> str:
        """The paragraph's kind: see `kind_of`."""
        return kind_of(self.prefix, self.inline(marked=True))

    def inline(self, marked: bool) -> str:
        """The text as Markdown, with or without its marks."""
        spans = self.annotated or [piece.span for piece in self.pieces]
        if not marked:
            spans = without_marks(spans)
        return markdown(spans)

    def render(self, marked: bool) -> str:
        """The paragraph as it is shown."""
        return self.marker + self.inline(marked)

    def typical_piece(self) -> Piece | None:
        """A piece in the format that most of the text has. Links count only if there is nothing else."""
        pieces = [piece for piece in self.pieces if not piece.fixed and name_of(piece.node) == "t"]
        pieces = [piece for piece in pieces if not piece.is_symbol]
        lengths: Counter[bytes] = Counter()
        for piece in pieces:
            lengths[format_of(piece.run)] += len(piece.span.text)
        return max(pieces, key=lambda piece: (not piece.span.marks.link, lengths[format_of(piece.run)]), default=None)


@dataclass(eq=False)
class Row:
    """A table's row. A cell that is merged into another has no paragraphs."""

    element: Element
    cells: list[list[Paragraph]]
    is_deleted: bool = False

    def accepted(self) -> "Row":
        """The same row, shown without its annotations."""
        return replace(self, cells=[list(map(Paragraph.accepted, cell)) for cell in self.cells])

    @property
    def pieces(self) -> list[Piece]:
        """The pieces of all cells."""
        pieces = []
        for cell in self.cells:
            for paragraph in cell:
                pieces += paragraph.pieces
        return pieces

    def render(self, marked: bool) -> str:
        """The row as it is shown."""
        cells = [_render_cell(cell, marked) for cell in self.cells]
        return "| " + " | ".join(cells) + " |"


@dataclass(eq=False)
class Label:
    """A line in square brackets that says where the next lines are. Their paragraphs lie in `container`."""

    name: str
    container: Element | None = None
    runs: Runs | None = None
    # An annotation, such as the text that a comment is about.
    detail: str = ""

    def accepted(self) -> "Label":
        """The same label, shown without its annotation."""
        return replace(self, detail="")

    def render(self, marked: bool) -> str:
        """The label as it is shown."""
        return f"[{' '.join((self.name + self.detail).split())}]"


Line = Paragraph | Row | Label


def non_blank(paragraphs: Iterable[Paragraph]) -> list[Paragraph]:
    """The paragraphs that are shown."""
    return [paragraph for paragraph in paragraphs if paragraph.number or not paragraph.is_blank]


def _render_cell(paragraphs: list[Paragraph], marked: bool) -> str:
    texts = [_escape_cell(paragraph.render(marked).strip()) for paragraph in non_blank(paragraphs)]
    return f" {CELL_BREAK} ".join(texts)


def _escape_cell(text: str) -> str:
    return text.replace("|", "\\|").replace(CELL_BREAK, f"\\{CELL_BREAK}")


def _unescape_cell(text: str) -> str:
    return text.replace("\\|", "|").replace(f"\\{CELL_BREAK}", CELL_BREAK)


def cells_of(line: str) -> list[list[str]]:
    """The paragraphs of each cell in a row's line."""
    cells = []
    for cell in re.split(r"(?<!\\)\|", line.strip()[1:-1]):
        parts = re.split(rf"(?<!\\){CELL_BREAK}", cell)
        cells.append([_unescape_cell(part.strip()) for part in parts if part.strip()])
    return cells


def render(lines: Sequence[Line], marked: bool = True, spaced: bool = True) -> str:
    """The lines as Markdown. Without `spaced`, only slides are set apart by blank lines."""
    shown = []
    previous = None
    for line in lines:
        continues_table = _in_same_table(previous, line)
        if previous and not continues_table and _needs_blank_line(previous, line, spaced):
            shown.append("")
        shown.append(line.render(marked))
        if isinstance(line, Row) and not continues_table:
            shown.append("|" + " --- |" * len(line.cells))
        previous = line
    return "".join(f"{text}\n" for text in shown)


def _in_same_table(previous: Line | None, line: Line) -> bool:
    return isinstance(previous, Row) and isinstance(line, Row) and table_of(previous) is table_of(line)


def table_of(row: Row) -> Element:
    """The table around a row."""
    return next(row.element.iterancestors("{*}tbl"))


def _needs_blank_line(previous: Line, line: Line, spaced: bool) -> bool:
    if not spaced:
        return isinstance(line, Label) and line.name.startswith("Slide ")
    if isinstance(previous, Label):
        return False
    return not (_is_in_list(previous) and _is_in_list(line))


def _is_in_list(line: Line) -> bool:
    return isinstance(line, Paragraph) and is_item(line.prefix)


def append_spans(runs: Runs, paragraph: Element, spans: Iterable[Span], like: Piece | None = None) -> None:
    """Add text at a paragraph's end, in the format of `like` as far as its marks say nothing else."""
    like_run = None
    like_marks = PLAIN
    if like:
        like_run = like.run
        like_marks = like.span.marks
    end_mark = paragraph.find("{*}endParaRPr")
    for span in spans:
        texts = [span.text] if span.kind else re.split("(\n)", span.text)
        for text in filter(None, texts):
            run = runs.special(span, like_run) if span.kind else runs.new(text, like_run)
            if end_mark is None:
                paragraph.append(run)
            else:
                end_mark.addprevious(run)
            runs.added(run)
            if name_of(run) in ("r", "br"):
                runs.mark(run, like_marks.changes_to(span.marks))
    runs.tidy(paragraph)


def split_marker(text: str, numbered: Sequence[Paragraph]) -> tuple[str, str]:
    """A line's Markdown prefix, and its text. A number like that of one of these paragraphs is no part of the text."""
    for paragraph in numbered:
        rest = paragraph.without_marker(text)
        if rest is not None:
            return paragraph.prefix, rest
    return split_prefix(text)
