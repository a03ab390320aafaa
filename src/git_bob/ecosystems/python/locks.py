"""Lock files. Each one's own tool turns it into a requirements file, which pip installs from the job's index."""

import shlex
from collections import Counter
from typing import Any

from git_bob.ecosystems.base import Setup
from git_bob.ecosystems.project import Project, inside, table
from git_bob.ecosystems.python.members import workspace_of
from git_bob.ecosystems.python.needs import Needs

_PACKAGE_LISTS = {"uv.lock": "package", "poetry.lock": "package", "pdm.lock": "package", "pylock.toml": "packages"}


def install_locked(project: Project, needs: Needs, setup: Setup) -> bool:
    """Install what a lock file pins. False if there is none, or it cannot be installed as it is."""
    packages, arguments = _export(project, needs)
    if not packages:
        return False
    program = tool(setup, *packages)
    if not program:
        return False
    export = f'{shlex.join([program, *arguments])} >"$TMPDIR/locked.txt"'
    folder = workspace_of(project, needs.folder)
    return setup.run(inside(folder, f'{export} && pip install --quiet -r "$TMPDIR/locked.txt"'), optional=True)


def tool(setup: Setup, name: str, *plugins: str) -> str:
    """A program from PyPI, installed apart from the project's packages. Nothing if that fails."""
    if not plugins and setup.has(name):
        return name
    prefix = setup.folder / name
    program = prefix / "bin" / name
    create = shlex.join(["python3", "-m", "venv", "--without-pip", str(prefix)])
    install = shlex.join(["pip", "--python", str(prefix), "install", "--quiet", "--no-compile", name, *plugins])
    if program.exists() or setup.run(f"{create} && {install}", optional=True):
        return str(program)
    return ""


def pins(project: Project, folder: str) -> list[str]:
    """The names and versions in a lock file, and nothing else of it."""
    folder = workspace_of(project, folder)
    for lock, key in _PACKAGE_LISTS.items():
        listed = project.data(folder, lock).get(key)
        if not isinstance(listed, list):
            continue
        packages = [package for package in map(table, listed) if _is_from_an_index(package)]
        # A lock may hold several versions of one package, for several Pythons. pip then chooses.
        versions = Counter(str(package["name"]) for package in packages)
        return [f"{item['name']}=={item['version']}" for item in packages if versions[str(item["name"])] == 1]
    return []


def _is_from_an_index(package: dict[str, Any]) -> bool:
    if "name" not in package or "version" not in package or "directory" in package:
        return False
    return "source" not in package or "registry" in table(package, "source")


def _export(project: Project, needs: Needs) -> tuple[list[str], list[str]]:
    """The packages that bring the project's tool, and the arguments with which it prints a requirements file."""
    folder = needs.folder
    pyproject = project.data(folder, "pyproject.toml")
    declared = table(pyproject, "project", "optional-dependencies") or table(pyproject, "tool", "poetry", "extras")
    extras = [name for name in needs.extras if name in declared]
    workspace = workspace_of(project, folder)
    if project.has(workspace, "uv.lock"):
        options = [f"--extra={name}" for name in extras] + [f"--group={name}" for name in needs.groups]
        if needs.groups:
            options.append("--no-default-groups")
        if workspace != folder:
            options.append(f"--package={needs.name}")
        return ["uv"], ["export", "--quiet", "--frozen", "--no-hashes", "--no-emit-project", *options]
    if project.has(folder, "poetry.lock") or table(pyproject, "tool", "poetry", "dependencies"):
        options = [f"--extras={name}" for name in extras] + [f"--with={name}" for name in needs.groups]
        return ["poetry", "poetry-plugin-export"], ["export", "--without-hashes", *options]
    if project.has(folder, "pdm.lock"):
        return ["pdm"], ["export", "--without-hashes", *(f"--group={name}" for name in extras)]
    if project.has(folder, "Pipfile.lock"):
        return ["pipenv"], ["requirements", "--dev"]
    return [], []
