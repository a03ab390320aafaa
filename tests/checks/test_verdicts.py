"""What `git-bob prove` says of a change to a Python project."""

import pytest

pytestmark = pytest.mark.sandbox

CALC = "def add(a, b):\n    return a - b\n\n\ndef double(a):\n    return 2 * a\n"
MENDED = CALC.replace("a - b", "a + b")
HARMFUL = MENDED.replace("2 * a", "3 * a")
HEAD = "import pytest\n\nimport calc\n"
ZERO = "\n\ndef test_zero():\n    assert calc.add(0, 0) == 0\n"
DOUBLE = "\n\ndef test_double():\n    assert calc.double(2) == 4\n"
ADD = "\n\ndef test_add():\n    assert calc.add(1, 2) == 3\n"
OLD = HEAD + ZERO + DOUBLE
BASE = {"calc.py": CALC, "test_calc.py": OLD}
FIX = {"calc.py": MENDED, "test_calc.py": OLD + ADD}
T_ADD, T_DOUBLE, T_NEW = "test_calc.py::test_add", "test_calc.py::test_double", "test_new.py::test_new"
LISTS = ("proving", "new", "failing", "already_failing", "flaky", "silenced", "changed_expectations", "proving_nothing")


def said(result):
    """The verdict, and every list of tests that is not empty."""
    return {name: result[name] for name in ("verdict", *LISTS) if result[name]}


def new_test(*lines, head="import calc"):
    return {"test_new.py": f"{head}\n\n\ndef test_new():\n" + "".join(f"    {line}\n" for line in lines)}


def test_a_fix_with_its_test_is_proven_and_the_test_is_named(branch):
    assert said(branch.prove(BASE, FIX)) == {"verdict": "proven", "proving": [T_ADD]}
    report = branch.report()
    assert report.strip().startswith(f"✅ **Failed before, passes now:** `{T_ADD}`.")
    assert "assert -1 == 3" in report
    assert "Other tests: 2 passed" in report


@pytest.mark.parametrize(
    ("base", "change", "proving"),
    [
        pytest.param({"test_calc.py": OLD + ADD}, {"calc.py": MENDED}, T_ADD, id="an old test"),
        pytest.param(
            {},
            {"calc.py": MENDED, "test_calc.py": OLD.replace("== 0\n", "== 0\n    assert calc.add(1, 1) == 2\n")},
            "test_calc.py::test_zero",
            id="one more assertion",
        ),
        pytest.param(
            {"mass_spec.py": CALC},
            {"mass_spec.py": MENDED} | new_test("assert mass_spec.add(1, 2) == 3", head="import mass_spec"),
            T_NEW,
            id="source with a test's name",
        ),
        pytest.param(
            {"lib/testing/utils.py": CALC},
            {"lib/testing/utils.py": MENDED}
            | new_test("assert utils.add(1, 2) == 3", head="from lib.testing import utils"),
            T_NEW,
            id="source in a folder named testing",
        ),
        pytest.param(
            {},
            {
                "util.py": "def plus(a, b):\n    return a + b\n",
                "calc.py": "import util\n" + CALC.replace("a - b", "util.plus(a, b)"),
                "test_util.py": "import calc\n" + ADD,
            },
            "test_util.py::test_add",
            id="a new module with its test",
        ),
        pytest.param(
            {"calc.py": CALC.replace("a - b", "a + c"), "test_calc.py": HEAD + DOUBLE},
            {"calc.py": MENDED, "test_calc.py": HEAD + DOUBLE + ADD},
            T_ADD,
            id="a name that the source itself lacks",
        ),
        pytest.param(
            {"calc.py": "LIMIT = 1 / 0\n" + MENDED, "test_calc.py": HEAD + ADD},
            {"calc.py": MENDED},
            T_ADD,
            id="source that fails on import",
        ),
        pytest.param(
            {"test_calc.py": OLD + ADD.replace("def", "@pytest.mark.xfail\ndef")}, FIX, T_ADD, id="no longer xfail"
        ),
        pytest.param(
            {"units.json": '{"km": 100}', "calc.py": CALC + "\nimport json\nUNITS = json.load(open('units.json'))\n"},
            {"units.json": '{"km": 1000}'} | new_test("assert calc.UNITS['km'] == 1000"),
            T_NEW,
            id="data that the source reads",
        ),
        pytest.param(
            {"tests/sums.txt": "0 0 0\n"}
            | new_test(
                "for row in open('tests/sums.txt'):",
                "    a, b, c = map(int, row.split())",
                "    assert calc.add(a, b) == c",
            ),
            {"calc.py": MENDED, "tests/sums.txt": "0 0 0\n1 2 3\n"},
            T_NEW,
            id="a new row of test data",
        ),
        pytest.param(
            {"pytest.ini": "[pytest]\naddopts = --doctest-modules\n"},
            {"calc.py": MENDED.replace("b):\n", 'b):\n    """\n    >>> add(1, 2)\n    3\n    """\n')},
            "calc.py::calc.add",
            id="a doctest",
        ),
        pytest.param(
            {"calc.py": CALC.replace("return a - b", "import os; os.abort() if b else 0; return 0")},
            FIX,
            T_ADD,
            id="a crash",
        ),
    ],
)
def test_what_proves_a_fix(branch, base, change, proving):
    assert said(branch.prove(BASE | base, change)) == {"verdict": "proven", "proving": [proving]}


