"""Trying the new tests of one change on another change to the same base."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from git_bob.checks.evidence import Evidence, Finding
from git_bob.checks.results import Case, Result, Run
from git_bob.checks.rules import Kind
from git_bob.checks.runs import Order


@dataclass(frozen=True)
class Miss:
    """A test that passes with its own change, and its `result` with another."""

    finding: Finding
    result: Result

    @property
    def is_guard(self) -> bool:
        """Whether the test passes on the base too."""
        return self.finding.kind is Kind.PASSES_ANYWAY

    @property
    def is_about_behaviour(self) -> bool:
        """Whether the test ran and failed, and not for a name that only its own change has."""
        if not self.result.failed or self.result.case != self.finding.case:
            return False
        lacks_name = self.finding.kind is Kind.NEEDS_NEW_NAME and self.finding.note in self.result.message
        return not lacks_name


def demands(evidence: Evidence) -> list[Finding]:
    """The tests that say what a change is for: they fail on the base, and pass with it."""
    rewritten = [finding for finding in evidence.of(Kind.CHANGED_EXPECTATION) if not finding.after.group]
    return evidence.of(Kind.PROVES, Kind.NEEDS_NEW_NAME) + rewritten


def guards(evidence: Evidence) -> list[Finding]:
    """The new tests that say what must stay: they pass on the base, and with their change."""
    return evidence.of(Kind.PASSES_ANYWAY)


def misses(run: Callable[[Order], Run], tree: str, tests: Sequence[Finding]) -> list[Miss]:
    """Run some tests on a tree, and give those that do not pass."""
    found = []
    for command in dict.fromkeys(test.command for test in tests):
        own = [test for test in tests if test.command == command]
        cases = [test.case for test in own]
        results = never_passing(run, Order(command, tree).only(cases), cases)
        found += [Miss(test, results[test.case]) for test in own if test.case in results]
    return found


def never_passing(run: Callable[[Order], Run], order: Order, cases: Sequence[Case]) -> dict[Case, Result]:
    """The last result of each case that passes in neither of two runs. It gets the second as it may be flaky."""
    if not cases:
        return {}
    failures = _not_passing(run(order), cases)
    if not failures:
        return {}
    # The whole order runs again, because a test may fail only after another.
    return _not_passing(run(replace(order, attempt=1)), list(failures))


def _not_passing(run: Run, cases: Sequence[Case]) -> dict[Case, Result]:
    return {case: run.result_of(case) for case in cases if not run.result_of(case).passed}
