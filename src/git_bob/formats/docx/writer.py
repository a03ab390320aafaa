"""Making a Word document from Markdown."""

import io
from collections.abc import Iterator, Sequence
from typing import Any

import docx
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import OxmlElement, parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.oxml.table import CT_Tbl
from docx.shared import Inches, Length, Pt, Twips
from docx.table import Table as WordTable

from git_bob.core.errors import ToolError
from git_bob.formats.document import Location
from git_bob.formats.docx.runs import WordRuns
from git_bob.formats.docx.styles import INDENT, STYLES, enlist, find_style, new_list, style_id
from git_bob.formats.ooxml import blocks
from git_bob.formats.ooxml.blocks import Block, Picture, Rule, Table, Text
from git_bob.formats.ooxml.outline import Element, append_spans
from git_bob.formats.ooxml.package import refuse_overwrite, set_properties
from git_bob.formats.ooxml.pictures import Pictures
from git_bob.formats.ooxml.spans import Span, text_of

TALLEST_PICTURE = 400
_STYLE_OF = {"bullet": "List Bullet", "number": "List Number", "quote": "Quote", "code": "Code"}


def write(existing: bytes | None, markdown: str, location: Location) -> bytes:
    """A new document."""
    refuse_overwrite(location.path, existing)
    pictures = Pictures(location)
    content = blocks.parse(markdown)
    document = _blank()
    for element in Writer(document, WordRuns(document.part), pictures).elements(content):
        document.element.body.sectPr.addprevious(element)
    headings = (text_of(block.spans) for block in content if isinstance(block, Text) and block.kind == "heading")
    set_properties(document.core_properties, next(headings, ""))
    document.save(saved := io.BytesIO())
    return saved.getvalue()


def _blank() -> Any:
    document = docx.Document()
    for name in STYLES:
        if (style := find_style(document, name)) is not None:
            document.styles.element.remove(style)
            style_id(document, name)
    normal = document.styles["Normal"]
    normal.font.name, normal.paragraph_format.space_after = "Calibri", Pt(8)
    section = document.sections[0]
    section.left_margin = section.right_margin = Inches(1)
    # Otherwise Word opens the file in its mode for old documents.
    for setting in document.settings.element.xpath(".//w:compatSetting[@w:name='compatibilityMode']"):
        setting.set(qn("w:val"), "15")
    relations = document.part.package.rels
    for key in [key for key, relation in relations.items() if relation.reltype == RELATIONSHIP_TYPE.THUMBNAIL]:
        del relations[key]
    return document


