"""Jupyter notebooks, shown and edited in the percent format."""

from git_bob.formats.document import EditableFormat
from git_bob.formats.notebook.editor import edit, remark, write
from git_bob.formats.notebook.percent import show
from git_bob.formats.notebook.storage import code_of, plots, with_outputs

__all__ = ["FORMAT", "code_of", "plots", "with_outputs"]

FORMAT = EditableFormat(show, edit, write, remark)
