"""What is read from the files that declare Python packages, and what a change to them installs."""

import pytest

from git_bob.ecosystems import Project, pixi
from git_bob.ecosystems.base import Python as Installed
from git_bob.ecosystems.python.ecosystem import Python
from git_bob.ecosystems.python.needs import needs_of


def project(files):
    return Project(sorted(files), lambda path: files[path].encode())


def requirements_of(files):
    tree = project(files)
    return sorted(needs_of(tree)[0].all_requirements(tree))


class RecordingSetup:
    """A stand-in for a job's set-up, which runs nothing."""

    checks = ()

    def __init__(self, **packages):
        self.packages = packages
        self.commands, self.wheels, self.notes, self.imports = [], [], [], []

    def python(self):
        return Installed("3.11.7", self.packages)

    def run(self, command, optional=False):
        self.commands.append(command)
        return True

    def install_wheels(self, requirements):
        self.wheels += requirements

    def import_from(self, folder):
        self.imports.append(folder)

    def note(self, text):
        self.notes.append(text)


INCLUDES = {
    "beside the file that includes": (
        {"requirements.txt": "-r deps/prod.txt", "deps/prod.txt": "a\n-r ../more.in", "more.in": "b"},
        ["a", "b"],
    ),
    "every spelling": (
        {
            "requirements.txt": "-rx\r\n  --requirement=y # why\r\n--requirement \\\r\n 'z'",
            "x": "a",
            "y": "b",
            "z": "c",
        },
        ["a", "b", "c"],
    ),
    "a circle": ({"requirements.txt": "a\n-r x", "x": "b\n-r requirements.txt"}, ["a", "b"]),
    "hashes": ({"requirements.txt": "a==1 \\\n  --hash=sha256:0 \\\n  --hash=sha256:1\nb"}, ["a==1", "b"]),
    "a constraint asks for nothing": ({"requirements.txt": "-c x\na", "x": "A<2\nb==1"}, ["a", "a<2"]),
    "a constraint keeps the marker": (
        {"requirements.txt": '-c x\na; os_name == "nt"', "x": "a==1"},
        ['a; os_name == "nt"', 'a==1; os_name == "nt"'],
    ),
    "the project's own extra": (
        {"requirements.txt": "-e .[io]", "pyproject.toml": '[project]\noptional-dependencies = {io = ["a"]}'},
        ["-e .[io]", "a"],
    ),
    "from pyproject.toml": ({"pyproject.toml": '[tool.setuptools.dynamic]\ndependencies.file = "x"', "x": "a"}, ["a"]),
}


@pytest.mark.parametrize(("files", "requirements"), INCLUDES.values(), ids=INCLUDES)
def test_includes_are_followed(files, requirements):
    assert requirements_of(files) == requirements


SCRIPTS = {
    "grown under a condition": "R = ['a', 'b']\nif old:\n    R += ['x']\n    R = R + ['y']\nsetup(install_requires=R)",
    "grown for all": "R = []\nR += ['a']\nR.append('b')\nsetup(install_requires=R)",
    "extended": "R: list = ['a']\nR.extend(('b',))\nsetup(install_requires=R)",
    "a sum": "R = ['a']\nsetup(install_requires=R + ['b'] + computed())",
    "beside what is computed": "R = ['a']\nB = 'b'\nsetup(install_requires=[*R, B, f'x=={v}'])",
    "keywords from a dictionary": "K = dict(install_requires=['a'])\nK['install_requires'] += ['b']\nsetup(**K)",
    "an extra that is set later": "E = {'io': ['a']}\nE['test'] = E['io'] + ['b']\nsetup(extras_require=E)",
    "in a function": "def main():\n    R = ['a', 'b']\n    setup(install_requires=R)\nif __name__ == 'x':\n    main()",
    "a list that doubles": "R = ['a', 'b']\n" + "R += R\nR = [*R, *R]\n" * 50 + "setup(install_requires=R)",
}


@pytest.mark.parametrize("script", SCRIPTS.values(), ids=SCRIPTS)
def test_setup_py_is_read_without_running_it(script):
    assert requirements_of({"setup.py": script}) == ["a", "b"]


@pytest.mark.parametrize(
    ("wanted", "requirements"),
    [
        ('"^1.2.3"', ["a>=1.2.3,<2"]),
        ('"^0.3"', ["a>=0.3,<0.4"]),
        ('"^0.0.3"', ["a>=0.0.3,<0.0.4"]),
        ('"^0.0"', ["a>=0.0,<0.1"]),
        ('"~1.2.3"', ["a>=1.2.3,<1.3"]),
        ('"~1"', ["a>=1,<2"]),
        ('"~=1.2"', ["a~=1.2"]),
        ('"1.*"', ["a==1.*"]),
        ('">= 1.2 <2, != 1.5"', ["a>=1.2,<2,!=1.5"]),
        ('"*"', ["a"]),
        ('"^1 || ^3"', ["a"]),
        ('">=1.*"', ["a"]),
        ('{version = "1", extras = ["x"], platform = "win32"}', ['a[x]==1; (sys_platform == "win32")']),
        (
            '[{version = "1", python = "<3.9"}, {version = "2", python = ">=3.9.1"}]',
            ['a==1; (python_version < "3.9")', 'a==2; (python_full_version >= "3.9.1")'],
        ),
    ],
)
def test_poetrys_versions_in_pips_notation(wanted, requirements):
    assert requirements_of({"pyproject.toml": f"[tool.poetry.dependencies]\na = {wanted}"}) == requirements


