"""What the ecosystems read from a project's files."""

import json

import pytest

from git_bob.ecosystems import Project, node_version
from git_bob.ecosystems.conda import environment_file
from git_bob.ecosystems.node_scripts import linted_tests
from git_bob.ecosystems.python import interpreter
from git_bob.ecosystems.python.compiled import build_requirements
from git_bob.ecosystems.python.needs import needs_of
from git_bob.ecosystems.python.suites import pytest_packages
from git_bob.ecosystems.registry import usual_checks

PROJECT = '[project]\nname = "w"\n'
PYTEST = "python3 -m pytest -q"


def project(files):
    return Project(sorted(files), lambda path: files[path].encode())


def workflow(*commands):
    return json.dumps({"jobs": {"test": {"steps": [{"run": command} for command in commands]}}})


DECLARATIONS = {
    "as Notepad saves it": ({"requirements.txt": "\ufeff# needs\r\na==1.0  # pinned\r\n"}, ["a==1.0"]),
    "in a folder": ({"env/requirements-test.txt": "a", "docs/requirements.txt": "sphinx"}, ["a"]),
    "beside the tests": ({"tests/requirements.txt": "a"}, ["a"]),
    "extras and groups": (
        {
            "pyproject.toml": PROJECT + 'optional-dependencies = {io = ["a"], test = ["w[io]"]}\n'
            '[dependency-groups]\ntest = [{include-group = "base"}]\nbase = ["b"]\ndev = ["c"]\n'
        },
        ["a", "b"],
    ),
    "what tests import from other extras": (
        {
            "pyproject.toml": PROJECT + 'optional-dependencies = {io = ["PyYAML>=6", "a", "b"], all = ["w[io]"]}\n',
            "tests/test_io.py": "import w\nimport yaml\n\ntry:\n    import a\nexcept ImportError:\n    pass\n",
        },
        ["PyYAML>=6", "a", "b"],
    ),
    "what a test file skips without": (
        {
            "pyproject.toml": PROJECT + 'optional-dependencies = {more = ["a>1", "torch"]}\n',
            "test_a.py": "".join(f"x = pytest.importorskip('{name}')\n" for name in ("a", "torch", "numpy", "unknown")),
        },
        ["a>1", "numpy"],
    ),
    "plain values in setup.py": (
        {
            "setup.py": "NEEDS = ['a>1']\nMORE = {'tests': ['b'], 'docs': ['c']}\n"
            "setuptools.setup(install_requires=NEEDS, extras_require=MORE, version=read())"
        },
        ["a>1", "b"],
    ),
    "a name that setup.py sets twice": (
        {"setup.py": "NEEDS = ['a']\nif new:\n    NEEDS = []\nsetup(install_requires=NEEDS)"},
        [],
    ),
    "a guarded import, with the rest of its small extra": (
        {
            "setup.py": "setup(extras_require={'bars': ['a', 'b', 'torch'], 'all': ['a', 'b', 'c', 'd']})",
            "test_a.py": "try:\n    import a\nexcept ImportError:\n    a = None\n",
        },
        ["a", "b"],
    ),
    "uv's options in the workflow": (
        {
            "pyproject.toml": PROJECT + 'optional-dependencies = {x = ["a"], y = ["b"]}\n'
            '[dependency-groups]\nci = ["c"]\ndocs = ["d"]\n',
            ".github/workflows/ci.yml": workflow("uv sync --extra x --group=ci", "uv run pytest"),
        },
        ["a", "c"],
    ),
    "all extras in the workflow": (
        {
            "pyproject.toml": PROJECT + 'optional-dependencies = {x = ["a"], y = ["b"]}\n',
            ".github/workflows/ci.yml": workflow("uv run --all-extras pytest"),
        },
        ["a", "b"],
    ),
    "dev alone": ({"pyproject.toml": PROJECT + '[dependency-groups]\ndev = ["c"]\n'}, ["c"]),
    "dev beside tox": (
        {"pyproject.toml": '[dependency-groups]\ndev = ["c"]\n', "tox.ini": "[testenv]\ndeps = pytest\n"},
        ["pytest"],
    ),
    "a circle of groups": ({"pyproject.toml": '[dependency-groups]\ntest = [{include-group = "test"}]\n'}, []),
    "poetry": (
        {
            "pyproject.toml": '[tool.poetry]\npackage-mode = false\ngroup.dev.dependencies = {b = "2.0"}\n'
            'dependencies = {python = "^3.9", a = "^1", private = {git = "x"}}\n'
        },
        ["a>=1,<2", "b==2.0"],
    ),
    "hatch": ({"pyproject.toml": '[tool.hatch.envs.test]\ndependencies = ["a"]\n'}, ["a"]),
    "pdm": ({"pyproject.toml": '[tool.pdm.dev-dependencies]\ntest = ["a"]\nlint = ["b"]\n'}, ["a"]),
    "pipenv": ({"Pipfile": '[packages]\na = "*"\n[dev-packages]\nb = "==2"\n'}, ["a", "b==2"]),
    "setup.cfg": ({"setup.cfg": "[options]\ninstall_requires =\n a\n[options.extras_require]\ntest = b\n"}, ["a", "b"]),
    "setup.py": ({"setup.py": "setup(name='w', tests_require=['a[x]', \"b\"])"}, ["a[x]", "b"]),
    "tox.ini": (
        {"tox.ini": "[testenv]\ndeps =\n a>=1\n old: b\n -r{toxinidir}/more.txt\n {[base]deps}\n", "more.txt": "c"},
        ["a>=1", "c"],
    ),
    "tox in pyproject": ({"pyproject.toml": '[tool.tox.env_run_base]\ndeps = ["a"]\n'}, ["a"]),
    "the workflow": (
        {
            ".github/workflows/lint.yml": workflow("pip install b", "b check"),
            ".github/workflows/x.yml": workflow("python -m pip install -U pip flake8 'a>=1' \\\n -e .", "pytest"),
        },
        ["a>=1"],
    ),
    "another index": ({".github/workflows/x.yml": workflow("pip install -i http://x a", "pytest")}, []),
    "gitlab": ({".gitlab-ci.yml": "test:\n  script: [pip install a, pytest]\n"}, ["a"]),
    "broken": ({"pyproject.toml": "[project", "tox.ini": "deps", ".gitlab-ci.yml": "a: ["}, []),
    "of the wrong shape": ({"pyproject.toml": 'project = 1\ntool = "x"\ndependency-groups = {test = 3}'}, []),
}


