"""Which runner finds a project's tests, and what that runner needs."""

import fnmatch
import posixpath
import re
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from git_bob.ecosystems.project import Project, inside, is_ours, join
from git_bob.ecosystems.python.layout import MAX_REMEMBERED_TREES, PYTEST_FILES, shares_a_module_name, suite_folders
from git_bob.ecosystems.python.manifests import pytest_settings

PYTEST = "python3 -m pytest -q"

_UNITTEST_FILES = r"(?:^|/)test[^/]*\.py$"
_SETTINGS_FILES = ("pyproject.toml", "setup.cfg", "tox.ini", "pytest.ini", ".pytest.ini", "pytest.toml")
# pytest does not start if its settings hold an option of a plugin that is missing.
_PLUGIN_OPTIONS = {
    "pytest-cov": r"--cov\b",
    "pytest-xdist": r"(?:^|[\s\"'])-n[\s=,\"']*(?:auto|\d)|--numprocesses|--dist\b",
    "pytest-timeout": r"--timeout\b",
    "pytest-benchmark": r"--benchmark-",
    "pytest-doctestplus": r"--doctest-(?:plus|rst)",
}


@dataclass(frozen=True)
class _Suite:
    """A runner, and the folder that it starts in."""

    folder: str
    runner: str

    def command(self, others: Iterable[str]) -> str:
        """The shell text. pytest leaves out the folders of other suites, which it would enter."""
        runner = self.runner
        if runner.endswith(PYTEST):
            for other in _below(self.folder, others):
                runner += " " + shlex.quote(f"--ignore={posixpath.relpath(other, self.folder)}")
        return inside(self.folder, runner)


def test_commands(project: Project) -> list[str]:
    """The commands that run the tests: one for each project that needs its own, and one for all other tests."""
    return [suite.command(suite_folders(project)) for suite in _suites(project)]


def shared_commands(projects: Sequence[Project]) -> dict[str, str]:
    """For each command of some trees, one that suits them all. The last tree may have added or removed a project."""
    folders = list(dict.fromkeys(folder for project in projects for folder in suite_folders(project)))
    shared = {}
    for project in projects:
        for suite in _suites(project):
            shared[suite.command(suite_folders(project))] = suite.command(folders)
    return shared


@lru_cache(maxsize=MAX_REMEMBERED_TREES)
def _suites(project: Project) -> list[_Suite]:
    django = _django_command(project)
    if django:
        return [_Suite(".", django)]
    suites = [_suite_in(project, folder) for folder in [".", *suite_folders(project)]]
    return [suite for suite in suites if suite.runner]


def _suite_in(project: Project, folder: str) -> _Suite:
    """What runs the tests of one folder, without those of the suites in it. It has no runner if there are none."""
    inner = _below(folder, suite_folders(project))
    part = project.below(folder, without=inner)
    django = _django_command(part)
    if django:
        return _Suite(folder, django)
    site = _django_site(part)
    if site:
        return _Suite(join(folder, site), "python3 manage.py test")
    # All projects share one environment, in which the first package of a name hides the others.
    own_first = 'PYTHONPATH="$PWD/src:$PYTHONPATH" ' if shares_a_module_name(project, folder) else ""
    if _has_tests_for_pytest(part, bool(inner)):
        return _Suite(folder, own_first + PYTEST)
    unittest = _unittest_command(part)
    return _Suite(folder, unittest and own_first + unittest)


def _below(folder: str, others: Iterable[str]) -> list[str]:
    return [other for other in others if folder == "." or other.startswith(f"{folder}/")]


def _has_tests_for_pytest(part: Project, holds_suites: bool) -> bool:
    if part.matching(PYTEST_FILES, "test"):
        return True
    if not holds_suites:
        return "python_files" in _settings(part)
    # The settings may be there only for the suites.
    settings = pytest_settings(part, ".") or {}
    if "--doctest" in " ".join(settings.get("addopts", [])):
        return True
    return any(fnmatch.filter(map(posixpath.basename, part.paths), glob) for glob in settings.get("python_files", []))


def _unittest_command(project: Project) -> str:
    for path in filter(is_ours, project.matching(_UNITTEST_FILES, "test")):
        if "TestCase" in project.text(path):
            folder = path.rpartition("/")[0]
            # Discovery does not enter a folder that is no package.
            if folder and not project.has(folder, "__init__.py"):
                return shlex.join(["python3", "-m", "unittest", "discover", "-s", f"./{folder}"])
            return "python3 -m unittest"
    return ""


def pytest_packages(project: Project) -> list[str]:
    """pytest, and the plugins without which it would refuse the project's settings."""
    settings = "\n".join(_settings(project, folder) for folder in [".", *suite_folders(project)])
    options = " ".join(re.findall(r"(?ms)^addopts\s*=(.*?)(?=^[\w\[]|\Z)", settings))
    return ["pytest", *(name for name, pattern in _PLUGIN_OPTIONS.items() if re.search(pattern, options))]


def _settings(project: Project, folder: str = ".") -> str:
    return "\n".join(project.text(folder, name) for name in _SETTINGS_FILES)


def _may_use_djangos_runner(project: Project) -> bool:
    """Whether there are tests, and pytest is not told where Django's settings are."""
    if not project.matching(_UNITTEST_FILES, "test") or project.matching(r"(?:^|/)conftest\.py$", "conftest"):
        return False
    return not re.search(r"(?s)\[(?:tool[.:])?pytest.*(?:DJANGO_SETTINGS_MODULE|--ds\b)", _settings(project))


def _django_command(project: Project) -> str:
    """Django's own runner, if the root is set up for it."""
    if not _may_use_djangos_runner(project):
        return ""
    if "django" in project.text("manage.py"):
        return "python3 manage.py test"
    for path in ("runtests.py", "tests/runtests.py"):
        if "django" in project.text(path):
            return f"python3 {path}"
    for path in ("tests/settings.py", "tests/test_settings.py"):
        if "INSTALLED_APPS" in project.text(path):
            return f"python3 -m django test --settings={path.removesuffix('.py').replace('/', '.')}"
    return ""


def _django_site(project: Project) -> str:
    """The folder whose `manage.py` runs the tests. A library's sample site has one too, but none of the tests."""
    if not _may_use_djangos_runner(project):
        return ""
    for folder in project.folders_with("manage.py"):
        has_tests = any(path.startswith(f"{folder}/") for path in project.matching(_UNITTEST_FILES, "test"))
        if has_tests and "django" in project.text(folder, "manage.py"):
            return folder
    return ""
