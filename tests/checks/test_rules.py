"""The rules, without a process: from statuses to kinds, and from kinds to the verdict."""

import pytest

from git_bob.checks.evidence import Check, Evidence, Finding
from git_bob.checks.results import COMMAND, NO_TESTS, Case, Result, Run, Status
from git_bob.checks.rules import Kind, Sides, kind_of
from git_bob.checks.verdict import Verdict, judge
from git_bob.publish.lead import lead, verdict_in

PASSED, FAILED, SKIPPED, LOST, ABSENT = Status


@pytest.mark.parametrize(
    ("base", "result", "overlay", "old_tests", "rewritten", "kind"),
    [
        (PASSED, PASSED, None, None, False, None),
        (FAILED, PASSED, FAILED, None, False, Kind.PROVES),
        (ABSENT, PASSED, FAILED, None, True, Kind.PROVES),
        (ABSENT, PASSED, LOST, None, True, Kind.PROVES),
        (PASSED, PASSED, FAILED, PASSED, True, Kind.PROVES),
        (ABSENT, PASSED, PASSED, None, True, Kind.PASSES_ANYWAY),
        (FAILED, PASSED, PASSED, FAILED, True, Kind.PASSES_ANYWAY),
        (ABSENT, PASSED, SKIPPED, None, True, Kind.NEW_PASSING),
        (SKIPPED, PASSED, SKIPPED, None, False, None),
        (LOST, PASSED, ABSENT, None, False, Kind.NOT_COMPARED),
        (PASSED, PASSED, FAILED, FAILED, True, Kind.CHANGED_EXPECTATION),
        (FAILED, PASSED, FAILED, FAILED, True, Kind.PROVES),
        (PASSED, PASSED, PASSED, FAILED, True, Kind.DROPPED),
        (PASSED, ABSENT, None, FAILED, True, Kind.DROPPED),
        (PASSED, SKIPPED, None, FAILED, True, Kind.DROPPED),
        (PASSED, SKIPPED, None, SKIPPED, False, Kind.DROPPED),
        (PASSED, ABSENT, None, PASSED, True, Kind.REMOVED),
        (FAILED, SKIPPED, None, None, True, Kind.REMOVED),
        (PASSED, FAILED, None, None, False, Kind.BROKEN),
        (PASSED, LOST, None, None, False, Kind.BROKEN),
        (LOST, FAILED, PASSED, None, False, Kind.BROKEN),
        (ABSENT, FAILED, None, None, True, Kind.NEW_FAILING),
        (FAILED, FAILED, None, None, True, Kind.NEW_FAILING),
        (SKIPPED, FAILED, None, None, False, Kind.NEW_FAILING),
        (FAILED, FAILED, None, None, False, Kind.ALREADY_FAILING),
        (ABSENT, SKIPPED, None, None, True, Kind.NOT_RUN),
        (SKIPPED, SKIPPED, None, None, False, None),
    ],
)
def test_what_one_test_says(base, result, overlay, old_tests, rewritten, kind):
    assert kind_of(Sides(base, result, overlay, old_tests, rewritten)) is kind


def run(*statuses, code=0, **more):
    cases = [Case("test_a.py", (f"test_{number}",), file="test_a.py") for number in range(len(statuses))]
    return Run(code, results={case: Result(case, status) for case, status in zip(cases, statuses, strict=True)}, **more)


def check(*kinds, after=None, **more):
    findings = []
    for kind in kinds:
        case = Case("test_b.py", (kind.name.lower(),))
        findings.append(Finding(kind, case, "pytest", Result(case, FAILED), Result(case, FAILED)))
    return Check("pytest", run(PASSED), after or run(PASSED), tuple(findings), **more)


def passing(kind):
    case = Case("test_b.py", (kind.name.lower(),))
    return Run(0, results={case: Result(case, PASSED)})


TIMED_OUT = run(PASSED, LOST, code=None, problem="it was stopped at its time limit")


