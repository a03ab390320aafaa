"""The checker's `Sandbox` in a real job: exports that are used again, and the job's shell."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import Event

from git_bob.environment.shell import Shell
from git_bob.sandbox.process import CommandResult
from git_bob.workspace import large_files
from git_bob.workspace.export import Export
from git_bob.workspace.reuse import Pool


@dataclass(frozen=True)
class _Export:
    shell: Shell
    tree: Export

    @property
    def root(self) -> Path:
        return self.tree.root

    @property
    def tmp(self) -> Path:
        return self.tree.tmp

    def run(self, command: str, seconds: float, cancel: Event) -> CommandResult:
        return self.shell.run(command, seconds, self.tree, cancel)


class ShellSandbox:
    """Gives each check the files of its tree, with no trace of earlier commands."""

    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        self._repository = shell.repository
        self._pool = Pool(self._repository.store, self._repository.scratch, self._repository.hides)

    def prepare(self, tree: str) -> None:
        """Begin to write the files for both sides of a change to a tree, if they will run side by side."""
        if self.separate:
            self._pool.prepare(tree, count=2)

    def close(self) -> None:
        """Delete the exports."""
        self._pool.close()

    @property
    def separate(self) -> bool:
        return self._shell.confinement.keeps_commands_apart

    @property
    def environment(self) -> str:
        return f"{self._shell.environment.folder} {self._shell.environment.version}"

    def hides(self, path: str) -> bool:
        return self._repository.hides(path)

    @contextmanager
    def export(self, tree: str) -> Iterator[_Export]:
        # A process that outlives its command could write into the next one's files.
        export = self._pool.export if self._shell.confinement.is_confined else self._repository.export
        with export(tree) as files:
            if files.pointers:
                self._shell.notes.add(large_files.lack(sorted(files.pointers)))
            yield _Export(self._shell, files)
