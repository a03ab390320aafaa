"""What an edit needs of Word or PowerPoint beyond the text of a paragraph."""

import re
from collections.abc import Sequence
from typing import Protocol

from git_bob.formats.ooxml import paragraph_edit
from git_bob.formats.ooxml.outline import Element, Paragraph, Row, Runs


class Structure(Protocol):
    """How Word or PowerPoint adds and removes whole paragraphs and rows."""

    # Matches the line of a `Label`.
    labels: re.Pattern[str]
    # What to tell the model when an edit asks for more than text can do.
    advice: str
    # Whether the shown text has blank lines between paragraphs.
    spaced: bool

    def new_paragraph(self, kind: str, peers: Sequence[Paragraph]) -> tuple[Element, Paragraph | None]:
        """An empty paragraph of a kind, and the peer whose format it has. The nearest peer comes first."""

    def new_blocks(self, markdown: str, runs: Runs) -> list[Element]:
        """A new table or picture."""

    def new_row(self, like: Row) -> Row:
        """A copy of a row, without its text and not yet in the table."""

    def remove(self, line: Paragraph | Row) -> None:
        """Take a paragraph or row out, unless that loses more than its text."""

    def fit_columns(self, rows: Sequence[Row], wanted: Sequence[str]) -> None:
        """Add or remove the columns in which the rows of one table differ from the wanted lines."""
        return


def remove_line(line: Paragraph | Row, structure: Structure) -> None:
    """Take a paragraph or row out. That is refused if something fixed in it would be lost."""
    cells = line.cells if isinstance(line, Row) else [[line]]
    for paragraphs in cells:
        paragraph_edit.remove_fixed(paragraphs)
    structure.remove(line)
