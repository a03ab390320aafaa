"""Trees as ecosystems read them."""

from functools import partial

from git_bob.ecosystems.project import Project
from git_bob.workspace.export import Export
from git_bob.workspace.repository import Repository


class Projects:
    """Reads each tree once, without its hidden files. The paths of `known` need not be listed again."""

    def __init__(self, repository: Repository, known: Export) -> None:
        self._repository = repository
        self._known = known
        self._projects: dict[str, Project] = {}

    def of(self, source: str) -> Project:
        """Give the project in a tree or commit."""
        if source not in self._projects:
            self._projects[source] = self._read(source)
        return self._projects[source]

    def _read(self, source: str) -> Project:
        store = self._repository.store
        # A link could lead to a hidden file, whose lines would then be reported as requirements.
        read = partial(store.entry if self._repository.rules.hidden else store.read, source)
        if source == self._known.source:
            return Project(self._known.paths, read)
        if not any(change.added or change.deleted for change in store.changes(self._known.source, source)):
            return self.of(self._known.source).with_other_texts(read)
        return Project([path for path in store.paths(source) if not self._repository.hides(path)], read)
