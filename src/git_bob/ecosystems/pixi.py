"""What a Pixi workspace declares for its tests."""

import re
from typing import Any

from git_bob.ecosystems.project import Project, strings, table

# Names of environments, in the order of preference.
_FOR_TESTS = ("test", "tests", "testing", "dev", "default")
_TARGETS = ("unix", "linux", "linux-64")


def manifest(project: Project) -> dict[str, Any]:
    """Pixi's tables. They count as empty where pip can read the project's dependencies, which is quicker."""
    pyproject = project.data("pyproject.toml")
    declared = table(pyproject, "project")
    if declared.get("dependencies") or "dependencies" in strings(declared.get("dynamic")):
        return {}
    if table(pyproject, "tool", "poetry") or project.has("setup.py") or project.has("requirements.txt"):
        return {}
    return project.data("pixi.toml") or table(pyproject, "tool", "pixi")


def channels(project: Project) -> list[str]:
    """The conda channels of the workspace and of the tests' features."""
    workspace = table(manifest(project), "workspace") or table(manifest(project), "project")
    found = []
    for part in [workspace, *_features(project)]:
        listed = part.get("channels")
        if isinstance(listed, list):
            found += strings([table(item).get("channel", item) for item in listed])
    return list(dict.fromkeys(found))


def conda_packages(project: Project) -> list[str]:
    """The conda packages that the tests need, as in `numpy >=2`."""
    found = []
    for name, wanted in dependencies(project, "dependencies").items():
        details = table(wanted) or {"version": wanted}
        if {"path", "git", "url"}.isdisjoint(details) and re.fullmatch(r"\w[\w.-]*", name):
            found.append(f"{name} {details.get('version', '*')}")
    return found


def dependencies(project: Project, key: str) -> dict[str, Any]:
    """The tables of one name, such as `pypi-dependencies`, that hold for the tests on Linux."""
    found: dict[str, Any] = {}
    for feature in [manifest(project), *_features(project)]:
        found |= table(feature, key)
        for target in _TARGETS:
            found |= table(feature, "target", target, key)
    return found


def _features(project: Project) -> list[dict[str, Any]]:
    """The features of the environment for the tests."""
    pixi = manifest(project)
    for name in _FOR_TESTS:
        environment = table(pixi, "environments").get(name)
        features = strings(environment) or strings(table(environment).get("features"))
        if features or name in table(pixi, "feature"):
            return [table(pixi, "feature", feature) for feature in features or [name]]
    return []