@pytest.mark.parametrize(("files", "requirements"), DECLARATIONS.values(), ids=DECLARATIONS)
def test_requirements_are_found_where_projects_declare_them(files, requirements):
    (needs,) = needs_of(project(files))
    assert sorted(needs.all_requirements(project(files))) == requirements


def test_what_uv_takes_from_elsewhere_is_not_asked_of_the_index():
    sources = '[tool.uv.sources]\ncore = {workspace = true}\nfork = {git = "x"}\n'
    files = {
        "pyproject.toml": PROJECT + 'dependencies = ["core", "fork"]\n' + sources,
        "libs/core/pyproject.toml": '[project]\nname = "core"\n',
    }
    needs = needs_of(project(files))[0]
    assert (needs.requirements, needs.members) == ([], ["libs/core"])


def test_needs_are_read_once_for_each_tree():
    old = project({"requirements.txt": "", "test_a.py": "pytest.importorskip('numpy')"})
    assert needs_of(old) is needs_of(old)
    new = old.with_other_texts(lambda path: b"pytest.importorskip('scipy')")
    assert [needs_of(tree)[0].requirements for tree in (old, new)] == [["numpy"], ["scipy"]]


def test_a_project_in_a_subfolder_is_found_with_its_extra():
    (needs,) = needs_of(project({"backend/setup.py": "setup(name='w', extras_require={'test': ['a']})"}))
    assert (needs.folder, needs.name, needs.extras) == ("backend", "w", ["test"])


