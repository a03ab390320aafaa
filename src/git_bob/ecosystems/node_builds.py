"""What a Node project must build on each side of a change, before its tests run."""

import json
import re

from git_bob.ecosystems import node_workspaces, npm
from git_bob.ecosystems.base import Build, Setup
from git_bob.ecosystems.project import Project, inside, join, table

_NEEDS_NO_BUILD = r"\.md$|(?:^|/)tests?/"
_PROSE = r"\.md$"
_NAMES_BUILT_FILES = re.compile(r"(?<![\w:-])(?<!run )(?:dist|build|lib|out)\b")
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
    ignores = _PROSE if any(_runs_built_tests(project, folder) for folder in packages) else _NEEDS_NO_BUILD
    builds = []
    if made and commands:
        builds.append(Build(inside(root, " && ".join(commands)), ignores, made, _past_errors(root, commands)))

    if _builds_itself(project, root):
        return builds
    outputs = {folder: _missing_output(project, folder, made) for folder in packages}
    unbuilt = [folder for folder in packages if outputs[folder]]
    command = "npm run build" if "build" in _scripts(project, root) else _everywhere("build", manager, packages)
    is_imported = any(_tests_use(project, one, outputs[one]) for one in unbuilt if not _builds_itself(project, one))
    if is_imported or any(_is_a_dependency(project, folder, packages) for folder in unbuilt):
        # A workspace's build may fail in a member that no test needs, or its runner may lead imports to the source.
        lenient = _past_errors(root, [command]) if len(packages) > 1 else ""
        builds.append(Build(inside(root, command), ignores, lenient=lenient))
    return builds


def _past_errors(root: str, commands: list[str]) -> str:
    return inside(root, f"{{ {'; '.join(commands)}; true; }}")


def _runs_built_tests(project: Project, folder: str) -> bool:
    """Whether the tests may themselves be translated by the build, as in `mocha dist/test`."""
    package = project.data(folder, "package.json")
    settings = [str(_scripts(project, folder).get("test")), str(package.get("mocha")), str(package.get("ava"))]
    settings += [project.text(folder, f".mocharc.{kind}") for kind in ("json", "yml", "yaml", "js", "cjs")]
    return any(map(_NAMES_BUILT_FILES.search, settings))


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


def _missing_output(project: Project, folder: str, made: frozenset[str]) -> str:
    """The folder of a package's entry point, if that is neither tracked nor made by the install."""
    package = project.data(folder, "package.json")
    output = _OUTPUT.search(json.dumps([package.get("main"), package.get("exports")]))
    if not output or "build" not in _scripts(project, folder):
        return ""
    place = join(folder, output[1])
    return "" if place in made or project.matching(f"^{re.escape(place)}/") else output[1]


def _is_a_dependency(project: Project, folder: str, packages: list[str]) -> bool:
    """Whether another package of the workspace needs the one in a folder."""
    name = project.data(folder, "package.json").get("name")
    others = [project.data(other, "package.json") for other in packages if other != folder]
    return any(name in npm.dependencies_of(other) for other in others)


def _tests_use(project: Project, folder: str, output: str) -> bool:
    """Whether a test imports the built files: by their folder, or through the package's entry point or name."""
    name = re.escape(str(project.data(folder, "package.json").get("name")))
    imports = re.compile(rf"""(?:require\(|from )['"](?:(?:\.\./?)+(?:{output}\b[^'"]*)?|{name})['"]""")
    tests = [path for path in project.matching(_TEST_FILE) if folder == "." or path.startswith(f"{folder}/")]
    return any(imports.search(project.text(path)) for path in tests[:_MAX_TEST_FILES])
