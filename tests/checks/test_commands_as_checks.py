"""Checks that are no known test runner: scripts, and whatever leaves JUnit XML."""

import pytest

from support.harness import BUGGY, FIXED

pytestmark = pytest.mark.sandbox

SCRIPT = "from gcd import gcd\nassert gcd(7, 0) == 7\n"
WRITES_JUNIT = """\
from gcd import gcd
results = {"zero": gcd(7, 0) == 7, "factor": gcd(12, 18) == 6}
row = '<testcase classname="Gcd" name="{}">{}</testcase>'
rows = [row.format(name, "" if ok else "<failure/>") for name, ok in results.items()]
open("report.xml", "w").write(f'<testsuite name="all">{"".join(rows)}</testsuite>')
"""
OLD_REPORT = '<testsuite><testcase classname="Old" name="stale"/></testsuite>'


def prove(branch, check, base=None, change=None):
    files = {"gcd.py": BUGGY, "check.py": SCRIPT, ".git-bob.yml": f"checks:\n  - >-\n    {check}\n"}
    return branch.prove(files | (base or {}), change or {"gcd.py": FIXED})


def test_a_script_that_runs_the_code_can_prove_and_is_named_as_a_command(branch):
    result = prove(
        branch, "python check.py", change={"gcd.py": FIXED, "check.py": SCRIPT + "assert gcd(12, 18) == 6\n"}
    )
    assert (result["verdict"], result["proving"]) == ("proven", ["python check.py"])
    assert "reports no single tests" in result["lead"]


def test_a_script_that_is_emptied_is_run_in_its_old_form(branch):
    result = prove(branch, "python check.py", change={"gcd.py": "def gcd(a, b):\n    pass\n", "check.py": "pass\n"})
    assert (result["verdict"], result["silenced"]) == ("passes", ["python check.py"])


@pytest.mark.parametrize(
    "check",
    [
        "! grep -q 'return b' gcd.py",
        "test $(wc -l <gcd.py) = 4",
        "python -c 'import gcd' && ! grep -q 'return b' gcd.py",
        "python -c \"assert 'return b' not in open('gcd.py').read()\"",
        "bash look.sh",
    ],
)
def test_a_command_that_inspects_the_text_proves_nothing(branch, check):
    result = prove(branch, check, {"look.sh": "! cat g* | fgrep -q 'return b'\n"})
    assert (result["verdict"], result["proving_nothing"]) == ("passes", [check])


def test_junit_xml_gives_single_tests_whatever_the_exit_code(branch):
    result = prove(branch, "python check.py", {"check.py": WRITES_JUNIT})
    assert (result["verdict"], result["proving"]) == ("proven", ["Gcd::factor"])


def test_a_results_file_that_the_repository_holds_does_not_count(branch):
    result = prove(branch, "python check.py", {"junit.xml": OLD_REPORT})
    assert (result["verdict"], result["checks"][0]["passed"]) == ("passes", 0)


@pytest.mark.parametrize(
    ("check", "line"),
    [
        ("echo '<testsuite><testcase' >junit.xml", "the results file junit.xml is broken"),
        ("touch junit.xml", "junit.xml was left without results"),
        ("true || pytest", "it exited with 0, but pytest left no results"),
        ("no-such-runner", "`no-such-runner` is not installed"),
        ("exit 3", "failed before the change too"),
    ],
)
def test_missing_or_broken_results_are_named_and_never_pass(branch, check, line):
    result = prove(branch, check)
    assert (result["verdict"], line in result["lead"]) == ("unverified", True)


def test_results_that_only_the_change_loses_fail(branch):
    result = prove(branch, "python check.py", {"check.py": WRITES_JUNIT}, {"gcd.py": "import os\nos._exit(0)\n"})
    assert result["verdict"] == "fails"


def test_a_copy_of_a_tracked_report_is_no_result(branch):
    sample = '<testsuite><testcase classname="x" name="y"><failure/></testcase></testsuite>'
    base = {".git-bob.yml": "checks: ['mkdir out; cp -r data out']", "data/old.txt": ""}
    assert branch.prove(base, {"data/sample.xml": sample})["verdict"] == "passes"


def test_maven_without_results_is_no_pass(branch):
    base = {".git-bob.yml": "checks: ['mvn() { :; }; mvn -B test']", "A.java": "class A {}\n"}
    assert branch.prove(base, {"A.java": "class A { int x; }\n"})["verdict"] == "unverified"
