"""The deck that new slides go into, and which of its layouts serves what."""

from typing import Any

import pptx
from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.enum.text import MSO_ANCHOR
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls, qn
from pptx.util import Pt

from git_bob.core.errors import ToolError
from git_bob.formats import limits
from git_bob.formats.pptx import reader
from git_bob.formats.pptx.metrics import FURNITURE, POINT, TITLES, role_of

TEMPLATE = "slide_template.pptx"
_BODIES = (PP_PLACEHOLDER.OBJECT, PP_PLACEHOLDER.BODY, PP_PLACEHOLDER.SUBTITLE)


def empty_deck(template: bytes | None) -> Any:
    """The repository's template without its slides, or else a plain wide deck."""
    if template is None:
        return _plain()
    try:
        limits.check(template)
        deck = reader.load(template)
    except ToolError as error:
        raise ToolError(f"Nothing was written, because of {TEMPLATE}. {error}") from error
    for entry in deck.element.findall("{*}sldIdLst/{*}sldId"):
        entry.getparent().remove(entry)
        deck.part.rels.pop(entry.rId)
    # These list the slides that are gone, and PowerPoint would call the file damaged.
    sections = [found.getparent() for found in deck.element.iterfind(".//{*}sectionLst")]
    for stale in sections + deck.element.findall("{*}custShowLst"):
        stale.getparent().remove(stale)
    return deck


def _plain() -> Any:
    """The library's deck, which is 4:3 with very large type, made wide and quieter."""
    deck: Any = pptx.Presentation()
    deck.slide_width = 960 * POINT
    deck.element.sldSz.attrib.pop("type", None)
    master = deck.slide_master
    for page in (master, *deck.slide_layouts):
        for box in page.element.iterfind(".//{*}spPr/{*}xfrm"):
            box.off.x, box.ext.cx = box.off.x * 4 // 3, box.ext.cx * 4 // 3
    title = master.element.find(".//{*}titleStyle/{*}lvl1pPr")
    title.set("algn", "l")
    title.find(qn("a:defRPr")).attrib.update({"sz": "3200", "b": "1"})
    title.find(".//{*}schemeClr").set("val", "tx2")
    two_columns = deck.slide_layouts.get_by_name("Two Content").element
    for styles in (master.element.find(".//{*}bodyStyle"), *two_columns.iter(qn("a:lstStyle"))):
        for level, font in enumerate(styles.iterfind("*/{*}defRPr")):
            font.set("sz", str(max(2400 - 300 * level, 1800)))
    _restyle_cover(*list(deck.slide_layouts[0].placeholders)[:2])
    section = deck.slide_layouts.get_by_name("Section Header").placeholders[0]
    section.element.find(".//{*}defRPr").set("cap", "none")
    relations = deck.part.package._rels
    for key in [key for key, relation in relations.items() if relation.reltype == RELATIONSHIP_TYPE.THUMBNAIL]:
        relations.pop(key)
    return deck


def _restyle_cover(title: Any, subtitle: Any) -> None:
    title.left, title.top, title.width, title.height = Pt(72), Pt(110), Pt(816), Pt(180)
    subtitle.left, subtitle.top, subtitle.width, subtitle.height = Pt(72), Pt(300), Pt(816), Pt(150)
    title.text_frame.vertical_anchor = MSO_ANCHOR.BOTTOM
    large = parse_xml(f'<a:lvl1pPr {nsdecls("a")}><a:defRPr sz="4800"/></a:lvl1pPr>')
    title.element.find(".//{*}lstStyle").append(large)
    line = subtitle.element.find(".//{*}lvl1pPr")
    line.set("algn", "l")
    line.find(".//{*}schemeClr").clear()
    line.find(".//{*}schemeClr").set("val", "tx1")


def bodies_of(page: Any) -> list[Any]:
    """The placeholders for content on a layout or slide, from left to right."""
    return sorted((one for one in page.placeholders if role_of(one) in _BODIES), key=lambda one: one.left or 0)


class Layouts:
    """Layouts are told by their placeholders, since their names differ from template to template."""

    def __init__(self, deck: Any) -> None:
        every = [layout for master in deck.slide_masters for layout in master.slide_layouts]
        titled = [layout for layout in every if any(role_of(one) in TITLES for one in layout.placeholders)]
        usual = [one for one in titled if not _is_cover(one) and one.element.get("type") != "secHead"]
        single = [layout for layout in usual if _has_only(layout, 1)] or [one for one in titled if bodies_of(one)]
        if not single:
            raise ToolError(f"Nothing was written: {TEMPLATE} has no layout with placeholders for a title and text.")
        self.content = max(single, key=lambda layout: (layout.element.get("type") == "obj", _area(layout)))
        self.cover = next(filter(_is_cover, titled), self.content)
        self.section = next((layout for layout in titled if layout.element.get("type") == "secHead"), self.cover)
        self.columns = next((layout for layout in usual if _has_only(layout, 2) and _side_by_side(layout)), None)


def _is_cover(layout: Any) -> bool:
    roles = {role_of(one) for one in layout.placeholders}
    return layout.element.get("type") == "title" or PP_PLACEHOLDER.CENTER_TITLE in roles


def _has_only(layout: Any, bodies: int) -> bool:
    others = [one for one in layout.placeholders if role_of(one) not in (*TITLES, *FURNITURE)]
    is_upright = all(body.get("vert", "horz") == "horz" for body in layout.element.iter(qn("a:bodyPr")))
    return is_upright and len(others) == len(bodies_of(layout)) == bodies and all(one.width for one in others)


def _area(layout: Any) -> int:
    body = bodies_of(layout)[0]
    return int((body.width or 0) * (body.height or 0))


def _side_by_side(layout: Any) -> bool:
    left, right = bodies_of(layout)
    return bool(left.left + left.width <= right.left and abs(left.top - right.top) < 20 * POINT)
