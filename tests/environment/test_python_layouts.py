"""Trees with several Python projects: which run their tests where, and what each needs."""

import pytest

from git_bob.ecosystems import Project
from git_bob.ecosystems.python.interpreter import required_by_all
from git_bob.ecosystems.python.needs import needs_of
from git_bob.ecosystems.python.suites import pytest_packages
from git_bob.ecosystems.registry import usual_checks
from support.harness import BUGGY, FIXED, TEST

PYTEST = "python3 -m pytest -q"
SETTINGS = "[tool.pytest.ini_options]\n"
WORKSPACE = '[tool.uv.workspace]\nmembers = ["libs/*"]\n'


def project(files):
    return Project(sorted(files), lambda path: files[path].encode())


def package(folder, more="", test="test_core.py"):
    name = folder.rpartition("/")[2]
    return {f"{folder}/pyproject.toml": f'[project]\nname = "{name}"\n{more}', f"{folder}/tests/{test}": ""}


def run_in(*folders):
    return [f"cd {folder} && {PYTEST}" for folder in folders]


ROOT = {"pyproject.toml": '[project]\nname = "w"\n', "tests/test_w.py": ""}
TWO = package("libs/a") | package("libs/b")
DISTINCT = package("libs/a") | package("libs/b", test="test_b.py")
DJANGO = {"site/requirements.txt": "", "site/manage.py": "django", "site/app/tests.py": ""}

LAYOUTS = {
    "one project at the root": (ROOT | {"tests/requirements.txt": "", "docs/requirements.txt": ""}, [PYTEST]),
    "samples and templates": (ROOT | package("examples/a") | package("tests/a") | package("{{name}}"), [PYTEST]),
    "a module named setup": (ROOT | {"w/__init__.py": "", "w/setup.py": "", "w/test_a.py": ""}, [PYTEST]),
    "requirements beside the tests": ({"tests/requirements.txt": "", "tests/test_a.py": ""}, [PYTEST]),
    "two packages": (TWO, run_in("libs/a", "libs/b")),
    "more than five": (
        {path: text for name in "abcdefg" for path, text in package(name).items()},
        run_in(*"abcdefg"),
    ),
    "three folders deep": (package("py/libs/a") | package("py/libs/b"), run_in("py/libs/a", "py/libs/b")),
    "tests outside them": (
        TWO | {"e2e/test_all.py": ""},
        [f"{PYTEST} --ignore=libs/a --ignore=libs/b", *run_in("libs/a", "libs/b")],
    ),
    "one without tests": ({"lib/setup.py": "", "tests/test_a.py": ""}, [PYTEST]),
    "a linter's settings at the root": (package("api") | {"pyproject.toml": "[tool.ruff]"}, run_in("api")),
    "a plugin in a project": (ROOT | package("plugin"), [f"{PYTEST} --ignore=plugin", *run_in("plugin")]),
    "a package beside the root's paths": (
        package("plugin") | ROOT | {"pytest.ini": "[pytest]\ntestpaths = tests"},
        [f"{PYTEST} --ignore=plugin", *run_in("plugin")],
    ),
    "scripts beside the root's paths": (
        ROOT | {"pytest.ini": "[pytest]\ntestpaths = tests", "x/requirements.txt": "", "x/test_x.py": ""},
        [PYTEST],
    ),
    "folders that the root leaves out by name": (
        package("old/a")
        | package("b")
        | package("c")
        | ROOT
        | {
            "pytest.ini": "[pytest]\nnorecursedirs = old\naddopts = --ignore ./b/",
            "conftest.py": "collect_ignore = ['c']",
        },
        [PYTEST],
    ),
    "copies and benchmarks": (ROOT | package("extern/a") | package("benchmarks") | package("docs/ext"), [PYTEST]),
    "names of test files for all": (
        TWO | {"pytest.ini": "[pytest]\npython_files = test_*.py"},
        run_in("libs/a", "libs/b"),
    ),
    "two modules of one name": (
        package("a") | package("b") | {"a/src/app/x.py": "", "b/src/app/y.py": ""},
        [f'cd {name} && PYTHONPATH="$PWD/src:$PYTHONPATH" {PYTEST}' for name in "ab"],
    ),
    "settings at the root for all": (DISTINCT | {"pyproject.toml": SETTINGS}, [PYTEST]),
    "fixtures at the root for all": (DISTINCT | {"conftest.py": ""}, [PYTEST]),
    "settings at the root, and names that clash": (TWO | {"pyproject.toml": SETTINGS}, run_in("libs/a", "libs/b")),
    "test packages that clash": (
        DISTINCT | {"pyproject.toml": SETTINGS, "libs/a/tests/__init__.py": "", "libs/b/tests/__init__.py": ""},
        run_in("libs/a", "libs/b"),
    ),
    "an import mode without clashes": (TWO | {"pytest.ini": "[pytest]\naddopts = --import-mode=importlib"}, [PYTEST]),
    "settings of its own": (package("api", SETTINGS) | {"pyproject.toml": SETTINGS}, run_in("api")),
    "a member that the root's paths leave out": (
        DISTINCT | {"pyproject.toml": WORKSPACE + SETTINGS + 'testpaths = ["*/a/tests"]'},
        [f"{PYTEST} --ignore=libs/b", *run_in("libs/b")],
    ),
    "data named from the root": (package("api") | {"api/tests/test_core.py": "open('api/data.csv')"}, [PYTEST]),
    "a workspace in a folder": (
        package("py", WORKSPACE) | package("py/libs/a"),
        [f"cd py && {PYTEST} --ignore=libs/a", *run_in("py/libs/a")],
    ),
    "each with its own runner": (DJANGO | package("lib"), [*run_in("lib"), "cd site && python3 manage.py test"]),
    "pytest set up for Django": (
        DJANGO | {"site/test_a.py": "", "site/pytest.ini": "[pytest]\n--ds=s"},
        run_in("site"),
    ),
    "a name with a space": ({"my app/setup.py": "", "my app/test_a.py": ""}, run_in("'my app'")),
}