class Writer:
    """Makes the XML for blocks, in a document's styles."""

    def __init__(self, document: Any, runs: WordRuns, pictures: Pictures) -> None:
        self.document, self.runs, self.pictures = document, runs, pictures
        self.lists: dict[int, int] = {}
        self.styles: dict[str, str] = {}
        section = document.sections[-1] if len(document.sections) else None
        margins = (section.left_margin or 0) + (section.right_margin or 0) if section else 0
        self.width = Length(section.page_width - margins) if section and section.page_width else Inches(6)
        self.drawings = runs.part.next_id

    def elements(self, content: Sequence[Block]) -> list[Element]:
        """The paragraphs and tables, not yet in the document."""
        made: list[Element] = []
        for block in content:
            for element in self._of(block):
                if made and made[-1].tag == qn("w:tbl"):
                    _set_apart(made, element)
                made.append(element)
        return made

    def _of(self, block: Block) -> Iterator[Element]:
        if isinstance(block, Text):
            yield self._text(block)
        elif isinstance(block, Picture):
            yield from self._picture(block)
        elif isinstance(block, Table):
            yield self._table(block)
        elif isinstance(block, Rule):
            border = '<w:pBdr><w:bottom w:val="single" w:sz="6" w:space="1" w:color="BFBFBF"/></w:pBdr>'
            yield parse_xml(f"<w:p {nsdecls('w')}><w:pPr>{border}</w:pPr></w:p>")

    def _style(self, name: str) -> str:
        if name not in self.styles:
            self.styles[name] = style_id(self.document, name)
        return self.styles[name]

    def _paragraph(self, style: str | None, spans: Sequence[Span] = ()) -> Element:
        paragraph: Element = OxmlElement("w:p")
        if style:
            paragraph.style = self._style(style)
        append_spans(self.runs, paragraph, spans)
        return paragraph

    def _text(self, text: Text) -> Element:
        style = f"heading {text.level}" if text.kind == "heading" else _STYLE_OF.get(text.kind)
        paragraph = self._paragraph(style, text.spans)
        if text.kind in ("bullet", "number"):
            if text.is_first:
                self.lists[text.level] = new_list(self.document, text.kind == "number", text.number)
            enlist(paragraph, self.lists[text.level], text.level - 1)
        elif text.level and text.kind != "heading":
            paragraph.get_or_add_pPr().ind_left = Twips(INDENT * (text.level + 1))
        return paragraph

    def _picture(self, picture: Picture) -> Iterator[Element]:
        paragraph = self._paragraph("Figure")
        paragraph.add_r().add_drawing(self._drawing(picture, self.width.pt))
        yield paragraph
        if picture.description:
            paragraph.pPr.keepNext_val = True
            yield self._paragraph("caption", [Span(picture.description)])

    def _drawing(self, picture: Picture, room: float) -> Element:
        image = self.pictures.get(picture.source)
        width, height = image.size_within(room, TALLEST_PICTURE)
        drawing = self.runs.part.new_pic_inline(io.BytesIO(image.data), Pt(width), Pt(height))
        # python-docx takes the next id from the document, where the pictures before this one are not yet.
        drawing.docPr.id = self.drawings = self.drawings + 1
        drawing.docPr.set("descr", picture.description)
        # Without these, LibreOffice adds a margin that pushes a wide picture past the text.
        drawing.attrib.update(dict.fromkeys(("distT", "distB", "distL", "distR"), "0"))
        return drawing

    def _table(self, table: Table) -> Element:
        if len(table.alignments) > 63:
            raise ToolError("Nothing was written: Word has no table with more than 63 columns. Split it.")
        element: Element = CT_Tbl.new_tbl(len(table.rows), len(table.alignments), self.width)
        element.tblStyle_val = self._style("Ruled Table")
        made = WordTable(element, self.document)
        made.autofit = False
        widths = [Length(int(self.width * share)) for share in table.shares]
        for column, width in zip(made.columns, widths, strict=True):
            column.width = width
        for row, cells in zip(element.tr_lst, table.rows, strict=True):
            row.get_or_add_trPr().append(OxmlElement("w:cantSplit"))
            for cell, spans, width, side in zip(row.tc_lst, cells, widths, table.alignments, strict=True):
                cell.width = width
                cell.replace(cell.p_lst[0], self._in_cell(spans, width, side))
        head = element.tr_lst[0]
        head.trPr.append(OxmlElement("w:tblHeader"))
        for paragraph in head.iter(qn("w:p")):
            paragraph.pPr.keepNext_val = True
        return element

    def _in_cell(self, spans: Sequence[Span], width: Length, side: str) -> Element:
        paragraph = self._paragraph("Table Text")
        paragraph.alignment = None if side == "left" else getattr(WD_ALIGN_PARAGRAPH, side.upper())
        for span in spans:
            if span.image:
                paragraph.add_r().add_drawing(self._drawing(blocks.picture_of(span), max(width.pt - 10, 5)))
            else:
                append_spans(self.runs, paragraph, [span])
        return paragraph


def _set_apart(made: list[Element], element: Element) -> None:
    """A table has no space below it, and two that touch become one."""
    if element.tag == qn("w:tbl"):
        made.append(OxmlElement("w:p"))
    elif not (element.style or "").startswith("Heading"):
        element.get_or_add_pPr().spacing_before = Pt(10)
