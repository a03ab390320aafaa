"""Running the checks on exactly the tree that will be committed, and on the base."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from git_bob.core.forge import Change
from git_bob.core.log import log
from git_bob.core.text import clip, one_line
from git_bob.sandbox.process import CommandResult
from git_bob.workspace import dependencies
from git_bob.workspace.notebooks import Notebooks
from git_bob.workspace.prepare import prepare
from git_bob.workspace.tree import Tree
from git_bob.workspace.weakening import Concerns, concerns, is_python_test, is_test
from git_bob.workspace.workspace import Workspace

NO_TESTS = "it found no tests"


@dataclass(frozen=True)
class Row:
    """One command, before and after the change. `absent` names a file that it needs and that the base lacks."""

    command: str
    after: CommandResult
    before: CommandResult | None = None
    verify: bool = False
    absent: str = ""
    notebook: bool = False
    no_tests_before: bool = False


@dataclass(frozen=True)
class Evidence:
    """What the program observed. `unrun` maps a command to why it could not run; `reason` says why none did."""

    rows: list[Row] = field(default_factory=list)
    unrun: dict[str, str] = field(default_factory=dict)
    reason: str = ""
    concerns: Concerns = field(default_factory=Concerns)

    @property
    def failures(self) -> list[Row]:
        """The commands that do not pass on the result."""
        return [row for row in self.rows if not row.after.passed]

    def for_the_model(self) -> str:
        """The failures, with their output."""
        reports = []
        for row in self.failures:
            earlier = " It fails without your change too." if row.before and not row.before.passed else ""
            ending = "ran out of time" if row.after.code is None else f"failed with exit code {row.after.code}"
            reports.append(f"`{row.command}` {ending}.{'' if row.verify else earlier}\n{clip(row.after.output, 6000)}")
        return "\n\n".join(reports)


def usual_checks(tree: Tree) -> list[str]:
    """The obvious test command of each ecosystem in a tree."""
    found = list(_ecosystem_checks(tree))
    rule = re.search(r"^(test|check)\s*:(?!=).*(?:\n\t.*)*", dependencies.read(tree, "Makefile"), re.MULTILINE)
    # Beside another ecosystem, a Makefile often only wraps that one's tests.
    if rule and not (found and re.search(r"pytest|tox|npm|yarn|cargo|go test", rule[0])):
        found.append(f"make {rule[1]}")
    return found


def _ecosystem_checks(tree: Tree) -> Iterator[str]:
    if any(map(is_python_test, tree.paths)):
        yield "python3 -m pytest -q"
    for folder in dependencies.projects(tree.paths, "package.json"):
        package = dependencies.parsed(tree, str(PurePosixPath(folder, "package.json")))
        scripts = package.get("scripts")
        if isinstance(scripts, dict) and "no test specified" not in str(scripts.get("test", "no test specified")):
            yield dependencies.inside(folder, "npm test")
        elif (tree.root / folder / "pnpm-workspace.yaml").exists():
            yield dependencies.inside(folder, "pnpm --recursive test")
        elif package.get("workspaces") and any(
            '"test"' in dependencies.read(tree, path) for path in tree.paths if path.endswith("/package.json")
        ):
            yield dependencies.inside(folder, "npm test --workspaces --if-present")
    for manifest, command in (("Cargo.toml", "cargo test --offline"), ("go.mod", "go test ./...")):
        for folder in dependencies.projects(tree.paths, manifest):
            yield dependencies.inside(folder, command)


class Checker:
    """Runs commands on fresh exports, so that nothing uncommitted can sway them, and remembers the results."""

    def __init__(self, workspace: Workspace, seconds: float = 0) -> None:
        self.workspace, self.seconds = workspace, seconds or workspace.job.settings.limits.minutes * 60
        self._results: dict[tuple[str, str], CommandResult] = {}

    def run(self, command: str, source: str, when: str) -> CommandResult:
        """Run a command on a tree or commit."""
        workspace = self.workspace
        key = (command, workspace.store.tree_of(source))
        if key not in self._results:
            prepare(workspace)
            with workspace.job.budget.clock(running=False), workspace.export(source) as tree:
                ran = self._results[key] = workspace.run(command, self.seconds, tree)
            log.info("Check %s: %s: %s", when, one_line(command), "passed" if ran.passed else "failed")
            log.debug("%s", ran.output)
        return self._results[key]

    def commands(self, tree: str = "") -> list[str]:
        """The checks: as configured, or those of the starting tree and of a result, so that none can be deleted."""
        configured = self.workspace.job.settings.checks
        if configured is not None:
            return configured
        found = usual_checks(self.workspace.tree)
        if tree and any(change.added for change in self.workspace.store.changes(self.workspace.commit, tree)):
            with self.workspace.export(tree) as result:
                found += usual_checks(result)
        return list(dict.fromkeys(found))

    def _changes(self, base: str, tree: str) -> list[Change]:
        return [change for change in self.workspace.store.changes(base, tree) if not self.workspace.hides(change.path)]

    def unchecked(self, base: str, tree: str, reason: str) -> Evidence:
        """What can be said of a result without running anything."""
        return Evidence(reason=reason, concerns=concerns(self.workspace.store, base, self._changes(base, tree)))

    def gather(self, base: str, tree: str, verify: str) -> Evidence:
        """Check a result, and compare it with the base."""
        workspace = self.workspace
        evidence = self.unchecked(base, tree, workspace.no_sandbox)
        if workspace.no_sandbox:
            return evidence
        if verify:
            changes = self._changes(base, tree)
            tests = [change for change in changes if is_test(change.path) and not change.deleted]
            before = self.run(verify, workspace.store.with_changes(base, tests), "before")
            others = (change.path for change in changes if change.added and not is_test(change.path))
            absent = next((path for path in others if path in verify), "")
            # With 4 and 5 pytest says that it found nothing to run, which is no failing test.
            ran = None if "pytest" in verify and before.code in (4, 5) else before
            evidence.rows.append(Row(verify, self.run(verify, tree, "after"), ran, verify=True, absent=absent))
        for path, execution in workspace.helper(Notebooks).executions.items():
            if execution.ran.code == 127:
                evidence.unrun[f"execute {path}"] = execution.ran.output.strip().rstrip(".")
            else:
                evidence.rows.append(Row(f"execute {path}", execution.ran, notebook=True))
        for command in self.commands(tree):
            before, after = self.run(command, base, "before"), self.run(command, tree, "after")
            # A check that only the change made unable to run has failed.
            if (obstacle := _obstacle(command, after)) and _obstacle(command, before):
                evidence.unrun[command] = obstacle
            else:
                earlier = _obstacle(command, before)
                evidence.rows.append(
                    Row(command, after, None if earlier else before, no_tests_before=earlier == NO_TESTS)
                )
        if not (evidence.rows or evidence.unrun):
            return replace(evidence, reason="No tests were found. Name a command as `checks` in `.git-bob.yml`.")
        return evidence


def _obstacle(command: str, ran: CommandResult) -> str:
    """Why a command tested nothing at all."""
    if ran.code == 127 and (missing := re.search(r"([^\s:]+): (?:command )?not found", ran.output)):
        return f"`{missing[1]}` is not installed"
    if "pytest" in command and ran.code == 1 and ran.output.rstrip().endswith("No module named pytest"):
        return "pytest is not installed"
    return NO_TESTS if "pytest" in command and ran.code == 5 else ""