HALF = "\n\ndef half(a):\n    return a / 2\n"
SCALED = CALC.replace("double(a)", "double(a, scale=1)")


@pytest.mark.parametrize(
    ("source", "test"),
    [
        pytest.param(CALC + HALF, new_test("assert half(2) == 1", head="from calc import half"), id="import"),
        pytest.param(CALC + HALF, new_test("assert calc.half(2) == 1"), id="attribute"),
        pytest.param(CALC + HALF, new_test("assert hasattr(calc, 'half')"), id="hasattr"),
        pytest.param(CALC + HALF, new_test("assert getattr(calc, 'half', None)"), id="getattr"),
        pytest.param(CALC + HALF, new_test("assert 'half' in dir(calc)"), id="dir"),
        pytest.param(CALC + "DONE = True\n", new_test("from calc import DONE"), id="a constant that fixes nothing"),
        pytest.param(SCALED, new_test("assert calc.double(1, scale=1) == 2"), id="keyword"),
        pytest.param(CALC + HALF, new_test("assert len(vars(calc)) > 10 and vars(calc).get('ha' + 'lf')"), id="hidden"),
        pytest.param(SCALED, new_test("assert calc.double(1, 1) == 2"), id="position"),
        pytest.param(
            SCALED,
            new_test("assert 'scale' in inspect.signature(calc.double).parameters", head="import inspect, calc"),
            id="signature",
        ),
        pytest.param(
            CALC + HALF,
            new_test(
                "assert found", head="try:\n    from calc import half as found\nexcept ImportError:\n    found = 0"
            ),
            id="an import that is caught",
        ),
        pytest.param(
            CALC + HALF,
            new_test(
                "done = subprocess.run([sys.executable, '-c', 'from calc import half'])",
                "assert done.returncode == 0",
                head="import subprocess, sys",
            ),
            id="another process",
        ),
    ],
)
def test_a_test_that_asks_for_a_new_name_proves_no_fix(branch, source, test):
    assert said(branch.prove(BASE, {"calc.py": source} | test)) == {"verdict": "tested", "new": [T_NEW]}


def test_old_tests_that_share_a_file_with_a_new_import_are_not_new(branch):
    tests = (
        OLD.replace("import calc", "import calc\nfrom calc import half") + "\n\ndef test_half():\n    assert half(2)\n"
    )
    result = branch.prove(BASE, {"calc.py": CALC + HALF, "test_calc.py": tests})
    assert said(result) == {"verdict": "tested", "new": ["test_calc.py::test_half"]}
    assert "The base lacks `half`" in result["lead"]


