"""PowerPoint decks, shown as text, made from Markdown, and edited in place."""

from git_bob.formats.document import EditableFormat
from git_bob.formats.pptx.editor import edit, overflow_warning
from git_bob.formats.pptx.reader import show
from git_bob.formats.pptx.writer import summary, write


def remark(before: bytes | None, after: bytes) -> str:
    """After an edit, the text that no longer fits. After writing, what the deck came to."""
    if before:
        return overflow_warning(before, after)
    return summary(after)


FORMAT = EditableFormat(show, edit, write, remark)