@pytest.mark.parametrize(("files", "commands"), LAYOUTS.values(), ids=LAYOUTS)
def test_where_the_tests_run(files, commands):
    assert usual_checks(project(files)) == commands


CHANGES = {
    "a project comes": (ROOT, ROOT | package("a"), [f"{PYTEST} --ignore=a", *run_in("a")]),
    "a project moves": (
        ROOT | package("a"),
        ROOT | package("b"),
        [f"{PYTEST} --ignore=a --ignore=b", *run_in("a", "b")],
    ),
    "a clash of names ends": (
        TWO | {"conftest.py": ""},
        DISTINCT | {"conftest.py": ""},
        [*run_in("libs/a", "libs/b"), f"{PYTEST} --ignore=libs/a --ignore=libs/b"],
    ),
}


@pytest.mark.parametrize(("old", "new", "commands"), CHANGES.values(), ids=CHANGES)
def test_the_commands_suit_both_sides_of_a_change(old, new, commands):
    assert usual_checks(project(old), project(new)) == commands


def test_python_suits_each_project_that_agrees_with_those_before_it():
    asked = {"a": ">=3.9", "b": ">=3.12", "c": "<3.8"}
    tree = project({f"{name}/setup.py": f"setup(python_requires='{versions}')" for name, versions in asked.items()})
    assert required_by_all(tree, list(asked)) == ">=3.9,>=3.12"


def test_a_project_in_a_folder_gets_the_plugins_that_its_settings_need():
    assert pytest_packages(project(package("api", SETTINGS + 'addopts = "--cov"'))) == ["pytest", "pytest-cov"]


NEEDS = {
    "a linter's settings at the root": (
        {"pyproject.toml": "[tool.ruff]", "api/requirements.txt": "x"},
        {".": ([], []), "api": (["x"], [])},
    ),
    "a workspace whose root needs no member": (
        {"pyproject.toml": '[project]\nname = "w"\n' + WORKSPACE + 'exclude = ["libs/old"]'}
        | {"libs/a/pyproject.toml": '[project]\ndependencies = ["x"]', "libs/old/pyproject.toml": ""},
        {".": ([], []), "libs/a": (["x"], [])},
    ),
    "a neighbour is not asked of the index": (
        package("a", 'dependencies = ["B>=1", "x"]') | package("b"),
        {"a": (["x"], ["b"]), "b": ([], [])},
    ),
    "nor is a package in a folder that has no tests": (
        {"setup.py": "setup(install_requires=['a'])", "backend/setup.py": "setup(name='a', install_requires=['x'])"},
        {".": ([], ["backend"]), "backend": (["x"], [])},
    ),
    "nor is what the workspace takes from elsewhere": (
        {"pyproject.toml": WORKSPACE + '[tool.uv.sources]\nx = {git = "x"}'}
        | package("libs/a", 'dependencies = ["x"]'),
        {".": ([], []), "libs/a": ([], [])},
    ),
    "a path in a requirements file": (
        {"requirements.txt": "-e libs/a", "libs/a/setup.py": "setup(install_requires=['x'])"},
        {".": (["-e libs/a"], ["libs/a"]), "libs/a": (["x"], [])},
    ),
    "a path for Poetry": (
        {"pyproject.toml": '[tool.poetry.dependencies]\na = {path = "a"}\nb = {path = "../b"}', "a/setup.py": ""},
        {".": ([], ["a"]), "a": ([], [])},
    ),
}


@pytest.mark.parametrize(("files", "expected"), NEEDS.values(), ids=NEEDS)
def test_what_each_project_needs(files, expected):
    tree = project(files)
    assert {needs.folder: (needs.all_requirements(tree), needs.members) for needs in needs_of(tree)} == expected


@pytest.mark.sandbox
def test_a_fix_in_one_project_does_not_hide_a_break_in_another(branch):
    base = {"shared.py": "", "a/gcd.py": BUGGY, "b/gcd.py": FIXED}
    for name in "ab":
        base[f"{name}/pyproject.toml"] = SETTINGS
        base[f"{name}/tests/__init__.py"] = ""
        base[f"{name}/tests/test_gcd.py"] = "import shared\n" + TEST
    result = branch.prove(base, {"a/gcd.py": FIXED, "b/gcd.py": BUGGY})
    assert result["verdict"] == "fails"
    assert [name.partition("::")[0] for name in result["failing"]] == ["b/tests/test_gcd.py"]
