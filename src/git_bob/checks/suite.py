"""A command with its two whole runs, and what stands in for those where the suite is too slow to finish."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath

from git_bob.checks.results import Case, Run, Status
from git_bob.checks.runs import Order, Runs
from git_bob.checks.source.code import language_of
from git_bob.checks.source.roles import looks_like_a_test
from git_bob.checks.source.split import Split

# Some of a suite's tests need no more time than all of them, unless one hangs.
SPARE_SECONDS = 30
SPARE_FACTOR = 3
MAX_NEAR_FILES = 10

# These select tests by name, and cannot be told to run one file.
_BY_NAME = ("go", "cargo", "ctest", "junit", "gradle", "julia")


@dataclass(frozen=True)
class Suite:
    """A command, with its runs on the base and on the result. `timeout` is the limit of any run."""

    command: str
    before: Run
    after: Run
    timeout: float

    def order(self, tree: str) -> Order:
        """A further run of the command."""
        finished = [run.seconds for run in (self.before, self.after) if not run.timed_out]
        seconds = SPARE_SECONDS + SPARE_FACTOR * max(finished, default=self.timeout)
        # Where no test got to run on the result, a linter may be the cause, and a repeat must meet it again.
        return Order(self.command, tree, seconds=min(seconds, self.timeout), skips_linters=bool(self.after.results))


def part_of(runs: Runs, split: Split, suite: Suite) -> Suite | None:
    """For a suite that ran out of time on both sides: the tests that ended on both, and those nearest the change."""
    before, after = suite.before, suite.after
    ended = set(before.having(Status.PASSED, Status.FAILED)) & set(after.having(Status.PASSED, Status.FAILED))
    # The test at which the time ran out may hang now.
    hanging = [case for case in after.having(Status.LOST) if before.result_of(case).passed]
    wanted = [*(case for case in after.having(Status.FAILED) if case not in ended), *hanging]
    if not any(case.runner in _BY_NAME for case in after.results):
        wanted += [Case(file, file=file) for file in _nearest_files(split)]
    old = {case: before.results[case] for case in ended}
    new = {case: after.results[case] for case in ended}
    seconds = max(before.seconds, after.seconds)
    if wanted:
        orders = [suite.order(side.tree).only(wanted) for side in (split.base, split.result)]
        near_before, near_after = runs.get_all(orders)
        for case, result in near_after.results.items():
            cut_off = result.status is Status.NOT_RUN or (result.status is Status.LOST and near_before.timed_out)
            if not cut_off:
                new[case] = result
        old |= {case: result for case, result in near_before.results.items() if case in new or not near_after.problem}
    if not new:
        return None
    return Suite(suite.command, Run(0, "", seconds, old), Run(0, "", seconds, new), suite.timeout)


def _nearest_files(split: Split) -> list[str]:
    """The changed test files, then those named after a changed module, then those that mention one."""
    files = split.base.paths | split.result.paths
    tests = sorted(path for path in files if language_of(path) and looks_like_a_test(path))
    stems = sorted({PurePosixPath(change.path).stem for change in split.source if language_of(change.path)})
    changed = [change.path for change in split.tests if change.path in tests]
    named = [path for path in tests if set(stems) & set(re.split(r"[/.]|tests?_|_tests?", path))]
    mentioning = [path for stem in stems for path in split.result.containing(stem) if path in tests]
    others = [path for path in dict.fromkeys(named or mentioning) if path not in changed]
    return changed + others[:MAX_NEAR_FILES]
