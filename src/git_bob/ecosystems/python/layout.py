"""Which folders of a tree are Python projects, and which of them run their tests by themselves."""

import posixpath
import re
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import PurePosixPath

from git_bob.ecosystems.project import Project, is_ours, join, strings, table
from git_bob.ecosystems.python.manifests import MANIFESTS, has_only_tool_settings, own_name, pytest_settings

MAX_PROJECTS = 50
MAX_DEPTH = 3
MAX_REMEMBERED_TREES = 16
MAX_READ_TESTS = 50

PYTEST_FILES = r"(?:^|/)(?:test_[^/]*|[^/]*_test)\.py$"

# Their manifests belong to a sample, a template, a copy, the manual or the tests of the project around them.
_NO_PROJECT = re.compile(
    r"(?:^|/)(?:docs?|tests?|testing|bench(?:marks?)?|demos?|samples?|tutorials?|templates?|data"
    r"|_?vendor(?:ed)?|extern(?:als?)?|deps|subprojects|\.[^/]+)(?:/|$)|\{"
)
# They hold a `requirements.txt` of the project at the root.
_HOLDS_REQUIREMENTS = re.compile(r"tests?|testing|envs?|ci|\.ci|dev|tools")


def project_folders(project: Project) -> list[str]:
    """The folder of each project that is set up, with the root first if it is one."""
    return all_project_folders(project)[:MAX_PROJECTS]


@lru_cache(maxsize=MAX_REMEMBERED_TREES)
def all_project_folders(project: Project) -> list[str]:
    """The folder of each project, however many there are."""
    folders = [folder for folder in project.folders_with(*MANIFESTS) if folder not in ("docs", "doc")]
    if all(map(_HOLDS_REQUIREMENTS.fullmatch, folders)):
        folders = ["."]
    inner = _inner_folders(project)
    if has_only_tool_settings(project, "."):
        folders += [folder for folder in inner if folder.count("/") <= 1 or _tests_in(project, folder)]
    else:
        folders += [folder for folder in inner if _tests_in(project, folder) and not _is_left_out(project, folder)]
    for folder in list(folders):
        folders += workspace_members(project, folder)
    return list(dict.fromkeys(folders))


@lru_cache(maxsize=MAX_REMEMBERED_TREES)
def package_folders(project: Project) -> dict[str, str]:
    """The folder of each package that the tree holds, by its name."""
    found: dict[str, str] = {}
    for folder in all_project_folders(project) + _inner_folders(project):
        found.setdefault(own_name(project, folder), folder)
    found.pop("", None)
    return found


def shares_a_module_name(project: Project, folder: str) -> bool:
    """Whether a project below the root has a package or module in `src` that another one has there, too."""
    if folder == ".":
        return False
    others = [other for other in project_folders(project) if other != folder]
    return any(_names_in_src(project, folder) & _names_in_src(project, other) for other in others)


def _names_in_src(project: Project, folder: str) -> set[str]:
    prefix = join(folder, "src") + "/"
    paths = project.matching(rf"^{re.escape(prefix)}.*\.py$", prefix)
    return {path.removeprefix(prefix).partition("/")[0] for path in paths} - {"__init__.py"}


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


def _is_left_out(project: Project, folder: str) -> bool:
    """Whether the project at the root keeps pytest from a folder: by name, or by `testpaths` if that is no package."""
    settings = pytest_settings(project, ".") or {}
    globs = list(settings.get("norecursedirs", []))
    globs += re.findall(r"--ignore(?:-glob)?[= ](\S+)", " ".join(settings.get("addopts", [])))
    if "collect_ignore" in project.text("conftest.py"):
        globs += re.findall(r"""["']([\w./*-]+)["']""", project.text("conftest.py"))
    names = [folder, f"{folder}/", *folder.split("/"), *map(str, PurePosixPath(folder).parents[:-1])]
    if any(fnmatchcase(name, join(glob.strip("\"'"))) for name in names for glob in globs):
        return True
    return "testpaths" in settings and not own_name(project, folder)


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
