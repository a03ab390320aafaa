"""From evidence to one of five verdicts."""

from enum import StrEnum

from git_bob.checks.evidence import Check, Evidence, Finding
from git_bob.checks.results import COMMAND, NO_TESTS
from git_bob.checks.rules import Kind
from git_bob.checks.source.code import language_of


class Verdict(StrEnum):
    """The verdicts, in the order in which they are tried."""

    FAILS = "fails"
    UNVERIFIED = "unverified"
    PROVEN = "proven"
    TESTED = "tested"
    PASSES = "passes"

    @property
    def blocks_a_merge(self) -> bool:
        """Whether the check on a commit fails. What was not verified must not let a merge through either."""
        return self in (Verdict.FAILS, Verdict.UNVERIFIED)


BEST_FIRST = (Verdict.PROVEN, Verdict.TESTED, Verdict.PASSES, Verdict.UNVERIFIED, Verdict.FAILS)


def judge(evidence: Evidence) -> Verdict:
    """The first verdict that applies."""
    if evidence.of(Kind.BROKEN, Kind.NEW_FAILING) or hopeless(evidence) or evidence.broken_documents:
        return Verdict.FAILS
    if evidence.reason or not any(_passed_something(check) for check in evidence.checks):
        return Verdict.UNVERIFIED
    if not evidence.of(Kind.DROPPED):
        if evidence.of(Kind.PROVES):
            return Verdict.PROVEN
        if new_tests(evidence):
            return Verdict.TESTED
    if gaps(evidence) or _skips_all_its_tests(evidence):
        return Verdict.UNVERIFIED
    return Verdict.PASSES


def new_tests(evidence: Evidence) -> list[Finding]:
    """The tests that show the change at work without proving a fix."""
    passing = {test.case for check in evidence.checks for test in check.tests if test.passed} | {COMMAND}
    # Not one whose old form only does not load, nor one that has given way to a successor.
    changed = [finding for finding in evidence.of(Kind.CHANGED_EXPECTATION) if not finding.after.group]
    changed = [finding for finding in changed if finding.case in passing]
    return evidence.of(Kind.NEEDS_NEW_NAME, Kind.NEW_PASSING, Kind.SUCCESSOR) + changed


def hopeless(evidence: Evidence) -> list[Check]:
    """The checks in which tests ran and none passed, if that goes for all checks or for the model's own."""
    found = [check for check in evidence.checks if _only_fails(check)]
    if any(_passed_something(check) for check in evidence.checks):
        return [check for check in found if check.verify]
    return found


def gaps(evidence: Evidence) -> list[Check]:
    """The checks that bear on the change, and could not say whether it breaks anything."""
    tested = {language_of(test.case.file) for check in evidence.checks for test in check.tests if test.passed}
    found = []
    for check in evidence.checks:
        after = check.after
        said_nothing = after.obstacle not in ("", NO_TESTS) or (after.own.failed and not check.tests)
        # Another check may test all that has changed, as beside a linter that was failing already.
        covered = any(tested) and evidence.languages <= tested and not check.notebook
        if after.problem or check.stopped_early or (said_nothing and not covered and not _is_flaky(check)):
            found.append(check)
    return found


def _passed_something(check: Check) -> bool:
    if check.after.results or check.partial:
        return any(test.passed for test in check.tests) or _is_flaky(check)
    return check.after.own.passed or _is_flaky(check)


def _only_fails(check: Check) -> bool:
    if _passed_something(check) or check.after.obstacle:
        return False
    if check.verify and check.after.own.failed:
        return True
    failures = [result for result in check.after.results.values() if result.failed]
    if check.verify:
        return bool(failures)
    # A file that does not load has run no test, and one that was cut off has not failed.
    return not check.after.problem and any(not result.group for result in failures)


def _is_flaky(check: Check) -> bool:
    return any(finding.kind is Kind.FLAKY for finding in check.findings)


def _skips_all_its_tests(evidence: Evidence) -> bool:
    others = evidence.of(Kind.PROVES, Kind.NEEDS_NEW_NAME, Kind.NEW_PASSING, Kind.PASSES_ANYWAY)
    return bool(evidence.of(Kind.NOT_RUN)) and all(finding.case == COMMAND for finding in others)
