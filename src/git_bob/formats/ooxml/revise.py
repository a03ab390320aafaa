"""Carrying an edit of the shown text back into the paragraphs and tables that it came from."""

import copy
import re
from collections.abc import Sequence
from itertools import groupby
from typing import Protocol

from git_bob.core.errors import ToolError
from git_bob.core.text import one_line
from git_bob.formats import editing
from git_bob.formats.ooxml import outline, paragraph_edit
from git_bob.formats.ooxml.outline import Element, Label, Line, Paragraph, Row, Runs, filled, kind_of, split_prefix
from git_bob.formats.ooxml.spans import parse, storable, text_of
from git_bob.formats.pairing import find_origins

_LAYOUT_ONLY = re.compile(r"\s*|\s*\|(?: *:?-{3,}:? *\|)+\s*")
_ROW = re.compile(r"\s*\|.*\|\s*")
_IMAGE = re.compile(r"\s*!\[.*\]\(.*\)\s*")


class Structure(Protocol):
    """How Word or PowerPoint adds and removes whole paragraphs and rows."""

    labels: re.Pattern[str]
    advice: str
    spaced: bool

    def paragraph(self, kind: str, peers: Sequence[Paragraph]) -> tuple[Element, Paragraph | None]:
        """An empty paragraph of a kind, and the peer that it is modelled on. The nearest peer comes first."""

    def blocks(self, markdown: str, runs: Runs) -> list[Element]:
        """A new table or picture."""

    def row_like(self, row: Row) -> Row:
        """A copy of a row, without its text and not yet in the table."""

    def remove(self, line: Paragraph | Row) -> None:
        """Take a paragraph or row out, unless that loses more than its text."""


def revise(lines: Sequence[Line], old: str, new: str, structure: Structure) -> None:
    """Replace `old` with `new`. The first line must be a label, and is not shown if it has no name."""
    visible = [line for line in lines if not isinstance(line, Label) or line.name]
    marked, wanted = _replaced(visible, old, storable(new), structure.spaced)
    shown = [(line, line.line(marked)) for line in visible]
    before = _sections([text for _, text in shown], structure)
    after = _sections(wanted.split("\n"), structure)
    if [section[0] for section in before] != [section[0] for section in after]:
        raise ToolError(f"Nothing was changed: the lines in square brackets must stay as they are. {structure.advice}")
    if before == after:
        raise ToolError("That changes only blank lines or table rules, which are not part of the file.")
    remaining = iter([line for line, text in shown if not _LAYOUT_ONLY.fullmatch(text)])
    label = lines[0]
    for (heading, *texts), (_, *new_texts) in zip(before, after, strict=True):
        label = next(remaining) if heading else label
        members = [line for _ in texts if not isinstance(line := next(remaining), Label)]
        if texts != new_texts:
            _Section(label, members, structure, marked).change(texts, new_texts)


def _replaced(lines: Sequence[Line], old: str, new: str, spaced: bool) -> tuple[bool, str]:
    """The new text, and whether it has marks. Models often quote a sentence without the marks in it."""
    marked = outline.text(lines, True, spaced)
    if old not in marked and old in (plain := outline.text(lines, False, spaced)):
        return False, editing.replace(plain, old, new).text
    return True, editing.replace(marked, old, new).text


def _sections(texts: list[str], structure: Structure) -> list[list[str]]:
    """Each label with the lines below it."""
    sections = [[""]]
    for text in texts:
        if structure.labels.fullmatch(text):
            sections.append([text])
        elif not _LAYOUT_ONLY.fullmatch(text):
            sections[-1].append(text)
    return sections


