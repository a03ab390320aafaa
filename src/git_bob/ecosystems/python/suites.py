"""Which runner finds a project's tests, and what that runner needs."""

import posixpath
import re
import shlex

from git_bob.ecosystems.project import Project, inside, is_ours, join
from git_bob.ecosystems.python.layout import PYTEST_FILES, suite_folders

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


def test_commands(project: Project) -> list[str]:
    """The commands that run the tests: one for each project that needs its own, and one for all other tests."""
    django = _django_command(project)
    if django:
        return [django]
    folders = suite_folders(project)
    commands = []
    for folder in [".", *folders]:
        inner = [other for other in folders if folder == "." or other.startswith(f"{folder}/")]
        ignored = [posixpath.relpath(other, folder) for other in inner]
        commands.append(_command_in(folder, project.below(folder, without=inner), ignored))
    return list(filter(None, commands))


def _command_in(folder: str, part: Project, ignored: list[str]) -> str:
    """The command for the files of one folder, which make up `part`, or nothing."""
    django = _django_command(part)
    if django:
        return inside(folder, django)
    site = _django_site(part)
    if site:
        return inside(join(folder, site), "python3 manage.py test")
    settings = _settings(part)
    if part.matching(PYTEST_FILES, "test") or "python_files" in settings or (ignored and "--doctest" in settings):
        return inside(folder, shlex.join([*PYTEST.split(), *(f"--ignore={other}" for other in ignored)]))
    unittest = _unittest_command(part)
    return inside(folder, unittest) if unittest else ""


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
