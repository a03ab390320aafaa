"""Word's runs: reading their text and marks, and making new ones."""

import copy
import re
from collections.abc import Iterator
from typing import Any

from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.text.font import Font

from git_bob.formats.docx.styles import style_id
from git_bob.formats.ooxml.outline import Element, Fixed, Piece, name_of
from git_bob.formats.ooxml.spans import CODE_FONT, Marks, Span

_CHARACTERS = {"tab": "\t", "ptab": "\t", "cr": "\n", "noBreakHyphen": "\u2011"}
_SCRIPTS = {"superscript": "sup", "subscript": "sub"}
_FIELD = "a field (a citation, a reference or a number that Word computes)"
_TRACKED = "a tracked change that nobody has accepted yet"
_FIXED_WRAPPERS = {"fldSimple": _FIELD, "ins": _TRACKED, "moveTo": _TRACKED}
_PLAIN_WRAPPERS = ("hyperlink", "sdt", "sdtContent", "smartTag", "customXml", "dir", "bdo")
_NOTE_PREFIXES = {"footnoteReference": "", "endnoteReference": "e"}


def value_at(element: Element, path: str) -> str:
    """The `w:val` of an element below this one: "" if there is no such element, and "1" if it has no value."""
    found = element.find("/".join(map(qn, path.split("/"))))
    if found is None:
        return ""
    return str(found.get(qn("w:val"), "1"))


def _is_on(run: Element, name: str) -> bool:
    return value_at(run, f"w:rPr/w:{name}") in ("1", "true", "on")


def _has_emphasis(run: Element, name: str, style: str) -> bool:
    """Whether a run is bold or italic, by a property of its own or else by the character style that gives it."""
    if value_at(run, f"w:rPr/w:{name}"):
        return _is_on(run, name)
    return value_at(run, "w:rPr/w:rStyle") == style


