"""Checking a change: two trees and some commands go in, and evidence comes out."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from git_bob.checks import build_settings, hunks, inspection, reruns, rivals
from git_bob.checks.cautions import cautions
from git_bob.checks.comparison import Comparison
from git_bob.checks.evidence import Check, Evidence, Finding
from git_bob.checks.failures import Failures
from git_bob.checks.reproduction import reproduce
from git_bob.checks.results import COMMAND, Case, Run, Status
from git_bob.checks.rules import Kind
from git_bob.checks.runs import Order, Runs, Sandbox
from git_bob.checks.source.code import language_of
from git_bob.checks.source.commands import scripts_in, spelled_out
from git_bob.checks.source.roles import Roles, looks_like_a_test
from git_bob.checks.source.split import Split
from git_bob.checks.source.steps import Parts
from git_bob.checks.successors import with_successors
from git_bob.checks.suite import Suite, part_of
from git_bob.core.review import Reproduction
from git_bob.git.store import Store

# Hunks are tried until the evidence has taken this long, or this share of the suite's time if that is more.
MIN_SECONDS = 20
SUITE_SHARE = 1.25

NO_CHECKS = "No tests were found. Name a command as `checks` in `.git-bob.yml`."


class Checker:
    """Runs commands on fresh exports of git trees, each for at most `timeout` seconds, and compares their tests."""

    def __init__(self, store: Store, sandbox: Sandbox, timeout: float) -> None:
        self.store = store
        self.sandbox = sandbox
        self.runs = Runs(store, sandbox, timeout)

    def close(self) -> None:
        """End what still runs."""
        self.runs.close()

    def start_on(self, base: str, commands: Sequence[str]) -> None:
        """Begin the runs on the base, before the result exists."""
        tree = self.store.tree_of(base)
        self.runs.start(*(Order(command, tree) for command in commands))

    def unchecked(self, base: str, result: str, reason: str) -> Evidence:
        """What can be said of a change without running anything."""
        return Evidence(reason=reason, cautions=cautions(self._split(base, result, []), compared=set()))

    def check(
        self,
        base: str,
        result: str,
        commands: Sequence[str],
        verify: str = "",
        with_old_versions: Callable[[Order], Run] | None = None,
    ) -> Evidence:
        """The evidence for a change between two trees or commits. `verify` is a further command, the author's own.

        Both sides have the result's packages, which the old source may not bear. So what fails on that source runs
        `with_old_versions` too, if the change moves any.
        """
        if with_old_versions:
            self.runs.elsewhere = {self.store.tree_of(base): with_old_versions}
        try:
            return self._check(base, result, commands, verify)
        finally:
            self.runs.elsewhere = {}

    def _check(self, base: str, result: str, commands: Sequence[str], verify: str) -> Evidence:
        began = time.monotonic()
        own = verify if verify not in commands else ""
        suites = self._suites(base, result, [*commands, own] if own else commands)
        if not suites:
            return self.unchecked(base, result, NO_CHECKS)
        split = self._split(base, result, suites, own)
        if self.runs.elsewhere and split.new_tests_on_base != split.result.tree:
            self.runs.elsewhere[split.new_tests_on_base] = self.runs.elsewhere[split.base.tree]

        checks: list[Check] = []
        showing = []
        for suite in suites:
            part = None
            if suite.before.timed_out and suite.after.timed_out:
                part = part_of(self.runs, split, suite)
            known = _settled(checks, suite) if suite.command == own else set()
            findings = self._findings(split, part or suite, known)
            partial = part.after if part else None
            is_verify = suite.command == verify
            checks.append(Check(suite.command, suite.before, suite.after, tuple(findings), is_verify, partial=partial))
            showing.append((part or suite, findings))

        compared = {result.case.file for suite in suites for result in suite.before.tests if result.passed}
        languages = frozenset(language_of(change.path) for change in split.effective) - {""}
        evidence = Evidence(tuple(checks), cautions=cautions(split, compared), languages=languages)
        if evidence.of(Kind.BROKEN, Kind.NEW_FAILING):
            return evidence
        deadline = began + max(MIN_SECONDS, SUITE_SHARE * sum(suite.after.seconds for suite in suites))
        return replace(evidence, hunks=hunks.untested(self.runs, split, _proving(showing), deadline))

    def split(self, base: str, result: str, evidence: Evidence) -> Split:
        """The tests and the source of a change that has been checked."""
        suites = []
        verify = ""
        for check in evidence.checks:
            if check.before:
                suites.append(Suite(check.command, check.before, check.after, self.runs.timeout))
            if check.verify:
                verify = check.command
        return self._split(base, result, suites, verify)

    def reproduce(self, base: str, head: str, command: str) -> Reproduction:
        """Whether a command shows a fault that `head` has, and `base` has not."""
        return reproduce(self.runs, self._split(base, head, []), command)

    def failing_under(self, source: str, reference: str, commands: Sequence[str]) -> list[str]:
        """The tests that pass on `reference`, and do not pass when they are laid over another tree."""
        suites = self._suites(source, reference, commands)
        tree = self._split(source, reference, suites).new_tests_on_base
        failing = []
        for suite in suites:
            cases = suite.after.having(Status.PASSED)
            if not cases and suite.after.own.passed:
                cases = [COMMAND]
            for case in rivals.never_passing(self.runs.get, suite.order(tree), cases):
                failing.append(suite.command if case == COMMAND else str(case))
        return failing

    def run(self, source: str, command: str) -> Run:
        """What a command shows on a tree or commit."""
        return self.runs.get(Order(command, self.store.tree_of(source)))

    def passes(self, source: str, command: str) -> bool:
        """Whether a command passes on a tree or commit, and ran a test if it reports any."""
        run = self.run(source, command)
        if not run.own.passed or run.has_failures:
            return False
        return not run.results or any(test.passed for test in run.tests)

    def _suites(self, base: str, result: str, commands: Sequence[str]) -> list[Suite]:
        trees = [self.store.tree_of(base), self.store.tree_of(result)]
        runs = self.runs.get_all([Order(command, tree) for command in commands for tree in trees])
        suites = []
        for command, before, after in zip(commands, runs[0::2], runs[1::2], strict=True):
            if before.results and not after.results and after.own.passed:
                after = replace(
                    after, problem="it exited with 0, but the results that it leaves on the base are missing"
                )
            suites.append(Suite(command, before, after, self.runs.timeout))
        return suites

    def _split(self, base: str, result: str, suites: list[Suite], verify: str = "") -> Split:
        old, new = (self.runs.files(self.store.tree_of(source)) for source in (base, result))
        scripts: set[str] = set()
        for suite in suites:
            started = scripts_in(suite.command, old) | scripts_in(suite.command, new)
            if not suite.after.results:
                started |= Parts(suite.command, old).programs() | Parts(suite.command, new).programs()
            if suite.command == verify:
                # The author may start the very script that the change mends.
                started = {path for path in started if path not in old.paths or looks_like_a_test(path)}
            scripts |= started
        results = [result for suite in suites for run in (suite.before, suite.after) for result in run.results.values()]
        guess = not suites or not all(_names_its_files(suite) for suite in suites)
        changes = [change for change in self.store.changes(old.tree, new.tree) if not self.sandbox.hides(change.path)]
        roles = Roles(results, scripts, guess, [old, new])
        if any("doctest" in spelled_out(suite.command, new) for suite in suites):
            roles.with_doctests |= {change.path for change in changes}
        return Split(old, new, changes, roles, {result.case for result in results})

    def _findings(self, split: Split, suite: Suite, known: set[Case]) -> list[Finding]:
        findings = Comparison(self.runs, split, suite, known).findings()
        tripwires = inspection.start(self.runs, split, suite, findings)
        failures = Failures(split)
        understood = []
        for finding in reruns.confirmed(self.runs, suite, findings):
            explained = failures.understood(finding) if finding.kind is Kind.PROVES else finding
            explained = build_settings.discounted(self.runs, split, suite, explained)
            understood.append(inspection.inspected(self.runs, split, tripwires, explained))
        return with_successors(split, understood)


def _names_its_files(suite: Suite) -> bool:
    return any(result.case.file for result in suite.after.results.values())


def _settled(checks: list[Check], suite: Suite) -> set[Case]:
    """The tests of a suite that ended in the same way in an earlier one."""
    earlier = {(test.case, test.status) for check in checks for test in check.tests}
    return {test.case for test in suite.after.tests if (test.case, test.status) in earlier} - {COMMAND}


def _proving(findings: list[tuple[Suite, list[Finding]]]) -> list[tuple[Suite, list[Finding]]]:
    """For each suite that has some, the tests that show the change at work."""
    showing = []
    for suite, found in findings:
        own = [finding for finding in found if finding.kind in (Kind.PROVES, Kind.NEEDS_NEW_NAME)]
        if own:
            showing.append((suite, own))
    has_proof = any(finding.kind is Kind.PROVES for _, own in showing for finding in own)
    return showing if has_proof else []
