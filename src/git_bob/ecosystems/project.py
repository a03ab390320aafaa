"""The files of a tree, as an ecosystem reads them."""

import copy
import json
import posixpath
import re
import shlex
import tomllib
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

import yaml

from git_bob.formats.text import to_text

MAX_PROJECTS = 5
MAX_DEPTH = 2

_NOT_OURS = {
    *("examples", "example", "fixtures", "__fixtures__", "testdata", "test_data", "test-data"),
    *("vendor", "third_party", "third-party", "thirdparty", "3rdparty", "node_modules"),
}


class Project:
    """A tree's tracked files. `read` gives the bytes at a path."""

    def __init__(self, paths: Sequence[str], read: Callable[[str], bytes | None]) -> None:
        self.paths = paths
        self._known = frozenset(paths)
        self._read = read
        self._texts: dict[str, str] = {}
        self._data: dict[str, dict[str, Any]] = {}
        self._matches: dict[str, list[str]] = {}

    def with_other_texts(self, read: Callable[[str], bytes | None]) -> "Project":
        """A tree with the same paths, which need not be searched again."""
        other = copy.copy(self)
        other._read = read
        other._texts = {}
        other._data = {}
        return other

    def below(self, folder: str, without: Sequence[str] = ()) -> "Project":
        """A folder as a tree of its own, without some folders. Those are named as in this tree."""
        if folder == "." and not without:
            return self
        prefix = "" if folder == "." else f"{folder}/"
        left_out = tuple(f"{other}/" for other in without)
        kept = [path for path in self.paths if path.startswith(prefix) and not path.startswith(left_out)]
        return Project([path.removeprefix(prefix) for path in kept], lambda path: self._read(prefix + path))

    def has(self, *parts: str) -> bool:
        """Whether there is a file at a path."""
        return join(*parts) in self._known

    def matching(self, pattern: str, word: str = "") -> list[str]:
        """The paths in which a regular expression is found. A `word` that all of them hold makes the search quick."""
        if pattern not in self._matches:
            candidates = [path for path in self.paths if word in path]
            self._matches[pattern] = list(filter(re.compile(pattern).search, candidates))
        return list(self._matches[pattern])

    def text(self, *parts: str) -> str:
        """A file's text, or nothing."""
        path = join(*parts)
        if path not in self._known:
            return ""
        if path not in self._texts:
            self._texts[path] = to_text(self._read(path) or b"")
        return self._texts[path]

    def data(self, *parts: str) -> dict[str, Any]:
        """A JSON, YAML or TOML file. A broken one counts as empty: mending it may be the task."""
        path = join(*parts)
        if path not in self._data:
            self._data[path] = _parse(path, self.text(path))
        return self._data[path]

    def named(self, *names: str) -> list[str]:
        """The paths of the files that have one of some names."""
        return [path for name in names for path in self._by_name.get(name, [])]

    def folders_with(self, *manifests: str) -> list[str]:
        """The folders that hold a manifest: the root alone if it has one, and otherwise the topmost near it."""
        found = {PurePosixPath(path).parent for path in self.named(*manifests)}
        near = {folder for folder in found if len(folder.parts) <= MAX_DEPTH and is_ours(str(folder))}
        topmost = [str(folder) for folder in near if near.isdisjoint(folder.parents)]
        return sorted(topmost)[:MAX_PROJECTS]

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        paths: dict[str, list[str]] = {}
        for path in self.paths:
            paths.setdefault(path.rpartition("/")[2], []).append(path)
        return paths


def _parse(path: str, text: str) -> dict[str, Any]:
    parse: Callable[[str], Any] = tomllib.loads
    if path.endswith(".json"):
        parse = json.loads
    elif path.endswith((".yml", ".yaml")):
        parse = yaml.safe_load
    try:
        return table(parse(text))
    except (ValueError, yaml.YAMLError):
        return {}


def workflow_files(project: Project) -> list[str]:
    """The workflows of GitHub, Gitea and Forgejo."""
    return project.matching(r"^\.(?:github|gitea|forgejo)/workflows/[^/]+\.ya?ml$", "workflows")


def is_ours(path: str) -> bool:
    """Whether a path belongs to the project itself, and not to a sample or a copy of another."""
    return _NOT_OURS.isdisjoint(path.split("/"))


def join(*parts: str) -> str:
    """A path of the tree, in its shortest form."""
    return posixpath.normpath(posixpath.join(*parts))


def inside(folder: str, command: str) -> str:
    """A command that runs in a folder."""
    if folder == ".":
        return command
    if folder.startswith("-"):
        folder = f"./{folder}"
    return f"cd {shlex.quote(folder)} && {command}"


def table(data: Any, *keys: str) -> dict[str, Any]:
    """The table below some keys. It is empty where the file has something else there."""
    for key in keys:
        data = table(data).get(key)
    return data if isinstance(data, dict) else {}


def strings(value: Any) -> list[str]:
    """The texts in a list. It is empty where the file has something else there."""
    if not isinstance(value, list):
        return []
    return [item for item in value if isinstance(item, str)]
