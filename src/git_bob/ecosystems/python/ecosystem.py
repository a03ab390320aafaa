"""Setting up and testing Python projects."""

import posixpath
import re
import shlex

from git_bob.core.markdown import code
from git_bob.core.text import some
from git_bob.ecosystems import conda
from git_bob.ecosystems.base import Build, Ecosystem, Setup
from git_bob.ecosystems.project import Project, inside, join, table
from git_bob.ecosystems.python import compiled, interpreter, layout, locks, members, suites
from git_bob.ecosystems.python.manifests import MANIFESTS, own_name
from git_bob.ecosystems.python.needs import Needs, needs_of
from git_bob.ecosystems.python.requirements import listed_in, name_of, parse, unmet


class Python(Ecosystem):
    """Projects with Python files or one of Python's manifests."""

    def recognise(self, project: Project) -> bool:
        return any(path.endswith((".py", ".ipynb")) for path in project.paths) or bool(project.folders_with(*MANIFESTS))

    def provide(self, project: Project, setup: Setup) -> None:
        folders = [needs.folder for needs in needs_of(project)]
        required = interpreter.required_by_all(project, folders)
        preferred = interpreter.preferred(project, *folders)
        if not (required or preferred):
            return
        python = setup.python()
        wanted = required
        if interpreter.can_be_met(required & preferred) and not _is_prepared(_declared(project), setup):
            wanted = required & preferred
        if not python.version or not wanted.contains(python.version, prereleases=True):
            interpreter.switch_to(wanted, setup)
        elif preferred:
            # pyenv's `python3` would obey the file, down to a patch release that may not be installed.
            setup.use_python("python3")

    def install(self, project: Project, setup: Setup) -> None:
        all_needs = needs_of(project)
        left_out = layout.all_project_folders(project)[layout.MAX_PROJECTS :]
        if left_out:
            setup.note(f"Only {layout.MAX_PROJECTS} Python projects are set up, and not {some(map(code, left_out))}.")
        runner = _runner(project, setup)
        earlier_pytest = setup.python().packages.get("pytest") if runner else None
        # Where two projects disagree on a version, the first one decides.
        for needs in reversed(all_needs):
            _install_requirements(project, needs, setup)
        _install_missing(runner, setup)
        # Last, or a package that depends on this one would bring its copy from the index.
        _install_own_packages(project, setup)
        if runner and setup.python().packages.get("pytest") != earlier_pytest:
            _fit_pytest_to_its_plugins(setup)

    def add(self, old: Project, new: Project, setup: Setup, upgrade: bool) -> None:
        _import_new_packages(old, new, setup)
        asked = _runner(new, setup) + _asked_for(new)
        added = _without(asked, _runner(old, setup) + _asked_for(old)) + _without(_limits(new), _limits(old))
        added = list(dict.fromkeys(added))
        if not added or not setup.python().version:
            return
        python = setup.python()
        refused = [text for text in added if not _is_name_and_version(text)]
        if refused and upgrade:
            setup.note(f"Not installed, as a change may only name packages of the index: {some(map(code, refused))}.")
        allowed = unmet([text for text in added if text not in refused], python)
        if not upgrade:
            allowed = [text for text in allowed if name_of(text) not in python.packages]
        # Lock files and constraints also pin what is not for the tests, or not for this system.
        named = {name_of(text) for text in unmet(asked, python)} | set(python.packages)
        allowed = [text.partition(";")[0] for text in allowed if name_of(text) in named]
        if allowed:
            setup.install_wheels(allowed)

    def versions(self, project: Project) -> dict[str, str]:
        asked: dict[str, list[str]] = {}
        for text in _asked_for(project) + _limits(project):
            requirement = parse(text)
            if requirement:
                asked.setdefault(name_of(text), []).append(str(requirement.specifier))
        return {name: " ".join(sorted(set(specifiers))) for name, specifiers in asked.items()}

    def build(self, project: Project, setup: Setup) -> list[Build]:
        folders = project.folders_with("pyproject.toml", "setup.py")
        for needs in needs_of(project):
            _prefer_the_tree(project, needs, setup)
            folders += [needs.folder, *needs.members]
        if layout.suite_folders(project):
            # A run in a project's folder still finds the modules that the projects share at the root.
            setup.import_from(".")
        builds = compiled.builds_in(project, folders, setup)
        for folder in builds:
            _install_missing(compiled.build_requirements(project, folder), setup)
            setup.import_from(join(folder, compiled.import_root(project, folder)))
        return list(builds.values())

    def test(self, project: Project) -> list[str]:
        return suites.test_commands(project)


def _is_prepared(requirements: list[str], setup: Setup) -> bool:
    """Whether an earlier step has installed everything. That step has then chosen the Python, too."""
    if setup.is_mounted(".venv"):
        return True
    if not requirements or not setup.python().version:
        return False
    return not unmet(requirements, setup.python())


def _missing(requirements: list[str], setup: Setup) -> list[str]:
    """The requirements that are not met. Without a Python, nothing could be done about them."""
    if not requirements or not setup.python().version:
        return []
    return list(dict.fromkeys(unmet(requirements, setup.python())))


def _install_missing(requirements: list[str], setup: Setup) -> None:
    missing = _missing(requirements, setup)
    if missing:
        setup.run(_pip(*missing))


def _install_requirements(project: Project, needs: Needs, setup: Setup) -> None:
    requirements = needs.all_requirements(project)
    if _missing(requirements, setup):
        locks.install_locked(project, needs, setup)
    # A lock file lacks what only tox or the CI names.
    if _missing(requirements, setup):
        _install_declared(project, needs, setup)


