"""Editing a Word document in place."""

import copy
import re
from typing import Any

from docx.oxml.ns import qn
from lxml import etree

from git_bob.core.environ import agent_name
from git_bob.core.errors import ToolError
from git_bob.formats import limits
from git_bob.formats.document import Location
from git_bob.formats.docx import additions
from git_bob.formats.docx.comments import comments_of
from git_bob.formats.docx.properties import related_parts, text_roots, value_at
from git_bob.formats.docx.reader import TEXT_BOX, lines_of, open_document
from git_bob.formats.docx.revision import Revision
from git_bob.formats.docx.structure import WordStructure
from git_bob.formats.docx.tracking import TrackingNeeded, changes_in
from git_bob.formats.line_ends import unix
from git_bob.formats.ooxml import archive
from git_bob.formats.ooxml.from_markdown import parse
from git_bob.formats.ooxml.outline import Element, Label, Line
from git_bob.formats.ooxml.package import Snapshot
from git_bob.formats.ooxml.pictures import Pictures
from git_bob.formats.ooxml.revise import revise
from git_bob.formats.ooxml.spans import text_of, xml_safe

_CHANGE = re.compile(r"(?<![\\`])<(?:ins|del)( [^>]*)?>")
_DELETION = re.compile(r"<del(?: [^>]*)?>(.*?)</del>")
_EQUATION_BLOCK = re.compile(r"^\$\$\n(.+?)\n\$\$$", re.MULTILINE | re.DOTALL)


def edit(data: bytes, old: str, new: str, location: Location) -> bytes:
    """The document with one passage of its text replaced."""
    old = unix(old)
    new = xml_safe(unix(new))
    new = _EQUATION_BLOCK.sub(lambda match: f"$${' '.join(match[1].split())}$$", new)
    try:
        changed = _edit(data, old, new, location, location.track_changes or _asks_for_tracking(old, new))
    except TrackingNeeded:
        changed = _edit(data, old, new, location, tracks=True)
    if changed is None:
        raise ToolError(
            "That changes nothing in the file. Word itself counts the numbers of lists and notes, and only a person "
            "accepts tracked changes or removes comments."
        )
    return changed


def remark(before: bytes | None, after: bytes) -> str:
    """Say that an edit was not tracked, so that the model does not report it as a tracked change."""
    if not before:
        return ""
    document = open_document(after)
    if _is_tracking(document, agent_name()) or _words(open_document(before)) == _words(document):
        return ""
    return "This is no tracked change. If those are wanted, undo it and write `<del>old</del><ins>new</ins>`."


def _words(document: Any) -> str:
    return "".join(map(_text_in, text_roots(document)))


def _text_in(element: Element) -> str:
    """Not by `itertext`, which repeats the text of python-docx's paragraphs and runs."""
    return "".join(node.text or "" for node in element.iter(qn("w:t"), qn("m:t")))


def _asks_for_tracking(old: str, new: str) -> bool:
    """Whether the new text has tags of changes other than those that it repeats."""
    repeated = set(_CHANGE.findall(old))
    return any(not author or author not in repeated for author in _CHANGE.findall(new))


def _is_tracking(document: Any, author: str) -> bool:
    """Whether the document has tracking on, or the bot has begun to track. It must then go on, or a reader who
    rejects its changes would be left with some."""
    for part in related_parts(document.part, "settings"):
        if value_at(part.element, "w:trackRevisions") in ("1", "true", "on"):
            return True
    return any(change.get(qn("w:author")) == author for root in text_roots(document) for change in changes_in(root))


def _edit(data: bytes, old: str, new: str, location: Location, tracks: bool) -> bytes | None:
    document = open_document(data)
    author = agent_name()
    with limits.reading("Word document"):
        revision = Revision(document, author, tracks or _is_tracking(document, author))
    lines = lines_of(revision)
    snapshot = Snapshot(data, document.part.package)
    boxes: list[Element] = [line.container for line in lines if isinstance(line, Label) and line.name == TEXT_BOX]
    boxes_before = [etree.tostring(box) for box in boxes]

    added = additions.split_off(new, _existing_lines(lines, old))
    additions.refuse_stray_text(old, new, added)
    additions.add_footnotes(added, old, revision)
    if added:
        added.text = _with_ends_of(old, added.text)
    if added.text != old or not added:
        _revise(lines, old, added, revision, location)
    revision.finish(deleted_on_purpose="\n".join(text_of(parse(text)) for text in _DELETION.findall(new)))
    additions.add_comments(added, revision)
    revision.notes.put_in_order()
    revision.give_ids()

    for box, before in zip(boxes, boxes_before, strict=True):
        if etree.tostring(box) != before:
            _update_fallback(box)
    saved = snapshot.saved()
    return None if saved == archive.with_members(data, {}) else saved


def _existing_lines(lines: list[Line], old: str) -> set[str]:
    return {line.render(True) for line in lines if isinstance(line, Label)} | set(old.split("\n"))


def _with_ends_of(old: str, text: str) -> str:
    """The text without the line ends that only set the additions apart."""
    leading = len(old) - len(old.lstrip("\n"))
    trailing = len(old) - len(old.rstrip("\n"))
    return "\n" * leading + text.strip("\n") + "\n" * trailing


def _revise(lines: list[Line], old: str, added: additions.Additions, revision: Revision, location: Location) -> None:
    """Replace the passage. Words that are meant as an answer must not get into another's comment."""
    others = [comment for comment in comments_of(revision.document) if comment.author != revision.tracker.author]
    before = [copy.deepcopy(comment.element) for comment in others]
    revise(lines, old, added.text, WordStructure(revision, Pictures(location)))
    for comment, original in zip(others, before, strict=True):
        old_text = _text_in(original)
        new_text = _text_in(comment.element)
        if new_text == old_text:
            continue
        is_extended = old_text in new_text or len(comment.element) > len(original)
        if added.replies or revision.tracker.tracks or not new_text.strip() or is_extended:
            raise ToolError(
                f"Nothing was changed: that would change what another wrote in comment {comment.id}. To answer it, "
                f"leave `old` empty and give `[Reply to {comment.id}] your text` as `new`."
            )


def _update_fallback(box: Element) -> None:
    """Copy a text box's content to the version that old readers show."""
    for choice in box.iterancestors("{*}Choice"):
        fallbacks = choice.getparent().findall("{*}Fallback//{*}txbxContent")
        for candidate, fallback in zip(choice.iter(qn("w:txbxContent")), fallbacks, strict=False):
            if candidate is box:
                fallback[:] = [copy.deepcopy(child) for child in box]