@pytest.mark.parametrize(
    ("files", "wanted"),
    [
        ({"pyproject.toml": PROJECT + 'requires-python = ">=3.12"'}, ">=3.12"),
        ({"pyproject.toml": '[tool.poetry.dependencies]\npython = "~3.9"'}, "==3.9.*"),
        ({"setup.py": "setup(python_requires='<3.10')"}, "<3.10"),
        ({".python-version": "3.12.4\r\n"}, "==3.12.*"),
        ({".python-version": "my-env", "pyproject.toml": PROJECT + 'requires-python = "new"'}, ""),
    ],
)
def test_the_version_of_python(files, wanted):
    assert str(interpreter.required(project(files), ".") & interpreter.preferred(project(files), ".")) == wanted


@pytest.mark.parametrize(
    ("files", "commands"),
    [
        ({"test_a.py": ""}, [PYTEST]),
        ({"a.py": "", "tests.py": "class A(unittest.TestCase): ..."}, ["python3 -m unittest"]),
        ({"test/testa.py": "class A(TestCase): ..."}, ["python3 -m unittest discover -s ./test"]),
        ({"testimony.py": ""}, []),
        ({"site/manage.py": "import django", "site/app/tests.py": ""}, ["cd site && python3 manage.py test"]),
        (
            {"sample/manage.py": "django", "tests/settings.py": "INSTALLED_APPS = []", "tests/tests.py": ""},
            ["python3 -m django test --settings=tests.settings"],
        ),
        ({"manage.py": "django", "test_a.py": "", "pytest.ini": "[pytest]\nDJANGO_SETTINGS_MODULE = s"}, [PYTEST]),
        ({"test_a.py": "", "Makefile": "test:\n\tpytest\n"}, [PYTEST]),
        ({"test_a.py": "", "Makefile": "test: lint unit # all\nlint:\n\truff check\nunit:\n\tpytest\n"}, [PYTEST]),
        ({"test_a.py": "", "Makefile": "check:\n\tpre-commit run --all-files\n"}, [PYTEST]),
        ({"Makefile": "check:\n\tshellcheck run\ntest:\n\t./run\n"}, ["make test"]),
        (
            {"tests/test_a.py": "", "runtests.py": "import django", "Makefile": "test:\n\t./runtests.py\n"},
            ["python3 runtests.py"],
        ),
        ({"test_a.py": "", "Makefile": "test: c py\nc:\n\t./run\npy:\n\tpytest\n"}, ["make test", PYTEST]),
        ({"test_a.py": "", "Makefile": "test:\n\tdetox test\n"}, ["make test", PYTEST]),
        ({"test_a.py": "", "Makefile": "test:\n\t.venv/bin/tox -e py\n"}, [PYTEST]),
        ({"go.mod": "", "Makefile": "test:\n\t./algo test\n"}, ["go test ./...", "make test"]),
        ({"package.json": '{"scripts": {"test": "a"}}', "Makefile": "test:\n\tpnpm test\n"}, ["npm test"]),
        ({"Makefile": "test: lint\ntest: out/a.log\nlint:\n\tflake8\nout/a.log:\n\t./run\n"}, ["make test"]),
        ({"Makefile": "test:\n\tflake8 || true; sh run\n"}, ["make test"]),
        ({"Makefile": "check: all\n\t./run\n"}, ["make check"]),
        ({"package.json": '{"scripts": {"test": "echo no test specified"}}'}, []),
        ({"go.mod": "", "testdata/Cargo.toml": "", "3rdparty/x/Cargo.toml": ""}, ["go test ./..."]),
        ({"package.json": "{}", "pnpm-workspace.yaml": ""}, ["pnpm --recursive test"]),
        ({"examples/go.mod": "", "tool/Cargo.toml": ""}, ["cd tool && cargo test --offline"]),
        ({"CMakeLists.txt": "project(a)"}, []),
    ],
)
def test_the_usual_checks(files, commands):
    assert usual_checks(project(files)) == commands


