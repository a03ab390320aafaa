"""PowerPoint's runs: reading their text and marks, and making new ones."""

import copy
import re
from collections.abc import Iterator
from typing import Any

from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.oxml.ns import qn
from pptx.oxml.xmlchemy import OxmlElement
from pptx.text.text import Font

from git_bob.formats.ooxml.outline import Element, Fixed, Piece, name_of
from git_bob.formats.ooxml.spans import CODE_FONT, Marks, Span

_BASELINES = {"sup": "30000", "sub": "-25000", "": "0"}


class SlideRuns:
    """The runs of one slide, or of its notes."""

    def __init__(self, part: Any) -> None:
        self.part = part

    def pieces(self, paragraph: Element) -> Iterator[Piece]:
        """A paragraph's text."""
        for child in paragraph:
            name, node = name_of(child), child.find(qn("a:t"))
            text = "" if node is None else re.sub("[\r\n]", " ", node.text or "")
            if name == "br":
                yield Piece(Span("\n"), child, child)
            elif name == "r" and text:
                yield Piece(Span(text, self._marks(child)), node, child)
            elif name == "fld" and text:
                yield Piece(Span(text), child, child, Fixed("a field that PowerPoint computes", child))
            elif name in ("m", "AlternateContent"):
                yield Piece(Span("[equation]"), child, child, Fixed("an equation", child))

    def _marks(self, run: Element) -> Marks:
        if (properties := run.rPr) is None:
            return Marks()
        baseline = float(properties.get("baseline", "0").rstrip("%"))
        return Marks(
            bold=properties.get("b") in ("1", "true"),
            italic=properties.get("i") in ("1", "true"),
            strike=properties.get("strike", "noStrike") != "noStrike",
            code=properties.latin is not None and properties.latin.get("typeface") == CODE_FONT,
            script="sup" if baseline > 0 else "sub" if baseline < 0 else "",
            link=self._link(run),
        )

    def _link(self, run: Element) -> str:
        click = run.find(f"{qn('a:rPr')}/{qn('a:hlinkClick')}")
        relation = None if click is None else self.part.rels.get(click.get(qn("r:id")))
        return str(relation.target_ref) if relation and relation.is_external else ""

    def new(self, text: str, like: Element | None) -> Element:
        """A run or a line break, in the format of another run."""
        run: Element = OxmlElement("a:br" if text == "\n" else "a:r")
        if like is not None and (properties := like.find(qn("a:rPr"))) is not None:
            run.append(copy.deepcopy(properties))
        if text != "\n":
            run.append(node := OxmlElement("a:t"))
            node.text = text
        return run

    def mark(self, run: Element, changes: dict[str, Any]) -> None:
        """Set some marks on a run."""
        if changes.get("link") == self._link(run):
            changes = {name: value for name, value in changes.items() if name != "link"}
        if not changes:
            return
        properties = run.get_or_add_rPr()
        for name in changes.keys() & {"bold", "italic"}:
            setattr(Font(properties), name, changes[name] or None)
        if "strike" in changes:
            properties.set("strike", "sngStrike" if changes["strike"] else "noStrike")
        if "code" in changes:
            Font(properties).name = CODE_FONT if changes["code"] else None
        if "script" in changes:
            properties.set("baseline", _BASELINES[changes["script"]])
        if "link" in changes:
            properties._remove_hlinkClick()
            if address := changes["link"]:
                properties.add_hlinkClick(self.part.relate_to(address, RELATIONSHIP_TYPE.HYPERLINK, is_external=True))

    def tidy(self, paragraph: Element) -> None:
        """Move text that was put after the paragraph's end mark before it, where PowerPoint demands it."""
        if (ending := paragraph.find(qn("a:endParaRPr"))) is not None:
            paragraph.append(ending)
