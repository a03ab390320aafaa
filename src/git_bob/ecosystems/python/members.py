"""The packages that a project takes from its own tree, and not from the index."""

import posixpath
import re

from git_bob.ecosystems.project import Project, is_ours, join, table
from git_bob.ecosystems.python.layout import package_folders, project_folders, workspace_members
from git_bob.ecosystems.python.manifests import own_name
from git_bob.ecosystems.python.requirements import name_of

_PATH = re.compile(r"(?:(?:-e|--editable)[\s=]*|(?=\.|\S*/))([\w./-]+)(?:\[.*\])?")


def workspace_of(project: Project, folder: str) -> str:
    """The root of the uv workspace that a folder is a member of, or else that folder."""
    for root in project_folders(project):
        if folder in workspace_members(project, root):
            return root
    return folder


def sources(project: Project, folder: str) -> dict[str, str]:
    """The folder of each package that the index must not be asked for. It is empty for one from outside the tree."""
    found = {}
    for place in (workspace_of(project, folder), folder):
        for name in table(project.data(place, "pyproject.toml"), "tool", "uv", "sources"):
            found[name_of(name)] = ""
    if found:
        for other in map(posixpath.dirname, filter(is_ours, project.named("pyproject.toml"))):
            if own_name(project, other) in found:
                found[own_name(project, other)] = join(other)
    for name, other in package_folders(project).items():
        if other != folder:
            found[name] = other
    return found


def folder_in(line: str, project: Project, folder: str) -> str:
    """The tree's package that a line of a requirements file names by its path from a folder, or nothing."""
    path = _PATH.fullmatch(line)
    return _package_at(project, folder, path[1]) if path else ""


def of_poetry(project: Project, folder: str) -> list[str]:
    """The tree's packages that Poetry's dependencies name by their paths."""
    dependencies = table(project.data(folder, "pyproject.toml"), "tool", "poetry", "dependencies")
    required = [wanted for wanted in map(table, dependencies.values()) if not wanted.get("optional")]
    return [_package_at(project, folder, str(wanted["path"])) for wanted in required if "path" in wanted]


def _package_at(project: Project, *parts: str) -> str:
    if project.has(*parts, "pyproject.toml") or project.has(*parts, "setup.py"):
        return join(*parts)
    return ""
