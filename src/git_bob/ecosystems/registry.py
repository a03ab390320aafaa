"""Finding the ecosystems of a tree, through the entry points `git_bob.ecosystems`."""

from functools import cache

from git_bob.core import plugins
from git_bob.core.errors import BobError
from git_bob.core.log import log
from git_bob.ecosystems.base import Ecosystem
from git_bob.ecosystems.guarded import Guarded
from git_bob.ecosystems.project import Project
from git_bob.ecosystems.python.suites import shared_commands


def ecosystems_of(project: Project) -> list[Ecosystem]:
    """The ecosystems that recognise a project."""
    return [ecosystem for ecosystem in _installed() if ecosystem.recognise(project)]


def usual_checks(*projects: Project) -> list[str]:
    """The test commands of a project whose settings name none. Given several of its trees, they serve for all."""
    commands = []
    for project in projects:
        for ecosystem in ecosystems_of(project):
            commands += ecosystem.test(project)
    shared = shared_commands(projects)
    return list(dict.fromkeys(shared.get(command, command) for command in commands))


@cache
def _installed() -> list[Ecosystem]:
    available = plugins.available(plugins.ECOSYSTEMS)
    ecosystems = []
    # By name, which puts conda before python: pip installs on top of a conda environment.
    for name in sorted(available):
        plugin = available[name]
        try:
            ecosystems.append(plugin.load()() if plugin.built_in else Guarded(plugin))
        except BobError as error:
            log.warning("%s", error)
    return ecosystems
