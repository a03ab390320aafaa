"""Results per test, from each real runner. Every project has the same four tests, and one of them is red."""

import json
import shutil
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

import pytest

pytestmark = pytest.mark.sandbox


@dataclass
class Project:
    """`source` has a wrong `a - b` and a right `2 * a`. `test` makes one test from a name and an expression."""

    files: dict
    source: str
    tests: str
    head: str
    test: str
    name: str
    half: str
    tail: str = ""
    asks_for_half: tuple = ("", "")
    needs: str = ""

    def suite(self, *names):
        cases = {
            "a_red": "1 == 2",
            "zero": "add(0, 0) == 0",
            "twice": "twice(2) == 4",
            "sum": "add(1, 2) == 3",
            "half": "half(2) == 1",
        }
        head = self.head.replace(*self.asks_for_half) if "half" in names else self.head
        return head + "".join(self.test % {"name": name, "holds": cases[name]} for name in names) + self.tail

    def side(self, names, *edits, more=""):
        source = self.files[self.source] + more
        for old, new in edits:
            source = source.replace(old, new)
        if self.tests == self.source:
            return {self.source: source + self.suite(*names)}
        return {self.source: source, self.tests: self.suite(*names)}


PYTHON = "def add(a, b):\n    return a - b\n\n\ndef twice(a):\n    return 2 * a\n"
PYTHON_HALF = "\n\ndef half(a):\n    return a // 2\n"
JS = "export function add(a, b) {\n  return a - b;\n}\n\nexport function twice(a) {\n  return 2 * a;\n}\n"
JS_HALF = "\nexport function half(a) {\n  return a / 2;\n}\n"
COMMON_JS = JS.replace("export function add", "exports.add = function").replace(
    "export function twice", "exports.twice = function"
)
WITH_HALF = ("add, twice", "add, half, twice")


def pytest_project(check, **files):
    return Project(
        {"calc.py": PYTHON, ".git-bob.yml": f"checks: [{json.dumps(check)}]", **files},
        "calc.py",
        "test_calc.py",
        "from calc import add, twice\n",
        "\n\ndef test_%(name)s():\n    assert %(holds)s\n",
        "test_calc.py::test_%s",
        PYTHON_HALF,
        asks_for_half=WITH_HALF,
    )


def node_project(script, head, needs="javascript", source=JS, kind="module"):
    package = {"type": kind, "scripts": {"test": script}}
    imports = 'import assert from "node:assert";\nimport { add, twice } from "../calc.js";\n'
    half = JS_HALF
    if kind == "commonjs":
        imports = 'const assert = require("assert");\nconst { add, twice } = require("../calc.js");\n'
        half = JS_HALF.replace("export function half", "exports.half = function")
    return Project(
        {"calc.js": source, "package.json": json.dumps(package), ".gitignore": "node_modules\n"},
        "calc.js",
        "test/calc.test.js",
        f'{head}{imports}\ndescribe("calc", () => {{\n',
        '  it("%(name)s", () => {\n    assert.ok(%(holds)s);\n  });\n',
        "test/calc.test.js::calc::%s",
        half,
        "});\n",
        WITH_HALF,
        needs,
    )


def assertion_project(script, head, test):
    """For the runners whose tests stand at the top of their file, and get an object with assertions."""
    project = node_project(script, "")
    head += '\nimport { add, twice } from "../calc.js";\n'
    return replace(project, head=head, test=test, name="test/calc.test.js::%s", tail="")