@pytest.mark.parametrize(
    ("checks", "verdict"),
    [
        ([check()], Verdict.PASSES),
        ([check(Kind.PROVES)], Verdict.PROVEN),
        ([check(Kind.PROVES, Kind.ALREADY_FAILING, Kind.FLAKY, Kind.REMOVED, Kind.NOT_RUN)], Verdict.PROVEN),
        ([check(Kind.PROVES, Kind.CHANGED_EXPECTATION)], Verdict.PROVEN),
        ([check(Kind.PROVES, Kind.DROPPED)], Verdict.PASSES),
        ([check(Kind.PROVES), check(Kind.BROKEN)], Verdict.FAILS),
        ([check(Kind.PROVES, Kind.NEW_FAILING)], Verdict.FAILS),
        ([check(Kind.NEEDS_NEW_NAME)], Verdict.TESTED),
        ([check(Kind.NEEDS_NEW_NAME, Kind.DROPPED)], Verdict.PASSES),
        ([check(Kind.CHANGED_EXPECTATION, after=passing(Kind.CHANGED_EXPECTATION))], Verdict.TESTED),
        ([check(Kind.CHANGED_EXPECTATION)], Verdict.PASSES),
        ([check(Kind.CHANGED_EXPECTATION, Kind.SUCCESSOR)], Verdict.TESTED),
        ([check(Kind.SUCCESSOR, Kind.DROPPED)], Verdict.PASSES),
        ([check(Kind.INSPECTS_TEXT, Kind.PASSES_ANYWAY, Kind.FLAKY)], Verdict.PASSES),
        ([check(Kind.NOT_RUN)], Verdict.UNVERIFIED),
        ([check(Kind.ALREADY_FAILING, after=run(FAILED, code=1))], Verdict.FAILS),
        ([check(), check(after=run(FAILED, code=1))], Verdict.PASSES),
        ([check(), check(after=run(FAILED, code=1), verify=True)], Verdict.FAILS),
        ([check(), check(after=run(code=1), verify=True)], Verdict.FAILS),
        ([check(after=run(SKIPPED))], Verdict.UNVERIFIED),
        ([check(after=run(code=5, obstacle=NO_TESTS))], Verdict.UNVERIFIED),
        ([check(after=run(code=127, obstacle="`go` is not installed"))], Verdict.UNVERIFIED),
        ([check(), check(after=TIMED_OUT)], Verdict.UNVERIFIED),
        ([check(), check(after=run(problem="the results file is broken"))], Verdict.UNVERIFIED),
        ([check(), check(after=run(code=2))], Verdict.PASSES),
        ([check(after=run(code=2))], Verdict.UNVERIFIED),
        ([], Verdict.UNVERIFIED),
    ],
)
def test_the_verdict_and_that_its_lead_is_read_back(checks, verdict):
    evidence = Evidence(tuple(checks))
    assert (judge(evidence), verdict_in(lead(evidence))) == (verdict, verdict)


@pytest.mark.parametrize(("language", "verdict"), [("python", Verdict.PASSES), ("go", Verdict.UNVERIFIED)])
def test_a_check_that_cannot_start_counts_where_no_other_tests_the_changed_language(language, verdict):
    checks = (check(), check(after=run(code=127, obstacle="`go` is not installed")))
    assert judge(Evidence(checks, languages=frozenset([language]))) is verdict


@pytest.mark.parametrize(
    ("ran", "status"),
    [
        (run(), PASSED),
        (run(code=1), FAILED),
        (run(PASSED, code=1), FAILED),
        (run(FAILED, code=1), ABSENT),
        (run(problem="it left no results"), LOST),
        (run(code=5, obstacle=NO_TESTS), SKIPPED),
    ],
)
def test_what_an_exit_code_says_beside_the_tests(ran, status):
    assert ran.result_of(COMMAND).status is status


def test_what_passes_in_either_of_two_environments_has_passed():
    def run(code, **statuses):
        results = [Result(Case("a.py", (name,)), status) for name, status in statuses.items()]
        return Run(code, results={result.case: result for result in results})

    merged = run(1, old=Status.FAILED, new=Status.PASSED).with_passes_of(run(0, old=Status.PASSED, new=Status.SKIPPED))
    assert [case.names for case in merged.having(Status.PASSED)] == [("old",), ("new",)]
    assert merged.own.passed
