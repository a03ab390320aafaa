"""What the files at the top of a Python project say of that project."""

import configparser
import re
from typing import Any

from git_bob.ecosystems.project import Project, strings, table
from git_bob.ecosystems.python.requirements import name_of

MANIFESTS = ("pyproject.toml", "setup.py", "requirements.txt", "Pipfile", "pixi.toml")


def ini(project: Project, *parts: str) -> dict[str, dict[str, str]]:
    """The sections of a file such as `setup.cfg`. A broken one counts as empty."""
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(project.text(*parts))
    except configparser.Error:
        return {}
    return {name: dict(parser[name]) for name in parser.sections()}


def own_name(project: Project, folder: str) -> str:
    """The name of the package in a folder, or nothing."""
    pyproject = project.data(folder, "pyproject.toml")
    name = table(pyproject, "project").get("name") or table(pyproject, "tool", "poetry").get("name")
    name = name or table(ini(project, folder, "setup.cfg"), "metadata").get("name")
    in_script = re.search(r"""\bname\s*=\s*["']([\w.-]+)["']""", project.text(folder, "setup.py"))
    if not name and in_script:
        name = in_script[1]
    return name_of(str(name or ""))


def has_only_tool_settings(project: Project, folder: str) -> bool:
    """Whether a folder declares neither a package nor its dependencies, though it may configure a linter."""
    if any(project.has(folder, name) for name in MANIFESTS if name != "pyproject.toml"):
        return False
    pyproject = project.data(folder, "pyproject.toml")
    return {"project", "build-system", "poetry", "pixi"}.isdisjoint([*pyproject, *table(pyproject, "tool")])


def pytest_settings(project: Project, folder: str) -> dict[str, list[str]] | None:
    """The words of each of pytest's settings, or None if a folder has no file that pytest takes for its own."""
    found = _pytest_section(project, folder)
    if found is None:
        return None
    return {key: strings(value) or str(value).split() for key, value in found.items()}


def _pytest_section(project: Project, folder: str) -> dict[str, Any] | None:
    for name in ("pytest.toml", ".pytest.toml"):
        if project.has(folder, name):
            return table(project.data(folder, name), "pytest")
    for name in ("pytest.ini", ".pytest.ini"):
        if project.has(folder, name):
            return table(ini(project, folder, name), "pytest")
    tools = table(project.data(folder, "pyproject.toml"), "tool")
    if "pytest" in tools:
        return table(tools, "pytest", "ini_options") or table(tools, "pytest")
    in_tox = ini(project, folder, "tox.ini")
    return in_tox.get("pytest", ini(project, folder, "setup.cfg").get("tool:pytest"))
