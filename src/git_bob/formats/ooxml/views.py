"""Finding a quoted passage in a document, whether the quote has the marks and annotations that were shown or not."""

import re
from collections.abc import Sequence

from git_bob.core.errors import ToolError
from git_bob.formats import editing
from git_bob.formats.ooxml import outline
from git_bob.formats.ooxml.from_markdown import parse
from git_bob.formats.ooxml.outline import Label, Line, Paragraph, Row
from git_bob.formats.ooxml.prefixes import split_prefix
from git_bob.formats.ooxml.spans import text_of
from git_bob.formats.pairing import opcodes

# A blank line, or the rule below a table's head.
LAYOUT_ONLY = re.compile(r"\s*|\s*\|(?: *:?-{3,}:? *\|)+\s*")

_ROW = re.compile(r"\s*\|.*\|\s*")
_DELETION = re.compile(r"(?<![\\`])<del(?: [^>]*)?>.*?</del>")
_DELETION_TAG = re.compile(r"(?<![\\`])</?del(?: [^>]*)?>")


def is_row(text: str) -> bool:
    """Whether a line is a table's row."""
    return _ROW.fullmatch(text) is not None


def accepted(lines: Sequence[Line]) -> list[Line]:
    """The lines as they read with all changes accepted, and without annotations. These are what an edit changes."""
    return [_accepted(line) for line in lines if not _is_deleted(line)]


def replace(lines: Sequence[Line], old: str, new: str, spaced: bool) -> tuple[bool, list[str]]:
    """Whether the new text has marks, and its lines. Those that stay are given as `accepted` shows them."""
    accepted_lines = accepted(lines)
    annotated = outline.render(lines, marked=True, spaced=spaced)
    # Models often quote a sentence without the marks in it. And a comment repeats the text that it is about.
    for marked in (True, False):
        text = outline.render(accepted_lines, marked=marked, spaced=spaced)
        if old not in text:
            continue
        if text.count(old) > 1 and old in annotated:
            break
        return marked, _carry_over(text.split("\n"), text.split("\n"), editing.replace(text, old, new).text)
    wanted = editing.replace(annotated, old, new).text
    shown = [line.render(True) for line in lines]
    as_accepted = ["" if _is_deleted(line) else _accepted(line).render(True) for line in lines]
    return True, _carry_over(shown, as_accepted, wanted)


def _accepted(line: Line) -> Line:
    if isinstance(line, Paragraph | Row) or (isinstance(line, Label) and line.detail):
        return line.accepted()
    return line


def _is_deleted(line: Line) -> bool:
    if isinstance(line, Row):
        return line.is_deleted
    return isinstance(line, Paragraph) and bool(line.annotated) and not line.text.strip()


def _carry_over(shown: list[str], as_accepted: list[str], text: str) -> list[str]:
    """The lines of the new text, with each one that was shown so replaced by its accepted form."""
    pairs = [pair for pair in zip(shown, as_accepted, strict=True) if not LAYOUT_ONLY.fullmatch(pair[0])]
    wanted = [line for line in text.split("\n") if not LAYOUT_ONLY.fullmatch(line)]
    result = []
    for step in opcodes([line for line, _ in pairs], wanted):
        if step.tag == "equal":
            result += [pairs[index][1] for index in step.old]
        else:
            result += [_unless_deleted(wanted[index]) for index in step.new]
    return result


def _unless_deleted(line: str) -> str:
    """A changed line, or "" if all its text is marked as deleted."""
    # A tag before a line's `#` or `|` would hide what kind of line it is.
    whole = re.fullmatch(r"<ins(?: [^>]*)?>((?:(?!</ins>).)*)</ins>", line)
    if whole:
        line = whole[1]
    if not _DELETION_TAG.search(line):
        return line
    if _DELETION_TAG.search(_DELETION.sub("", line)):
        raise ToolError("Nothing was changed: each `<del>` needs its `</del>`, in the same line.")
    rest = text_of(parse(split_prefix(line)[1]))
    if is_row(line):
        rest = rest.replace("|", "").replace(outline.CELL_BREAK, "")
    return line if rest.strip() else ""
