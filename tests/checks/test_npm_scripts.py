"""`npm test` and `make test` under a runner that reports no single tests, with scripts that start other scripts."""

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


@pytest.mark.parametrize("program", ["lint.js", "rules.js"])
def test_a_change_that_only_satisfies_the_projects_own_reader_proves_nothing(branch, program):
    base = side(RIGHT + OFFENCE, pretest=f"node {program}", test="node test.js") | {program: FILES["lint.js"]}
    result = branch.prove(base, {"a.js": RIGHT})
    assert (result["verdict"], result["proving_nothing"]) == ("passes", ["npm test"])


@pytest.mark.parametrize(
    ("command", "change"),
    [
        ("npm", {"package.json": json.dumps({"scripts": {"test": "npm run unit", "unit": "node a.js"}})}),
        ("npm", {"probe.js": "require('./a')"}),
        ("make", {"Makefile": "test: unit\nunit:\n\tnode a.js\n"}),
        ("make", {"probe.js": "require('./a')"}),
    ],
)
def test_to_empty_an_inner_step_is_no_fix(branch, command, change):
    base = {"a.js": WRONG, "probe.js": FILES["test.js"]}
    if command == "make":
        base["Makefile"] = "test: unit\nunit:\n\tnode probe.js\n"
    else:
        base["package.json"] = json.dumps({"scripts": {"test": "npm run unit", "unit": "node probe.js"}})
    assert branch.prove(base, change | {"a.js": "exports.two = 4\n"})["verdict"] == "passes"


@pytest.mark.parametrize(
    "makefile",
    [
        "test: \\\n  lint\n\tnode test.js\nlint:\n\tbin/eslint .\n",
        "ESLINT = bin/eslint\ntest:\n\t$(ESLINT) .\n\tnode test.js\n",
    ],
)
def test_a_change_that_only_satisfies_a_makefiles_linter_proves_nothing(branch, makefile):
    result = branch.prove(FILES | {"a.js": RIGHT + OFFENCE, "Makefile": makefile}, {"a.js": RIGHT})
    assert (result["verdict"], result["proving_nothing"]) == ("passes", ["make test"])


def test_a_rule_that_the_tests_name_no_more_stays_for_the_build(branch):
    rules = "all: table\n\tcat table.tmp\ntable:\n\techo 1 >table.tmp\n"
    base = FILES | {"a.js": RIGHT, "Makefile": f"{rules}test: table all\n\tnode test.js\n"}
    change = {"a.js": "exports.two = 1 + 1\n", "Makefile": f"{rules}test: all\n\tnode test.js\n"}
    assert branch.prove(base, change)["verdict"] == "passes"


def test_a_rule_without_a_recipe_can_prove(branch):
    base = FILES | {"a.js": WRONG, "Makefile": "test: unit\nunit:\n\tnode test.js\n"}
    assert branch.prove(base, {"a.js": RIGHT})["verdict"] == "proven"


def test_a_mended_build_step_can_be_proven(branch):
    build = "require('fs').writeFileSync('a.js', 'exports.two = {}')"
    base = side("", pretest="node build.js", test="node test.js") | {"build.js": build.format(3)}
    assert branch.prove(base, {"build.js": build.format(2)})["verdict"] == "proven"


def test_a_renamed_script_is_not_proven_by_its_absence_from_the_base(branch):
    base = side(RIGHT, test="npm run unit", unit="node test.js")
    change = side("exports.two = 1 + 1\n", test="npm run spec", spec="node test.js")
    assert branch.prove(base, change)["verdict"] in ("passes", "tested")


def test_a_renamed_inner_script_does_not_make_a_broken_check_a_new_one(branch):
    base = side(RIGHT, test="npm run all", all="npm run unit", unit="node test.js")
    change = side(WRONG, test="npm run all", all="npm run spec", spec="node test.js")
    assert "The change breaks `npm test`" in branch.prove(base, change)["lead"]
