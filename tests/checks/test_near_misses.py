"""Changes that look like another kind than they are. unittest and node:test start fastest, so they run these."""

import json

import pytest

from support.git import Executable

pytestmark = pytest.mark.sandbox

CALC = "def add(a, b):\n    return a - b\n\n\ndef mul(a, b):\n    return a * b\n"
MENDED = CALC.replace("a - b", "a + b")
SAME = CALC.replace("a - b", "(a - b)")
ADDS = "assert calc.add(2, 3) == 5"
UNITTEST = {".git-bob.yml": "checks: [python -m unittest]"}


def suite(*lines, head="import calc", **methods):
    """A test file with one test that passes, and `test_it` with these lines."""
    methods = {"test_passes": "pass", **methods} | ({"test_it": "; ".join(lines)} if lines else {})
    body = "".join(f"    def {name}(self):\n        {code}\n\n" for name, code in methods.items())
    return f"import unittest\n{head}\n\n\nclass T(unittest.TestCase):\n{body}"


def python(source, fixed, *lines, more=None, **options):
    """The base, and a change with one new test."""
    base = {"calc.py": source, "test_calc.py": suite(**options)}
    return base, {"calc.py": fixed, "test_calc.py": suite(*lines, **options)} | (more or {})


def javascript(source, fixed, line):
    head = 'const test = require("node:test"), assert = require("assert"), calc = require("./calc");\n'
    head += 'test("passes", () => {});\n'
    base = {".git-bob.yml": "checks: [node --test]", "calc.js": source, "calc.test.js": head}
    return base, {"calc.js": fixed, "calc.test.js": f'{head}test("it", () => {{\n  {line};\n}});\n'}


def without_single_tests(fixed, line):
    """As `javascript`, under a runner that git-bob does not know, and that `npm test` starts in two steps."""
    scripts = {"test": "npm run unit", "unit": "node all.js"}
    head = 'const assert = require("assert"), calc = require("../calc");\n'
    base = {
        ".git-bob.yml": "checks: [npm test]",
        "package.json": json.dumps({"directories": {"test": "test"}, "scripts": scripts}),
        "all.js": 'require("./test/say");\n',
        "calc.js": "exports.say = (options) => 'a';\n",
        "test/say.js": head,
    }
    return base, {"calc.js": fixed, "test/say.js": f"{head}{line};\n"}


def with_a_table(base, change):
    """The same sides, with tests that are made from the rows of a data file."""
    tests = (
        'for (const row of require("./test/rows.json")) test(row.said, () => assert.equal(calc.say(row), row.said));'
    )
    tests = {"calc.test.js": base["calc.test.js"] + tests}
    return (
        base | tests | {"test/rows.json": '[\n{"said": "a"}\n]'},
        change | tests | {"test/rows.json": '[\n{"loud": true, "said": "A"},\n{"said": "a"}\n]'},
    )


def renamed(old_lines, new_lines, name="test_adding"):
    """`add` is mended, and a test that fails for it gives way to one of another name."""
    old, new = ("\n        ".join(lines) for lines in (old_lines, new_lines))
    return (
        {"calc.py": CALC, "test_calc.py": suite(test_addign=old)},
        {"calc.py": MENDED, "test_calc.py": suite(**{name: new})},
    )


def renamed_with_the_source(source, name="test_total", kept=("a = 3", "b = 2")):
    """The source gains `total`, and the test of `add` gives way to one of that."""
    old = "\n        ".join(["a = 3", "b = 2", "assert calc.add(a, b) == 1"])
    new = "\n        ".join([*kept, "assert calc.total(a, b) == 5"])
    return (
        {"calc.py": CALC, "test_calc.py": suite(test_add=old)},
        {"calc.py": source, "test_calc.py": suite(**{name: new})},
    )


def in_the_module(source, old_test, new_test, old=CALC):
    """Tests that stand beside the code which they test."""
    module = "%s\n\ndef test_passes():\n    pass\n\n\ndef test_it():\n    assert %s\n"
    base = {
        ".git-bob.yml": "checks: [python -m pytest -o 'python_files=*.py']",
        "calc/__init__.py": "from calc.sums import add\n",
        "calc/sums.py": module % (old, old_test),
    }
    return base, {"calc/sums.py": module % (source, new_test)}