class WordRuns:
    """The runs of one part. Paragraphs must be read in order, because a field can span many."""

    def __init__(self, part: Any) -> None:
        self.part = part
        self._field: Fixed | None = None
        self._field_depth = 0

    def pieces(self, parent: Element, fixed: Fixed | None = None) -> Iterator[Piece]:
        """The text as it reads with all tracked changes accepted. `fixed` is what lies around `parent`."""
        for child in parent:
            name = name_of(child)
            if name == "r":
                yield from self._run_pieces(child, fixed)
            elif name in ("oMath", "oMathPara"):
                formula = "".join(node.text or "" for node in child.iter(qn("m:t")))
                yield Piece(Span(f"[equation: {formula}]"), child, child, fixed or Fixed("an equation", child))
            elif name in _FIXED_WRAPPERS:
                yield from self.pieces(child, fixed or Fixed(_FIXED_WRAPPERS[name], child))
            elif name in _PLAIN_WRAPPERS:
                yield from self.pieces(child, fixed)

    def _run_pieces(self, run: Element, fixed: Fixed | None) -> Iterator[Piece]:
        marks = self._marks(run)
        for node in run:
            if name_of(node) == "fldChar":
                self._follow_field(node)
                continue
            if _is_on(run, "vanish"):
                continue
            enclosing = self._field or fixed
            text = _text(node)
            if text:
                yield Piece(Span(text, marks), node, run, enclosing)
                continue
            placeholder = self._placeholder(node)
            if placeholder:
                span, what = placeholder
                yield Piece(span, node, run, enclosing or Fixed(what, node))

    def _follow_field(self, node: Element) -> None:
        """Note that a field begins or ends. Nested fields count as part of the outermost."""
        kind = node.get(qn("w:fldCharType"))
        if kind == "begin":
            self._field_depth += 1
            if self._field is None:
                self._field = Fixed(_FIELD)
        elif kind == "end" and self._field is not None:
            self._field_depth -= 1
            if self._field_depth == 0:
                self._field.end = node
                self._field = None

    def _placeholder(self, node: Element) -> tuple[Span, str] | None:
        """What is shown for a node that is no text, and what to call it."""
        name = name_of(node)
        if name in _NOTE_PREFIXES:
            return Span(f"[^{_NOTE_PREFIXES[name]}{node.get(qn('w:id'))}]"), "a note's mark"
        if name in ("footnoteRef", "endnoteRef"):
            return Span("[^]"), "a note's mark"
        if name == "sym":
            return Span(f"[symbol {node.get(qn('w:char'))}]"), "a character of a symbol font"
        if name not in ("drawing", "pict", "object", "AlternateContent"):
            return None
        blip = node.find(".//{*}blip")
        properties = node.find(".//{*}docPr")
        if blip is None or properties is None:
            return Span("[drawing]"), "a drawing, chart or text box"
        return self._image(blip, properties), "an image"

    def _image(self, blip: Element, properties: Element) -> Span:
        """An image as Markdown, without the characters that would break that."""
        relation = self.part.rels.get(blip.get(qn("r:embed")))
        file = "linked"
        if relation:
            file = re.sub(r"[^\w.-]", "_", relation.target_ref.rpartition("/")[2])
        words = re.sub(r"[][\\`<>]", " ", properties.get("descr", "")).split()
        return Span(f"![{' '.join(words)}]({file})", image=file)

    def _marks(self, run: Element) -> Marks:
        if run.rPr is None:
            return Marks(link=self._link(run))
        fonts = run.rPr.find(qn("w:rFonts"))
        return Marks(
            bold=_has_emphasis(run, "b", "Strong"),
            italic=_has_emphasis(run, "i", "Emphasis"),
            strike=_is_on(run, "strike"),
            code=fonts is not None and fonts.get(qn("w:ascii")) == CODE_FONT,
            script=_SCRIPTS.get(value_at(run, "w:rPr/w:vertAlign"), ""),
            link=self._link(run),
        )

    def _link(self, run: Element) -> str:
        parent = run.getparent()
        if name_of(parent) != "hyperlink":
            return ""
        relation = self.part.rels.get(parent.get(qn("r:id")))
        return str(relation.target_ref) if relation else ""

    def new(self, text: str, like: Element | None) -> Element:
        """A run in the format of another."""
        run: Element = OxmlElement("w:r")
        if like is not None and like.rPr is not None:
            run.append(copy.deepcopy(like.rPr))
            for change in run.rPr.findall(qn("w:rPrChange")):
                run.rPr.remove(change)
        run.text = text
        return run

    def mark(self, run: Element, changes: dict[str, Any]) -> None:
        """Set some marks on a run."""
        font = Font(run)
        for name in ("bold", "italic", "strike"):
            if name in changes:
                setattr(font, name, _toggle_value(run, changes[name]))
        if "code" in changes:
            font.name = CODE_FONT if changes["code"] else None
        if "script" in changes:
            _set_script(font, changes["script"])
        if "link" in changes and changes["link"] != self._link(run):
            self._relink(run, changes["link"])

    def _relink(self, run: Element, address: str) -> None:
        """Take a run out of its link, and put it into a new one if there is an address."""
        if name_of(run.getparent()) == "hyperlink":
            _take_out_of_link(run)
        if address:
            link = OxmlElement("w:hyperlink")
            link.set(qn("r:id"), self.part.relate_to(address, RELATIONSHIP_TYPE.HYPERLINK, is_external=True))
            run.addprevious(link)
            link.append(run)
            if not run.style:
                run.style = style_id(self.part.package.main_document_part.document, "Hyperlink")
        elif "link" in (run.style or "").lower():
            run.style = None

    def tidy(self, paragraph: Element) -> None:
        """Drop links without text, and join the halves of those that were split."""
        for link in list(paragraph.iter(qn("w:hyperlink"))):
            before = link.getprevious()
            if before is not None and before.tag == link.tag and dict(before.attrib) == dict(link.attrib):
                before.extend(list(link))
            if not len(link):
                link.getparent().remove(link)


def _toggle_value(run: Element, is_on: bool) -> bool | None:
    """What to set for bold, italic or strike. None removes the property."""
    if is_on:
        return True
    # Where a character style gives the emphasis, only an explicit "off" takes it away.
    if run.style in ("Strong", "Emphasis"):
        return False
    return None


def _set_script(font: Font, script: str) -> None:
    if script == "sup":
        font.superscript = True
        return
    font.superscript = None
    if script == "sub":
        font.subscript = True


def _take_out_of_link(run: Element) -> None:
    """Split the link around a run into the halves before and after it."""
    link = run.getparent()
    second_half = link.makeelement(link.tag, link.attrib)
    second_half.extend(list(run.itersiblings()))
    link.addnext(second_half)
    link.addnext(run)


def _text(node: Element) -> str:
    name = name_of(node)
    if name == "t":
        return re.sub("[\r\n]", " ", node.text or "")
    if name == "br" and node.get(qn("w:type")) not in ("page", "column"):
        return "\n"
    return _CHARACTERS.get(name, "")
