"""What work on one commit needs, put together: files, a shell, its set-up, checks, linters and kernels."""

import sys
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from git_bob.checks.evidence import Evidence, StaleNotebook
from git_bob.checks.previews import Previews
from git_bob.checks.project import ProjectChecks, notebook_check, notebook_run
from git_bob.core.chat import View
from git_bob.core.clock import Clock
from git_bob.core.notes import Notes
from git_bob.core.terminal import Ask
from git_bob.core.text import paragraphs
from git_bob.environment.preparer import Preparer, Recipe
from git_bob.environment.programs import Programs
from git_bob.environment.shell import Shell
from git_bob.jupyter.kernels import Kernels
from git_bob.jupyter.notebooks import Notebooks
from git_bob.jupyter.session import Session
from git_bob.linting.linters import Linters
from git_bob.sandbox.confinement import Confinement
from git_bob.workspace.repository import Repository
from git_bob.workspace.workspace import Workspace


@dataclass(frozen=True)
class Revision:
    """A commit to work on, and how far its code is trusted."""

    commit: str
    # The commit to set up from, if an outsider or the model has shaped this one.
    origin: str = ""
    # Whether it holds an outsider's code.
    foreign: bool = False


class Workbench:
    """Nothing is installed or started before it is needed, and `close` ends it all.

    `ask` reaches a person at a terminal, and `private` names files that commands must not read.
    """

    def __init__(
        self,
        repository: Repository,
        revision: Revision,
        notes: Notes,
        clock: Clock,
        *,
        ask: Ask | None = None,
        private: Sequence[Path] = (),
        recipe: Recipe | None = None,
        check_seconds: float | None = None,
        whole_history: bool = False,
    ) -> None:
        settings = repository.settings
        self.repository = repository
        self.commit = revision.commit
        self.notes = notes
        self.clock = clock
        self._revision = revision
        self._ask = ask
        self._private = private
        self._check_seconds = check_seconds or settings.limits.check_seconds
        self._others: dict[str, Workbench] = {}
        self._cleanup = ExitStack()
        self._trials = ExitStack()

        self.confinement = Confinement(
            settings.sandbox,
            repository.checkout,
            repository.scratch,
            notes,
            foreign=revision.foreign,
            ask=ask,
            private=private,
        )
        # Elsewhere a file may answer to another spelling of its name, which only the disk knows.
        tree = repository.export(revision.commit, lazy=sys.platform == "linux")
        self.shell = Shell(repository, tree, self.confinement, notes, clock, whole_history)
        self.workspace = Workspace(repository, tree, self.shell.is_mounted)
        self.preparer = Preparer(self.shell, revision.origin or revision.commit, recipe)
        self.checks = ProjectChecks(self.shell, self.preparer, self._check_seconds, self._checks_at)
        self.programs = Programs(self.shell)
        self.linters = Linters(self.shell, self.preparer.site, self.programs)
        kernels = Kernels(self.preparer, notes)
        self.notebooks = Notebooks(self.workspace, self.shell, kernels)
        self.session = Session(self.workspace, self.shell, kernels)
        self.previews = Previews(self.workspace, self.shell)

        # They end in the opposite order, each before those that it uses.
        for part in (self.confinement, self._trials, self.checks, self.preparer, self.session):
            self._cleanup.callback(part.close)

    def close(self) -> None:
        """End all processes, and delete the exports of checks."""
        self._cleanup.close()

    def after_edits(self) -> View:
        """Show the model what its last calls have done to notebooks and documents."""
        notebooks = self.notebooks.after_edits()
        pages = self.previews.after_edits()
        return View(paragraphs(notebooks.text, pages.text), notebooks.images + pages.images)

    def evidence(
        self, base: str, tree: str, verify: str = "", *, with_previews: bool = True, is_rebased: bool = False
    ) -> Evidence:
        """Check a result against the base. The notebooks that have run count as checks.

        They ran among the model's files, so for a tree that `is_rebased` they run again.
        """
        stale = tuple(self._stale_notebook(base, path) for path in self.notebooks.stale(base, tree))
        before = {notebook.path: notebook.before for notebook in stale}
        notebooks = []
        for path, execution in self.notebooks.executions.items():
            result = self.notebooks.run_on(tree, path) if is_rebased else execution.result
            if result:
                notebooks.append(notebook_check(path, result, before.get(path)))
        evidence = self.checks.gather(base, tree, verify, notebooks)
        previews = self.previews.between(base, tree) if with_previews else ()
        return replace(evidence, stale_notebooks=stale, previews=previews)

    def unchecked(self, base: str, tree: str, reason: str) -> Evidence:
        """Give what can be said of a result without running anything."""
        paths = self.notebooks.not_run(base, tree)
        stale = tuple(StaleNotebook(path, self.notebooks.is_new(base, path)) for path in paths)
        return replace(self.checks.unchecked(base, tree, reason), stale_notebooks=stale)

    def _stale_notebook(self, base: str, path: str) -> StaleNotebook:
        result = self.notebooks.run_on(base, path)
        return StaleNotebook(path, self.notebooks.is_new(base, path), notebook_run(result) if result else None)

    def _checks_at(self, commit: str) -> ProjectChecks:
        """Give the checks of another commit. Its environment is set up anew.

        That is from the commit itself if it lies in this one's trusted history, and else from this one's origin. A
        commit that was pushed during the work may be a model's.
        """
        if commit not in self._others:
            is_trusted = not self._revision.origin and self.repository.store.is_ancestor(commit, self.commit)
            self._others[commit] = Workbench(
                self.repository,
                replace(self._revision, commit=commit, origin=commit if is_trusted else self.preparer.origin),
                self.notes,
                self.clock,
                ask=self._ask,
                private=self._private,
                recipe=self.preparer.recipe,
                check_seconds=self._check_seconds,
            )
            self._trials.callback(self._others[commit].close)
        return self._others[commit].checks

    def trial(self, recipe: Recipe | None = None) -> "Workbench":
        """Make a workbench for the origin alone, without the network that the settings may give to checks."""
        origin = Revision(self.preparer.origin, foreign=True)
        trial = Workbench(self.repository, origin, self.notes, self.clock, private=self._private, recipe=recipe)
        self._trials.callback(trial.close)
        return trial
