"""Which runner finds a project's tests, and what that runner needs."""

import re
import shlex

from git_bob.ecosystems.project import Project, inside, is_ours

PYTEST = "python3 -m pytest -q"

_PYTEST_FILES = r"(?:^|/)(?:test_[^/]*|[^/]*_test)\.py$"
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
    """The command that runs the tests, if there are any."""
    django = _django_command(project)
    if django:
        return [django]
    if project.matching(_PYTEST_FILES, "test") or "python_files" in _settings(project):
        return [PYTEST]
    for path in filter(is_ours, project.matching(_UNITTEST_FILES, "test")):
        if "TestCase" in project.text(path):
            folder = path.rpartition("/")[0]
            # Discovery does not enter a folder that is no package.
            if folder and not project.has(folder, "__init__.py"):
                return [shlex.join(["python3", "-m", "unittest", "discover", "-s", f"./{folder}"])]
            return ["python3 -m unittest"]
    return []


def pytest_packages(project: Project) -> list[str]:
    """pytest, and the plugins without which it would refuse the project's settings."""
    options = " ".join(re.findall(r"(?ms)^addopts\s*=(.*?)(?=^[\w\[]|\Z)", _settings(project)))
    return ["pytest", *(name for name, pattern in _PLUGIN_OPTIONS.items() if re.search(pattern, options))]


def _settings(project: Project) -> str:
    return "\n".join(map(project.text, _SETTINGS_FILES))


def _django_command(project: Project) -> str:
    """Django's own runner, unless pytest is told where the settings are."""
    if not project.matching(_UNITTEST_FILES, "test") or project.matching(r"(?:^|/)conftest\.py$", "conftest"):
        return ""
    if re.search(r"(?s)\[(?:tool[.:])?pytest.*(?:DJANGO_SETTINGS_MODULE|--ds\b)", _settings(project)):
        return ""
    if "django" in project.text("manage.py"):
        return "python3 manage.py test"
    for path in ("runtests.py", "tests/runtests.py"):
        if "django" in project.text(path):
            return f"python3 {path}"
    for path in ("tests/settings.py", "tests/test_settings.py"):
        if "INSTALLED_APPS" in project.text(path):
            return f"python3 -m django test --settings={path.removesuffix('.py').replace('/', '.')}"
    # A library's sample site has a `manage.py` too, but none of the tests.
    for folder in project.folders_with("manage.py"):
        has_tests = any(path.startswith(f"{folder}/") for path in project.matching(_UNITTEST_FILES, "test"))
        if has_tests and "django" in project.text(folder, "manage.py"):
            return inside(folder, "python3 manage.py test")
    return ""
