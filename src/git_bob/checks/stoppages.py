"""Telling the tests that fail from those that only did not run, because a linter, a build or an import failed first.

This changes what is said of a test, and never the verdict.
"""

from dataclasses import dataclass

from git_bob.checks.evidence import NOT_REACHED, Check, Evidence, Finding
from git_bob.checks.results import COMMAND, Case, Result, Status
from git_bob.checks.rules import Kind

_FAILING = (Kind.BROKEN, Kind.NEW_FAILING)


@dataclass(frozen=True)
class Stoppage:
    """A new failure of a command, or of a file or group in it, and the tests of the base that it kept from running."""

    check: Check
    cause: Result
    unreached: list[Finding]

    @property
    def name(self) -> str:
        """The command, file or group that failed."""
        return self.check.command if self.cause.case == COMMAND else str(self.cause.case)

    @property
    def place(self) -> str:
        """Where it failed, in words."""
        holder = self.cause.case
        if any(holder == COMMAND or holder in test.case.groups() for test in self.check.tests):
            return "before some of its tests"
        return "before its tests"


def stoppages(evidence: Evidence) -> list[Stoppage]:
    """The failures that kept tests from running."""
    found: list[Stoppage] = []
    for check in evidence.checks:
        is_broken = any(finding.case == COMMAND and finding.kind in _FAILING for finding in check.findings)
        by_cause: dict[Case, Stoppage] = {}
        for finding in check.findings:
            if is_broken and finding.note == NOT_REACHED:
                cause = check.after.own
            elif _shares_a_failure(finding):
                cause = finding.after
            else:
                continue
            by_cause.setdefault(cause.case, Stoppage(check, cause, [])).unreached.append(finding)
        found += by_cause.values()
    return found


def apart_from_stoppages(evidence: Evidence, *kinds: Kind) -> list[Finding]:
    """The findings of some kinds, without those that a stoppage tells better."""
    told: set[tuple[str, Case]] = set()
    for stoppage in stoppages(evidence):
        cases = [stoppage.cause.case, *(finding.case for finding in stoppage.unreached)]
        told.update((stoppage.check.command, case) for case in cases)
    return [finding for finding in evidence.of(*kinds) if (finding.command, finding.case) not in told]


def _shares_a_failure(finding: Finding) -> bool:
    """Whether a test has only the failure of what holds it. One that is lost in a crash may have run."""
    after = finding.after
    return finding.kind in _FAILING and after.case != finding.case and after.status is Status.FAILED
