"""Carrying an edit of the shown text back into the paragraphs and tables that it came from."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice

from git_bob.core.errors import ToolError
from git_bob.formats.ooxml import views
from git_bob.formats.ooxml.outline import Label, Line
from git_bob.formats.ooxml.section_edit import SectionEditor
from git_bob.formats.ooxml.spans import xml_safe
from git_bob.formats.ooxml.structure import Structure
from git_bob.formats.ooxml.views import LAYOUT_ONLY


@dataclass
class _Section:
    """The text of a label and of the lines below it. The lines above the first label have the label ""."""

    label: str
    texts: list[str] = field(default_factory=list)


def revise(lines: Sequence[Line], old: str, new: str, structure: Structure) -> None:
    """Replace `old` with `new`. The first line must be a label, and is not shown if it has no name."""
    named = [line for line in lines if not isinstance(line, Label) or line.name]
    marked, wanted = views.replace(named, old, xml_safe(new), structure.spaced)
    visible = views.accepted(named)
    shown = [line.render(marked) for line in visible]
    before = _sections(shown, structure.labels)
    after = _sections(wanted, structure.labels)
    if [section.label for section in before] != [section.label for section in after]:
        raise ToolError(f"Nothing was changed: the lines in square brackets must stay as they are. {structure.advice}")
    if before == after:
        raise ToolError("That changes only blank lines, table rules or deleted text, which cannot be edited.")

    remaining = (line for line, text in zip(visible, shown, strict=True) if not LAYOUT_ONLY.fullmatch(text))
    for section, new_section in zip(before, after, strict=True):
        label = next(remaining) if section.label else lines[0]
        members = [line for line in islice(remaining, len(section.texts)) if not isinstance(line, Label)]
        if section.texts != new_section.texts:
            SectionEditor(label, members, structure, marked).change(section.texts, new_section.texts)


def _sections(texts: list[str], labels: re.Pattern[str]) -> list[_Section]:
    sections = [_Section("")]
    for text in texts:
        if labels.fullmatch(text):
            sections.append(_Section(text))
        elif not LAYOUT_ONLY.fullmatch(text):
            sections[-1].texts.append(text)
    return sections
