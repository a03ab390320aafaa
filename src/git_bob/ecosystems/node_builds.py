"""What a Node project must build on each side of a change, before its tests run."""

import json
import re

from git_bob.ecosystems import node_workspaces, npm
from git_bob.ecosystems.base import Build, Setup
from git_bob.ecosystems.project import Project, inside, join, table

_NEEDS_NO_BUILD = r"\.md$|(?:^|/)tests?/"
_INSTALLS = r"\b(?:npm|pnpm|yarn) (?:ci|i|install)\b|\byarn$"
# In the order in which an install runs them.
_INSTALL_SCRIPTS = ("install", "postinstall", "prepublish", "prepare")
_OUTPUT = re.compile(r'"(?:\./)?(dist|build|lib|out)[/"]')
_TEST_FILE = r"(?:^|/)tests?(?:/.*)?\.[cm]?[jt]s$|\.(?:test|spec)\.[cm]?js$"
_MAX_TEST_FILES = 20


def builds_in(project: Project, root: str, manager: str, setup: Setup) -> list[Build]:
    """The install's own scripts if they have made files, and `build` if tests need what only that makes."""
    packages = node_workspaces.packages_in(project, root)
    made = frozenset(path for path in setup.built_by(_INSTALLS) if root == "." or path.startswith(f"{root}/"))
    scripts = [name for name in _INSTALL_SCRIPTS if any(name in _scripts(project, folder) for folder in packages)]
    commands = [_everywhere(script, manager, packages) for script in scripts]
    if project.has(root, "binding.gyp") and "install" not in _scripts(project, root):
        commands.insert(0, "npm exec --call 'node-gyp rebuild'")
    builds = []
    if made and commands:
        builds.append(Build(inside(root, " && ".join(commands)), _NEEDS_NO_BUILD, made))

    if _builds_itself(project, root):
        return builds
    unbuilt = [folder for folder in packages if _lacks_its_build(project, folder, packages, made)]
    if unbuilt:
        command = "npm run build" if "build" in _scripts(project, root) else _everywhere("build", manager, packages)
        builds.append(Build(inside(root, command), _NEEDS_NO_BUILD))
    return builds


def _scripts(project: Project, folder: str) -> dict[str, object]:
    return table(project.data(folder, "package.json"), "scripts")


def _everywhere(script: str, manager: str, packages: list[str]) -> str:
    """The command that runs a script in each package that has it, the members of a workspace first."""
    own = f"npm run {script} --if-present"
    if len(packages) == 1:
        return own
    if manager == "pnpm":
        return f"pnpm --recursive --if-present run {script} && {own}"
    return f"{own} --workspaces && {own}"


def _builds_itself(project: Project, folder: str) -> bool:
    scripts = _scripts(project, folder)
    return "build" in f"{scripts.get('pretest')} {scripts.get('test')}"


def _lacks_its_build(project: Project, folder: str, packages: list[str], made: frozenset[str]) -> bool:
    """Whether a package's entry point is neither tracked nor made by the install, and tests may ask for it."""
    package = project.data(folder, "package.json")
    if "build" not in _scripts(project, folder):
        return False
    entry_points = json.dumps([package.get("main"), package.get("exports")])
    for output in _OUTPUT.findall(entry_points)[:1]:
        place = join(folder, output)
        if place in made or project.matching(f"^{re.escape(place)}/"):
            return False
        others = [project.data(other, "package.json") for other in packages if other != folder]
        if any(package.get("name") in npm.dependencies_of(other) for other in others):
            return True
        return not _builds_itself(project, folder) and _tests_use(project, folder, output)
    return False


def _tests_use(project: Project, folder: str, output: str) -> bool:
    """Whether a test imports the built files: by their folder, or through the package's entry point or name."""
    name = re.escape(str(project.data(folder, "package.json").get("name")))
    imports = re.compile(rf"""(?:require\(|from )['"](?:(?:\.\./?)+(?:{output}\b[^'"]*)?|{name})['"]""")
    tests = [path for path in project.matching(_TEST_FILE) if folder == "." or path.startswith(f"{folder}/")]
    return any(imports.search(project.text(path)) for path in tests[:_MAX_TEST_FILES])
