"""Why a test failed on the base: for a fault in the source, or for want of a name that the change adds."""

import re
from dataclasses import replace
from functools import cached_property

from git_bob.checks.evidence import Finding
from git_bob.checks.results import COMMAND, Case, Result
from git_bob.checks.rules import Kind
from git_bob.checks.source import new_names
from git_bob.checks.source.bodies import Span
from git_bob.checks.source.code import skeleton
from git_bob.checks.source.split import Split

# What a shell says of a program that it could not start.
_NOT_STARTED = re.compile(r"(?m)(?:command )?not found$|: Permission denied$")
_BUILT_IN_ATTRIBUTES = {name for kind in (str, list, dict, set) for name in dir(kind)}


class Failures:
    """Looks into the failures on the base that would prove a change."""

    def __init__(self, split: Split) -> None:
        self.split = split
        self._known_to_the_base: dict[str, bool] = {}

    def understood(self, finding: Finding) -> Finding:
        """A finding that claims a proof, with the kind that its failure earns."""
        case = finding.case
        failure = finding.before
        touched = self.split.touched(case)
        name = self.missing_name(case, finding.command, failure)
        if name:
            return replace(finding, kind=Kind.NEEDS_NEW_NAME, note=name)
        if new_names.is_compile_error(failure.message) and (failure.case != case or self._may_compile(case)):
            return replace(finding, kind=Kind.NEEDS_NEW_NAME if touched else Kind.NOT_COMPARED)
        if not self._ran(case, failure):
            return replace(finding, kind=Kind.NEW_PASSING if self.split.rewritten(case) else Kind.NOT_COMPARED)
        return finding

    def missing_name(self, case: Case, command: str, failure: Result) -> str:
        """The name for want of which a test failed on the base, if that was the cause."""
        file, code = self.split.code_of(case, command)
        name = self.name_reported(case, command, failure)
        if name and self._new.has(name):
            return name
        if failure.case != case:
            return ""
        reached = self._reached(case, failure) or code
        words = set(re.findall(r"\w+", reached))
        mentioned = (self._new.definitions | self._new.keys) & words
        unheard_of = {name for name in mentioned if not self._is_known_to_the_base(name)}
        return new_names.new_name_used(file, reached, self._new, unheard_of) or self._only_new_name

    @cached_property
    def _only_new_name(self) -> str:
        """One of the new names, if the change only adds some that the old source never uses. That mends nothing."""
        names: set[str] = set()
        for change in self.split.effective:
            old, new = self.split.overlay.text(change.path), self.split.result.text(change.path)
            added = None if change.added else new_names.added_alone(change.path, old, new)
            if added is None:
                return ""
            names |= added
        if any(name.startswith("__") or self._is_known_to_the_base(name) for name in names):
            return ""
        return min(names, default="")

    def name_reported(self, case: Case, command: str, failure: Result) -> str:
        """The name that a failure itself says is missing, if it was the test that asked for it."""
        _, code = self.split.code_of(case, command)
        return new_names.name_reported_missing(failure.message, code, self._arose_in_source(case, failure), self._new)

    def _may_compile(self, case: Case) -> bool:
        """Whether a compiler's words in a test's own failure can be about that test."""
        return case == COMMAND or case.runner in ("cargo doctest", "ctest", "junit") or not case.names

    def _ran(self, case: Case, failure: Result) -> bool:
        """Whether the project's code ran and failed, as opposed to a runner that did not get to the test."""
        if case == COMMAND:
            return not _NOT_STARTED.search(failure.message[-300:])
        if failure.case == case:
            return True
        return failure.case != COMMAND and self._arose_in_source(case, failure)

    def _arose_in_source(self, case: Case, failure: Result) -> bool:
        own = self.split.file_of(case)
        for path, _ in new_names.frames(failure.message):
            if path != own and path in self.split.base.paths and not self.split.roles.is_test(path):
                return True
        return False

    def _reached(self, case: Case, failure: Result) -> str:
        """A test's code up to the end of the statement at which it failed, with its helpers, if that is known."""
        split = self.split
        file = split.file_of(case)
        span = split.span(case, split.result)
        # An embedded test stands on other lines of the old source.
        if not span or not split.roles.is_test(file):
            return ""
        places = new_names.frames(failure.message)
        lines = [line for path, line in places if f"/{file}".endswith(f"/{path}") and span.first <= line <= span.last]
        # Go's tests go on after a failure, so it is the first that counts there.
        if not lines:
            return ""
        last = lines[0] if case.runner == "go" else max(lines)
        bare = skeleton(file, split.result.text(file))
        while last < span.last and _is_open(Span(min(lines[0], last), last).of(bare)):
            last += 1
        return split.with_helpers(file, Span(span.first, last))

    @cached_property
    def _new(self) -> new_names.NewNames:
        found = new_names.NewNames()
        for change in self.split.effective:
            if not change.deleted:
                old = None if change.added else self.split.overlay.text(change.path)
                found.add(change.path, old, self.split.result.text(change.path))
        return found

    def _is_known_to_the_base(self, name: str) -> bool:
        if name not in self._known_to_the_base:
            found = self.split.has_in_source(name, self.split.base)
            self._known_to_the_base[name] = found or name in _BUILT_IN_ATTRIBUTES
        return self._known_to_the_base[name]


def _is_open(statement: str) -> bool:
    return sum(map(statement.count, "([")) > sum(map(statement.count, ")]"))
