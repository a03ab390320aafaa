"""The lines of new Markdown that add a footnote, a comment or a reply, wherever they stand."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field

from git_bob.core.errors import ToolError
from git_bob.core.text import one_line
from git_bob.formats.docx import comments
from git_bob.formats.docx.reader import LABELS, lines_of
from git_bob.formats.docx.revision import Revision
from git_bob.formats.docx.runs import WordRuns
from git_bob.formats.ooxml import paragraph_edit
from git_bob.formats.ooxml.from_markdown import parse
from git_bob.formats.ooxml.outline import Element, Label, Paragraph, Row, append_spans, name_of
from git_bob.formats.ooxml.spans import Span, text_of

_FOOTNOTE = re.compile(r" {0,3}\[\^([\w-]+)\]:(.*)")
# The second form is the one in which replies are shown.
_REPLY = re.compile(r"\[(?:Reply|Comment[^]]*, in reply) to (?:comment )?c?(-?\d+)\]:?(.*)", re.IGNORECASE)
_COMMENT = re.compile(r'\[Comment[^]"]*? on "(.+?)"\]:?(.*)', re.IGNORECASE)
_INSIDE_A_LINE = re.compile(r'(?<![\\`])\[(?:Reply to (?:comment )?c?\d+|Comment on ".+?")\]', re.IGNORECASE)
_FENCE = re.compile(r"\s*(?:```|~~~)")


@dataclass
class Additions:
    """Markdown without those lines, and what they say. Each is a pair of what it belongs to, and its text."""

    text: str = ""
    footnotes: list[tuple[str, str]] = field(default_factory=list)
    replies: list[tuple[str, str]] = field(default_factory=list)
    comments: list[tuple[str, str]] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.footnotes or self.replies or self.comments)


def split_off(markdown: str, existing: Collection[str] = ()) -> Additions:
    """Take the additions out of a text. Lines that the document has already are none."""
    additions = Additions()
    kinds = ((_FOOTNOTE, additions.footnotes), (_REPLY, additions.replies), (_COMMENT, additions.comments))
    lines = markdown.split("\n")
    kept = []
    in_code = False
    while lines:
        line = lines.pop(0)
        if _FENCE.match(line):
            in_code = not in_code
        for pattern, found in kinds:
            match = pattern.fullmatch(line)
            if match and not in_code and line not in existing:
                found.append((match[1], _text_after(match[2], lines, line)))
                break
        else:
            kept.append(line)
    additions.text = "\n".join(kept)
    return additions


def refuse_stray_text(old: str, new: str, additions: Additions) -> None:
    """Refuse an edit in which words that may be meant for a reviewer would get into the manuscript."""
    for match in _INSIDE_A_LINE.finditer(additions.text):
        if match[0] not in old:
            raise ToolError(
                f"Nothing was changed: `{one_line(match[0], 80)}` must begin a line of its own. "
                "Write `\\[` if it is meant as text of the document."
            )
    if not additions.replies and not additions.comments:
        return
    old_lines = list(filter(str.strip, old.split("\n")))
    kept = list(filter(str.strip, additions.text.split("\n")))
    lines = new.split("\n")
    heads = [index for index, line in enumerate(lines) if _REPLY.fullmatch(line) or _COMMENT.fullmatch(line)]
    heads = [index for index in heads if lines[index] not in kept]
    for index in range(heads[0] + 1, len(lines)):
        line = lines[index]
        is_new_text = line in kept and line not in old_lines
        runs_on = lines[index - 1].strip() and lines[index - 1] not in kept
        if is_new_text and (runs_on or len(kept) > len(old_lines)):
            raise ToolError(
                f"Nothing was changed: it is unclear whether `{one_line(line, 60)}` is meant for the document or for "
                "the comment above it. Write each reply or comment in one line, at the end of `new`."
            )


def _text_after(start: str, lines: list[str], head: str) -> str:
    """An addition's text. It takes from `lines` the next one if it has none yet, and those that are indented."""
    parts = [start]
    if not start.strip() and lines and not LABELS.fullmatch(lines[0]):
        parts.append(lines.pop(0))
    while lines and lines[0].startswith("    "):
        parts.append(lines.pop(0))
    text = " ".join(part.strip() for part in parts).strip()
    if not text:
        raise ToolError(f"Nothing was changed: `{one_line(head, 80)}` needs its text, in the same line.")
    return text


def add_footnotes(additions: Additions, old: str, revision: Revision) -> None:
    """Make the footnotes, and point the marks in the new text to them. A number may be one that is in use."""
    for index, (name, text) in enumerate(additions.footnotes):
        mark = f"[^{name}]"
        if mark in old and name in revision.notes.by_label:
            raise ToolError(
                f"Nothing was changed: {mark} is a note that exists. Give a new one another name, such as `[^new]`, "
                "or edit the old one's text where it is shown."
            )
        if mark not in additions.text:
            raise ToolError(f"Nothing was changed: put the mark {mark} into the text, in the same edit as its note.")
        label = f"added-{index}"
        additions.text = additions.text.replace(mark, f"[^{label}]")
        paragraph = revision.notes.new_footnote(label)
        runs = WordRuns(revision.notes.part_of(paragraph.getparent()), revision)
        append_spans(runs, paragraph, [Span(" "), *parse(text)])


def add_comments(additions: Additions, revision: Revision) -> None:
    """Add the replies and comments, to the text as it is after the edit."""
    document = revision.document
    for identifier, text in additions.replies:
        thread = _thread_of(identifier, comments.comments_of(document))
        comments.attach_reply(document, revision.roots(), _new_comment(text, revision), thread)
    for quote, text in additions.comments:
        paragraph, start, stop = _find(text_of(parse(quote)), revision)
        comment = _new_comment(text, revision)
        with paragraph_edit.ends_of(paragraph, start, stop) as (first, last):
            comments.attach(document, comment, first, last)


def _new_comment(text: str, revision: Revision) -> comments.Comment:
    comment = comments.new_comment(revision.document, revision.tracker.author)
    append_spans(WordRuns(comment.part, revision), comment.element[0], parse(text))
    return comment


def _thread_of(identifier: str, existing: list[comments.Comment]) -> list[comments.Comment]:
    for comment in existing:
        if comment.id == identifier:
            first = comment.parent or comment.id
            return [other for other in existing if first in (other.id, other.parent)]
    raise ToolError(f"Nothing was changed: there is no comment {identifier}. They are listed at the document's end.")


def _find(quote: str, revision: Revision) -> tuple[Paragraph, int, int]:
    """The paragraph that holds a text, and where it is there."""
    found = []
    container: Element | None = None
    for line in lines_of(revision):
        if isinstance(line, Label):
            container = line.container
        elif name_of(container) in ("body", "footnote", "endnote"):
            for cell in line.cells if isinstance(line, Row) else [[line]]:
                for paragraph in cell:
                    found += [(paragraph, *match.span()) for match in re.finditer(re.escape(quote), paragraph.text)]
    if len(found) != 1 or not quote:
        raise ToolError(
            f"Nothing was changed: the text for the new comment, `{one_line(quote, 80)}`, occurs {len(found)} times. "
            "Quote words that occur once, within one paragraph."
        )
    return found[0]
