"""The dependency tables of Poetry, Pipenv and Pixi, as requirements that pip reads.

Poetry exports only from a lock file, and is never run on a change's files.
"""

import re
from typing import Any

from packaging.version import InvalidVersion, Version

from git_bob.ecosystems.project import strings, table
from git_bob.ecosystems.python.requirements import parse

_CONSTRAINT = re.compile(r"(\^|~=?|[<>!=]=?)?\s*(\d[\w.*+!-]*)")


def requirements_in(dependencies: dict[str, Any]) -> list[str]:
    """The packages of a table that come from the index. One whose versions pip cannot state gets only its name."""
    found = []
    for name, wanted in dependencies.items():
        for choice in wanted if isinstance(wanted, list) else [wanted]:
            details = table(choice) or {"version": choice}
            if name == "python" or details.get("optional") or not {"path", "git", "url", "file"}.isdisjoint(details):
                continue
            text = _requirement(name, details)
            found.append(text if parse(text) else name)
    return found


def _requirement(name: str, details: dict[str, Any]) -> str:
    text = name
    if strings(details.get("extras")):
        text += f"[{','.join(strings(details['extras']))}]"
    versions = str(details.get("version", ""))
    if "|" not in versions:
        text += ",".join(operator + version for operator, version in _bounds(versions))
    markers = _markers(details)
    if markers:
        text += "; " + " and ".join(f"({marker})" for marker in markers)
    return text


def _bounds(versions: str) -> list[tuple[str, str]]:
    """The operators and versions that say in pip's notation what `^1.2`, `~1.2` or `>=1 <2` says."""
    bounds = []
    for operator, version in _CONSTRAINT.findall(versions):
        if operator in ("^", "~"):
            bounds += _range(operator, version)
        else:
            bounds.append(("==" if operator in ("", "=") else operator, version))
    return bounds


def _range(operator: str, version: str) -> list[tuple[str, str]]:
    """A tilde keeps the first two numbers, and a caret all up to the first that is not zero."""
    try:
        release = Version(version).release
    except InvalidVersion:
        return []
    kept = list(release[:2])
    if operator == "^":
        first = next((index for index, number in enumerate(release) if number), len(release))
        kept = list(release[: first + 1])
    kept[-1] += 1
    return [(">=", version), ("<", ".".join(map(str, kept)))]


def _markers(details: dict[str, Any]) -> list[str]:
    """The conditions under which a package is needed."""
    markers = []
    pythons = []
    for choice in re.split(r"\|+", str(details.get("python", ""))):
        conditions = []
        for operator, version in _bounds(choice):
            variable = "python_full_version" if version.count(".") > 1 else "python_version"
            conditions.append(f'{variable} {operator} "{version}"')
        pythons.append(" and ".join(conditions))
    if all(pythons):
        markers.append(" or ".join(pythons))
    if re.fullmatch(r"\w+", str(details.get("platform", ""))):
        markers.append(f'sys_platform == "{details["platform"]}"')
    if details.get("markers"):
        markers.append(str(details["markers"]))
    return markers
