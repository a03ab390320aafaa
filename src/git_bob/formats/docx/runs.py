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
_FIXED_AROUND = {"fldSimple": _FIELD, "ins": _TRACKED, "moveTo": _TRACKED}
_NOTES = {"footnoteReference": "", "endnoteReference": "e"}


def value(element: Element, path: str) -> str:
    """The `w:val` of an element below this one, or nothing."""
    found = element.find("/".join(map(qn, path.split("/"))))
    return "" if found is None else str(found.get(qn("w:val"), "1"))


def _is_on(run: Element, name: str) -> bool:
    return value(run, f"w:rPr/w:{name}") in ("1", "true", "on")


class WordRuns:
    """The runs of one part. Paragraphs must be read in order, because a field can span many."""

    def __init__(self, part: Any) -> None:
        self.part = part
        self._field: Fixed | None = None
        self._depth = 0

    def pieces(self, parent: Element, fixed: Fixed | None = None) -> Iterator[Piece]:
        """The text as it reads with all tracked changes accepted."""
        for child in parent:
            name = name_of(child)
            if name == "r":
                yield from self._of_run(child, fixed)
            elif name in ("oMath", "oMathPara"):
                formula = "".join(node.text or "" for node in child.iter(qn("m:t")))
                yield Piece(Span(f"[equation: {formula}]"), child, child, fixed or Fixed("an equation", child))
            elif name in _FIXED_AROUND:
                yield from self.pieces(child, fixed or Fixed(_FIXED_AROUND[name], child))
            elif name in ("hyperlink", "sdt", "sdtContent", "smartTag", "customXml", "dir", "bdo"):
                yield from self.pieces(child, fixed)

    def _of_run(self, run: Element, fixed: Fixed | None) -> Iterator[Piece]:
        marks = self._marks(run)
        for node in run:
            if name_of(node) == "fldChar":
                self._follow_field(node)
            elif _is_on(run, "vanish"):
                continue
            elif text := _text(node):
                yield Piece(Span(text, marks), node, run, self._field or fixed)
            elif thing := self._thing(node):
                yield Piece(thing[0], node, run, self._field or fixed or Fixed(thing[1], node))

    def _follow_field(self, node: Element) -> None:
        step = {"begin": 1, "end": -1}.get(node.get(qn("w:fldCharType")), 0)
        self._depth = max(self._depth + step, 0)
        if self._depth:
            self._field = self._field or Fixed(_FIELD)
        elif self._field:
            self._field.end, self._field = node, None

    def _thing(self, node: Element) -> tuple[Span, str] | None:
        """What stands for a node that is no text, and what it is."""
        name = name_of(node)
        if name in _NOTES:
            return Span(f"[^{_NOTES[name]}{node.get(qn('w:id'))}]"), "a note's mark"
        if name in ("footnoteRef", "endnoteRef"):
            return Span("[^]"), "a note's mark"
        if name == "sym":
            return Span(f"[symbol {node.get(qn('w:char'))}]"), "a character of a symbol font"
        if name not in ("drawing", "pict", "object", "AlternateContent"):
            return None
        blip, about = node.find(".//{*}blip"), node.find(".//{*}docPr")
        if blip is None or about is None:
            return Span("[drawing]"), "a drawing, chart or text box"
        relation = self.part.rels.get(blip.get(qn("r:embed")))
        file = re.sub(r"[^\w.-]", "_", relation.target_ref.rpartition("/")[2]) if relation else "linked"
        description = " ".join(re.sub(r"[][\\`<>]", " ", about.get("descr", "")).split())
        return Span(f"![{description}]({file})", image=file), "an image"

    def _marks(self, run: Element) -> Marks:
        if run.rPr is None:
            return Marks(link=self._link(run))
        style, fonts = value(run, "w:rPr/w:rStyle"), run.rPr.find(qn("w:rFonts"))
        return Marks(
            bold=_is_on(run, "b") or (style == "Strong" and not value(run, "w:rPr/w:b")),
            italic=_is_on(run, "i") or (style == "Emphasis" and not value(run, "w:rPr/w:i")),
            strike=_is_on(run, "strike"),
            code=fonts is not None and fonts.get(qn("w:ascii")) == CODE_FONT,
            script=_SCRIPTS.get(value(run, "w:rPr/w:vertAlign"), ""),
            link=self._link(run),
        )

    def _link(self, run: Element) -> str:
        around = run.getparent()
        relation = self.part.rels.get(around.get(qn("r:id"))) if name_of(around) == "hyperlink" else None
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
                # Where a character style gives the emphasis, only an explicit "off" takes it away.
                setattr(font, name, changes[name] or (False if run.style in ("Strong", "Emphasis") else None))
        if "code" in changes:
            font.name = CODE_FONT if changes["code"] else None
        if "script" in changes:
            font.superscript = changes["script"] == "sup" or None
            if changes["script"] == "sub":
                font.subscript = True
        if "link" in changes and changes["link"] != self._link(run):
            self._relink(run, changes["link"])

    def _relink(self, run: Element, address: str) -> None:
        if name_of(around := run.getparent()) == "hyperlink":
            rest = around.makeelement(around.tag, around.attrib)
            rest.extend(list(run.itersiblings()))
            around.addnext(rest)
            around.addnext(run)
        if address:
            link = OxmlElement("w:hyperlink")
            link.set(qn("r:id"), self.part.relate_to(address, RELATIONSHIP_TYPE.HYPERLINK, is_external=True))
            run.addprevious(link)
            link.append(run)
            run.style = run.style or style_id(self.part.package.main_document_part.document, "Hyperlink")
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


def _text(node: Element) -> str:
    name = name_of(node)
    if name == "t":
        return re.sub("[\r\n]", " ", node.text or "")
    if name == "br":
        return "" if node.get(qn("w:type")) in ("page", "column") else "\n"
    return _CHARACTERS.get(name, "")
