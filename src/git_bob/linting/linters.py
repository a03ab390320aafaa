"""Running a project's formatters and linters on the files of a change."""

import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property

from git_bob.core.markdown import code
from git_bob.core.text import one_line
from git_bob.ecosystems.project import Project
from git_bob.environment.installer import error_in
from git_bob.environment.programs import Programs
from git_bob.environment.shell import Shell
from git_bob.environment.site import Site
from git_bob.formats.files import is_document
from git_bob.git.diffs import file_diffs
from git_bob.linting import detect, pre_commit
from git_bob.linting.detect import Linter
from git_bob.linting.lines import fixed_where_touched, touched_after_fixing
from git_bob.workspace.export import Export
from git_bob.workspace.workspace import Workspace

MAX_FILES = 300
MAX_FILE_BYTES = 1_000_000
MAX_COMPLAINTS = 30
SECONDS = 300

_COMPLAINT = re.compile(r"(?m)^(?:\./)?(?P<path>[^\s:][^:\n]*):(?P<line>\d+):(?:\d+:?)? *(?P<text>\S.*)")

Files = dict[str, bytes]


@dataclass(frozen=True)
class Tidied:
    """The files that were formatted, and what the linters still say of the change."""

    paths: tuple[str, ...] = ()
    complaints: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Change:
    """The changed text files in an export: as they were, as far as they existed, and as they are."""

    export: Export
    old: Files
    new: Files


