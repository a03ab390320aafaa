"""Running tests again whose results differ between two sides, before they decide anything."""

from dataclasses import replace

from git_bob.checks.evidence import IN_ORDER, Finding
from git_bob.checks.results import COMMAND, Case, Result, Run, Status
from git_bob.checks.rules import Kind
from git_bob.checks.runs import Order, Runs
from git_bob.checks.suite import Suite

QUICK_SECONDS = 10
QUICK_REPEATS = 3
# Tests that fail on both sides decide nothing, so they get little time to show that they are flaky.
MAX_SECONDS_OF_OLD_FAILURES = 1


def anticipate(runs: Runs, suite: Suite, tree: str, cases: list[Case]) -> None:
    """Begin the first repeat of tests that will probably need one, on a core that would else wait."""
    if cases and COMMAND not in cases and suite.after.seconds <= QUICK_SECONDS:
        runs.start(replace(suite.order(tree), attempt=1).only(cases))


def confirmed(runs: Runs, suite: Suite, findings: list[Finding]) -> list[Finding]:
    """The findings that hold when their tests run again, with the flaky ones named as such."""
    groups: dict[tuple[str, str], list[Finding]] = {}
    for finding in findings:
        if _decides(finding):
            groups.setdefault(finding.trees, []).append(finding)
    for trees, group in groups.items():
        runs.start(*_alone(suite, trees, group, attempt=1))

    again: dict[Case, Finding | None] = {}
    for trees, group in groups.items():
        again |= _repeat(runs, suite, trees, group)
    again |= _flaky_old_failures(runs, suite, findings)
    kept = [again.get(finding.case, finding) for finding in findings]
    return [finding for finding in kept if finding]


def _decides(finding: Finding) -> bool:
    """Whether a finding rests on a result that could be chance. A compiler's failure could not."""
    if finding.kind is Kind.PROVES:
        return finding.before.case != COMMAND or finding.case == COMMAND
    if finding.kind is Kind.NEW_FAILING:
        return finding.after.status is Status.FAILED and not finding.after.group
    if finding.kind in (Kind.DROPPED, Kind.CHANGED_EXPECTATION):
        return finding.after.failed and not finding.after.group
    return finding.kind is Kind.BROKEN


def _alone(suite: Suite, trees: tuple[str, str], findings: list[Finding], attempt: int) -> list[Order]:
    cases = [finding.case for finding in findings]
    return [replace(suite.order(tree), attempt=attempt).only(cases) for tree in trees]


def _repeat(runs: Runs, suite: Suite, trees: tuple[str, str], findings: list[Finding]) -> dict[Case, Finding | None]:
    orders = _alone(suite, trees, findings, attempt=1)
    is_quick_as_a_whole = max(suite.before.seconds, suite.after.seconds) <= QUICK_SECONDS
    # A test that hangs on one side takes all of its time in each run, however quick the suite is.
    may_hang = any(Status.LOST in (finding.before.status, finding.after.status) for finding in findings)
    if (is_quick_as_a_whole and not may_hang) or all(run.seconds <= QUICK_SECONDS for run in runs.get_all(orders)):
        for attempt in range(2, QUICK_REPEATS + 1):
            orders += _alone(suite, trees, findings, attempt)
    repeats = runs.get_all(orders)

    again: dict[Case, Finding | None] = {}
    for finding in findings:
        before = _outcomes(repeats[0::2], finding.case)
        after = _outcomes(repeats[1::2], finding.case)
        first_before = finding.after if trees[0] == trees[1] else finding.before
        if len(before) > 1 or len(after) > 1:
            again[finding.case] = replace(finding, kind=Kind.FLAKY)
        elif before != {_outcome(first_before)} or after != {_outcome(finding.after)}:
            again[finding.case] = _in_suite_order(runs, suite, finding, before != {_outcome(first_before)})
    return again


def _in_suite_order(runs: Runs, suite: Suite, finding: Finding, differs_before: bool) -> Finding | None:
    """A test that is steady alone, but ended otherwise among the others, may show that the change leaks state."""
    if finding.case == COMMAND:
        return replace(finding, kind=Kind.FLAKY)
    orders = [Order(suite.command, tree, attempt=attempt) for attempt in (0, 1) for tree in finding.trees]
    whole = runs.get_all(orders)
    if len(_outcomes(whole[0::2], finding.case)) > 1 or len(_outcomes(whole[1::2], finding.case)) > 1:
        return replace(finding, kind=Kind.FLAKY)
    if finding.kind is Kind.NEW_FAILING:
        return replace(finding, note=IN_ORDER)
    before, after = (run.result_of(finding.case) for run in whole[:2])
    if (_outcome(before), _outcome(after)) == (_outcome(finding.before), _outcome(finding.after)):
        return replace(finding, before=before, after=after, note=IN_ORDER)
    if differs_before:
        return replace(finding, kind=Kind.FLAKY)
    # It only fails without the tests that come before it.
    if finding.kind is Kind.PROVES:
        return replace(finding, kind=Kind.PASSES_ANYWAY)
    return None if after.passed else finding


def _flaky_old_failures(runs: Runs, suite: Suite, findings: list[Finding]) -> dict[Case, Finding]:
    old = [finding for finding in findings if finding.kind is Kind.ALREADY_FAILING]
    old = [finding for finding in old if finding.after.status is Status.FAILED and not finding.after.group]
    if not old or sum(finding.after.seconds for finding in old) > MAX_SECONDS_OF_OLD_FAILURES:
        return {}
    if suite.after.seconds > QUICK_SECONDS:
        return {}
    repeats = runs.get_all([_alone(suite, old[0].trees, old, attempt)[1] for attempt in range(1, QUICK_REPEATS + 1)])
    flaky = [finding for finding in old if len(_outcomes(repeats, finding.case)) > 1]
    return {finding.case: replace(finding, kind=Kind.FLAKY) for finding in flaky}


def _outcomes(runs: list[Run], case: Case) -> set[str]:
    return {_outcome(run.result_of(case)) for run in runs}


def _outcome(result: Result) -> str:
    if result.failed:
        return "failed"
    return "passed" if result.passed else "not run"
