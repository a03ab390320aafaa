"""A diff as files, hunks and numbered lines, cut as a forge cuts it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from git_bob.formats.text import decode
from git_bob.git.command import split
from git_bob.git.store import Store

# git treats a larger file as binary, so its lines are never held in memory.
MAX_TEXT_BYTES = 1_000_000

_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@")


@dataclass(frozen=True)
class Line:
    """One line of a hunk. `sign` is `+`, `-` or a space; `old` and `new` say where it stands on either side."""

    sign: str
    old: int
    new: int
    text: str


@dataclass(frozen=True)
class FileDiff:
    """One changed file. `status` is git's letter: A, D, M, R or T."""

    path: str
    old_path: str
    status: str
    patch: bytes

    @property
    def binary(self) -> bool:
        """Whether git shows no lines, because the file is binary or very large."""
        return b"\nBinary files " in self.patch

    @cached_property
    def hunks(self) -> list[list[Line]]:
        """The hunks, with three lines of context."""
        hunks: list[list[Line]] = []
        old = new = 0
        for text in decode(self.patch).text.split("\n"):
            if header := _HUNK.match(text):
                old, new = int(header[1]), int(header[2])
                hunks.append([])
            elif hunks and text[:1] in ("+", "-", " "):
                hunks[-1].append(Line(text[0], old, new, text[1:].removesuffix("\r")))
                old, new = old + (text[0] != "+"), new + (text[0] != "-")
        return hunks


def file_diffs(store: Store, old: str, new: str) -> list[FileDiff]:
    """What changed between two trees or commits, with renames."""
    command = ("-c", f"core.bigFileThreshold={MAX_TEXT_BYTES}", "diff-tree", "-r", "--find-renames")
    listing = split(store.git(*command, "-z", "--name-status", old, new))
    patch = store.git(*command, "-p", "--no-ext-diff", "--no-textconv", old, new)
    # Each line of content has a sign in front, so only a real header can match.
    sections = iter(re.split(rb"(?m)^(?=diff --git )", patch)[1:])
    diffs = []
    for status, old_path, path in _entries(iter(listing)):
        section = next(sections)
        # A file that becomes a link is shown as a deletion and then an addition.
        diffs.append(FileDiff(path, old_path, status, next(sections) if status == "T" else section))
    return diffs


def _entries(fields: Iterator[str]) -> Iterator[tuple[str, str, str]]:
    for status in fields:
        first = next(fields)
        yield status[0], first, next(fields) if status[0] == "R" else first
