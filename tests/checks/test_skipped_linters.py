"""Which of Node's linters a run of selected tests does without."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from git_bob.checks import runners

pytestmark = pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")

# The script that is running, the linter that has started in it, and whether that is left out.
CASES = [
    ("eslint . && mocha", "eslint .", True),
    ("npx eslint --ext .ts --max-warnings=0 src/*", "eslint --ext .ts --max-warnings=0 src/a.ts", True),
    ("xo && ava", "xo", True),
    ("prettier --check . && jest", "prettier --check .", True),
    ("prettier . --list-different", "prettier . --list-different", True),
    ("node gen.js | prettier --parser babel > table.js", "prettier --parser babel", False),
    ("prettier raw.js", "prettier raw.js", False),
    ("prettier --write table.js", "prettier --write table.js", False),
    ("prettier -cw table.js", "prettier -cw table.js", False),
    ("prettier --check table.js || node gen.js", "prettier --check table.js", False),
    ("eslint --fix .", "eslint --fix .", False),
    ("eslint -f json -o report.json .", "eslint -f json -o report.json .", False),
    ("eslint . > report.txt", "eslint .", False),
    ("node gen.js", "eslint .", False),
    ("", "eslint .", False),
]
# A stand-in for the real one.
FORMATTER = "require('fs').writeSync(1, require('fs').readFileSync(0))"


def test_a_linter_is_left_out_only_where_it_only_checks():
    module = Path(runners.__file__).parent / "hooks" / "linters.cjs"
    script = """
    const { onlyChecks } = require(process.argv[1]);
    const answers = JSON.parse(process.argv[2]).map(([line, call]) => {
      const [name, ...words] = call.split(" ");
      return [line, call, onlyChecks(name, words, line)];
    });
    console.log(JSON.stringify(answers));
    """
    answers = subprocess.check_output(["node", "-e", script, module, json.dumps(CASES)])
    assert [tuple(answer) for answer in json.loads(answers)] == CASES


@pytest.mark.sandbox
def test_code_that_goes_through_a_formatter_is_there_in_each_run(branch, tmp_path):
    branch.node_modules = tmp_path / "node_modules"
    (branch.node_modules / "prettier").mkdir(parents=True)
    (branch.node_modules / "prettier" / "cli.js").write_text(FORMATTER)
    scripts = {"pretest": "echo exports.two = 2 | node node_modules/prettier/cli.js >table.js", "test": "node --test"}
    test = "test('{}', () => require('assert').equal(require('./a').two, 2))\n"
    base = {
        "package.json": json.dumps({"scripts": scripts}),
        "a.js": "exports.two = require('./table').two",
        "a.test.js": "const test = require('node:test')\n" + test.format("old"),
    }
    change = {"a.js": base["a.js"] + " || 2", "a.test.js": base["a.test.js"] + test.format("new")}
    result = branch.prove(base, change)
    assert (result["verdict"], result["proving_nothing"]) == ("passes", ["a.test.js::new"])
