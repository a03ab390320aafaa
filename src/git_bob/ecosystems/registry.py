"""Finding the ecosystems of a tree, through the entry points `git_bob.ecosystems`."""

from functools import cache

from git_bob.core import plugins
from git_bob.core.errors import BobError
from git_bob.core.log import log
from git_bob.ecosystems.base import Ecosystem
from git_bob.ecosystems.guarded import Guarded
from git_bob.ecosystems.project import Project


def ecosystems_of(project: Project) -> list[Ecosystem]:
    """The ecosystems that recognise a project."""
    return [ecosystem for ecosystem in _installed() if ecosystem.recognise(project)]


def usual_checks(project: Project) -> list[str]:
    """The test commands of a project whose settings name none."""
    return [command for ecosystem in ecosystems_of(project) for command in ecosystem.test(project)]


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