ENDING_TEST = 'test("%(name)s", (t) => {\n  t.ok(%(holds)s);\n  t.end();\n});\n'
RUST = "pub fn add(a: i32, b: i32) -> i32 {\n    a - b\n}\n\npub fn twice(a: i32) -> i32 {\n    2 * a\n}\n"
RUST_HALF = "\npub fn half(a: i32) -> i32 {\n    a / 2\n}\n"
RUST_TEST = "\n    #[test]\n    fn is_%(name)s() {\n        assert!(%(holds)s);\n    }\n"
CRATE = {"Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n', "src/lib.rs": RUST}
NODE_TEST = 'import { describe, it } from "node:test";\n'

PROJECTS = {
    "pytest": pytest_project("python -m pytest -x"),
    "pytest in make": pytest_project("make test", Makefile="test:\n\tPYTHONPATH=. python3 -m pytest --maxfail=1\n"),
    "pytest with xdist": pytest_project("pytest -n 2"),
    "unittest": Project(
        {"calc.py": PYTHON, ".git-bob.yml": "checks: [python -m unittest -f]"},
        "calc.py",
        "test_calc.py",
        "import unittest\n\nfrom calc import add, twice\n\n\nclass Calc(unittest.TestCase):",
        "\n    def test_%(name)s(self):\n        self.assertTrue(%(holds)s)\n",
        "test_calc.py::Calc::test_%s",
        PYTHON_HALF,
        asks_for_half=WITH_HALF,
    ),
    "node:test": node_project("node --test", NODE_TEST),
    "node:test, the machine's": node_project("node --test", NODE_TEST, needs="npm"),
    "jest": node_project("jest --bail", "", source=COMMON_JS, kind="commonjs"),
    "vitest": node_project("vitest run --bail 1", 'import { describe, it } from "vitest";\n'),
    "mocha": node_project("mocha --bail --reporter dot", ""),
    "jasmine": node_project("jasmine --fail-fast test/*.js", "", source=COMMON_JS, kind="commonjs"),
    "ava": assertion_project(
        "ava --fail-fast", 'import test from "ava";', 'test("%(name)s", (t) => {\n  t.true(%(holds)s);\n});\n'
    ),
    "tap": assertion_project(
        "tap --bail --disable-coverage --allow-empty-coverage", 'import { test } from "tap";', ENDING_TEST
    ),
    "tape": assertion_project("tape 'test/*.js'", 'import test from "tape";', ENDING_TEST),
    "tape, without its program": assertion_project("node test/calc.test.js", "import test from 'tape';", ENDING_TEST),
    "go": Project(
        {
            "go.mod": "module example.invalid/calc\n\ngo 1.21\n",
            "calc.go": "package calc\n\nfunc add(a, b int) int {\n\treturn a - b\n}\n\n"
            "func twice(a int) int {\n\treturn 2 * a\n}\n",
        },
        "calc.go",
        "calc_test.go",
        'package calc\n\nimport "testing"\n',
        '\nfunc Test_%(name)s(t *testing.T) {\n\tif !(%(holds)s) {\n\t\tt.Fatal("wrong")\n\t}\n}\n',
        "calc_test.go::Test_%s",
        "\nfunc half(a int) int {\n\treturn a / 2\n}\n",
        needs="runners",
    ),
    "cargo": Project(
        CRATE,
        "src/lib.rs",
        "src/lib.rs",
        "\n#[cfg(test)]\nmod tests {\n    use super::*;\n",
        RUST_TEST,
        "src/lib.rs::tests::is_%s",
        RUST_HALF,
        "}\n",
        needs="cargo",
    ),
    "cargo, from outside": Project(
        CRATE,
        "src/lib.rs",
        "tests/calc.rs",
        "use calc::*;\n",
        RUST_TEST,
        "tests/calc.rs::is_%s",
        RUST_HALF,
        needs="cargo",
    ),
    "ctest": Project(
        {
            "calc.py": PYTHON,
            ".git-bob.yml": "checks: [cmake -S . -B build && ctest --test-dir build --stop-on-failure]",
        },
        "calc.py",
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.21)\nproject(calc NONE)\nenable_testing()\n",
        'add_test(NAME %(name)s COMMAND python3 -c "from calc import *; assert %(holds)s" WORKING_DIRECTORY ..)\n',
        "%s",
        PYTHON_HALF,
        needs="runners",
    ),
}
OLD = ("a_red", "zero", "twice")
MEND, HARM = ("a - b", "a + b"), ("2 * a", "3 * a")


def _parameter(name):
    needs_components = PROJECTS[name].needs in ("runners", "javascript")
    return pytest.param(name, marks=[pytest.mark.real] if needs_components else [])


# These only show that the hooks reach a runner that is started in another way. tap is too slow for more.
VARIANTS = (
    "tap",
    "pytest in make",
    "pytest with xdist",
    "node:test, the machine's",
    "cargo, from outside",
    "tape, without its program",
)
each_project = pytest.mark.parametrize("project", list(map(_parameter, PROJECTS)), indirect=True)
each_runner = pytest.mark.parametrize(
    "project", [_parameter(name) for name in PROJECTS if name not in VARIANTS], indirect=True
)


@pytest.fixture
def project(request, branch, cache):
    project = PROJECTS[request.param]
    if project.needs in ("runners", "javascript"):
        branch.env["PATH"] = branch.env["PATH"].replace(":", f":{cache}/runners/bin:", 1)
    elif project.needs and not shutil.which(project.needs):
        pytest.skip(f"needs {project.needs}")
    if project.needs == "javascript":
        branch.node_modules = cache / "javascript/node_modules"
    if project.needs == "cargo":
        branch.env["HOME"] = str(Path.home())
    if project.needs == "npm" and int(subprocess.check_output(["node", "-v"])[1:].split(b".")[0]) < 20:
        pytest.skip("needs Node 20 or later")
    return project


def prove(branch, project, change):
    return branch.prove(project.files | project.side(OLD), change)


