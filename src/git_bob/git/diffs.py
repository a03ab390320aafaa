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
        old = 0
        new = 0
        for text in decode(self.patch).text.split("\n"):
            header = _HUNK.match(text)
            sign = text[:1]
            if header:
                old = int(header[1])
                new = int(header[2])
                hunks.append([])
            elif hunks and sign in ("+", "-", " "):
                hunks[-1].append(Line(sign, old, new, text[1:].removesuffix("\r")))
                if sign != "+":
                    old += 1
                if sign != "-":
                    new += 1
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
        if status == "T":
            # A file that becomes a link is shown as a deletion and then an addition.
            section = next(sections)
        diffs.append(FileDiff(path, old_path, status, section))
    return diffs


def _entries(fields: Iterator[str]) -> Iterator[tuple[str, str, str]]:
    """The status letter, old path and new path of each file in `--name-status` output."""
    for status in fields:
        old_path = next(fields)
        path = next(fields) if status.startswith("R") else old_path
        yield status[0], old_path, path