def test_what_nox_installs_for_the_tests():
    noxfile = """
def lint(session):
    session.install("x")
def check(session):
    session.install("-e.[io]", "a>1", "-r", "more.txt", "-c", LIMITS, *more)
    session.install("--index-url", "http://127.0.0.1", "private")
    if session.posargs:
        session.install("y")
    session.run("pytest")
"""
    pyproject = '[project]\noptional-dependencies = {io = ["b"]}'
    assert requirements_of({"noxfile.py": noxfile, "more.txt": "c", "pyproject.toml": pyproject}) == ["a>1", "b", "c"]


PIXI = """
workspace.channels = ["conda-forge"]
dependencies = {python = "3.11.*", own = {path = "."}}
pypi-dependencies = {a = ">=1", w = {path = ".", editable = true}}
target.linux-64.dependencies.b = {version = ">=2"}
target.win-64.dependencies.x = "*"
feature.checks.dependencies.pytest = "*"
feature.docs.dependencies.y = "*"
environments = {test = {features = ["checks"]}, docs = ["docs"]}
"""


def test_what_pixi_declares_for_the_tests():
    tree = project({"pixi.toml": PIXI})
    assert pixi.channels(tree) == ["conda-forge"]
    assert pixi.conda_packages(tree) == ["python 3.11.*", "b >=2", "pytest *"]
    assert requirements_of({"pixi.toml": PIXI}) == ["a>=1"]


def test_pixi_gives_way_to_what_pip_can_read():
    assert pixi.conda_packages(project({"pixi.toml": PIXI, "requirements.txt": "a"})) == []


def test_the_versions_that_all_projects_ask_for():
    files = {
        "a/requirements.txt": "-r more.txt\n-c limits.txt",
        "a/more.txt": "x>=1",
        "a/limits.txt": "y==2",
        "b/pyproject.toml": '[tool.poetry.dependencies]\nz = "^3"',
    }
    assert Python().versions(project(files)) == {"x": ">=1", "y": "==2", "z": "<4,>=3"}


@pytest.mark.parametrize(
    ("files", "commands"),
    [
        ({"requirements.txt": "-r x\nold", "x": "a"}, ["pip install --quiet --requirement=requirements.txt"]),
        ({"requirements.txt": "-c x\nold", "x": "old<1"}, ["pip install --quiet --requirement=requirements.txt"]),
        ({"requirements.txt": "-c x\nold", "x": "a==1"}, []),
        (
            {"api/requirements.txt": "-e .\na", "api/setup.py": ""},
            ["cd api && pip install --quiet --requirement=requirements.txt"],
        ),
        (
            {"a/setup.py": "setup(name='a', install_requires=['b'])", "b/setup.py": "setup(name='b')"},
            ["pip install --quiet --editable=./a --editable=./b"],
        ),
    ],
)
def test_what_is_installed(files, commands):
    setup = RecordingSetup(old="1.0")
    Python().install(project(files), setup)
    assert setup.commands == commands


BASE = {"requirements.txt": "-r more.txt\n-c limits.txt", "more.txt": "", "limits.txt": "a<2"}
CHANGES = {
    "an included file": ({"more.txt": "b"}, ["b"], ""),
    "under an old constraint": ({"more.txt": "a"}, ["a", "a<2"], ""),
    "a constraint on what is installed": ({"limits.txt": "old==2\nunused==1"}, ["old==2"], ""),
    "a pin that is asked for too": ({"more.txt": "b==1", "limits.txt": "b==1"}, ["b==1"], ""),
    "an include from elsewhere": ({"more.txt": "-r http://127.0.0.1/x.txt"}, [], "127.0.0.1/x.txt"),
    "an include above the tree": ({"more.txt": "-r ../x.txt"}, [], "../x.txt"),
    "an address in a constraint": ({"more.txt": "b", "limits.txt": "b @ http://127.0.0.1/b.zip"}, ["b"], "b.zip"),
}


@pytest.mark.parametrize(("change", "wheels", "refused"), CHANGES.values(), ids=CHANGES)
def test_a_change_adds_only_names_and_versions(change, wheels, refused):
    setup = RecordingSetup(old="1.0")
    Python().add(project(BASE), project(BASE | change), setup, upgrade=True)
    assert (setup.wheels, setup.commands, bool(setup.notes)) == (wheels, [], bool(refused))
    assert refused in "".join(setup.notes)


def test_a_package_that_a_change_adds_is_imported_and_not_installed():
    old = {"a/setup.py": "setup(name='a')"}
    new = {"a/setup.py": "setup(name='a', install_requires=['b'])", "b/setup.py": "setup(name='b')"}
    setup = RecordingSetup()
    Python().add(project(old), project(new | {"b/src/b/__init__.py": ""}), setup, upgrade=True)
    assert (setup.imports, setup.wheels, setup.commands) == (["b/src"], [], [])
