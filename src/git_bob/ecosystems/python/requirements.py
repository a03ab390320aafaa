"""Requirements as text: their names, and whether they are met."""

import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from packaging.markers import Marker
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from git_bob.ecosystems.base import Python
from git_bob.ecosystems.project import Project, join

_INCLUDE = re.compile(r"""(-r|-c|--requirement|--constraint)[\s=]*["']?(.+?)["']?""")


@dataclass
class Listed:
    """The lines of some requirements files. `constraints` limit the version of a package, and do not ask for it."""

    requirements: list[str] = field(default_factory=list)
    constraints: list[str] = field(default_factory=list)


def parse(text: str) -> Requirement | None:
    """A requirement, or None for an option, a path or an address."""
    try:
        return Requirement(text)
    except InvalidRequirement:
        return None


def name_of(text: str) -> str:
    """The package that a requirement names, as the index spells it."""
    return canonicalize_name(re.split(r"[^\w.-]", text.strip())[0])


def lines_of(text: str) -> list[str]:
    """The lines of a requirements file, without comments and hashes."""
    whole = re.sub(r"(?m)^([^#\n]*)\\\r?\n", r"\1", text)
    lines = (re.split(r"(?:^|\s)#|\s--|\\$", line.strip())[0].strip() for line in whole.splitlines())
    return list(filter(None, lines))


def listed_in(project: Project, files: list[str]) -> Listed:
    """Read requirements files, and those that they include. A line that includes no file of the tree stays a line."""
    listed = Listed()
    waiting = [(file, False) for file in dict.fromkeys(files)]
    seen = set(waiting)
    while waiting:
        file, constrains = waiting.pop(0)
        for line in lines_of(project.text(file)):
            include = _INCLUDE.fullmatch(line)
            if include and project.has(posixpath.dirname(file), include[2]):
                # As in pip, the option alone decides: `-r` in a file of constraints asks for packages.
                other = (join(posixpath.dirname(file), include[2]), include[1] in ("-c", "--constraint"))
                if other not in seen:
                    seen.add(other)
                    waiting.append(other)
            elif constrains:
                listed.constraints.append(line)
            else:
                listed.requirements.append(line)
    return listed


def constrained(requirements: list[str], constraints: list[str]) -> list[str]:
    """Each requirement once more for each constraint on its package, with the versions that both allow."""
    limits: dict[str, list[Requirement]] = {}
    for limit in filter(None, map(parse, constraints)):
        limits.setdefault(name_of(limit.name), []).append(limit)
    found = []
    for text in requirements:
        for limit in limits.get(name_of(text), []):
            requirement = parse(text)
            if requirement is None or requirement.url:
                continue
            requirement.specifier &= limit.specifier
            if requirement.marker and limit.marker:
                requirement.marker = Marker(f"({requirement.marker}) and ({limit.marker})")
            requirement.marker = requirement.marker or limit.marker
            found.append(str(requirement))
    return found


def unmet(requirements: Iterable[str], python: Python) -> list[str]:
    """The requirements that the installed packages do not satisfy."""
    machine = {"python_full_version": python.version, "python_version": python.version.rpartition(".")[0]}
    missing = []
    for text in requirements:
        requirement = parse(text)
        if requirement is None or (requirement.marker and not requirement.marker.evaluate(machine)):
            continue
        version = python.packages.get(canonicalize_name(requirement.name))
        if version is None or not requirement.specifier.contains(version, prereleases=True):
            missing.append(text)
    return missing
