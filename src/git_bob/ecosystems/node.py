"""Node, with npm, pnpm or Yarn."""

import re
import shlex
from dataclasses import dataclass

from git_bob.ecosystems import node_builds, node_packages, node_version, npm
from git_bob.ecosystems.base import Build, Ecosystem, Setup
from git_bob.ecosystems.project import Project, inside, join, table

_NPM_INSTALL = "npm install --no-audit --no-fund --no-package-lock"
# The major version of pnpm that goes with a version of its lock file.
_PNPM_FOR_LOCK = {"5": "7", "6": "8", "9": "10"}
# Takes the development packages out of `package.json` that an install's output says cannot be had: from the registry,
# or from a repository on a forge.
_DROP_MISSING = r"""
const fs = require("fs");
const manifest = JSON.parse(fs.readFileSync("package.json", "utf8"));
const output = fs.readFileSync(process.argv[1], "utf8");
const lines = output.split("\n").filter((line) => /\b40[134]\b|No matching/.test(line));
const words = lines.join(" ").replace(/%2f/gi, "/").replace(/https?:[/][/][^/]+[/]/g, " ").split(/[\s'"]+/);
const isLacked = (name) => words.some((word) => word.replace(/(?<=.)(@|[/]-[/]|:$).*/, "") === name);
const errors = output.split("\n").filter((line) => /error|ERR/i.test(line)).join("\n");
const REPOSITORY = /^(?:\S+:[/][/][^/]+[/]|git\S*:)?(\w[\w.-]*[/][\w-]+)/;
function isUnreachable(name) {
  const repository = REPOSITORY.exec(manifest.devDependencies[name]);
  return repository !== null && errors.includes(repository[1]);
}
const isMissing = (name) => isLacked(name) || isUnreachable(name);
const missing = Object.keys(manifest.devDependencies || {}).filter(isMissing);
missing.forEach((name) => delete manifest.devDependencies[name]);
fs.writeFileSync("package.json", JSON.stringify(manifest));
process.exit(missing.length ? 0 : 1);
"""


@dataclass(frozen=True)
class _Manager:
    """A package manager: its program, the npm package that brings it, and how it installs."""

    program: str
    package: str
    install: str


class Node(Ecosystem):
    """Projects with a `package.json`."""

    def recognise(self, project: Project) -> bool:
        return bool(project.folders_with("package.json"))

    def provide(self, project: Project, setup: Setup) -> None:
        folders = project.folders_with("package.json")
        manifests = []
        # From the registry and not through corepack, which Node 25 no longer brings.
        for folder in folders:
            manager = _manager(project, folder)
            if manager.program == "pnpm":
                _configure_pnpm(manager, setup)
            if manager.package and setup.has("npm") and not _is_there(manager, setup):
                prefix = setup.folder / manager.program
                if setup.fetch(shlex.join(["npm", "install", "--global", "--prefix", str(prefix), manager.package])):
                    setup.add_to_path(prefix / "bin")
                    manifests.append(prefix / "lib/node_modules" / manager.package.rpartition("@")[0] / "package.json")
        # A step that has installed the packages has chosen their Node, and may have compiled some for it.
        if self.test(project) and not setup.is_mounted(join(folders[0], "node_modules")):
            node_version.provide(project, folders[0], setup, manifests)

    def install(self, project: Project, setup: Setup) -> None:
        for folder in project.folders_with("package.json"):
            package = project.data(folder, "package.json")
            has_members = package.get("workspaces") or project.has(folder, "pnpm-workspace.yaml")
            if setup.is_mounted(join(folder, "node_modules")) or not (npm.dependencies_of(package) or has_members):
                continue
            manager = _manager(project, folder)
            if manager.package.startswith("@yarnpkg/"):
                # Plug'n'Play would keep packages in the home folder, and needs Yarn to start every program.
                setup.set_variable("YARN_NODE_LINKER", "node-modules")
            if not setup.run(inside(folder, manager.install)):
                setup.run(inside(folder, _without_missing(_leniently(manager))), optional=True)

    def add(self, old: Project, new: Project, setup: Setup, upgrade: bool) -> None:
        for folder in new.folders_with("package.json"):
            node_packages.add(old, new, folder, _manager(new, folder).program, setup, upgrade)

    def versions(self, project: Project) -> dict[str, str]:
        found: dict[str, str] = {}
        for folder in project.folders_with("package.json"):
            found |= node_packages.versions_in(project, folder, _manager(project, folder).program)
        return found

    def build(self, project: Project, setup: Setup) -> list[Build]:
        builds = []
        for folder in project.folders_with("package.json"):
            builds += node_builds.builds_in(project, folder, _manager(project, folder).program, setup)
        return builds

    def test(self, project: Project) -> list[str]:
        commands = []
        for folder in project.folders_with("package.json"):
            package = project.data(folder, "package.json")
            if _has_tests(package):
                commands.append(inside(folder, "npm test"))
            elif project.has(folder, "pnpm-workspace.yaml"):
                commands.append(inside(folder, "pnpm --recursive test"))
            elif package.get("workspaces"):
                members = map(project.data, project.matching(r"/package\.json$"))
                if any(map(_has_tests, members)):
                    commands.append(inside(folder, "npm test --workspaces --if-present"))
        return commands