def _install_own_packages(project: Project, setup: Setup) -> None:
    """Install the tree's packages. All at once, or pip would ask the index for one that another needs."""
    all_needs = needs_of(project)
    extras = {needs.folder: needs.extras for needs in all_needs}
    folders = [needs.folder for needs in all_needs if _is_package(project, needs.folder)]
    folders += [member for needs in all_needs for member in needs.members]
    if not folders or not setup.python().version:
        return
    folders = [folder for folder in dict.fromkeys(folders) if own_name(project, folder) not in setup.python().local]

    def argument(folder: str, path: str) -> str:
        named = f"[{','.join(extras[folder])}]" if extras.get(folder) else ""
        # An editable install of some compiled packages rebuilds on import, with tools that pip has thrown away.
        option = "" if compiled.is_compiled(project, folder) else "--editable="
        return f"{option}{path}{named}"

    if len(folders) == 1:
        setup.run(inside(folders[0], _pip(argument(folders[0], "."))))
    elif folders and not setup.run(_pip(*(argument(folder, f"./{folder}") for folder in folders)), optional=True):
        for folder in folders:
            setup.run(inside(folder, _pip("--no-deps", argument(folder, "."))))


def _fit_pytest_to_its_plugins(setup: Setup) -> None:
    """Go back one major version if pytest rejects a plugin. Few plugins say which versions are too new for them."""
    packages = setup.python().packages
    has_plugins = any(name.startswith("pytest-") for name in packages)
    if has_plugins and setup.ask("cd / && python3 -m pytest --help 2>&1 | grep PluginValidationError"):
        major = packages["pytest"].partition(".")[0]
        setup.run(_pip(f"pytest<{major}"), optional=True)


def _prefer_the_tree(project: Project, needs: Needs, setup: Setup) -> None:
    """Let tests import the package from the tree, also where set-up has installed a release of it."""
    if not _is_package(project, needs.folder):
        return
    root = compiled.import_root(project, needs.folder)
    python = setup.python()
    is_a_release = needs.name in python.packages and needs.name not in python.local
    # From the root, Python would take `core/` for an empty package, and not look for the installed `core/core/`.
    is_hidden = needs.folder != "." and project.has(needs.folder, needs.folder, "__init__.py")
    if root == "src" or is_a_release or is_hidden:
        setup.import_from(join(needs.folder, root))


def _import_new_packages(old: Project, new: Project, setup: Setup) -> None:
    """Let tests import a package that a change adds or moves. Installing it would run its code with the network."""
    if layout.suite_folders(new):
        # Tests that run in their folder only since this change may import from the root.
        setup.import_from(".")
    for needs in needs_of(new):
        folder = needs.folder
        # A colon would begin another entry of `PYTHONPATH`.
        if folder != "." and ":" not in folder and _is_package(new, folder) and not _is_package(old, folder):
            setup.import_from(join(folder, compiled.import_root(new, folder)))


def _install_declared(project: Project, needs: Needs, setup: Setup) -> None:
    """Install everything at once. If that fails, install each part, since the tests may do without one."""
    # pip takes a path such as `-e .` from the folder that it runs in.
    lines = listed_in(project, needs.files).requirements
    folder = needs.folder if any(members.folder_in(line, project, needs.folder) for line in lines) else "."
    files = [f"--requirement={posixpath.relpath(file, folder)}" for file in needs.files]
    everything = _pip(*files, *needs.requirements)
    pins = locks.pins(project, needs.folder)
    if pins:
        everything += f" --constraint <(printf '%s\\n' {shlex.join(pins)})"
    if setup.run(inside(folder, everything)):
        return
    missing = _missing(needs.all_requirements(project), setup)
    if len(missing) > 1 or pins:
        each = f'for one in {shlex.join(missing)}; do pip install --quiet --retries 0 "$one"; done'
        setup.run(each, optional=True)


def _is_package(project: Project, folder: str) -> bool:
    pyproject = project.data(folder, "pyproject.toml")
    is_application = table(pyproject, "tool", "poetry").get("package-mode") is False
    if is_application or table(pyproject, "tool", "uv").get("package") is False:
        return False
    if "build-system" in pyproject or re.search(r"\bsetup\(", project.text(folder, "setup.py")):
        return True
    # Python would not find it by itself.
    return "project" in pyproject and bool(project.matching(rf"^{re.escape(join(folder, 'src'))}/.*\.py$"))


def _runner(project: Project, setup: Setup) -> list[str]:
    """pytest and its plugins, if a check runs it, or may do so through `make` or a script."""
    checks = " ".join(setup.checks)
    has_another_runner = re.search(r"unittest|manage\.py|django|runtests", checks)
    if "pytest" in checks or (suites.PYTEST in " ".join(suites.test_commands(project)) and not has_another_runner):
        return suites.pytest_packages(project)
    return []


def _asked_for(project: Project) -> list[str]:
    """Each line by which a tree asks for a package."""
    return conda.pip_requirements(project) + _declared(project)


def _declared(project: Project) -> list[str]:
    """The requirements of all projects in a tree."""
    found = []
    for needs in needs_of(project):
        found += needs.all_requirements(project)
    return found


def _limits(project: Project) -> list[str]:
    """Each line by which a tree limits a package's version, without asking for that package."""
    found = []
    for needs in needs_of(project):
        found += locks.pins(project, needs.folder) + listed_in(project, needs.files).constraints
    return found


def _without(lines: list[str], others: list[str]) -> list[str]:
    known = set(others)
    return [text for text in lines if text not in known]


def _is_name_and_version(text: str) -> bool:
    requirement = parse(text)
    return requirement is not None and not requirement.url


def _pip(*arguments: str) -> str:
    return shlex.join(["pip", "install", "--quiet", *arguments])