@each_project
def test_a_fix_is_proven_beside_an_old_failure(branch, project):
    result = prove(branch, project, project.side((*OLD, "sum"), MEND, ("2 * a", "a + a")))
    assert (result["verdict"], result["proving"]) == ("proven", [project.name % "sum"])
    assert result["already_failing"] == [project.name % "a_red"]
    assert [place.partition(":")[0] for place in result["untested_hunks"]] == [project.source]


@each_runner
def test_a_break_is_named(branch, project):
    result = prove(branch, project, project.side((*OLD, "sum"), MEND, HARM))
    assert (result["verdict"], result["failing"]) == ("fails", [project.name % "twice"])


@each_runner
def test_a_deleted_test_is_run_in_its_old_form(branch, project):
    result = prove(branch, project, project.side(("a_red", "zero", "sum"), MEND, HARM))
    assert (result["verdict"], result["silenced"]) == ("passes", [project.name % "twice"])


@each_runner
def test_a_new_function_is_tested_and_not_proven(branch, project):
    result = prove(branch, project, project.side((*OLD, "half"), more=project.half))
    assert (result["verdict"], result["new"]) == ("tested", [project.name % "half"])


@pytest.mark.parametrize("project", [_parameter("jest"), _parameter("mocha")], indirect=True)
def test_tests_see_the_arguments_that_the_project_gave(branch, project):
    own = project.suite("zero").replace("add(0, 0) == 0", "!/--json|git-bob/.test(process.argv.slice(2).join())")
    result = branch.prove(project.files | {project.tests: own}, {"README.md": "Other words.\n"})
    assert (result["verdict"], result["checks"][0]["passed"]) == ("passes", 1)


@pytest.mark.parametrize("project", list(map(_parameter, ["node:test", "node:test, the machine's"])), indirect=True)
def test_a_test_may_throw_what_cannot_become_a_string(branch, project):
    change = project.side(OLD, MEND)
    change[project.tests] += 'it("odd", () => {\n  if (add(1, 2) != 3) throw Object.create(null);\n});\n'
    assert prove(branch, project, change)["proving"] == ["test/calc.test.js::odd"]


@pytest.mark.parametrize("project", [_parameter("tape")], indirect=True)
def test_a_test_that_tape_never_reaches_proves_nothing(branch, project):
    exits = 'test("exits", (t) => {\n  if (!calc.half) process.exit(0);\n  t.end();\n});\n'
    change = project.side(OLD, more=project.half)
    change[project.tests] += 'import * as calc from "../calc.js";\n' + exits
    change[project.tests] += project.test % {"name": "later", "holds": "twice(1) == 2"}
    assert prove(branch, project, change)["verdict"] == "tested"


@pytest.mark.parametrize("project", [_parameter("jasmine")], indirect=True)
def test_a_test_whose_before_all_lacks_a_new_function_proves_nothing(branch, project):
    change = project.side(OLD, more=project.half)
    change[project.tests] += 'describe("half", () => {\n  beforeAll(() => require("../calc.js").half(2));\n'
    change[project.tests] += project.test % {"name": "later", "holds": "twice(1) == 2"} + project.tail
    assert prove(branch, project, change)["verdict"] == "tested"


@pytest.mark.parametrize("project", [_parameter("jasmine")], indirect=True)
def test_a_before_all_that_the_change_breaks_fails(branch, project):
    tests = project.suite("zero").replace("  it(", "  beforeAll(() => assert.equal(twice(2), 4));\n  it(")
    result = branch.prove(project.files | {project.tests: tests}, {project.source: COMMON_JS.replace(*HARM)})
    assert (result["verdict"], result["failing"]) == ("fails", [project.name % "zero"])


@pytest.mark.parametrize("project", [_parameter("tap")], indirect=True)
def test_tap_prints_its_output_once(branch, project):
    script = "tap --disable-coverage --allow-empty-coverage >log && test $(grep -c 'Subtest: zero' log) = 1"
    files = {"package.json": json.dumps({"type": "module", "scripts": {"test": script}})}
    result = branch.prove(project.files | files | project.side(["zero"]), {"README.md": "Other words.\n"})
    assert (result["checks"][0]["passed"], result["already_failing"]) == (1, [])


@pytest.mark.parametrize("project", [_parameter("mocha")], indirect=True)
def test_a_folder_may_be_named_like_another_runners_command(branch, project):
    files = project.files | {"package.json": '{"type": "module", "scripts": {"test": "mocha build"}}'}
    result = branch.prove(files | {"build/a.js": project.suite(*OLD)}, {"calc.js": JS.replace(*HARM)})
    assert result["failing"] == ["build/a.js::calc::twice"]