class Linters:
    """The programs that the default branch sets up. What keeps one from running is noted for the report."""

    def __init__(self, shell: Shell, site: Site, programs: Programs) -> None:
        self._shell = shell
        self._site = site
        self._programs = programs
        self._repository = shell.repository
        self._results: dict[tuple[str, frozenset[tuple[str, bytes]]], tuple[Files, str]] = {}

    def tidy(self, workspace: Workspace) -> Tidied:
        """Format what has changed in a workspace, and lint the result."""
        if not (self._has_hooks or self._usual):
            return Tidied()
        with self._change(workspace.commit, workspace.snapshot().tree) as change:
            fixed = self._fixed(change)
            paths = [path for path, content in fixed.items() if content != change.new[path]]
            for path in paths:
                workspace.put(path, fixed[path])
            return Tidied(tuple(paths), tuple(self._complaints(replace(change, new=fixed))))

    def complaints(self, base: str, commit: str) -> list[str]:
        """List what the linters say of the lines that a commit has changed since `base`."""
        if not (self._has_hooks or any(linter.check for linter in self._usual)):
            return []
        with self._change(base, commit) as change:
            return self._complaints(change)

    @cached_property
    def _has_hooks(self) -> bool:
        return self._repository.settings.format is None and self._project.has(detect.PRE_COMMIT_FILE)

    @property
    def _project(self) -> Project:
        return self._site.project(self._repository.rules.commit)

    @cached_property
    def _usual(self) -> list[Linter]:
        commands = self._repository.settings.format
        return detect.usual_linters(self._project) if commands is None else detect.configured(commands)

    @cached_property
    def _linters(self) -> list[Linter]:
        """The hooks, or else the programs that can be run without pre-commit."""
        if not self._has_hooks:
            return self._usual
        problem = "there is no sandbox"
        if not self._shell.confinement.obstacle:
            problem = pre_commit.install(self._programs, self._repository)
        if problem:
            self._could_not_run(pre_commit.NAME, problem)
            return self._usual
        return [pre_commit.linter(self._programs)]

    @contextmanager
    def _change(self, base: str, tree: str) -> Iterator[_Change]:
        """Export a tree with the default branch's configuration: a change must not choose its own rules."""
        store = self._repository.store
        changes = store.changes(tree, self._repository.rules.commit)
        configuration = [change for change in changes if detect.CONFIGURATION.search(change.path)]
        left_out = {change.path for change in configuration}
        with self._shell.clock.paused(), self._repository.export(store.with_changes(tree, configuration)) as export:
            old = {}
            new = {}
            for diff in file_diffs(store, base, tree)[:MAX_FILES]:
                content = _read(export, diff.path)
                if content is None or diff.path in left_out or is_document(diff.path):
                    continue
                before = store.entry(base, diff.old_path)
                if before == content or self._repository.hides(diff.old_path):
                    continue
                new[diff.path] = content
                if before is not None:
                    old[diff.path] = before
            yield _Change(export, old, new)

    def _fixed(self, change: _Change) -> Files:
        """Give the files with the fixes that the change has made necessary, and no others."""
        whole = self._fix(change.export, change.new)
        earlier = {path: content for path, content in change.old.items() if whole[path] != change.new[path]}
        earlier_fixed = self._fix(change.export, earlier)
        partly = {}
        for path, content in earlier.items():
            if earlier_fixed[path] != content:
                partly[path] = fixed_where_touched(content, change.new[path], whole[path])
        # Half of a fix, as of an import that was moved, can break a file. A sound part leads to the same whole.
        completed = self._fix(change.export, partly)
        for path in partly:
            if completed[path] != whole[path]:
                partly[path] = change.new[path]
                self._shell.notes.add(f"{code(path)} is left unformatted: the fixes reach beyond this change.")
        return whole | partly

    def _fix(self, export: Export, files: Files) -> Files:
        if not files:
            return {}
        for linter in self._linters:
            files, _ = self._run(linter, linter.fix, export, files)
        return files

    def _complaints(self, change: _Change) -> list[str]:
        if not change.new:
            return []
        complaints = []
        for linter in self._linters:
            # A hook may mend a file before the next one counts its lines.
            seen, output = self._run(linter, linter.check, change.export, change.new)
            touched = {}
            for path, content in seen.items():
                touched[path] = touched_after_fixing(change.old.get(path, b""), change.new[path], content)
            for found in _COMPLAINT.finditer(output):
                if int(found["line"]) - 1 in touched.get(found["path"], ()):
                    complaints.append(one_line(f"{found['path']}:{found['line']}: {found['text']}"))
            if linter.name == pre_commit.NAME:
                complaints += self._hooks_without_a_place(linter, change, output)
        return list(dict.fromkeys(complaints))[:MAX_COMPLAINTS]

    def _hooks_without_a_place(self, linter: Linter, change: _Change, output: str) -> list[str]:
        """List the hooks that name no line, and fail only since the change."""
        failing = {}
        for name, said in pre_commit.failing_hooks(output).items():
            if pre_commit.could_not_start(said):
                self._could_not_run(name, said)
            elif not _COMPLAINT.match(said):
                failing[name] = said
        if not failing:
            return []
        _, earlier = self._run(linter, linter.check, change.export, change.old)
        failed_before = pre_commit.failing_hooks(earlier)
        return [one_line(f"hook {name}: {said}") for name, said in failing.items() if name not in failed_before]

    def _run(self, linter: Linter, command: str, export: Export, files: Files) -> tuple[Files, str]:
        """Run a command on files with some contents. Gives their contents afterwards, and its output."""
        paths = [path for path in files if path.endswith(linter.suffixes)]
        if not command or not paths or not self._is_ready(linter):
            return files, ""
        key = (command, frozenset(files.items()))
        if key in self._results:
            return self._results[key]

        for path in paths:
            if _read(export, path) is None:
                return files, ""
            (export.root / path).write_bytes(files[path])
        arguments = shlex.join(f"./{path}" if path.startswith("-") else path for path in paths)
        script = f"export RUFF_OUTPUT_FORMAT=concise; set -- {arguments}; {command}"
        result = self._shell.run_with(replace(self._programs.spec(export), network=False, proxy=None), script, SECONDS)
        if result.code not in linter.codes:
            self._could_not_run(linter.name, error_in(result))
            return files, ""
        after = dict(files)
        for path in paths:
            content = _read(export, path)
            if content is not None:
                after[path] = content
        self._results[key] = (after, result.output)
        return self._results[key]

    def _is_ready(self, linter: Linter) -> bool:
        problem = ""
        if self._shell.confinement.obstacle:
            problem = "there is no sandbox"
        elif linter.package:
            problem = self._programs.provide_for_project(linter.package)
        if problem:
            self._could_not_run(linter.name, problem)
        return not problem

    def _could_not_run(self, name: str, reason: str) -> None:
        self._shell.notes.add(f"{code(name, 80)} could not run: {code(reason)}")


def _read(export: Export, path: str) -> bytes | None:
    """Give the bytes of a text file. A command may have put a link there, which leads out of the sandbox."""
    file = export.root / path
    if file.resolve() != file or not file.is_file() or file.stat().st_size > MAX_FILE_BYTES or path in export.in_lfs:
        return None
    content = file.read_bytes()
    return None if b"\0" in content else content
