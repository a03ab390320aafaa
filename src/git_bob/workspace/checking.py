"""Checking a workspace's changes: its sandbox, commands and notebooks, as the checker takes them."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from threading import Event

from git_bob.checks.checker import Checker
from git_bob.checks.evidence import Check, Evidence, Finding
from git_bob.checks.results import COMMAND, Result, Run, Status
from git_bob.checks.rules import Kind
from git_bob.core.review import Reproduction
from git_bob.ecosystems.registry import usual_checks
from git_bob.sandbox.process import CommandResult
from git_bob.sandbox.unconfined import Asking
from git_bob.workspace import large_files, node_modules
from git_bob.workspace.export import Export
from git_bob.workspace.notebooks import Notebooks
from git_bob.workspace.prepare import Preparer, prepare
from git_bob.workspace.reuse import Pool
from git_bob.workspace.workspace import Workspace


@dataclass(frozen=True)
class _Export:
    workspace: Workspace
    tree: Export

    @property
    def root(self) -> Path:
        return self.tree.root

    @property
    def tmp(self) -> Path:
        return self.tree.tmp

    def run(self, command: str, seconds: float, cancel: Event) -> CommandResult:
        return self.workspace.run(command, seconds, self.tree, cancel=cancel)


@dataclass(frozen=True)
class _Sandbox:
    workspace: Workspace
    pool: Pool

    @property
    def separate(self) -> bool:
        return self.workspace.keeps_commands_apart

    @property
    def environment(self) -> str:
        environment = self.workspace.environment
        return f"{environment.folder} {environment.version}"

    def hides(self, path: str) -> bool:
        return self.workspace.hides(path)

    @contextmanager
    def export(self, tree: str) -> Iterator[_Export]:
        # A process that outlives its command could write into the next one's files.
        export = self.pool.export if self.workspace.is_confined else self.workspace.export
        with export(tree) as files:
            if files.pointers:
                self.workspace.job.note(large_files.lack(sorted(files.pointers)))
            yield _Export(self.workspace, files)


class Checking:
    """The checks of one workspace. Each run may take `seconds`, or else as long as the model may work."""

    def __init__(self, workspace: Workspace, seconds: float = 0) -> None:
        self.workspace = workspace
        self.seconds = seconds or workspace.job.settings.limits.minutes * 60
        self._evidence: dict[tuple[str, str, str, int], Evidence] = {}

    @cached_property
    def _checker(self) -> Checker:
        workspace = self.workspace
        pool = Pool(workspace.store, workspace.job.scratch, workspace.hides)
        workspace.job.cleanup.callback(pool.close)
        checker = Checker(workspace.store, _Sandbox(workspace, pool), self.seconds)
        workspace.job.cleanup.callback(checker.close)
        return checker

    def commands(self, *sources: str) -> list[str]:
        """The checks: as configured, or those of the starting tree and of other trees, so that none can be deleted."""
        workspace = self.workspace
        chosen = workspace.helper(Preparer).checks
        if chosen is not None:
            return chosen
        found = []
        for source in (workspace.commit, *sources):
            found += usual_checks(workspace.project(source))
        return list(dict.fromkeys(found))

    def start_on(self, base: str) -> None:
        """Begin the set-up, and then the checks of the base: in the background, where the sandbox allows it."""
        checker, commands = self._checker, self.commands()
        self.workspace.helper(Preparer).start(then=lambda: checker.start_on(base, commands))

    def unchecked(self, base: str, tree: str, reason: str) -> Evidence:
        """What can be said of a result without running anything."""
        return self._checker.unchecked(base, tree, reason)

    def gather(self, base: str, tree: str, verify: str = "") -> Evidence:
        """Check a result against the base. The notebooks that have run count as checks."""
        workspace = self.workspace
        if workspace.no_sandbox:
            return self.unchecked(base, tree, workspace.no_sandbox)
        if self.commands(base, tree) or verify:
            with self._running():
                obstacle = self._make_ready(base, tree)
                if obstacle:
                    return self.unchecked(base, tree, obstacle)
                # Asked again, as a mended set-up may have brought other checks.
                evidence = self._check(base, tree, self.commands(base, tree), verify)
        else:
            evidence = self._checker.check(base, tree, [])
        executions = workspace.helper(Notebooks).executions
        notebooks = [_notebook_check(path, execution.ran) for path, execution in executions.items()]
        return replace(evidence, checks=(*evidence.checks, *notebooks), reason="") if notebooks else evidence

    def _make_ready(self, base: str, tree: str) -> str:
        """Install what the two sides need. Gives the reason why their tests would not run their own code, if any."""
        workspace = self.workspace
        crash = workspace.helper(Preparer).crash
        if crash:
            return crash
        preparation = workspace.preparation
        assert preparation is not None
        preparation.follow(base, tree)
        missing = workspace.submodules.missing_from(workspace.tree)
        if missing:
            workspace.job.note(missing)
        changes = workspace.store.changes(base, tree)
        shown = [change for change in changes if not workspace.hides(change.path)]
        return (
            workspace.submodules.obstacle(changes)
            or large_files.obstacle(workspace.store, base, tree, shown)
            or preparation.builds.obstacle(base, tree)
        )

    def _check(self, base: str, tree: str, commands: list[str], verify: str) -> Evidence:
        environment = self.workspace.environment
        key = (base, tree, verify, environment.version)
        if key not in self._evidence:
            self._evidence[key] = self._checker.check(base, tree, commands, verify)
        evidence = self._evidence[key]
        # The middle of a long output is cut, but a test's own message is kept.
        for finding in evidence.of(Kind.NEW_FAILING, Kind.BROKEN):
            self.workspace.note_blocked(finding.after.message)
        written = node_modules.written_folders(evidence.checks, self.workspace.mounts())
        if written and not environment.private_folders:
            environment.private_folders = frozenset(written)
            environment.version += 1
            return self._check(base, tree, commands, verify)
        return evidence

    def reproduce(self, base: str, command: str) -> Reproduction:
        """Whether a command shows a fault that the workspace's commit has, and the base has not."""
        with self._running():
            return self._checker.reproduce(base, self.workspace.commit, command)

    def failing_under(self, tree: str, reference: str) -> list[str]:
        """The tests of `reference` that a tree does not pass."""
        with self._running():
            self._make_ready(reference, tree)
            return self._checker.failing_under(tree, reference, self.commands(reference))

    def runs_on(self, source: str) -> dict[str, Run]:
        """What a tree or commit's own checks show on it."""
        with self._running():
            commands = self.workspace.helper(Preparer).checks
            if commands is None:
                commands = usual_checks(self.workspace.project(source))
            return {command: self._checker.run(source, command) for command in commands}

    def passes(self, command: str) -> bool:
        """Whether a command passes on the workspace's commit."""
        with self._running():
            return self._checker.passes(self.workspace.commit, command)

    @contextmanager
    def _running(self) -> Iterator[None]:
        """Set the workspace up, and stop the model's clock. A person is asked once for each command."""
        workspace = self.workspace
        prepare(workspace)
        sandbox = workspace.sandbox
        asking_once = sandbox.remembering() if isinstance(sandbox, Asking) else nullcontext()
        with workspace.job.budget.clock(running=False), asking_once:
            yield


def _notebook_check(path: str, ran: CommandResult) -> Check:
    command = f"execute {path}"
    if ran.code == 127:
        return Check(command, None, Run(ran.code, obstacle=ran.output.strip().rstrip(".")), notebook=True)
    run = Run(ran.code, ran.output, ran.seconds)
    failure = Finding(Kind.NEW_FAILING, COMMAND, command, Result(COMMAND, Status.NOT_RUN), run.own)
    return Check(command, None, run, () if ran.passed else (failure,), notebook=True)
