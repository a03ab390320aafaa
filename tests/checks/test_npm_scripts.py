"""`npm test` under a runner that reports no single tests, with scripts that start other scripts."""

import json
import shutil

import pytest

from support.git import Executable

pytestmark = [pytest.mark.sandbox, pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")]

RIGHT = "exports.two = 2\n"
WRONG = "exports.two = 3\n"
OFFENCE = "var offence\n"
FILES = {
    "test.js": "require('assert').equal(require('./a').two, 2)",
    "lint.js": "require('assert').doesNotMatch(require('fs').readFileSync('a.js', 'utf8'), /offence/)",
    # A stand-in for the real one.
    "bin/eslint": Executable("#!/bin/sh\n! grep offence a.js\n"),
}


def side(source, **scripts):
    return FILES | {"a.js": source, "package.json": json.dumps({"scripts": scripts})}


@pytest.mark.parametrize("linter", ["node lint.js", "bin/eslint ."])
def test_a_pretest_script_that_reads_the_source_takes_no_proof_away(branch, linter):
    result = branch.prove(side(WRONG, pretest=linter, test="node test.js"), {"a.js": RIGHT})
    assert (result["verdict"], result["proving"]) == ("proven", ["npm test"])


@pytest.mark.parametrize("hook", ["pretest", "posttest"])
def test_a_change_that_only_satisfies_the_linter_proves_nothing(branch, hook):
    result = branch.prove(side(RIGHT + OFFENCE, test="node test.js", **{hook: "bin/eslint ."}), {"a.js": RIGHT})
    assert (result["verdict"], result["proving_nothing"]) == ("passes", ["npm test"])


def test_a_renamed_script_is_not_proven_by_its_absence_from_the_base(branch):
    base = side(RIGHT, test="npm run unit", unit="node test.js")
    change = side("exports.two = 1 + 1\n", test="npm run spec", spec="node test.js")
    assert branch.prove(base, change)["verdict"] in ("passes", "tested")


def test_a_renamed_inner_script_does_not_make_a_broken_check_a_new_one(branch):
    base = side(RIGHT, test="npm run all", all="npm run unit", unit="node test.js")
    change = side(WRONG, test="npm run all", all="npm run spec", spec="node test.js")
    assert "The change breaks `npm test`" in branch.prove(base, change)["lead"]