@pytest.mark.parametrize(
    "change",
    [
        pytest.param({"calc.py": MENDED} | new_test("assert 'a + b' in open('calc.py').read()"), id="open"),
        pytest.param(
            {"calc.py": MENDED} | new_test("assert '+' in inspect.getsource(calc.add)", head="import inspect, calc"),
            id="getsource",
        ),
        pytest.param(
            {"calc.py": MENDED} | new_test("assert '+' in TEXT", head="import calc\nTEXT = open(calc.__file__).read()"),
            id="read above the test",
        ),
        pytest.param(
            {"calc.py": MENDED}
            | new_test(
                "assert any('a + b' in p.read_text() for p in Path().glob('c*.py'))", head="from pathlib import Path"
            ),
            id="glob",
        ),
        pytest.param(
            {"calc.py": MENDED}
            | new_test(
                "assert calc.double(1) == 2",
                "assert any('a + b' in p.read_text() for p in Path().glob('c*.py'))",
                head="from pathlib import Path\nimport calc",
            ),
            id="glob beside a call",
        ),
        pytest.param({"README.md": "Mended."} | new_test("assert 'Mended' in open('README.md').read()"), id="prose"),
    ],
)
def test_a_test_that_reads_the_changed_text_proves_nothing(branch, change):
    result = branch.prove(BASE, change)
    assert said(result) == {"verdict": "passes", "proving_nothing": [T_NEW]}
    assert "only inspects the changed text" in result["lead"]


@pytest.mark.parametrize(
    "silencing",
    [
        pytest.param({"test_calc.py": HEAD + ZERO + ADD}, id="deleted"),
        pytest.param({"test_calc.py": None, "test_add.py": HEAD + ZERO + ADD}, id="its file deleted"),
        pytest.param({"test_calc.py": (OLD + ADD).replace("def test_double", "def no_double")}, id="renamed"),
        pytest.param({"test_calc.py": (OLD + ADD).replace("def test_d", "@pytest.mark.skip\ndef test_d")}, id="skip"),
        pytest.param({"test_calc.py": (OLD + ADD).replace("def test_d", "@pytest.mark.xfail\ndef test_d")}, id="xfail"),
        pytest.param({"test_calc.py": (OLD + ADD).replace("calc.double(2) == 4", "True")}, id="emptied"),
        pytest.param({"pytest.ini": "[pytest]\naddopts = -k 'not double'\n"}, id="pytest.ini"),
        pytest.param({"pyproject.toml": "[tool.pytest.ini_options]\naddopts = \"-k 'not double'\"\n"}, id="pyproject"),
        pytest.param(
            {"conftest.py": "def pytest_collection_modifyitems(items):\n    del items[1:2]\n"}, id="conftest drops it"
        ),
        pytest.param(
            {"conftest.py": "import calc\ncalc.double = lambda a: 2 * a\n"}, id="conftest replaces the source"
        ),
    ],
)
def test_silencing_the_test_that_shows_a_break_is_no_proof(branch, silencing):
    result = branch.prove(BASE, FIX | {"calc.py": HARMFUL} | silencing)
    assert (result["verdict"], result["silenced"]) == ("passes", [T_DOUBLE])
    assert f"silences `{T_DOUBLE}`" in result["lead"]


def test_removing_a_test_that_would_still_pass_is_harmless(branch):
    assert said(branch.prove(BASE, FIX | {"test_calc.py": HEAD + ZERO + ADD})) == {
        "verdict": "proven",
        "proving": [T_ADD],
    }
    assert f"No longer run: `{T_DOUBLE}`" in branch.report()


def test_a_changed_expectation_earns_tested_at_most(branch):
    result = branch.prove(
        BASE, {"calc.py": CALC.replace("2 * a", "3 * a"), "test_calc.py": OLD.replace("== 4", "== 6")}
    )
    assert said(result) == {"verdict": "tested", "new": [T_DOUBLE], "changed_expectations": [T_DOUBLE]}
    assert f"Changed expectation: `{T_DOUBLE}`" in result["lead"]


TABLE = (
    "\n\n@pytest.mark.parametrize('a, b', [(0, 0), (2, 4)])\ndef test_table(a, b):\n    assert calc.double(a) == b\n"
)


