"""A side that lacks a project's folder has none of its tests. That is no failure of its command."""

import json
import shutil

import pytest

needs_npm = pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")


def package(folder, one=1):
    return {
        f"{folder}/package.json": json.dumps({"scripts": {"test": "node --test"}}),
        f"{folder}/index.js": f"exports.one = {one}",
        f"{folder}/a.test.js": "const test = require('node:test')\n"
        "test('one', () => require('assert').equal(require('.').one, 1))\n",
    }


@needs_npm
@pytest.mark.sandbox
@pytest.mark.parametrize(
    ("change", "verdict", "failing"),
    [
        (dict.fromkeys(package("web")), "passes", []),
        (dict.fromkeys(package("web")) | package("front", one=2), "fails", ["front/a.test.js::one"]),
        (package("third"), "tested", []),
    ],
    ids=["removed", "moved and broken", "added"],
)
def test_a_project_comes_or_goes(branch, change, verdict, failing):
    result = branch.prove(package("api") | package("web"), change)
    assert (result["verdict"], result.get("failing", [])) == (verdict, failing)


@pytest.mark.sandbox
def test_a_folder_that_becomes_a_project_is_still_imported_from_the_root(repo):
    test = "from backend import app\n\n\ndef test_two():\n    assert app.TWO == 2\n"
    repo.commit({"backend/app.py": "TWO = 2\n", "backend/test_app.py": test, "test_any.py": "def test_any(): pass\n"})
    change = {"backend/requirements.txt": "", "backend/app.py": "TWO = 3\n"}
    assert repo.comment("git-bob prove", on=repo.pull_request(change, fork=True)).outputs["verdict"] == "fails"
