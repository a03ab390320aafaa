"""Dividing Markdown into topics, each of which begins a slide."""

import re
from dataclasses import dataclass, field, replace

from git_bob.formats.ooxml import blocks
from git_bob.formats.ooxml.blocks import Comment, Picture, Rule, Table, Text
from git_bob.formats.ooxml.spans import Span, text_of

CONVENTIONS = (
    "Each `#` or `##` heading, or a line `---`, begins a slide. The first `#` with a few plain lines is the title "
    "slide, and a heading alone is a section slide. Lists, tables, code and `![description](path)` fill a slide, and "
    "what does not fit continues on the next. All from a paragraph that begins with `Notes:` is the speaker's notes."
)
_NOTES = re.compile(r"(?:speaker )?notes:\s*", re.IGNORECASE)


@dataclass
class Topic:
    """A heading with what stands below it."""

    title: Text | None = None
    content: list[Text | Picture | Table] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    in_notes: bool = False

    def add(self, block: Text | Picture | Table | Comment) -> None:
        """Take in the next block."""
        if isinstance(block, Comment):
            self.notes.append(_without_cue(block.text))
        elif isinstance(block, Text) and (self.in_notes or _begins_notes(block)):
            self.in_notes = True
            self.notes.append(_item_prefix(block) + _without_cue(text_of(block.spans)))
        else:
            self.content.append(block)

    def heading(self, page: int, pages: int) -> Text | None:
        """The title of one of the topic's slides."""
        if self.title is None:
            return None
        spans = self.title.spans
        if pages > 1:
            spans += (Span(f" ({page}/{pages})"),)
        return replace(self.title, kind="body", level=0, spans=spans)


def _begins_notes(text: Text) -> bool:
    return text.kind in ("body", "quote") and bool(_NOTES.match(text_of(text.spans)))


def _without_cue(text: str) -> str:
    """The text without a leading "Notes:"."""
    cue = _NOTES.match(text)
    return text[cue.end() :] if cue else text


def _item_prefix(text: Text) -> str:
    if text.kind == "bullet":
        return "- "
    if text.kind == "number":
        return f"{text.number}. "
    return ""


def topics_of(markdown: str) -> list[Topic]:
    """The topics that are not empty."""
    # To Markdown, `---` right below a line makes that a heading. Who writes slides means a new slide.
    content = blocks.parse(markdown, underlined_headings=False)
    levels = [block.level for block in content if isinstance(block, Text) and block.kind == "heading"]
    # `#` and `##` begin a slide. In a text without those, its highest headings do.
    max_title_level = max(min(levels, default=2), 2)
    topics = [Topic()]
    for block in content:
        needs_title = topics[-1] == Topic()
        if isinstance(block, Rule):
            topics.append(Topic())
        elif isinstance(block, Text) and block.kind == "heading" and (block.level <= max_title_level or needs_title):
            topics.append(Topic(block))
        else:
            topics[-1].add(block)
    return [topic for topic in topics if topic.title or topic.content]
