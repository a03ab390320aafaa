"""A step that fails before the tests has not broken them: they did not run."""

import json
import shutil

import pytest

from support.model import call, finish

pytestmark = [pytest.mark.sandbox, pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")]

TESTS = "for (const name of ['one', 'two']) require('node:test')(name, () => {})\n"
# A stand-in for a linter.
LINT = "! grep -H offence a.js"
FILES = {"a.js": "", "a.test.js": TESTS, "b.test.js": TESTS}
OFFENCE = {"a.js": "var offence\n"}
ALL = ["a.test.js::one", "a.test.js::two", "b.test.js::one", "b.test.js::two"]


def package(**scripts):
    return FILES | {"package.json": json.dumps({"scripts": scripts})}


def test_the_report_and_the_model_hear_of_the_linter_and_of_no_broken_test(repo):
    repo.commit(package(test=f"{LINT} && node --test"))
    run = repo.solve(call("write_file", path="a.js", content="var offence\n"), finish(), finish(), finish())
    assert run.outputs["verdict"] == "fails"
    body = repo.pull["body"]
    assert "`npm test` now fails before its tests, so 4 tests that passed on the base did not run." in body
    assert "`npm test` said: `a.js:var offence`" in body
    assert "a.js:var offence" in body.partition("Output now: <code>npm test</code>")[2]
    assert "`npm test` fail before its tests, so 4 tests did not run" in run.results[1]
    assert "a.js:var offence" in run.results[1]
    assert not any(word in body + run.results[1] for word in ("breaks", "Broken"))


def test_a_prerequisite_that_fails(branch):
    result = branch.prove(FILES | {"Makefile": f"test: build\n\tnode --test\nbuild:\n\t{LINT}\n"}, OFFENCE)
    assert (result["verdict"], result["failing"], sorted(result["not_reached"])) == ("fails", ["make test"], ALL)


def test_a_step_between_two_runners_silences_nothing(branch):
    result = branch.prove(package(test=f"node --test a.test.js && {LINT} && node --test b.test.js"), OFFENCE)
    assert (result["failing"], result["not_reached"], result["silenced"]) == (["npm test"], ALL[2:], [])
    assert result["lead"].endswith(
        "** `npm test` now fails before some of its tests, so 2 tests that passed on the base did not run."
    )


def test_a_deleted_test_is_not_put_down_to_a_later_step(branch):
    test = "require('node:test')('empty', () => require('assert').deepEqual(require('./a'), {}))"
    base = package(test=f"node --test && {LINT}") | {"b.test.js": test}
    result = branch.prove(base, {"a.js": "exports.offence = 1", "b.test.js": None})
    assert (result["failing"], result["not_reached"], result["silenced"]) == (["npm test"], [], ["b.test.js::empty"])


def test_a_file_that_loads_no_more_beside_a_test_that_is_broken(branch):
    base = {
        "a.py": "ONE = 1\nTWO = 2\n",
        "test_one.py": "from a import ONE\n\n\ndef test_one():\n    assert ONE == 1\n",
        "test_two.py": "import a\n\n\ndef test_two():\n    assert a.TWO == 2\n",
    }
    result = branch.prove(base, {"a.py": "TWO = 3\n"})
    assert result["failing"] == ["test_two.py::test_two", "test_one.py::test_one"]
    assert result["not_reached"] == ["test_one.py::test_one"]
    assert "The change breaks `test_two.py::test_two`. `test_one.py` now fails before its tests" in result["lead"]
