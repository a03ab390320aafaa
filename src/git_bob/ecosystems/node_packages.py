"""Adding the Node packages that a change asks for. Only names and versions are taken from its files."""

import re
import shlex
import uuid

from git_bob.core.markdown import code
from git_bob.core.text import some
from git_bob.ecosystems import npm
from git_bob.ecosystems.base import Setup
from git_bob.ecosystems.node_locks import pinned_versions
from git_bob.ecosystems.project import Project, join

_PACKAGE_NAME = re.compile(r"(?:@[a-z0-9][\w.-]*/)?[a-z0-9][\w.-]*", re.ASCII | re.IGNORECASE)
# No address, path, alias or archive has only these characters.
_VERSION_RANGE = re.compile(r"(?:[\d\s.xX*^~<>=|-]|(?<=\d-)[a-z]+)+|latest", re.ASCII)
# Takes some packages out of `../node_modules`. Where pnpm has linked others to one, they get its successor too: with
# two copies of React, no component works.
_MAKE_WAY = """
cd ../node_modules
for name; do
  stored=$(realpath -m "$name")
  rm -rf "./$name"
  if [[ $stored == "$(pwd -P)"/.pnpm/* ]]; then rm -rf "$stored"; ln -sr "./$name" "$stored"; fi
done
"""


def add(old: Project, new: Project, folder: str, manager: str, setup: Setup, upgrade: bool) -> None:
    """Install what a folder needs in `new` and did not in `old`. The lock file of the program `manager` counts."""
    modules = join(folder, "node_modules")
    pinned = pinned_versions(new, folder, manager)
    before = npm.dependencies_of(old.data(folder, "package.json"))
    pinned_before = pinned_versions(old, folder, manager)
    wanted = {}
    for name, versions in npm.dependencies_of(new.data(folder, "package.json")).items():
        is_pinned_anew = name in pinned and name in pinned_before and pinned[name] != pinned_before[name]
        if name not in before or (upgrade and (before[name] != versions or is_pinned_anew)):
            wanted[name] = versions

    refused = [name for name, versions in wanted.items() if not _is_from_registry(name, versions)]
    if refused and upgrade:
        setup.note(f"Not installed, as a change may only name packages of the registry: {some(map(code, refused))}.")
    allowed = {name: versions for name, versions in wanted.items() if name not in refused}
    if not upgrade:
        allowed = _not_installed(modules, allowed, setup)
    if allowed:
        _install(modules, _with_pins(allowed, pinned, setup), setup)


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


def _install(modules: str, packages: dict[str, str], setup: Setup) -> None:
    """Mount a copy of `node_modules` with some more packages, each of which holds its own dependencies."""
    work = setup.folder / f"node-{uuid.uuid4().hex}"
    present = shlex.quote(f"./{modules}/.")
    specs = [f"{name}@{version}" for name, version in packages.items()]
    # `--git=false`, because npm runs the scripts of a dependency that comes from git, whatever it is told.
    options = ["--ignore-scripts", "--git=false", "--install-strategy=shallow", "--no-audit", "--no-fund", "--no-save"]
    steps = [
        shlex.join(["mkdir", "-p", str(work / "node_modules"), str(work / "new")]),
        f"{{ [ ! -d {present} ] || cp -a {present} {shlex.quote(str(work / 'node_modules'))}; }}",
        shlex.join(["cd", str(work / "new")]),
        shlex.join(["npm", "install", "--prefix", ".", *options, *specs]),
        shlex.join(["bash", "-ec", _MAKE_WAY, "-", *packages]),
        # npm has installed their peers too. The project's own copies serve, and must not be mixed with those.
        'for peer in node_modules/* node_modules/@*/*; do [ ! -f "../$peer/package.json" ] || rm -rf "$peer"; done',
        "cp -an node_modules/. ../node_modules",
    ]
    if setup.fetch(" && ".join(steps)):
        setup.mount(modules, work / "node_modules")
