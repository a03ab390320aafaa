"""Which parts of a change its tests need: each hunk is undone alone, and they run again."""

import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

from git_bob.checks.evidence import Finding, Hunks
from git_bob.checks.runs import Order, Runs
from git_bob.checks.source.code import does_the_same, language_of
from git_bob.checks.source.split import Split
from git_bob.checks.suite import Suite
from git_bob.core.forge import Change

# So many are tried even after the deadline, if the tests are quick.
MIN_HUNKS = 4
QUICK_SECONDS = 10

_HEADER = re.compile(rb"(?m)^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")


@dataclass(frozen=True)
class Hunk:
    """A place in the result, and the text of its file with that place undone. A new file has no such text."""

    change: Change
    line: int
    undone: str | None

    def __str__(self) -> str:
        return f"{self.change.path}:{self.line}"


def untested(runs: Runs, split: Split, showing: list[tuple[Suite, list[Finding]]], deadline: float) -> Hunks:
    """The hunks without which the tests in `showing` still pass. `deadline` is a time of `time.monotonic`."""
    hunks = [hunk for change in split.effective for hunk in _hunks_of(split, change)]
    # Without its only hunk, the result is the base.
    if not showing or (len(hunks) == 1 and len(split.effective) == 1):
        return Hunks()
    seconds = sum(runs.get(replace(order, attempt=1)).seconds for order in _orders(showing, split.result.tree))
    found = []
    done = 0
    while done < len(hunks):
        is_owed = done < MIN_HUNKS and seconds <= QUICK_SECONDS
        if not is_owed and time.monotonic() + seconds > deadline:
            break
        batch = {hunk: _orders(showing, _without(split, hunk), seconds) for hunk in hunks[done : done + runs.workers]}
        for orders in batch.values():
            runs.start(*orders)
        found += [str(hunk) for hunk, orders in batch.items() if _still_pass(runs, showing, orders)]
        done += len(batch)
    return Hunks(tuple(found), len(hunks) - done)


def _orders(showing: list[tuple[Suite, list[Finding]]], tree: str, usual_seconds: float = 0) -> list[Order]:
    orders = [suite.order(tree).only(finding.case for finding in findings) for suite, findings in showing]
    if usual_seconds:
        # Half a change can hang.
        return [replace(order, seconds=min(order.seconds, QUICK_SECONDS + 3 * usual_seconds)) for order in orders]
    return orders


def _still_pass(runs: Runs, showing: list[tuple[Suite, list[Finding]]], orders: list[Order]) -> bool:
    for (_, findings), run in zip(showing, runs.get_all(orders), strict=True):
        if not all(run.result_of(finding.case).passed for finding in findings):
            return False
    return True


def _without(split: Split, hunk: Hunk) -> str:
    if hunk.undone is None:
        return split.result.changed({}, [replace(hunk.change, mode="000000", blob=hunk.change.old_blob)])
    return split.result.changed({hunk.change.path: hunk.undone})


def _hunks_of(split: Split, change: Change) -> Iterator[Hunk]:
    """A file's hunks, without those of comments and of embedded tests."""
    path = change.path
    if change.deleted or not language_of(path) or path.endswith(".d.ts"):
        return
    new = split.result.text(path)
    if change.added:
        if not does_the_same(path, "", new):
            yield Hunk(change, 1, None)
        return
    old_lines, new_lines = split.overlay.text(path).split("\n"), new.split("\n")
    patch = split.result.store.git("diff", "--text", "--no-ext-diff", "--unified=0", change.old_blob, change.blob)
    for header in _HEADER.finditer(patch):
        old_start, old_end = _range(header[1], header[2])
        new_start, new_end = _range(header[3], header[4])
        undone = "\n".join(new_lines[:new_start] + old_lines[old_start:old_end] + new_lines[new_end:])
        with_new_tests = split.roles.with_tests_of(path, undone, new)
        if not (does_the_same(path, undone, new) or does_the_same(path, with_new_tests, new)):
            blank = len(list(_leading_blanks(new_lines[new_start : new_end - 1])))
            yield Hunk(change, new_start + blank + 1, undone)


def _leading_blanks(lines: list[str]) -> Iterator[str]:
    for line in lines:
        if line.strip():
            return
        yield line


def _range(start: bytes, count: bytes | None) -> tuple[int, int]:
    """A header's lines as a slice. An empty range is named by the line before it."""
    length = 1 if count is None else int(count)
    first = int(start) - 1 if length else int(start)
    return first, first + length