class _Section:
    """The lines below one label."""

    def __init__(self, label: Line, lines: Sequence[Paragraph | Row], structure: Structure, marked: bool) -> None:
        self.label, self.lines, self.structure, self.marked = label, lines, structure, marked
        # The line after which new ones go, and the last element that was placed there.
        self.index = -1
        self.last: Element | None = None

    def change(self, texts: list[str], wanted: list[str]) -> None:
        """Turn the lines, which were shown as `texts`, into the wanted ones."""
        origins = find_origins(texts, wanted, lambda i, j: _continues(self.lines[i], texts[i], wanted[j]))
        for is_old, group in groupby(range(len(wanted)), key=origins.__contains__):
            if not is_old:
                self._add([wanted[j] for j in group])
                continue
            for j in group:
                self.index, self.last = origins[j], self.lines[origins[j]].element
                if texts[self.index] != wanted[j]:
                    self._alter(self.lines[self.index], wanted[j])
        for i in sorted(set(range(len(texts))) - set(origins.values())):
            self._remove(self.lines[i])

    def _remove(self, line: Paragraph | Row) -> None:
        paragraphs = [line] if isinstance(line, Paragraph) else [one for cell in line.cells for one in cell]
        if lost := next((piece for one in paragraphs for piece in one.pieces if piece.fixed), None):
            raise ToolError(
                f"Nothing was changed: that would remove `{one_line(lost.span.text, 80)}`, which is "
                f"{lost.fixed and lost.fixed.what}. Keep it in its paragraph, or remove it with code."
            )
        self.structure.remove(line)

    def _alter(self, line: Paragraph | Row, text: str) -> None:
        if isinstance(line, Row):
            self._fill(line, text)
            return
        shown = line.inline(self.marked)
        # A paragraph may begin with a typed "1. " and yet be no item of a list.
        is_typed = not line.prefix and outline.PREFIX.match(shown)
        prefix, inline = ("", text) if is_typed else split_prefix(text)
        paragraph_edit.rewrite(line, shown, inline)
        if kind_of(prefix, "") != kind_of(line.prefix, ""):
            model, _ = self.structure.paragraph(kind_of(prefix, ""), self._peers())
            _take_properties(line.element, model)

    def _fill(self, row: Row, text: str) -> None:
        cells = outline.cells_of(text)
        if len(cells) != len(row.cells):
            raise ToolError(
                f"Nothing was changed: this row must have {len(row.cells)} cells, not {len(cells)}. Write a `|` in "
                "a cell as `\\|`. Add or remove columns with code."
            )
        for paragraphs, wanted in zip(row.cells, cells, strict=True):
            if wanted and not paragraphs:
                raise ToolError("Nothing was changed: that cell is merged into its neighbour, so it must stay empty.")
            if paragraphs:
                self._fill_cell(filled(paragraphs) or paragraphs[:1], wanted)

    def _fill_cell(self, paragraphs: list[Paragraph], wanted: list[str]) -> None:
        shown = [paragraph.inline(self.marked) for paragraph in paragraphs]
        origins = find_origins([text.strip() for text in shown], wanted)
        last = None
        for j, text in enumerate(wanted):
            if j in origins:
                i = origins[j]
                if text != shown[i].strip():
                    paragraph_edit.rewrite(paragraphs[i], shown[i], text)
                last = paragraphs[i].element
                continue
            element, _ = self.structure.paragraph("", paragraphs)
            if last is None:
                paragraphs[0].element.addprevious(element)
            else:
                last.addnext(element)
            outline.append(paragraphs[0].runs, element, parse(text), paragraphs[0].usual())
            last = element
        for i in set(range(len(shown))) - set(origins.values()):
            if shown[i].strip():
                self._remove(paragraphs[i])

    def _add(self, texts: list[str]) -> None:
        for is_row, group in groupby(texts, key=lambda text: bool(_ROW.fullmatch(text))):
            if is_row:
                self._add_rows(list(group), is_last=_ROW.fullmatch(texts[-1]) is not None)
                continue
            for text in group:
                if _IMAGE.fullmatch(text):
                    self._add_blocks(text)
                else:
                    self._add_paragraph(text)

    def _add_rows(self, texts: list[str], is_last: bool) -> None:
        above = self.lines[self.index] if self.last is not None and outline.name_of(self.last) == "tr" else None
        below = self.lines[self.index + 1] if self.index + 1 < len(self.lines) else None
        # The row below comes first as a model, since the one above may be the table's head.
        if isinstance(below, Row) and is_last and (not above or above.element.getparent() is below.element.getparent()):
            model = below
        elif isinstance(above, Row):
            model = above
        else:
            rule = "|" + "---|" * len(outline.cells_of(texts[0]))
            self._add_blocks("\n".join([texts[0], rule, *texts[1:]]))
            return
        for text in texts:
            row = self.structure.row_like(model)
            if above and self.last is not None:
                self.last.addnext(row.element)
            else:
                model.element.addprevious(row.element)
            self._fill(row, text)
            self.last = row.element

    def _add_blocks(self, markdown: str) -> None:
        for element in self.structure.blocks(markdown, self._runs()):
            self._place(element)

    def _add_paragraph(self, text: str) -> None:
        if text.lstrip().startswith("```"):
            raise ToolError("Nothing was changed. In an edit, write each line of code between single backticks.")
        prefix, inline = split_prefix(text)
        spans = parse(inline)
        if any(span.image for span in spans):
            raise ToolError(f"Nothing was changed: give the image in `{one_line(text_of(spans))}` a line of its own.")
        element, peer = self.structure.paragraph(kind_of(prefix, inline), self._peers())
        self._place(element)
        outline.append(self._runs(), element, spans, peer.usual() if peer else None)

    def _peers(self) -> list[Paragraph]:
        nearest = sorted(range(len(self.lines)), key=lambda i: abs(i - self.index - 0.4))
        return [line for i in nearest if isinstance(line := self.lines[i], Paragraph)]

    def _runs(self) -> Runs:
        if isinstance(self.label, Row) or self.label.runs is None:
            raise ToolError(f"Nothing was changed: no text can be added at that place. {self.structure.advice}")
        return self.label.runs

    def _place(self, element: Element) -> None:
        self._runs()
        if self.last is not None:
            _outermost(self.last).addnext(element)
        elif not isinstance(self.label, Label):
            self.label.element.addnext(element)
        elif self.label.home is not None:
            first, *others = self.label.home.iterchildren("{*}p", "{*}tbl", "{*}sdt", "{*}sectPr")
            first.addprevious(element)
            # An empty shape or header holds one blank paragraph, which would now be a blank line.
            if not others and first.tag == element.tag and all(outline.name_of(one).endswith("Pr") for one in first):
                self.label.home.remove(first)
        self.last = element


