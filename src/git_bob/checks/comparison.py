"""Comparing the tests of one command between the base and the result."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from functools import cached_property

from git_bob.checks import reruns
from git_bob.checks.evidence import NOT_REACHED, STILL_RED, Finding
from git_bob.checks.results import COMMAND, Case, Result, Status
from git_bob.checks.rules import Kind, Sides, kind_of
from git_bob.checks.runs import Runs
from git_bob.checks.source.split import Split
from git_bob.checks.suite import Suite


class Comparison:
    """Finds what each test of a suite says. It runs only those on further sides that the first two leave open.

    `known` are tests that another command has settled.
    """

    def __init__(self, runs: Runs, split: Split, suite: Suite, known: Collection[Case] = ()) -> None:
        self.runs = runs
        self.split = split
        self.suite = suite
        self.cases = [case for case in self._cases() if case not in known]
        self.result = {case: self._on_result(case) for case in self.cases}
        self.base = {case: self._on_base(case) for case in self.cases}
        self.overlay: dict[Case, Result] = {}
        self.old_tests: dict[Case, Result] = {}

    def findings(self) -> list[Finding]:
        """What the tests say at first sight. None has run again, and no failure has been looked into."""
        split = self.split
        on_overlay = [case for case in self.cases if self._needs_overlay(case)]
        in_old_form = [case for case in self.cases if self._may_be_silenced(case)]
        if on_overlay and split.new_tests_on_base not in (split.base.tree, split.result.tree):
            self.runs.start(self.suite.order(split.new_tests_on_base).only(on_overlay))
        self.old_tests = self._results_on(split.old_tests_on_result, in_old_form)
        reruns.anticipate(self.runs, self.suite, split.result.tree, self._likely_to_prove(on_overlay))
        self.overlay = self._results_on(split.new_tests_on_base, on_overlay)
        found = [self._finding(case) for case in self.cases if not self._says_nothing(case)]
        return _without_repeats([self._noted(finding) for finding in found if finding])

    def _noted(self, finding: Finding) -> Finding:
        """A finding, with a note if its test is not gone, but comes after a step of the command that fails."""
        case = finding.case
        if not (self.suite.after.own.failed and self.base[case].passed and self.result[case].status is Status.NOT_RUN):
            return finding
        is_still_there = not self.split.touched(case) or self.split.body(case, self.split.result)
        # An old form that fails by itself is silenced, whatever else fails.
        fails_itself = finding.after.failed and finding.after.case != COMMAND
        return replace(finding, note=NOT_REACHED) if is_still_there and not fails_itself else finding

    def _cases(self) -> list[Case]:
        """The tests of both sides, the groups that fail or are skipped now, and the command where it says more."""
        before, after = self.suite.before, self.suite.after
        cases = [result.case for result in after.results.values() if not (result.group and result.passed)]
        cases += [result.case for result in before.tests]
        if after.own.failed or not (after.results or before.results):
            cases.append(COMMAND)
        return list(dict.fromkeys(cases))

    def _on_result(self, case: Case) -> Result:
        found = self.suite.after.result_of(case)
        # node:test reports a file as one test that passed, if its process ends before the first real one.
        file = self.suite.after.results.get(Case(case.suite))
        ended_early = found.status is Status.NOT_RUN and file and file.passed and not file.group
        if ended_early and not self.split.touched(case):
            return Result(case, Status.LOST, "The file's process ended before this test.")
        return found

    def _on_base(self, case: Case) -> Result:
        found = self.suite.before.result_of(case)
        if found.status is Status.NOT_RUN and self.result[case].failed:
            return self._moved(case) or self._failed_under_another_name.get(case.family, found)
        return found

    def _moved(self, case: Case) -> Result | None:
        """The failure on the base of the same test in another file, which has it no longer."""
        split = self.split
        for test in self._failed_under_another_name.values():
            if test.case.names == case.names and test.case.suite != case.suite:
                body = split.body(case, split.result).split()
                return test if body and body == split.body(test.case, split.base).split() else None
        return None

    @cached_property
    def _failed_under_another_name(self) -> dict[Case, Result]:
        """The name of one input can hold a time or an address, and so be another in each run."""
        gone = (test for test in self.suite.before.tests if test.case not in self.suite.after.results)
        return {test.case.family: test for test in gone if test.failed}

    def _rewritten(self, case: Case) -> bool:
        if case == COMMAND:
            return self.split.rewrites_command(self.suite.command)
        if self.result[case].failed and self._moved(case):
            return False
        is_new = case not in self.suite.before.results and self.base[case].status is Status.NOT_RUN
        return self.split.rewritten(case) or (is_new and self.split.touched(case))

    def _holds_all_tests(self, case: Case) -> bool:
        """Whether a test is the suite's one program, which the change's tests must then be a part of."""
        return case.runner == "ctest" and len(self.suite.after.tests) == 1 and not self.split.file_of(case)

    def _needs_overlay(self, case: Case) -> bool:
        base, result = self.base[case], self.result[case]
        if result.failed:
            # The base may have failed as a whole, for want of a new test's file or of time.
            return case != COMMAND and base.case == COMMAND and result.case == case and not self._rewritten(case)
        return result.passed and (not base.passed or self.split.touched(case))

    def _likely_to_prove(self, cases: list[Case]) -> list[Case]:
        return [case for case in cases if self.result[case].passed and not self.base[case].passed]

    def _may_be_silenced(self, case: Case) -> bool:
        base, result = self.base[case], self.result[case]
        if base.group or result.failed:
            return False
        if not base.passed:
            return base.failed and base.case == case and result.passed and self.split.touched(case)
        return not result.passed or self.split.touched(case)

    def _results_on(self, tree: str, cases: list[Case]) -> dict[Case, Result]:
        if tree == self.split.result.tree:
            return {case: self.result[case] for case in cases}
        found = {}
        if tree == self.split.base.tree:
            # Where the base was cut off, a test that fails now has yet to run there.
            found = {case: self.base[case] for case in cases if self.result[case].passed}
        rest = [case for case in cases if case not in found]
        if rest:
            run = self.runs.get(self.suite.order(tree).only(rest))
            found |= {case: run.result_of(case) for case in rest}
        return found

    def _says_nothing(self, case: Case) -> bool:
        """Whether a test only seems to be gone or failing, or another finding tells it better."""
        base, result = self.base[case], self.result[case]
        if case == COMMAND:
            return bool(self.suite.after.obstacle) and not base.passed
        if result.group and result.case == case and result.status is Status.SKIPPED:
            return base.passed
        if result.failed and result.case != case:
            return not base.passed
        old_form = self.old_tests.get(case)
        gone = result.status is Status.NOT_RUN and (old_form is None or old_form.status is Status.NOT_RUN)
        return gone and not self.split.rewritten(case) and self._renamed[_parent(case)] >= 0

    @cached_property
    def _renamed(self) -> Counter[Case]:
        """For each group, the tests that came without being written, less those that went. Names can be generated."""
        before, after = self.suite.before, self.suite.after
        came = [test.case for test in after.tests if test.case not in before.results]
        went = [test.case for test in before.tests if test.case not in after.results]
        balance = Counter(_parent(case) for case in came if not self.split.rewritten(case))
        balance.subtract(_parent(case) for case in went)
        return balance

    def _finding(self, case: Case) -> Finding | None:
        base, result = self.base[case], self.result[case]
        overlay = self.overlay.get(case)
        old_form = self.old_tests.get(case)
        rewritten = self._rewritten(case)
        command = self.suite.command
        split = self.split

        if result.group and result.failed and base.failed and base.case == case:
            kind = Kind.NOT_RUN if rewritten else Kind.ALREADY_FAILING
            return Finding(kind, case, command, base, result)
        if result.passed and not rewritten and base.case == case:
            # That the file of an old test does not load on a mixed side says nothing of that test.
            if base.passed and old_form and old_form.failed and old_form.case != case:
                return Finding(Kind.CHANGED_EXPECTATION, old_form.case, command, base, replace(old_form, group=True))
            if overlay and overlay.case != case and (old_form or result).passed:
                if base.failed:
                    trees = (split.base.tree, split.old_tests_on_result)
                    return Finding(Kind.PROVES, case, command, base, result, trees)
                if not self._holds_all_tests(case):
                    return None

        found = kind_of(Sides(base.status, result.status, _status(overlay), _status(old_form), rewritten))
        if found is None:
            return None
        if old_form and found in (Kind.DROPPED, Kind.CHANGED_EXPECTATION):
            return Finding(found, case, command, base, old_form, (split.base.tree, split.old_tests_on_result))
        if found is Kind.NEW_FAILING:
            return Finding(found, case, command, base, result, (split.result.tree, split.result.tree))
        if overlay:
            note = STILL_RED if old_form and old_form.failed else ""
            return Finding(found, case, command, overlay, result, (split.new_tests_on_base, split.result.tree), note)
        return Finding(found, case, command, base, result, (split.base.tree, split.result.tree))


def _without_repeats(findings: list[Finding]) -> list[Finding]:
    """One finding for each test, and none for a group whose failure shows in its tests. Direct failures come first."""
    shown = {finding.after.case for finding in findings if finding.after.case != finding.case}
    if any(finding.after.status is Status.LOST and finding.case != COMMAND for finding in _failures(findings)):
        shown.add(COMMAND)
    kept: dict[Case, Finding] = {}
    for finding in findings:
        if finding.case not in shown or finding.kind not in (Kind.BROKEN, Kind.NEW_FAILING):
            kept.setdefault(finding.case, finding)
    return sorted(kept.values(), key=lambda finding: finding.after.case != finding.case)


def _failures(findings: list[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.kind in (Kind.BROKEN, Kind.NEW_FAILING)]


def _status(result: Result | None) -> Status | None:
    return result.status if result else None


def _parent(case: Case) -> Case:
    if case.family != case:
        return case.family
    return Case(case.suite, case.names[:-1])
