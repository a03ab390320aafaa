"""A repository as one job has it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from git_bob.core.forge import Change
from git_bob.core.settings import Settings
from git_bob.git.store import Store
from git_bob.workspace.gate import HIDDEN_FILE
from git_bob.workspace.gitignore import matcher
from git_bob.workspace.readable import readable_diff
from git_bob.workspace.rules import Rules
from git_bob.workspace.tree import Tree


@dataclass(frozen=True)
class Repository:
    """Git objects, seen through the maintainers' rules. Commands find a tree at the path `checkout`."""

    store: Store
    checkout: Path
    scratch: Path
    rules: Rules

    @property
    def settings(self) -> Settings:
        """The settings in force."""
        return self.rules.settings

    @cached_property
    def hides(self) -> Callable[[str], bool]:
        """The test for paths that `.gitbobignore` keeps from the model."""
        return matcher(self.rules.hidden, f"`{HIDDEN_FILE}`")

    def hides_elsewhere(self, path: str) -> bool:
        """Test a path of another commit. One that is not there today may be the earlier name of a hidden file."""
        if not self.rules.hidden:
            return False
        return self.hides(path) or path not in self._paths_today

    @cached_property
    def _paths_today(self) -> set[str]:
        return set(self.store.paths(self.rules.commit))

    def export(self, source: str, lazy: bool = False) -> Tree:
        """Write the files of a tree or commit into a new folder."""
        return Tree(self.store, source, self.scratch, self.hides, lazy)

    def visible_changes(self, old: str, new: str) -> list[Change]:
        """List the paths that differ between two trees or commits, without the hidden ones."""
        return [change for change in self.store.changes(old, new) if not self.hides(change.path)]

    def diff(self, old: str, new: str, hides: Callable[[str], bool] | None = None) -> str:
        """Give the readable diff between two trees or commits, without hidden files."""
        hides = hides or self.hides
        changes = self.store.changes(old, new)
        shown = [change for change in changes if not hides(change.path)]
        if shown != changes:
            new = self.store.with_changes(old, shown)
        return readable_diff(self.store, old, new)
