"""A plugin's ecosystem, whose faults are reported under its own name."""

from collections.abc import Iterator
from contextlib import contextmanager

from git_bob.core.errors import BobError
from git_bob.core.log import log
from git_bob.core.markdown import code
from git_bob.core.plugins import Plugin
from git_bob.ecosystems.base import Build, Ecosystem, Setup
from git_bob.ecosystems.project import Project


class Guarded(Ecosystem):
    """Passes each call on to the plugin."""

    def __init__(self, plugin: Plugin) -> None:
        self._plugin = plugin
        with self._named():
            self._ecosystem: Ecosystem = plugin.load()()

    def recognise(self, project: Project) -> bool:
        with self._named():
            return self._ecosystem.recognise(project)

    def provide(self, project: Project, setup: Setup) -> None:
        with self._named():
            self._ecosystem.provide(project, setup)

    def install(self, project: Project, setup: Setup) -> None:
        with self._named():
            self._ecosystem.install(project, setup)

    def add(self, old: Project, new: Project, setup: Setup, upgrade: bool) -> None:
        with self._named():
            self._ecosystem.add(old, new, setup, upgrade)

    def versions(self, project: Project) -> dict[str, str]:
        with self._named():
            return dict(self._ecosystem.versions(project))

    def build(self, project: Project, setup: Setup) -> list[Build]:
        with self._named():
            return list(self._ecosystem.build(project, setup))

    def test(self, project: Project) -> list[str]:
        with self._named():
            commands: list[str] | str = self._ecosystem.test(project)
            # Taken for a list, a text would run letter by letter.
            return [commands] if isinstance(commands, str) else list(commands)

    @contextmanager
    def _named(self) -> Iterator[None]:
        try:
            yield
        except BobError:
            raise
        except Exception as error:
            log.exception("The plugin failed.")
            problem = code(f"{type(error).__name__}: {error}", 300)
            raise BobError(f"The plugin `{self._plugin.name}` ({self._plugin.origin}) failed: {problem}.") from error