TOTAL = MENDED.replace("add", "total")
ZEROS = ["assert calc.add(0, 0) == 0", "assert calc.add(1, 0) == 1"]
LOUD = "exports.say = (options) => (options.loud ? 'A' : 'a');\n"
LOGGED = "def logged(f):\n    def inner(*values):\n        return f(*values)\n    return inner\n\n\n"
RUNS_SCRIPT = "import subprocess; assert subprocess.getoutput('bin/add') == '5'"
READS_CASE = suite("name = 'add'", "assert calc.add(2, 3) == int(open(f'cases/{name}.txt').read())")
DOCTEST = CALC.replace("b):\n", 'b):\n    """\n    >>> add(2, 3)\n    5\n    """\n', 1)
CHANGES = {
    "a library's name that the fix imports": (
        "proven",
        python(
            CALC,
            "from decimal import Decimal\n" + CALC.replace("a - b", "Decimal(a + b)"),
            "assert calc.add(2, 3) == Decimal(5)",
            head="import calc\nfrom decimal import Decimal",
        ),
    ),
    "a new flag, whose word is old": (
        "tested",
        python(
            "def main(words, plain=True):\n    return 2\n",
            "def main(words, plain=True):\n    return 0 if '--plain' in words else 2\n",
            "assert calc.main(['--plain']) == 0",
        ),
    ),
    "a new option that a comment has wished for": (
        "tested",
        javascript(
            "// TODO: loud\nexports.say = (options) => 'a';\n",
            "exports.say = (options) => (options.loud ? 'A' : 'a');\n",
            "assert.equal(calc.say({loud: true}), 'A')",
        ),
    ),
    "a new option, under an unknown runner": (
        "tested",
        without_single_tests(LOUD, "assert.equal(calc.say({loud: true}), 'A')"),
    ),
    "a fix, under an unknown runner": (
        "proven",
        without_single_tests("exports.say = (options) => 'A';\n", "assert.equal(calc.say({}), 'A')"),
    ),
    "a new option in a table of cases": (
        "tested",
        with_a_table(*javascript("exports.say = (options) => 'a';\n", LOUD, "")),
    ),
    "a renamed test that expects something else": (
        "tested",
        renamed([*ZEROS, "assert calc.add(2, 3) == -1"], [*ZEROS, ADDS]),
    ),
    "another test in the place of a broken one": (
        "passes",
        renamed([*ZEROS, "assert calc.add(2, 3) == -1"], [ZEROS[0], ADDS]),
    ),
    "another test with the same set-up": (
        "passes",
        renamed([*ZEROS, "assert calc.add(2, 3) == -1"], [*ZEROS, ADDS], "test_something_else"),
    ),
    "a test that is renamed with its function": ("tested", renamed_with_the_source(TOTAL)),
    "a test that is renamed while its function stays, and is broken": (
        "passes",
        renamed_with_the_source(TOTAL + "\n\ndef add(a, b):\n    return 0\n"),
    ),
    "a renamed function, and a test named after something else": (
        "passes",
        renamed_with_the_source(TOTAL, name="test_numbers"),
    ),
    "a renamed function, and a test with other lines": ("passes", renamed_with_the_source(TOTAL, kept=["a, b = 1, 4"])),
    "a new function that an earlier test calls": (
        "tested",
        javascript(
            "exports.two = 2;\n",
            "exports.two = 2;\nexports.triple = (a) => 3 * a;\n",
            'x = calc.triple(2);\n});\ntest("later", () => {\n  assert.equal(globalThis.x && x, 6)',
        ),
    ),
    "a module's own test data": (
        "passes",
        in_the_module(CALC + "SUM = -1\n", "add(2, 3) == SUM", "add(2, 3) == SUM", old=CALC + "SUM = 5\n"),
    ),
    "a fix and its test in one module": ("proven", in_the_module(MENDED, "True", "add(2, 3) == 5")),
    "a module's own red test that is loosened": ("passes", in_the_module(SAME, "add(2, 3) == 5", "True")),
    "a long string that a test expects": (
        "tested",
        (
            {"calc.py": "WORD = 'a'\n", "test_calc.py": suite('self.assertEqual(calc.WORD,\n"""a""")')},
            {"calc.py": "WORD = 'b'\n", "test_calc.py": suite('self.assertEqual(calc.WORD,\n"""b""")')},
        ),
    ),
    "a long string that the source uses": (
        "proven",
        python('WORD = (\n    """a"""\n)\n', 'WORD = (\n    """b"""\n)\n', "assert calc.WORD == 'b'"),
    ),
    "a wrong type": (
        "proven",
        python(
            "import datetime\ndef now():\n    return datetime.date.today()\n",
            "import datetime\ndef now():\n    return datetime.datetime.today()\n",
            "assert calc.now().hour >= 0",
        ),
    ),
    "a docstring that the code passes on": (
        "proven",
        python(
            LOGGED,
            "import functools\n" + LOGGED.replace("return inner", "return functools.wraps(f)(inner)"),
            "assert calc.logged(len).__doc__ == len.__doc__",
        ),
    ),
    "a package named like tests": (
        "proven",
        (
            {"ab_test/__init__.py": "", "ab_test/calc.py": CALC, "ab_test/test_a.py": suite(head="from . import calc")},
            {"ab_test/calc.py": MENDED, "ab_test/test_a.py": suite(ADDS, head="from . import calc")},
        ),
    ),
    "a script without a suffix": (
        "proven",
        (
            {"calc.py": CALC, "test_calc.py": suite(), "bin/add": Executable("#!/bin/sh\necho 4\n")},
            {"test_calc.py": suite(RUNS_SCRIPT), "bin/add": Executable("#!/bin/sh\necho 5\n")},
        ),
    ),
    "an old test whose file gains an import": (
        "proven",
        (
            {"calc.py": CALC, "test_calc.py": suite(ADDS)},
            {"calc.py": MENDED + "NEW = 1\n", "test_calc.py": suite(ADDS, head="import calc\nfrom calc import NEW")},
        ),
    ),
    "a local variable of both": (
        "proven",
        javascript(
            "exports.mean = (a, b) => a + b / 2;\n",
            "exports.mean = (a, b) => {\n  const result = (a + b) / 2;\n  return result;\n};\n",
            "const result = calc.mean(2, 4); assert.equal(result, 3)",
        ),
    ),
    "a new key": (
        "tested",
        javascript("exports.A = { low: 1 };\n", "exports.A = { low: 1, high: 9 };\n", "assert.equal(calc.A.high, 9)"),
    ),
    "a new argument in JavaScript": (
        "tested",
        javascript("exports.f = (a) => a;\n", "exports.f = (a, b = 0) => a + b;\n", "assert.equal(calc.f(1, 2), 3)"),
    ),
    "a new parameter behind a decorator": (
        "tested",
        python(
            LOGGED + "@logged\n" + CALC,
            LOGGED + "@logged\n" + CALC.replace("add(a, b)", "add(a, b, c=0)"),
            "assert calc.add(3, 2, 1) == 1",
        ),
    ),
    "a test of the README": (
        "passes",
        python(CALC, SAME, "assert 'add' in open('README.md').read()", more={"README.md": "add\n"}),
    ),
    "source that setUp reads": (
        "passes",
        python(CALC, SAME, "assert '(a -' in self.text", setUp="self.text = open('calc.py').read()"),
    ),
    "only test data": (
        "passes",
        ({"calc.py": CALC, "test_calc.py": READS_CASE, "cases/add.txt": "5"}, {"cases/add.txt": "-1"}),
    ),
    "only a helper": (
        "passes",
        (
            {
                "calc.py": CALC,
                "test_calc.py": suite("helpers.same(calc.add(2, 3), 5)", head="import calc, helpers"),
                "helpers.py": "def same(a, b):\n    assert a == b\n",
            },
            {"helpers.py": "def same(a, b):\n    assert a\n"},
        ),
    ),
    "a bent doctest": (
        "passes",
        (
            {"calc.py": DOCTEST, ".git-bob.yml": "checks: [python -m doctest calc.py]"},
            {"calc.py": DOCTEST.replace("5", "-1").replace("a - b", "(a - b)")},
        ),
    ),
    "an old failure in a file that moves": (
        "passes",
        ({"calc.py": CALC, "test_old.py": suite(ADDS)}, {"test_old.py": None, "test_calc.py": suite(ADDS)}),
    ),
}


