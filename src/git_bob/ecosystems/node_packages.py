"""Adding the Node packages that a change asks for. Only names and versions are taken from its files."""

import re
import shlex

from git_bob.core.markdown import code
from git_bob.core.text import some
from git_bob.ecosystems import node_modules, node_workspaces, npm
from git_bob.ecosystems.base import Setup
from git_bob.ecosystems.node_locks import pinned_versions
from git_bob.ecosystems.project import Project, join

_PACKAGE_NAME = re.compile(r"(?:@[a-z0-9][\w.-]*/)?[a-z0-9][\w.-]*", re.ASCII | re.IGNORECASE)
# No address, path, alias or archive has only these characters.
_VERSION_RANGE = re.compile(r"(?:[\d\s.xX*^~<>=|-]|(?<=\d-)[a-z]+)+|latest", re.ASCII)


def versions_in(project: Project, root: str, manager: str) -> dict[str, str]:
    """The range and the pinned version of each package that a project needs, under its name and that of the member."""
    found = {}
    for folder in node_workspaces.packages_in(project, root):
        pinned = pinned_versions(project, root, manager, folder)
        for name, versions in node_workspaces.ranges_of(project, root, folder).items():
            found[name if folder == "." else f"{name} in {folder}"] = f"{versions} {pinned.get(name, '')}"
    return found


def add(old: Project, new: Project, root: str, manager: str, setup: Setup, upgrade: bool) -> None:
    """Install what a project needs in `new` and did not in `old`. The lock file of the program `manager` counts."""
    members = node_workspaces.folders_by_name(new, root)
    for folder in node_workspaces.packages_in(new, root):
        modules = join(folder, "node_modules")
        wanted = _newly_wanted(old, new, root, folder, manager, upgrade)
        # The registry may have a stranger's package under the name of a member.
        siblings = {name: members[name] for name in wanted if name in members and _PACKAGE_NAME.fullmatch(name)}
        allowed = {
            name: wanted[name] for name in wanted if name not in members and _is_from_registry(name, wanted[name])
        }
        refused = [name for name in wanted if name not in siblings and name not in allowed]
        if refused and upgrade:
            names = some(map(code, refused))
            setup.note(f"Not installed, as a change may only name packages of the registry: {names}.")
        if not upgrade:
            allowed = _not_installed(modules, allowed, setup)
        if allowed:
            packages = _with_pins(allowed, pinned_versions(new, root, manager, folder), setup)
            node_modules.install(modules, packages, join(root, "node_modules"), setup)
        if siblings:
            node_modules.link(modules, siblings, setup)


def _newly_wanted(old: Project, new: Project, root: str, folder: str, manager: str, upgrade: bool) -> dict[str, str]:
    """The ranges of the packages that are new to a folder and, with `upgrade`, of those whose version has moved."""
    before = node_workspaces.ranges_of(old, root, folder)
    pinned_before = pinned_versions(old, root, manager, folder)
    pinned = pinned_versions(new, root, manager, folder)
    wanted = {}
    for name, versions in node_workspaces.ranges_of(new, root, folder).items():
        is_pinned_anew = name in pinned and name in pinned_before and pinned[name] != pinned_before[name]
        if name not in before or (upgrade and (before[name] != versions or is_pinned_anew)):
            wanted[name] = versions
    return wanted


def _is_from_registry(name: str, version: str) -> bool:
    return bool(_PACKAGE_NAME.fullmatch(name) and _VERSION_RANGE.fullmatch(version))


def _not_installed(modules: str, packages: dict[str, str], setup: Setup) -> dict[str, str]:
    """Those of some packages that the other side of the change has not brought already."""
    if not packages:
        return {}
    loop = f'for name in {shlex.join(packages)}; do [ ! -e "$name" ] || echo "$name"; done'
    installed = setup.ask(f"cd {shlex.quote(f'./{modules}')} && {loop}").split()
    return {name: versions for name, versions in packages.items() if name not in installed}


def _with_pins(ranges: dict[str, str], pinned: dict[str, str], setup: Setup) -> dict[str, str]:
    """Each package's pinned version in the place of its range, unless the lock file was left behind by that range."""
    pairs = {}
    for name, versions in ranges.items():
        if name in pinned:
            pairs[name] = (pinned[name], versions.replace("latest", "*"))
    fitting = npm.in_range(pairs.values(), setup)
    return ranges | {name: pinned[name] for name, pair in pairs.items() if pair in fitting}