def _continues(line: Paragraph | Row, text: str, wanted: str) -> bool:
    """Whether a line may become the wanted one. Other words in another kind of paragraph must not inherit its font."""
    if any(bool(kind.fullmatch(text)) != bool(kind.fullmatch(wanted)) for kind in (_ROW, _IMAGE)):
        return False
    if isinstance(line, Row) or any(piece.fixed for piece in line.pieces):
        return True
    (prefix, inline), (new_prefix, new_inline) = split_prefix(text), split_prefix(wanted)
    return kind_of(prefix, "") == kind_of(new_prefix, "") or inline == new_inline


def _outermost(element: Element) -> Element:
    """The table around a row, or the content control that a paragraph ends, such as a table of contents."""
    if outline.name_of(element) == "tr":
        element = next(element.iterancestors("{*}tbl"))
    while outline.name_of(element.getparent()) == "sdtContent" and element.getnext() is None:
        element = element.getparent().getparent()
    return element


def _take_properties(paragraph: Element, model: Element) -> None:
    """Give a paragraph another's properties. A section that ends in it, or a tracked change of it, stays."""
    properties = copy.deepcopy(model.get_or_add_pPr())
    own = paragraph.get_or_add_pPr()
    properties.extend(list(own.iterchildren("{*}sectPr", "{*}pPrChange")))
    paragraph.replace(own, properties)
