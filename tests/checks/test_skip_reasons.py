"""Where a change's own tests do not run, the report says why."""

import json
import shutil

import pytest

from support.harness import BUGGY, FIXED

pytestmark = pytest.mark.sandbox

OLD = "def test_old():\n    assert True\n"
MARKED = "import pytest\n\n\n@pytest.mark.skip(reason='requires Python 3.99+')\ndef test_new():\n    pass\n"
CASE = "import unittest\n\n\nclass T(unittest.TestCase):\n    def test_it(self):\n        %s\n"


@pytest.mark.parametrize(
    ("test", "reason", "cure"),
    [
        (MARKED, "`requires Python 3.99+`", "`.python-version`"),
        ("import pytest\n\npytest.importorskip('absent')\n", "No module named 'absent'", "`setup`"),
    ],
)
def test_the_reason_of_pytest_is_quoted(branch, test, reason, cure):
    result = branch.prove({"gcd.py": BUGGY, "test_old.py": OLD}, {"gcd.py": FIXED, "test_new.py": test})
    assert result["verdict"] == "unverified"
    assert reason in result["lead"]
    assert cure in result["lead"]


def test_the_reason_of_unittest_is_quoted(branch):
    base = {"gcd.py": BUGGY, "test_old.py": CASE % "pass", ".git-bob.yml": "checks: [python -m unittest]"}
    result = branch.prove(base, {"gcd.py": FIXED, "test_new.py": CASE % "self.skipTest('no database')"})
    assert "The reason given: `no database`." in result["lead"]


@pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")
def test_the_reason_of_nodes_runner_is_quoted(branch):
    package = json.dumps({"scripts": {"test": "node --test"}})
    base = {"package.json": package, "a.js": "", "old.test.js": "require('node:test')('old', () => {})"}
    new = "const test = require('node:test')\ntest('new', {skip: 'no display'}, () => {})"
    result = branch.prove(base, {"a.js": "exports.two = 2", "new.test.js": new})
    assert "The reason given: `no display`." in result["lead"]