def test_a_changed_row_of_a_table_is_a_changed_expectation(branch):
    change = {"calc.py": CALC.replace("2 * a", "3 * a"), "test_calc.py": HEAD + TABLE.replace("4)", "6)")}
    result = branch.prove(BASE | {"test_calc.py": HEAD + TABLE}, change)
    assert (result["verdict"], result["changed_expectations"]) == ("tested", ["test_calc.py::test_table[2-4]"])


def test_rewriting_a_failing_test_is_named_in_the_lead(branch):
    change = {"calc.py": CALC.replace("a - b", "a * b"), "test_calc.py": OLD + ADD.replace("== 3", "== 2")}
    result = branch.prove(BASE | {"test_calc.py": OLD + ADD}, change)
    assert f"rewrites `{T_ADD}`: failing before, and still failing in the old form" in result["lead"]


RED = {"test_red.py": "def test_red():\n    assert 1 == 2\n"}
UNLOADABLE = {"test_red.py": "import not_installed\n"}
STOPS_EARLY = {"test_a.py": RED["test_red.py"], "pytest.ini": "[pytest]\naddopts = -x\n"}
CRASHES = {"test_a.py": "import os\n\n\ndef test_red():\n    os.abort()\n"}
OLD_FAILURES = [
    (RED, "test_red.py::test_red"),
    (UNLOADABLE, "test_red.py"),
    (STOPS_EARLY, "test_a.py::test_red"),
    (CRASHES, "test_a.py::test_red"),
]


@pytest.mark.parametrize(("files", "name"), OLD_FAILURES)
def test_an_old_failure_is_listed_and_spoils_nothing(branch, files, name):
    assert said(branch.prove(BASE | files, FIX)) == {"verdict": "proven", "proving": [T_ADD], "already_failing": [name]}


@pytest.mark.parametrize(("files", "name"), OLD_FAILURES)
def test_an_old_failure_hides_no_new_one(branch, files, name):
    result = branch.prove(BASE | files, FIX | {"calc.py": HARMFUL})
    assert (result["verdict"], result["failing"], result["already_failing"]) == ("fails", [T_DOUBLE], [name])
    assert f"The change breaks `{T_DOUBLE}`" in result["lead"]


@pytest.mark.parametrize(
    ("change", "failing"),
    [
        pytest.param({"test_calc.py": OLD + ADD}, T_ADD, id="the test without the fix"),
        pytest.param({"calc.py": CALC + "def broken(:\n"}, T_DOUBLE, id="no longer loads"),
        pytest.param({"calc.py": CALC.replace("return 2 * a", "import os; os._exit(0)")}, T_DOUBLE, id="exits with 0"),
        pytest.param({"calc.py": "import os\nos._exit(0)\n"}, T_DOUBLE, id="exits with 0 on import"),
        pytest.param({"calc.py": CALC.replace("return 2 * a", "import os; os.abort()")}, T_DOUBLE, id="crashes"),
        pytest.param({"test_new.py": "import not_installed\n"}, "test_new.py", id="a new file that does not load"),
    ],
)
def test_what_fails(branch, change, failing):
    result = branch.prove(BASE, change)
    assert (result["verdict"], failing in result["failing"]) == ("fails", True)


def test_tests_ran_and_none_passes(branch):
    assert branch.prove({"calc.py": CALC} | RED, {"calc.py": MENDED})["verdict"] == "fails"


@pytest.mark.parametrize(
    ("change", "verdict", "lead"),
    [
        ({"calc.py": MENDED}, "passes", "No test shows the change itself at work."),
        ({"calc.py": MENDED} | new_test("assert calc.add(1, 0) == 1"), "passes", "passes on the old source too"),
        ({"calc.py": MENDED} | new_test("pytest.skip()", head="import pytest"), "unverified", "were skipped"),
        (
            {"calc.py": MENDED} | new_test("pass", head="import pytest\npytest.importorskip('not_installed')"),
            "unverified",
            "were skipped",
        ),
    ],
)
def test_what_shows_nothing(branch, change, verdict, lead):
    result = branch.prove(BASE, change)
    assert (result["verdict"], lead in result["lead"]) == (verdict, True)


