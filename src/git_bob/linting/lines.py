"""Keeping a formatter's fixes to the lines that a change has touched."""

from collections.abc import Iterator
from difflib import SequenceMatcher


def touched_lines(old: bytes, new: bytes) -> set[int]:
    """The lines of `new`, counted from 0, that `old` lacks."""
    touched: set[int] = set()
    for kind, _, _, first, end in SequenceMatcher(None, old.splitlines(), new.splitlines()).get_opcodes():
        if kind != "equal":
            touched.update(range(first, end))
    return touched


def touched_after_fixing(old: bytes, new: bytes, fixed: bytes) -> set[int]:
    """The lines of `fixed` that the touched lines of `new` have become."""
    touched = touched_lines(old, new)
    found: set[int] = set()
    for lines, fixed_lines in _counterparts(new, fixed):
        if touched.intersection(lines):
            found.update(fixed_lines)
    return found


def fixed_where_touched(old: bytes, new: bytes, fixed: bytes) -> bytes:
    """Give `new`, with those of the differences to `fixed` that lie on or beside the lines that it has changed."""
    touched = touched_lines(old, new)
    before = new.splitlines(keepends=True)
    after = fixed.splitlines(keepends=True)
    result = []
    for lines, fixed_lines in _counterparts(new, fixed):
        # Lines that the formatter inserts replace none, and belong to their two neighbours.
        concerned = lines if lines else (lines.start - 1, lines.start)
        if touched.intersection(concerned):
            result += after[fixed_lines.start : fixed_lines.stop]
        else:
            result += before[lines.start : lines.stop]
    return b"".join(result)


def _counterparts(new: bytes, fixed: bytes) -> Iterator[tuple[range, range]]:
    """Pair the lines of a file with those of its fixed form, one by one where that is possible."""
    # Without white space and the kind of quotes, most lines find their own formatted form.
    before = [_essence(line) for line in new.splitlines()]
    after = [_essence(line) for line in fixed.splitlines()]
    for _, first, end, fixed_first, fixed_end in SequenceMatcher(None, before, after).get_opcodes():
        if end - first != fixed_end - fixed_first:
            yield range(first, end), range(fixed_first, fixed_end)
            continue
        for offset in range(end - first):
            yield range(first + offset, first + offset + 1), range(fixed_first + offset, fixed_first + offset + 1)


def _essence(line: bytes) -> bytes:
    return line.translate(None, b" \t\r\n\"';")
