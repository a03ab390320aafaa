"""The versions that the lock files of npm, pnpm and Yarn pin."""

import re

import yaml

from git_bob.ecosystems import npm
from git_bob.ecosystems.project import Project, table

# npm takes what ends like an archive for a path.
_VERSION = re.compile(r"(?!.*\.(?:tgz|tar|tar\.gz)$)\d+\.\d+\.\d+(?:[-+][\w.+-]+)?", re.ASCII | re.IGNORECASE)
# The requests that an entry serves, and its version. Yarn 1 writes `version "1.0.0"`, and later ones `version: 1.0.0`.
_YARN_ENTRY = re.compile(r'(?m)^([^\s#].*):\n(?: .*\n)*?  version:? "?([^"\s]+)')


def pinned_versions(project: Project, folder: str, manager: str) -> dict[str, str]:
    """The version of each package in a folder's `package.json`, as the lock file of the program `manager` has it."""
    ranges = npm.dependencies_of(project.data(folder, "package.json"))
    if manager == "pnpm":
        versions = _of_pnpm(project.text(folder, "pnpm-lock.yaml").replace("\r\n", "\n"))
    elif manager == "yarn":
        versions = _of_yarn(project.text(folder, "yarn.lock").replace("\r\n", "\n"), ranges)
    else:
        versions = _of_npm(project.data(folder, "npm-shrinkwrap.json") or project.data(folder, "package-lock.json"))
    return {name: versions[name] for name in ranges if _VERSION.fullmatch(versions.get(name, ""))}


def _of_npm(lock: dict[str, object]) -> dict[str, str]:
    """Version 1 of the file lists packages by name, and later ones by their place."""
    entries = table(lock, "packages") or table(lock, "dependencies")
    return {place.removeprefix("node_modules/"): str(table(entry).get("version")) for place, entry in entries.items()}


def _of_pnpm(lock: str) -> dict[str, str]:
    # Since pnpm 11, a document on pnpm's own packages may come first. The list of all packages takes seconds to parse.
    head = lock.rpartition("\n---\n")[2].partition("\npackages:")[0]
    try:
        document = table(yaml.safe_load(head))
    except (ValueError, yaml.YAMLError):
        return {}
    root = table(document, "importers", ".") or document
    versions = {}
    for name, entry in (table(root, "dependencies") | table(root, "devDependencies")).items():
        # Before version 6 of the file, an entry is only the version. Its peers follow after `_`, and later in brackets.
        version = table(entry).get("version", entry)
        if isinstance(version, str):
            versions[name] = re.split(r"[_(]", version)[0]
    return versions


def _of_yarn(lock: str, ranges: dict[str, str]) -> dict[str, str]:
    by_request = {}
    for requests, version in _YARN_ENTRY.findall(lock):
        for request in requests.split(","):
            by_request[request.strip(' "').replace("@npm:", "@")] = version
    return {name: by_request.get(f"{name}@{versions}", "") for name, versions in ranges.items()}