def _manager(project: Project, folder: str) -> _Manager:
    named = str(project.data(folder, "package.json").get("packageManager", ""))
    pinned = re.match(r"(pnpm|yarn)@(\d[\w.-]*)", named)
    program, version = pinned.groups() if pinned else ("", "")
    pnpm_lock = project.text(folder, "pnpm-lock.yaml")
    yarn_lock = project.text(folder, "yarn.lock")

    if not program and (project.has(folder, "package-lock.json") or project.has(folder, "npm-shrinkwrap.json")):
        return _Manager("npm", "", "npm ci --no-audit --no-fund")
    if program == "pnpm" or (not program and (pnpm_lock or project.has(folder, "pnpm-workspace.yaml"))):
        lock_version = re.match(r"lockfileVersion: ['\"]?(\d+)", pnpm_lock)
        version = version or _PNPM_FOR_LOCK.get(lock_version[1] if lock_version else "9", "latest")
        return _Manager("pnpm", f"pnpm@{version}", "pnpm install")
    if program == "yarn" or yarn_lock:
        is_classic = version.startswith("1.") if version else "\n__metadata:" not in yarn_lock
        if is_classic:
            return _Manager("yarn", f"yarn@{version or 1}", "yarn install --frozen-lockfile")
        return _Manager("yarn", f"@yarnpkg/cli-dist@{version or 'latest'}", "yarn install --no-immutable")
    return _Manager("npm", "", _NPM_INSTALL)


def _configure_pnpm(manager: _Manager, setup: Setup) -> None:
    # Before each script, pnpm 11 would install again, as a new export's files are newer than its packages.
    setup.set_variable("pnpm_config_verify_deps_before_run", "false")
    # The tree is a mount of its own, so pnpm would put its store there, for linters and test runners to search.
    reads_npms_variables = re.match(r"pnpm@(?:\d|10)\b", manager.package)
    prefix = "npm" if reads_npms_variables else "pnpm"
    setup.set_variable(f"{prefix}_config_store_dir", str(setup.folder / "pnpm-store"))


def _leniently(manager: _Manager) -> str:
    """An install that no script and no outdated lock file stops. The tests may do without a downloaded browser."""
    if manager.program == "npm":
        return "npm install --no-audit --no-fund --no-save --ignore-scripts --legacy-peer-deps"
    if manager.program == "pnpm":
        return "pnpm install --no-frozen-lockfile --ignore-scripts"
    if manager.package.startswith("@yarnpkg/"):
        return f"{manager.install} --mode=skip-build"
    return "yarn install --ignore-scripts --ignore-engines"


def _without_missing(install: str) -> str:
    """Repeat an install without what cannot be had, such as a private package. The tests may do without it."""
    drop = f'node -e {shlex.quote(_DROP_MISSING)} "$TMPDIR/install.log"'
    return f'until {install} &>"$TMPDIR/install.log"; do {drop} || {{ cat "$TMPDIR/install.log"; exit 1; }}; done'


def _is_there(manager: _Manager, setup: Setup) -> bool:
    """Whether the program is installed in the right major version. GitHub's runners have Yarn 1 alone."""
    if not setup.has(manager.program):
        return False
    major = setup.ask(f"{manager.program} --version").partition(".")[0]
    wanted = manager.package.rpartition("@")[2].partition(".")[0]
    if wanted == "latest":
        return major not in ("", "1")
    return major == wanted


def _has_tests(package: dict[str, object]) -> bool:
    script = table(package, "scripts").get("test")
    return isinstance(script, str) and "no test specified" not in script