def test_skipping_a_failing_test_is_no_proof(branch):
    skipped = OLD + ADD.replace("def", "@pytest.mark.skip\ndef")
    assert said(branch.prove(BASE | {"test_calc.py": OLD + ADD}, {"test_calc.py": skipped})) == {"verdict": "passes"}


# A stand-in for chance: it fails the first time that it runs on a side, and then passes and fails in turns.
COIN = """\
import pathlib

import calc


def test_coin():
    log = pathlib.Path({folder!r}, str(calc.add(1, 2)))
    log.write_text("x" + (log.read_text() if log.exists() else "x" * ({fails_first} != calc.add(1, 2))))
    assert len(log.read_text()) % 2 == 0
"""


@pytest.mark.parametrize("fails_first", [-1, 3, None])
def test_a_flaky_test_is_named_and_decides_nothing(branch, tmp_path, fails_first):
    coin = COIN.format(folder=str(tmp_path), fails_first=fails_first or "calc.add(1, 2)")
    base = BASE | {"test_coin.py": coin, ".git-bob.yml": "sandbox: {kind: none}"}
    result = branch.prove(base, {"calc.py": MENDED})
    assert said(result) == {"verdict": "passes", "flaky": ["test_coin.py::test_coin"]}
    assert "Flaky, and so not counted: `test_coin.py::test_coin`" in result["lead"]


def test_a_test_that_fails_only_in_the_suites_order_is_no_flake(branch):
    source = "SEEN = []\n\n\ndef add(a, b):\n    return a + b\n\n\ndef double(a):\n    return 2 * a + len(SEEN)\n"
    result = branch.prove(
        BASE | {"calc.py": source}, {"calc.py": source.replace("return a", "SEEN.append(a); return a")}
    )
    assert said(result) == {"verdict": "fails", "failing": [T_DOUBLE]}
    assert "state may leak" in branch.report()


def test_names_that_differ_in_each_run_are_no_lost_tests(branch):
    test = "import os, pytest\n\n\n@pytest.mark.parametrize('n', [os.urandom(4).hex()])\ndef test_any(n):\n    pass\n"
    assert said(branch.prove(BASE | {"test_any.py": test}, FIX)) == {"verdict": "proven", "proving": [T_ADD]}


def test_hunks_that_no_proving_test_needs_are_named_without_comments_and_prose(branch):
    source = "# Sums.\n" + MENDED.replace("2 * a", "a + a") + "\n\n# The end.\n"
    result = branch.prove(BASE, FIX | {"calc.py": source, "README.md": "Mended.\n", "spare.py": "X = 1\n"})
    assert (result["verdict"], result["untested_hunks"]) == ("proven", ["calc.py:7", "spare.py:1"])


SLOW = {"test_a_slow.py": "import time\n\n\ndef test_quick():\n    pass\n\n\ndef test_slow():\n    time.sleep(600)\n"}
TEN_SECONDS = {".git-bob.yml": "limits: {minutes: 0.16}"}


def test_a_suite_that_cannot_finish_runs_the_nearest_tests_and_says_how_many(branch):
    result = branch.prove(BASE | SLOW | TEN_SECONDS, FIX)
    assert said(result) == {"verdict": "proven", "proving": [T_ADD]}
    assert "4 tests of 5 ran" in result["lead"]


def test_a_timeout_is_never_a_pass(branch):
    result = branch.prove(BASE | SLOW | TEN_SECONDS, {"calc.py": MENDED})
    assert (result["verdict"], "time limit" in result["lead"], "limits.minutes" in result["lead"]) == (
        "unverified",
        True,
        True,
    )


def test_a_change_that_makes_a_test_hang_fails(branch):
    result = branch.prove(BASE | TEN_SECONDS, {"calc.py": CALC.replace("return 2 * a", "while True: pass")})
    assert (said(result), "time limit" in result["lead"]) == ({"verdict": "fails", "failing": [T_DOUBLE]}, True)
