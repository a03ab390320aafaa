"""Checking changes to a project: with its own commands, after its set-up."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial

from git_bob.checks import node_modules
from git_bob.checks.checker import Checker
from git_bob.checks.documents import compare_documents
from git_bob.checks.evidence import Check, Evidence, Finding
from git_bob.checks.results import COMMAND, Result, Run, Status
from git_bob.checks.rules import Kind
from git_bob.checks.runs import Order
from git_bob.checks.shell_sandbox import ShellSandbox
from git_bob.checks.source.commands import folder_of
from git_bob.checks.source.split import Split
from git_bob.core.markdown import code
from git_bob.core.review import Reproduction
from git_bob.core.text import some
from git_bob.ecosystems.node_scripts import linted_tests
from git_bob.ecosystems.registry import usual_checks
from git_bob.environment.preparer import Preparer
from git_bob.environment.shell import Shell
from git_bob.sandbox.process import CommandResult
from git_bob.sandbox.unconfined import Asking
from git_bob.workspace import large_files


class ProjectChecks:
    """The checks of the project that a shell is for. Each run may take `timeout` seconds.

    `checks_at` gives the checks of another commit, in an environment of their own.
    """

    def __init__(
        self, shell: Shell, preparer: Preparer, timeout: float, checks_at: Callable[[str], "ProjectChecks"]
    ) -> None:
        self._checks_at = checks_at
        self._shell = shell
        self._preparer = preparer
        self._commit = shell.tree.source
        self._sandbox = ShellSandbox(shell)
        self._checker = Checker(shell.repository.store, self._sandbox, timeout)
        self._evidence: dict[tuple[str, str, str, int], Evidence] = {}

    def close(self) -> None:
        """End what still runs, and delete the exports."""
        self._checker.close()
        self._sandbox.close()

    def commands(self, *sources: str) -> list[str]:
        """List the checks: as chosen, or those of the starting tree and of others, so that none can be deleted."""
        return self._commands_of(self._commit, *sources)

    def start_on(self, base: str) -> bool:
        """Begin the set-up in the background, and then the checks of the base. Says whether the sandbox allows it."""
        commands = self.commands()
        if commands:
            self._sandbox.prepare(self._shell.repository.store.tree_of(base))
        return self._preparer.start(then=lambda: self._checker.start_on(base, commands))

    def unchecked(self, base: str, tree: str, reason: str) -> Evidence:
        """Give what can be said of a result without running anything."""
        return self._with_documents(self._checker.unchecked(base, tree, reason), base, tree)

    def gather(self, base: str, tree: str, verify: str = "", notebooks: Sequence[Check] = ()) -> Evidence:
        """Check a result against the base. The `notebooks` have run already, and count as checks too."""
        if self._shell.confinement.obstacle:
            return self.unchecked(base, tree, self._shell.confinement.obstacle)
        commands = self.commands(base, tree)
        if commands or verify:
            with self._running():
                obstacle = self._make_ready(base, tree)
                if obstacle:
                    return self.unchecked(base, tree, obstacle)
                evidence = self._check(base, tree, commands + self._past_linters(base, tree, commands), verify)
        else:
            evidence = self._checker.check(base, tree, [])
        evidence = self._with_documents(evidence, base, tree)
        if notebooks:
            return replace(evidence, checks=(*evidence.checks, *notebooks), reason="")
        return evidence

    def split(self, base: str, tree: str, evidence: Evidence) -> Split:
        """Tell the tests from the source in a change that has been checked."""
        return self._checker.split(base, tree, evidence)

    def reproduce(self, base: str, command: str) -> Reproduction:
        """Find out whether a command shows a fault that the starting commit has, and the base has not."""
        with self._running():
            return self._checker.reproduce(base, self._commit, command)

    def failing_under(self, tree: str, reference: str) -> list[str]:
        """List the tests of `reference` that a tree does not pass."""
        with self._running():
            self._make_ready(reference, tree)
            commands = self.commands(reference)
            commands = commands + self._past_linters(self._commit, reference, commands)
            return self._checker.failing_under(tree, reference, commands)

    def runs_on(self, source: str) -> dict[str, Run]:
        """Run a tree or commit's own checks on it."""
        with self._running():
            return {command: self._checker.run(source, command) for command in self._commands_of(source)}

    def run(self, order: Order) -> Run:
        """Run one command on one tree."""
        with self._running():
            return self._checker.runs.get(order)

    def passes(self, command: str) -> bool:
        """Say whether a command passes on the starting commit."""
        with self._running():
            return self._checker.passes(self._commit, command)

    def _with_documents(self, evidence: Evidence, base: str, tree: str) -> Evidence:
        with self._shell.clock.paused():
            return replace(evidence, documents=compare_documents(self._shell.repository, base, tree))

    def _commands_of(self, *sources: str) -> list[str]:
        if self._preparer.checks is not None:
            return self._preparer.checks
        commands = usual_checks(*map(self._preparer.site.project, sources))
        self._checker.runs.folders.update({command: str(folder_of(command)) for command in commands})
        return commands

    def _make_ready(self, base: str, tree: str) -> str:
        """Install what the two sides need. Gives the reason why their tests would not run their own code, if any."""
        if self._preparer.crash:
            return self._preparer.crash
        shell = self._shell
        store = shell.repository.store
        preparation = self._preparer.preparation
        assert preparation is not None
        preparation.follow(base, tree)
        shell.notes.add(shell.submodules.missing_from(shell.tree))
        changes = store.changes(base, tree)
        visible = [change for change in changes if not shell.repository.hides(change.path)]
        return (
            shell.submodules.obstacle(changes)
            or large_files.obstacle(store, base, tree, visible)
            or preparation.builds.obstacle(base, tree)
        )

    def _past_linters(self, base: str, tree: str, commands: list[str]) -> list[str]:
        """List a further check for each whose linter keeps both sides from their tests, as a newer linter can."""
        if self._preparer.checks is not None:
            return []
        further = []
        for command in commands:
            old, new = (linted_tests(self._preparer.site.project(source), command) for source in (base, tree))
            if old is None or old != new:
                continue
            self._checker.start_on(base, [command])
            self._checker.start_on(tree, [command])
            runs = [self._checker.run(source, command) for source in (base, tree)]
            if all(map(_fails_before_its_tests, runs)) and self._checker.run(base, old.linting).own.failed:
                further.append(old.testing)
        return further

    def _check(self, base: str, tree: str, commands: list[str], verify: str) -> Evidence:
        environment = self._shell.environment
        key = (base, tree, verify, environment.version)
        if key not in self._evidence:
            assert self._preparer.preparation is not None
            moved = self._preparer.preparation.moved_versions(base, tree)
            doubts: list[str] = []
            with_old_versions = partial(self._run_with_old_versions, base, tree, moved, doubts) if moved else None
            evidence = self._checker.check(base, tree, commands, verify, with_old_versions)
            self._evidence[key] = replace(evidence, reason=doubts[0]) if doubts else evidence
        evidence = self._evidence[key]
        # The middle of a long output is cut, but a test's own message is kept.
        for finding in evidence.of(Kind.NEW_FAILING, Kind.BROKEN):
            self._shell.confinement.note_blocked(finding.after.message)
        written = node_modules.written_folders(evidence.checks, self._shell.mounts())
        if written and not environment.private_folders:
            environment.private_folders = frozenset(written)
            environment.version += 1
            return self._check(base, tree, commands, verify)
        return evidence

    def _run_with_old_versions(self, base: str, tree: str, moved: list[str], doubts: list[str], order: Order) -> Run:
        """Run an order with the base's packages, and with those that `tree` adds to them.

        If they cannot be had, a failure says nothing of the old source, and that goes into `doubts`.
        """
        checks = self._checks_at(base)
        with checks._running():
            checks._make_ready(tree, base)
            run = checks._checker.runs.get(order)
        moves = f"The change moves the version of {some(map(code, moved), 3)}"
        own, other = self._preparer.preparation, checks._preparer.preparation
        if own and other and other.shortfalls <= own.shortfalls:
            self._shell.notes.add(f"{moves}, so what failed on the old source ran again with the old versions.")
        elif run.has_failures:
            doubts.append(
                f"{moves}, and the old versions could not be installed. So what fails on the old source "
                "may fail only for that. Move the versions in a change of their own."
            )
        return run

    @contextmanager
    def _running(self) -> Iterator[None]:
        """Set the shell up, and stop the model's clock. A person is asked once for each command."""
        self._preparer.wait()
        sandbox = self._shell.confinement.sandbox
        with ExitStack() as stack:
            stack.enter_context(self._shell.clock.paused())
            if isinstance(sandbox, Asking):
                stack.enter_context(sandbox.remembering())
            yield


def _fails_before_its_tests(run: Run) -> bool:
    return run.own.failed and not (run.results or run.timed_out or run.obstacle)


def notebook_run(result: CommandResult) -> Run:
    """Make a run of a notebook's execution. The code 127 says that its kernel is missing."""
    if result.code == 127:
        return Run(result.code, obstacle=result.output.strip().rstrip("."))
    return Run(result.code, result.output, result.seconds)


def notebook_check(path: str, result: CommandResult, before: Run | None = None) -> Check:
    """Make a check of a notebook's run."""
    command = f"execute {path}"
    run = notebook_run(result)
    if result.passed or run.obstacle:
        return Check(command, before, run, notebook=True)
    failure = Finding(Kind.NEW_FAILING, COMMAND, command, Result(COMMAND, Status.NOT_RUN), run.own)
    return Check(command, before, run, (failure,), notebook=True)
