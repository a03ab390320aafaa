"""Telling a test that was dropped from one whose place another has taken."""

import re
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import product

from git_bob.checks.evidence import Finding
from git_bob.checks.files import Files
from git_bob.checks.results import Case
from git_bob.checks.rules import Kind
from git_bob.checks.source.split import Split

# A test under a new name keeps at least so many of the old one's lines, and this share of them.
MIN_KEPT_LINES = 2
MIN_KEPT_SHARE = 2 / 3
# Unrelated tests can share their set-up, so the names must be alike too.
MIN_LIKENESS_OF_NAMES = 0.85

_SHOWS_THE_CHANGE = (Kind.PROVES, Kind.NEEDS_NEW_NAME)


def with_successors(split: Split, findings: list[Finding]) -> list[Finding]:
    """The findings, with the inputs of one test function judged together, and a renamed test with its old form.

    Where a test fails in its old form and another takes its place, that is a changed expectation.
    """
    showing = {finding.case.family for finding in findings if finding.kind in _SHOWS_THE_CHANGE}
    dropped = {finding.case.family for finding in findings if finding.kind is Kind.DROPPED and finding.after.failed}
    successors = {family: family for family in dropped & showing}
    for old in sorted(dropped - showing):
        for new in sorted(showing - set(successors.values())):
            if _is_renamed(split, old, new):
                successors[old] = new
                break

    kept = []
    for finding in findings:
        family = finding.case.family
        if finding.kind is Kind.DROPPED and family in successors:
            kept.append(replace(finding, kind=Kind.CHANGED_EXPECTATION))
        elif finding.kind in _SHOWS_THE_CHANGE and family in successors.values():
            kept.append(replace(finding, kind=Kind.SUCCESSOR))
        elif finding.kind is not Kind.PASSES_ANYWAY or family not in showing:
            kept.append(finding)
    return kept


def _is_renamed(split: Split, old: Case, new: Case) -> bool:
    """Whether a new test is mostly an old one that its file has no more."""
    if old.file != new.file or split.body(old, split.result) or split.body(new, split.base):
        return False
    before = _inner_lines(split.body(old, split.base))
    kept = before & _inner_lines(split.body(new, split.result))
    if len(kept) < max(MIN_KEPT_LINES, MIN_KEPT_SHARE * len(before)):
        return False
    likeness = SequenceMatcher(None, _title(old), _title(new)).ratio()
    return likeness >= MIN_LIKENESS_OF_NAMES or _follows_the_source(split, old, new)


def _follows_the_source(split: Split, old: Case, new: Case) -> bool:
    """Whether a test is named after a name that it uses, and the change replaces that in the source and in the test."""
    old_words = set(re.findall(r"\w+", split.body(old, split.base)))
    new_words = set(re.findall(r"\w+", split.body(new, split.result)))
    old_title, new_title = _letters(_title(old)), _letters(_title(new))
    for gone, come in product(old_words - new_words, new_words - old_words):
        fits = _letters(gone) in old_title and old_title.replace(_letters(gone), _letters(come)) == new_title
        if fits and _sides_with(split, gone) == [split.base] and _sides_with(split, come) == [split.result]:
            return True
    return False


def _sides_with(split: Split, name: str) -> list[Files]:
    """The sides whose source has a name in its code."""
    return [side for side in (split.base, split.result) if split.has_in_source(name, side)]


def _title(case: Case) -> str:
    return "".join(case.names[-1:])


def _letters(name: str) -> str:
    """A name without its style, as `max_depth` is tested by `TestMaxDepth`."""
    return name.replace("_", "").lower()


def _inner_lines(body: str) -> set[str]:
    """The lines below a test's name, without those that only close a bracket."""
    lines = {"".join(line.split()) for line in body.split("\n")[1:]}
    return {line for line in lines if line.strip("()[]{};,")}