@pytest.mark.parametrize("name", CHANGES)
def test_the_verdict(branch, name):
    verdict, (base, change) = CHANGES[name]
    assert branch.prove(UNITTEST | base, change)["verdict"] == verdict


def test_the_lead_names_a_renamed_test_whose_old_form_loads_no_more(branch):
    base, change = renamed_with_the_source(TOTAL)
    base["test_calc.py"] += "from calc import add\n"
    change["test_calc.py"] += "from calc import total\n"
    result = branch.prove(UNITTEST | base, change)
    assert (result["verdict"], result["new"]) == ("tested", ["test_calc.py::T::test_total"])
    assert "test_calc.py::T::test_add" in result["changed_expectations"]


@pytest.mark.parametrize(
    ("check", "failing"),
    [
        ("python -m unittest test_calc && python -m unittest test_later", "test_later.py::T::test_it"),
        ("make test", "test_later.py::T::test_it"),
        ("python -m unittest test_calc && python later.py", "python -m unittest test_calc && python later.py"),
    ],
)
def test_an_old_failure_hides_no_later_step(branch, check, failing):
    base, change = python(CALC, MENDED.replace("a * b", "0"), ADDS, test_red="assert False")
    base |= {
        ".git-bob.yml": f"checks: [{check}]",
        "Makefile": "test:\n\tpython -m unittest test_calc\n\tpython -m unittest test_later\n",
        "test_later.py": suite("assert calc.mul(2, 3) == 6"),
        "later.py": "import calc\nassert calc.mul(2, 3) == 6\n",
    }
    result = branch.prove(base, change)
    assert (result["verdict"], result["failing"]) == ("fails", [failing])
