"""What one run of a command showed, test by test."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import cached_property
from pathlib import PurePosixPath


class Status(Enum):
    """How a test ended."""

    PASSED = "passed"
    FAILED = "failed"
    # Also a test that is expected to fail.
    SKIPPED = "skipped"
    # A crash or a timeout ended it.
    LOST = "lost"
    NOT_RUN = "not run"


@dataclass(frozen=True, order=True)
class Case:
    """A test, or a group of tests. It is the same on both sides of a change.

    `suite` is what the runner loads in one piece, such as a file or a Go package. `names` lead from there to the test,
    and are empty for the suite itself. `copy` tells apart tests of the same name.
    """

    suite: str
    names: tuple[str, ...] = ()
    copy: int = 1
    file: str = field(default="", compare=False)
    runner: str = field(default="", compare=False)

    def __str__(self) -> str:
        parts = [self.file or self.suite, *self.names]
        name = "::".join(part for part in parts if part)
        return name if self.copy == 1 else f"{name} ({self.copy})"

    def groups(self) -> Iterator["Case"]:
        """What holds this test, from the inside out. A folder can fail to load, as a file can."""
        for length in reversed(range(len(self.names))):
            yield replace(self, names=self.names[:length], copy=1)
        if self.runner == "pytest":
            for folder in PurePosixPath(self.suite).parents:
                yield Case(str(folder))

    @property
    def family(self) -> "Case":
        """The function that this test is one input of, or else the test itself."""
        if self.runner == "go":
            return replace(self, names=self.names[:1])
        if self.runner == "pytest" and self.names:
            return replace(self, names=(*self.names[:-1], self.names[-1].partition("[")[0]))
        return self


# Stands for a command as a whole: the only "test" of one that reports no others.
COMMAND = Case("")


@dataclass(frozen=True)
class Result:
    """How one test ended. A `group` only holds other tests, and its status is that of its own code."""

    case: Case
    status: Status
    message: str = ""
    seconds: float = 0
    group: bool = False

    @property
    def passed(self) -> bool:
        """Whether it ran and passed."""
        return self.status is Status.PASSED

    @property
    def failed(self) -> bool:
        """Whether it failed, crashed or hung."""
        return self.status in (Status.FAILED, Status.LOST)


@dataclass(frozen=True)
class Run:
    """One run of a command. `code` is None if its time ran out.

    `problem` says why results are missing, and `obstacle` why it tested nothing at all. `went_on` says that the command
    went on after failed tests, as if they had passed.
    """

    code: int | None
    output: str = ""
    seconds: float = 0
    results: dict[Case, Result] = field(default_factory=dict)
    problem: str = ""
    obstacle: str = ""
    went_on: bool = False

    @property
    def timed_out(self) -> bool:
        """Whether it was ended at its time limit."""
        return self.code is None

    @cached_property
    def tests(self) -> list[Result]:
        """The results of single tests, without groups and without suites that did not load."""
        return [result for result in self.results.values() if not result.group]

    def having(self, *statuses: Status) -> list[Case]:
        """The tests that ended in one of these ways."""
        return [result.case for result in self.tests if result.status in statuses]

    @cached_property
    def own(self) -> Result:
        """How the command ended, apart from its tests. If it stopped at a failed one, its exit code says no more."""
        if self.problem:
            status = Status.LOST
        elif self.obstacle == NO_TESTS:
            status = Status.SKIPPED
        elif self.code == 0:
            status = Status.PASSED
        elif not self.went_on and any(result.failed for result in self.results.values()):
            status = Status.NOT_RUN
        else:
            status = Status.FAILED
        return Result(COMMAND, status, self.output, self.seconds)

    @property
    def has_failures(self) -> bool:
        """Whether the command or anything in it failed."""
        return self.own.failed or any(result.failed for result in self.results.values())

    def with_passes_of(self, other: "Run") -> "Run":
        """This run, in which each test has passed that did so in another run of the same order."""
        passed_there = other._passes()
        is_clean_there = other.own.passed and not other.has_failures
        ran_only_there = bool(passed_there) and not self.results
        if is_clean_there or ran_only_there:
            return replace(other, results=other.results | self._passes())

        # A file that did not load here gives way to its tests there.
        loaded = {group for case in passed_there for group in case.groups()}
        from_there = {test.case: test for test in other.tests if not loaded.isdisjoint(test.case.groups())}
        from_here = {case: result for case, result in self.results.items() if not (result.failed and case in loaded)}
        return replace(self, results=from_there | from_here | passed_there)

    def _passes(self) -> dict[Case, Result]:
        return {case: result for case, result in self.results.items() if result.passed}

    def result_of(self, case: Case) -> Result:
        """A test's result. One that never ran because of what holds it gets the result of that."""
        if case == COMMAND:
            return self.own
        found = self.results.get(case)
        if found and found.status is not Status.NOT_RUN:
            return found
        if case in self._groups:
            return Result(case, Status.PASSED, group=True)
        for group in case.groups():
            holder = self.results.get(group)
            if holder and (holder.failed or holder.status is Status.SKIPPED):
                return holder
        if self.problem or (self.own.failed and not self.results):
            return self.own
        return Result(case, Status.NOT_RUN)

    @cached_property
    def _groups(self) -> set[Case]:
        started = (result.case for result in self.results.values() if result.status is not Status.NOT_RUN)
        return {group for case in started for group in case.groups()}


NO_TESTS = "it found no tests"
