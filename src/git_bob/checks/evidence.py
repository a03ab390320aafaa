"""What the program observed about a change."""

import re
from dataclasses import dataclass, field

from git_bob.checks.results import COMMAND, Case, Result, Run, Status
from git_bob.checks.rules import Kind
from git_bob.core.documents import Comparison, Preview

# Notes of a finding.
IN_ORDER = "it ends so only in the suite's order"
STILL_RED = "it was rewritten, and its old form fails on both sides"
OTHER_BUILD = "the change to how it is built or run is enough to make it pass"
NOT_REACHED = "it is still there, and the command failed without getting to it"

# The first steps of a command, as long as they run no test.
_PREPARATIONS = re.compile(r"^(?:(?:cd \S+|(?:autoreconf|\./configure|meson setup)[^&;|]*|make -j\"[^\"]*\") && ?)+")


@dataclass(frozen=True)
class Finding:
    """What one test of a command says. `before` and `after` are the two results that tell it, and come from `trees`.

    `note` holds the name that the base lacks, or another remark for the reader.
    """

    kind: Kind
    case: Case
    command: str
    before: Result
    after: Result
    trees: tuple[str, str] = ("", "")
    note: str = ""

    @property
    def name(self) -> str:
        """The test's name, or the command where that has no single tests."""
        return self.command if self.case == COMMAND else str(self.case)


@dataclass(frozen=True)
class Check:
    """One command, on the base and on the result. `verify` marks the model's own.

    `partial` holds the results of the tests that were compared, where the whole suite was too slow on both sides.
    """

    command: str
    before: Run | None
    after: Run
    findings: tuple[Finding, ...] = ()
    verify: bool = False
    notebook: bool = False
    partial: Run | None = None

    @property
    def tests(self) -> list[Result]:
        """The single tests on the result."""
        return (self.partial or self.after).tests

    @property
    def stopped_early(self) -> bool:
        """Whether a failed test may have kept a later step of the command from running."""
        return self.after.own.status is Status.NOT_RUN and "&&" in _PREPARATIONS.sub("", self.command)


@dataclass(frozen=True)
class Hunks:
    """The places, as `path:line`, that no test of the change needs, and how many there was no time to try."""

    untested: tuple[str, ...] = ()
    untried: int = 0


@dataclass(frozen=True)
class Cautions:
    """Changes that can make checks pass without making the code right.

    The first three name old tests that did not run one by one, and are read from their text.
    """

    deleted: tuple[str, ...] = ()
    skipped: tuple[str, ...] = ()
    changed: tuple[str, ...] = ()
    settings: tuple[str, ...] = ()
    dependencies: tuple[str, ...] = ()


@dataclass(frozen=True)
class StaleNotebook:
    """A notebook with new code that did not run to its end. `before` is the run of its old form, if there was one."""

    path: str
    is_new: bool
    before: Run | None = None

    @property
    def history(self) -> str:
        """A sentence on whether it ran before the change."""
        if self.is_new:
            return "It is new."
        if self.before is None:
            return "Whether it ran before the change is not known."
        if self.before.obstacle:
            return "It could not be run before the change either."
        return "It ran before the change." if self.before.own.passed else "It failed before the change too."


@dataclass(frozen=True)
class Evidence:
    """All that is known of a change. `reason` says why nothing ran, and `languages` are those of the changed source."""

    checks: tuple[Check, ...] = ()
    reason: str = ""
    hunks: Hunks = field(default_factory=Hunks)
    cautions: Cautions = field(default_factory=Cautions)
    languages: frozenset[str] = frozenset()
    documents: tuple[Comparison, ...] = ()
    previews: tuple[Preview, ...] = ()
    stale_notebooks: tuple[StaleNotebook, ...] = ()

    @property
    def broken_documents(self) -> list[Comparison]:
        """The documents that the change leaves unfit to open."""
        return [document for document in self.documents if document.is_broken]

    def of(self, *kinds: Kind) -> list[Finding]:
        """The findings of some kinds."""
        return [finding for check in self.checks for finding in check.findings if finding.kind in kinds]
