"""The packages of an npm, pnpm or Yarn workspace."""

import posixpath
import re

from git_bob.ecosystems import npm
from git_bob.ecosystems.project import Project, join, strings, table


def packages_in(project: Project, root: str) -> list[str]:
    """The folder `root`, and those of its workspace's members."""
    patterns = _patterns_of(project, root)
    if not patterns:
        return [root]
    wanted = [join(root, pattern, "package.json") for pattern in patterns if not pattern.startswith("!")]
    unwanted = [join(root, pattern[1:], "package.json") for pattern in patterns if pattern.startswith("!")]
    folders = [root]
    for path in project.matching(r"/package\.json$", "package.json"):
        if _fits(path, wanted) and not _fits(path, unwanted) and "node_modules" not in path.split("/"):
            folders.append(posixpath.dirname(path))
    return list(dict.fromkeys(folders))


def folders_by_name(project: Project, root: str) -> dict[str, str]:
    """The folder of each member that has a name."""
    names = {folder: project.data(folder, "package.json").get("name") for folder in packages_in(project, root)[1:]}
    return {name: folder for folder, name in names.items() if isinstance(name, str)}


def ranges_of(project: Project, root: str, folder: str) -> dict[str, str]:
    """The range of each package that a folder of a workspace needs. pnpm may keep it in a catalogue."""
    ranges = npm.dependencies_of(project.data(folder, "package.json"))
    workspace = project.data(root, "pnpm-workspace.yaml")
    for name, versions in ranges.items():
        if versions.startswith("catalog:"):
            title = versions.removeprefix("catalog:") or "default"
            catalogue = table(workspace, "catalogs", title) or table(workspace, "catalog")
            ranges[name] = str(catalogue.get(name, versions))
    return ranges


def _patterns_of(project: Project, root: str) -> list[str]:
    """The patterns by which a folder names the members of its workspace. There are none if it has no workspace."""
    package = project.data(root, "package.json")
    return (
        strings(project.data(root, "pnpm-workspace.yaml").get("packages"))
        or strings(package.get("workspaces"))
        or strings(table(package, "workspaces").get("packages"))
    )


def _fits(path: str, patterns: list[str]) -> bool:
    for pattern in patterns:
        expression = re.escape(pattern).replace(r"\*\*/", "(?:.+/)?").replace(r"\*", "[^/]*")
        if re.fullmatch(expression, path):
            return True
    return False
