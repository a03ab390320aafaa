"""Running the model's test on the newest commit, and on others."""

import re
from dataclasses import dataclass, replace

from git_bob.checks.results import COMMAND, Result, Run
from git_bob.checks.runs import Order
from git_bob.checks.source.roles import TEST_SETTINGS, looks_like_a_test
from git_bob.core.errors import ToolError
from git_bob.core.forge import Change
from git_bob.core.text import clip, some
from git_bob.git.command import GitError
from git_bob.publish.triage import Trial
from git_bob.reproducing.symptoms import ASSERTION, error_of, why_unrelated
from git_bob.workbench import Workbench
from git_bob.workspace.tree import Snapshot

MIN_SECONDS = 60

_NOISE = re.compile(r"0x[0-9a-f]+|[\d.]+ ?m?s\b|/tmp/\S+")


class Unconfirmed(ToolError):
    """The test shows nothing. `reason` says why, and the message adds the output."""

    def __init__(self, reason: str, output: str = "") -> None:
        super().__init__(f"The test shows nothing: {reason}.\n{clip(output, 4000)}".strip())
        self.reason = reason


@dataclass(frozen=True)
class BugTest:
    """One test in the files `changes`, and how it has ended on the newest commit. `report` is what people wrote."""

    bench: Workbench
    changes: list[Change]
    order: Order
    result: Result
    report: str

    @property
    def trial(self) -> Trial:
        """What there is to say of it."""
        error = error_of(self.result) if self.result.failed else ""
        name = self.order.command if self.result.case == COMMAND else str(self.result.case)
        is_named = error not in ("", ASSERTION) and error in self.report
        return Trial(self.order.command, name, error, self.result.message, is_named)

    def fails_on(self, commit: str, attempt: int = 0) -> bool | None:
        """Say whether the bug shows on a commit, or None if the test cannot tell."""
        repository = self.bench.repository
        store = repository.store
        secret = []
        if repository.rules.hidden:
            # A file that is gone today may be an earlier name of a hidden one.
            secret = [path for path in store.paths(commit) if repository.hides_elsewhere(path)]
        try:
            tree = store.with_changes(commit, [*_deletions(secret, commit), *self.changes])
        except GitError:
            return None
        result = self.on_tree(tree, attempt)
        if result.passed:
            return False
        if not result.failed or why_unrelated(result, self.report, [change.path for change in self.changes]):
            return None
        error = error_of(result)
        if self.result.failed:
            is_the_bug = error == error_of(self.result)
        else:
            # There is no failure to compare with, so only the reported kinds count.
            is_the_bug = error == ASSERTION or error in self.report
        return True if is_the_bug else None

    def on_tree(self, tree: str, attempt: int = 0) -> Result:
        """Run the test on a tree."""
        run = self.bench.checks.run(replace(self.order, tree=tree, attempt=attempt))
        result = run.result_of(self.result.case)
        # The command itself has failed, as after a broken build, and not the test.
        if run.obstacle or result.case != self.result.case:
            return replace(result, group=True)
        return result


def confirm(bench: Workbench, snapshot: Snapshot, verify: str, report: str) -> BugTest:
    """Find the model's test among the results of its command or the project's checks. Raises `Unconfirmed`."""
    paths = [change.path for change in snapshot.changes]
    source = [change.path for change in snapshot.changes if not _is_a_test(change)]
    if source:
        raise Unconfirmed(f"{some(source)} must stay as it was, since only tests may be added or changed")
    commands = [verify] if verify else bench.checks.commands(snapshot.tree)
    found: list[tuple[Order, Result]] = []
    output = ""
    for command in commands:
        order = Order(command, snapshot.tree)
        run = bench.checks.run(order)
        before = bench.checks.run(replace(order, tree=bench.repository.store.tree_of(bench.commit)))
        order = replace(order, seconds=max(MIN_SECONDS, 3 * run.seconds))
        found += [(order, result) for result in _new_results(run, before, bool(verify))]
        output = run.obstacle or run.output
    if not found:
        raise Unconfirmed("no command has run a new test. Give the one that does as `verify`", output)

    failing = [(order, result) for order, result in found if result.failed]
    related = [(order, result) for order, result in failing if not why_unrelated(result, report, paths)]
    if failing and not related:
        failure = failing[0][1]
        raise Unconfirmed(why_unrelated(failure, report, paths), failure.message)
    order, result = (related or found)[0]
    if not result.group:
        order = order.only([result.case])
    test = BugTest(bench, snapshot.changes, order, result, report)
    _check_that_it_counts(test, snapshot.tree)
    return test


def _is_a_test(change: Change) -> bool:
    is_old_setting = not change.added and TEST_SETTINGS.search(change.path) is not None
    return looks_like_a_test(change.path) and not change.deleted and not is_old_setting


def _new_results(run: Run, before: Run, is_own_command: bool) -> list[Result]:
    """The tests that have run only now, or fail only now. A command without single tests counts as one."""
    if run.obstacle:
        return []
    if not run.results:
        is_new = run.own.status is not before.own.status or run.own.message != before.own.message
        return [run.own] if is_new and (is_own_command or before.own.passed) else []
    found = []
    for case, result in run.results.items():
        earlier = before.results.get(case)
        fails_only_now = result.failed and not (earlier and earlier.failed)
        if fails_only_now or (result.passed and not result.group and earlier is None):
            found.append(result)
    return found


def _check_that_it_counts(test: BugTest, tree: str) -> None:
    """Raise unless the test ends alike each time, and depends on the project's source."""
    again = test.on_tree(tree, attempt=1)
    if (again.status, error_of(again)) != (test.result.status, error_of(test.result)):
        raise Unconfirmed("it does not end in the same way each time, or not when it runs alone", again.message)
    if not test.result.failed:
        return
    store = test.bench.repository.store
    source = [path for path in store.paths(tree) if not looks_like_a_test(path) and not _is_manifest(path)]
    bare = test.on_tree(store.with_changes(tree, _deletions(source, tree)))
    if bare.failed and bare.group == again.group and _gist(bare) == _gist(again):
        raise Unconfirmed("it fails in the same way without the project's source", bare.message)


def _is_manifest(path: str) -> bool:
    return path.endswith((".toml", ".cfg", "package.json", "go.mod"))


def _gist(failure: Result) -> tuple[str, str]:
    """The kind of a failure and its words, without the numbers that change from run to run."""
    return error_of(failure), _NOISE.sub("", failure.message)


def _deletions(paths: list[str], tree: str) -> list[Change]:
    no_blob = "0" * len(tree)
    return [Change(path, "100644", "000000", no_blob) for path in paths]
