"""Word documents, shown as Markdown, made from it, and edited in place."""

from git_bob.formats.document import EditableFormat
from git_bob.formats.docx.editor import edit
from git_bob.formats.docx.reader import show
from git_bob.formats.docx.writer import write

FORMAT = EditableFormat(show, edit, write)
