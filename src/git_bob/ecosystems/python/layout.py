"""Which folders of a tree are Python projects, and which of them run their tests by themselves."""

import posixpath
import re
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import PurePosixPath

from git_bob.ecosystems.project import Project, is_ours, join, strings, table
from git_bob.ecosystems.python.manifests import MANIFESTS, has_only_tool_settings, pytest_settings

MAX_PROJECTS = 20
MAX_DEPTH = 3
MAX_REMEMBERED_TREES = 16
MAX_READ_TESTS = 50

PYTEST_FILES = r"(?:^|/)(?:test_[^/]*|[^/]*_test)\.py$"

# Their manifests belong to a sample, a template, the manual or the tests of the project around them.
_NO_PROJECT = re.compile(r"(?:^|/)(?:docs?|tests?|testing|benchmarks?|demos?|samples?|templates?|\.[^/]+)(?:/|$)|\{")
# They hold a `requirements.txt` of the project at the root.
_HOLDS_REQUIREMENTS = re.compile(r"tests?|testing|envs?|ci|\.ci|dev|tools")


@lru_cache(maxsize=MAX_REMEMBERED_TREES)
def project_folders(project: Project) -> list[str]:
    """The folder of each project, with the root first if it is one."""
    folders = [folder for folder in project.folders_with(*MANIFESTS) if folder not in ("docs", "doc")]
    if all(map(_HOLDS_REQUIREMENTS.fullmatch, folders)):
        folders = ["."]
    inner = _inner_folders(project)
    if has_only_tool_settings(project, "."):
        folders += [folder for folder in inner if folder.count("/") <= 1 or _tests_in(project, folder)]
    elif not _chooses_its_tests(project):
        # pytest would collect their tests from the root, too.
        folders += [folder for folder in inner if _tests_in(project, folder)]
    for folder in list(folders):
        folders += workspace_members(project, folder)
    return list(dict.fromkeys(folders))[:MAX_PROJECTS]


def workspace_members(project: Project, folder: str) -> list[str]:
    """The members of the uv workspace that has its root in a folder."""
    workspace = table(project.data(folder, "pyproject.toml"), "tool", "uv", "workspace")
    if not workspace:
        return []

    def is_listed(member: str, key: str) -> bool:
        return any(PurePosixPath("/", member).match(join("/", folder, glob)) for glob in strings(workspace.get(key)))

    found = map(posixpath.dirname, filter(is_ours, project.matching(r"/pyproject\.toml$", "pyproject")))
    members = [member for member in found if is_listed(member, "members") and not is_listed(member, "exclude")]
    return [member for member in members if member not in (folder, "docs", "doc")]


@lru_cache(maxsize=MAX_REMEMBERED_TREES)
def suite_folders(project: Project) -> list[str]:
    """The projects below the root whose tests need a run of their own, in their folder.

    pytest reads the settings of one folder only, and cannot load two test modules of the same name.
    """
    folders = [folder for folder in project_folders(project) if folder != "." and _tests_in(project, folder)]
    folders = [folder for folder in folders if not _HOLDS_REQUIREMENTS.fullmatch(folder)]
    if not folders:
        return []
    clashing = _clashing_folders(project)
    found = []
    for folder in folders:
        has_a_clash = any(f"{other}/".startswith(f"{folder}/") for other in clashing)
        if has_a_clash or not _is_run_from_the_root(project, folder):
            found.append(folder)
    return found


def _inner_folders(project: Project) -> list[str]:
    """The topmost folders below the root that hold a manifest."""
    found = set()
    for path in filter(is_ours, project.named(*MANIFESTS)):
        folder = posixpath.dirname(path)
        if not folder or folder.count("/") >= MAX_DEPTH or project.has(folder, "__init__.py"):
            continue
        if not (_NO_PROJECT.search(folder) or _HOLDS_REQUIREMENTS.fullmatch(folder)):
            found.add(folder)
    return sorted(folder for folder in found if found.isdisjoint(map(str, PurePosixPath(folder).parents)))


def _tests_in(project: Project, folder: str) -> list[str]:
    paths = project.matching(rf"{PYTEST_FILES}|/tests\.py$|/tests?/.*\.py$", "test")
    return [path for path in paths if path.startswith(f"{folder}/")]


def _chooses_its_tests(project: Project) -> bool:
    """Whether the root tells pytest where to look, or where not to."""
    settings = pytest_settings(project, ".") or {}
    options = " ".join(settings.get("addopts", [])) + project.text("conftest.py")
    return bool({"testpaths", "norecursedirs"} & set(settings) or re.search("--ignore|collect_ignore", options))


def _is_run_from_the_root(project: Project, folder: str) -> bool:
    """Whether the root is set up for a folder's tests, or they name their files by the way from there."""
    settings = pytest_settings(project, ".")
    if settings and settings.get("testpaths"):
        return any(_overlaps(folder, glob) for glob in settings["testpaths"])
    if pytest_settings(project, folder) is not None:
        return False
    if settings is not None or project.has("conftest.py"):
        return True
    from_the_root = re.compile(rf"""["'](?:\./)?{re.escape(folder)}/""")
    return any(from_the_root.search(project.text(path)) for path in _tests_in(project, folder)[:MAX_READ_TESTS])


def _overlaps(folder: str, glob: str) -> bool:
    """Whether a pattern of paths lies in a folder, or around it."""
    pairs = zip(folder.split("/"), PurePosixPath(glob).parts, strict=False)
    return all(fnmatchcase(name, pattern) for name, pattern in pairs)


def _clashing_folders(project: Project) -> set[str]:
    """The folders from which pytest would import a test module or package whose name another one has, too."""
    settings = pytest_settings(project, ".") or {}
    if "importlib" in " ".join(settings.get("addopts", [])):
        return set()
    folders: dict[str, set[str]] = {}
    for path in filter(is_ours, project.matching(PYTEST_FILES, "test")):
        folder, name = posixpath.split(path)
        while folder and project.has(folder, "__init__.py"):
            folder, name = posixpath.split(folder)
        folders.setdefault(name, set()).add(folder)
    return {folder for sharing in folders.values() if len(sharing) > 1 for folder in sharing}