def test_plugins_that_pytests_settings_need_are_installed():
    files = {"pyproject.toml": '[tool.pytest.ini_options]\naddopts = [\n  "--cov=w",\n  "-n", "auto",\n]\n'}
    assert pytest_packages(project(files)) == ["pytest", "pytest-cov", "pytest-xdist"]


def node_workflow(version, command="npm test", **matrix):
    steps = [{"uses": "actions/setup-node@v6", "with": {"node-version": version}}, {"run": command}]
    return {".github/workflows/ci.yml": json.dumps({"jobs": {"a": {"strategy": {"matrix": matrix}, "steps": steps}}})}


@pytest.mark.parametrize(
    ("files", "majors"),
    [
        ({".nvmrc": "\ufeff# ours\r\nv22.3.0\r\n"} | node_workflow(18), {22}),
        ({".node-version": "20"}, {20}),
        ({".nvmrc": "lts/*"}, set(range(24, 34))),
        ({".nvmrc": "lts/iron"}, set()),
        ({".tool-versions": "python 3.12.0\nnodejs 18.20.4\n"}, {18}),
        ({"package.json": '{"volta": {"node": "24.1.0"}}'}, {24}),
        (node_workflow("20.x"), {20}),
        (node_workflow(24, "npm publish"), set()),
        (node_workflow("${{ matrix.node }}", node=[8, "18.x"], include=[{"node": 22}]), {18, 22}),
        (node_workflow("${{ matrix.node }}", node=[18, "latest"]), {18, *range(24, 34)}),
        (node_workflow("${{ matrix.node }}", node="${{ fromJSON(needs.list.outputs.all) }}"), set()),
    ],
)
def test_the_versions_of_node_that_a_project_names(files, majors):
    assert node_version.named_majors(project(files), ".") == majors


@pytest.mark.parametrize(
    ("scripts", "source", "kept"),
    [
        ({"test": "xo && ava && tsd"}, "a.js", "ava"),
        ({"pretest": "npm run lint", "lint": "eslint . && tsc", "test": "mocha"}, "a.js", "mocha"),
        ({"pretest": "npm run lint", "lint": "eslint . && tsc", "test": "mocha"}, "a.ts", "tsc && mocha"),
        ({"test": "tsc -p . --noEmit && npm run unit", "unit": "jest && npm test"}, "a.ts", "jest && npm test"),
        ({"test": "mocha && eslint ."}, "a.js", ""),
        ({"test": "standard"}, "a.js", ""),
    ],
)
def test_npm_test_without_its_linters(scripts, source, kept):
    files = {"package.json": json.dumps({"scripts": scripts}), source: ""}
    parts = linted_tests(project(files), "npm test")
    assert (parts.testing.partition(" && ")[2] if parts else "") == kept


@pytest.mark.parametrize(
    ("requires", "added"),
    [(["setuptools >= 52", "setuptools_scm<9"], "setuptools>=70.1"), (["setuptools>=52,<60"], "wheel")],
)
def test_setuptools_can_make_a_wheel_without_the_network(requires, added):
    files = {"pyproject.toml": f"[build-system]\nrequires = {json.dumps(requires)}\n"}
    assert build_requirements(project(files), ".") == [*requires, added]


@pytest.mark.parametrize(("name", "found"), [("docking", "environment.yml"), ("doc-dependencies", "")])
def test_an_environment_for_the_manual_is_not_for_the_tests(name, found):
    assert environment_file(project({"environment.yml": f"name: {name}\ndependencies: [pip]"})) == found
