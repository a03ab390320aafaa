"""The versions that the lock files of npm, pnpm and Yarn pin."""

import posixpath
import re
from functools import lru_cache
from typing import Any

import yaml

from git_bob.ecosystems import node_workspaces
from git_bob.ecosystems.project import Project, table

# npm takes what ends like an archive for a path.
_VERSION = re.compile(r"(?!.*\.(?:tgz|tar|tar\.gz)$)\d+\.\d+\.\d+(?:[-+][\w.+-]+)?", re.ASCII | re.IGNORECASE)
# The requests that an entry serves, and its version. Yarn 1 writes `version "1.0.0"`, and later ones `version: 1.0.0`.
_YARN_ENTRY = re.compile(r'(?m)^([^\s#].*):\n(?: .*\n)*?  version:? "?([^"\s]+)')


def pinned_versions(project: Project, root: str, manager: str, folder: str) -> dict[str, str]:
    """The version of each package in a folder's `package.json`, as the lock file of `manager` in `root` has it."""
    ranges = node_workspaces.ranges_of(project, root, folder)
    member = posixpath.relpath(folder, root)
    if manager == "pnpm":
        versions = _of_pnpm(project.text(root, "pnpm-lock.yaml"), member)
    elif manager == "yarn":
        versions = _of_yarn(project.text(root, "yarn.lock"), ranges)
    else:
        lock = project.data(root, "npm-shrinkwrap.json") or project.data(root, "package-lock.json")
        versions = {name: _of_npm(lock, member, name) for name in ranges}
    return {name: versions[name] for name in ranges if _VERSION.fullmatch(versions.get(name, ""))}


def _of_npm(lock: dict[str, object], member: str, name: str) -> str:
    """Version 1 of the file lists packages by name, and later ones by their place."""
    entry = (
        table(lock, "packages", f"{member}/node_modules/{name}")
        or table(lock, "packages", f"node_modules/{name}")
        or table(lock, "dependencies", name)
    )
    return str(entry.get("version"))


def _of_pnpm(lock: str, member: str) -> dict[str, str]:
    document = _head_of(lock)
    importer = table(document, "importers", member) or document
    versions = {}
    for name, entry in (table(importer, "dependencies") | table(importer, "devDependencies")).items():
        # Before version 6 of the file, an entry is only the version. Its peers follow after `_`, and later in brackets.
        version = table(entry).get("version", entry)
        if isinstance(version, str):
            versions[name] = re.split(r"[_(]", version)[0]
    return versions


@lru_cache(maxsize=4)
def _head_of(lock: str) -> dict[str, Any]:
    # Since pnpm 11, a document on pnpm's own packages may come first. The list of all packages takes seconds to parse.
    head = lock.rpartition("\n---\n")[2].partition("\npackages:")[0]
    try:
        return table(yaml.safe_load(head))
    except (ValueError, yaml.YAMLError):
        return {}


def _of_yarn(lock: str, ranges: dict[str, str]) -> dict[str, str]:
    by_request = _requests_in(lock)
    return {name: by_request.get(f"{name}@{versions}", "") for name, versions in ranges.items()}


@lru_cache(maxsize=4)
def _requests_in(lock: str) -> dict[str, str]:
    by_request = {}
    for requests, version in _YARN_ENTRY.findall(lock):
        for request in requests.split(","):
            by_request[request.strip(' "').replace("@npm:", "@")] = version
    return by_request
