"""Requirements as text: their names, and whether they are met."""

import re
from collections.abc import Iterable

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from git_bob.ecosystems.base import Python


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
    lines = (re.split(r"(?:^|\s)#|\s--|\\$", line)[0].strip() for line in text.splitlines())
    return list(filter(None, lines))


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
