"""What `make` and `npm` stand for, and what counts as a linter, as each reader of them needs it."""

import json

import pytest

from git_bob.checks.source.commands import named_by, only_reads, scripts_in, spelled_out
from git_bob.checks.source.embedded import regions
from git_bob.checks.source.steps import Parts
from git_bob.ecosystems import Project, npm
from git_bob.ecosystems.make import Make
from git_bob.ecosystems.node_scripts import linted_tests
from support.files import Files


def package(**scripts):
    return {"package.json": json.dumps({"scripts": scripts})}


def project(files):
    return Project(sorted(files), lambda path: files[path].encode())


@pytest.mark.parametrize(
    ("command", "files", "named", "everything"),
    [
        ("npm test", package(pretest="a", test="b", posttest="c"), ["b"], ["a", "b", "c"]),
        ("npm test", package(test="yarn run unit", unit="b"), ["yarn run unit"], ["yarn run unit", "b"]),
        ("npm test", package(test="a && npm test"), ["a && npm test"], ["a && npm test"]),
        ("CI=1 pnpm run-script --if-present -s test:unit -- -x", package(**{"test:unit": "a"}), ["a"], ["a"]),
        ("cd web && npm test", {"web/package.json": '\ufeff{"scripts": {"test": "a"}}'}, ["a"], ["a"]),
        ("npm test", {"package.json": '{"scripts": '}, [], []),
        ("npm test", {"package.json": '{"scripts": ["test"]}'}, [], []),
        ("make -s test", {"Makefile": "test: # all\n\t@a\n\t-b\nother:\n\tc\n"}, ["a", "b"], ["a", "b"]),
        ("make test", {"Makefile": "test := 1\ntests:\n\ta\ntest :\n\tb"}, ["b"], ["b"]),
        ("make test", {"Makefile": "test: build\n\ta\nbuild:\n\tb\n"}, ["a"], ["a"]),
        ("make test", {"Makefile": "test:\n\tnpm test\n"} | package(test="a"), ["npm test"], ["npm test", "a"]),
    ],
)
def test_what_a_command_stands_for(command, files, named, everything):
    assert list(filter(None, named_by(command, Files(files)))) == named
    assert list(filter(None, spelled_out(command, Files(files)).split("\n"))) == [command, *everything]


def test_only_the_script_that_a_command_names_starts_its_test_programs():
    files = package(pretest="node build.js", test="node all.js && npm run more", more="node more.js")
    files |= dict.fromkeys(["build.js", "all.js", "more.js"], "")
    assert scripts_in("npm test", Files(files)) == {"all.js"}


@pytest.mark.parametrize(
    ("command", "files", "linters"),
    [
        ("npm test", package(pretest="eslint 'a/*' && node b.js", test="node c.js; xo"), ["eslint 'a/*'", "xo"]),
        ("make test", {"Makefile": "test:\n\t@python -m flake8\n\t./run\n"}, ["python -m flake8"]),
        ("mypy . && ./run", {}, ["mypy ."]),
        ("mypy . || true; ./run", {}, []),
        ("node lint.js && node format.js --lint", {"lint.js": "", "format.js": ""}, ["node lint.js"]),
        ("python lint.py sample", {"lint.py": ""}, []),
        ("make test", {"Makefile": "test: flint splinter cpplint\n\ta\nflint:\nsplinter:\ncpplint:"}, ["make cpplint"]),
        ("npm test", package(test="yarn runLinters && a", runLinters="b"), ["npm run runLinters"]),
        ("make test", {"Makefile": "L = xo\ntest: lint\n\t$(L) a\nlint:\n\tb\n"}, ["make lint", "xo a"]),
        ("npm test", package(test="run-s test:*", **{"test:lint": "a", "test:b": "b"}), ["npm run test:lint"]),
        ("npm test", package(test='pnpm run "/^test:.*/"', **{"test:lint": "a"}), ["npm run test:lint"]),
    ],
)
def test_the_linters_among_a_commands_steps(command, files, linters):
    found = [step.command for step in Parts(command, Files(files)).steps() if step.lints]
    assert found == [f"{npm.EXPORT_PATH} && {linter}" for linter in linters]


@pytest.mark.parametrize(
    ("command", "files", "programs"),
    [
        ("npm test", package(test="npm run unit", unit="node a.js", other="node b.js"), {"a.js"}),
        ("npm test", package(pretest="node a.js && node build.js", test="node bin/b.js"), {"a.js"}),
        ("npm test", package(test="npm run build", build="node a.js"), set()),
        ("make test", {"Makefile": "test: unit all\nunit:\n\tnode a.js\nall:\n\tnode b.js\n"}, {"a.js"}),
        ("make test", {"Makefile": "test: x\n\t$(MAKE) y\nx:\n\tnode b.js >$@\ny:\n\tnode a.js\n"}, {"a.js"}),
        ("npm test", package(test="npm run check-build", **{"check-build": "node verifyBuild.js"}), {"verifyBuild.js"}),
        ("npm test", package(test="npm run build-tests", **{"build-tests": "node a.js"}), set()),
        ("npm test", package(test="npm run unit", unit="./a.js"), {"a.js"}),
        ("make test", {"Makefile": "test: x\nx: out\n\tnode a.js $<\n\tsh bin/smoke.sh\n"}, {"a.js", "bin/smoke.sh"}),
        ("./configure && make check", {"Makefile.in": "check:\n\t./configure\n\tnode a.js\n"}, {"a.js"}),
        ("pytest", package(test="node a.js"), set()),
        ("npm test", package(test="node a.js", **{"test:other": "node b.js"}), {"a.js"}),
        ("npm test", {"package.json": '{"bin": "./a.js", "scripts": {"test": "node a.js"}}'}, set()),
        ("make test", {"Makefile": "test: x\nx:\n# Why.\n\n\tsh -c true\n\tnode a.js\n"}, {"a.js"}),
    ],
)
def test_the_programs_of_inner_steps_belong_to_the_tests(command, files, programs):
    files |= dict.fromkeys(["a.js", "b.js", "build.js", "bin/b.js", "verifyBuild.js", "bin/smoke.sh", "configure"], "")
    assert Parts(command, Files(files)).programs() == programs


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ('d=$(mktemp -d) && python t.py "$d" && rm -rf "$d"/*', {}),
        ("true && cd build && rm -rf ../../x && python t.py", {}),
        ("cat >x <<END\npython t.py\nEND", {}),
        ("make test", {"Makefile": "test:\n\trm -rf out\n\tpython t.py ${UNKNOWN}/x\n"}),
    ],
)
def test_no_step_runs_alone_that_deletes_or_needs_what_came_before(command, files):
    assert Parts(command, Files(files | {"t.py": ""})).steps() == []


def test_a_makefiles_tests_are_its_rules_that_are_named_so():
    rules = ["test: all # a\n\ta\n\tb\n", "check-x:\n", "tests :\n\tc"]
    makefile = "test := 1\nall:\n\ttest -f a\n" + "\n".join(rules)
    assert [makefile[found.start : found.end] for found in regions("Makefile", makefile, doctests=False)] == rules


@pytest.mark.parametrize(
    ("call", "kept"),
    [
        ("npm run lint", "mocha"),
        ("yarn -s lint", "mocha"),
        ("pnpm run-script --silent lint", "mocha"),
        ("npm run --workspaces lint", ""),
        ("npm run lint -- --fix", ""),
        ("CI=1 npm run lint", ""),
    ],
)
def test_a_script_takes_the_place_of_its_call_only_where_that_does_the_same(call, kept):
    parts = linted_tests(project(package(test=f"{call} && mocha", lint="xo")), "npm test")
    assert (parts.testing.partition(" && ")[2] if parts else "") == kept


@pytest.mark.parametrize(
    ("command", "is_no_make_check", "is_passed_over_in_npm", "proves_nothing"),
    [
        ("eslint .", True, True, True),
        ("prettier --check .", True, True, True),
        ("npx eslint .", False, True, True),
        ("xo", False, True, True),
        ("jshint .", False, True, True),
        ("oxlint", False, True, True),
        ("markdownlint .", False, True, True),
        ("ruff check", True, False, True),
        ("uv run mypy .", True, False, True),
        ("python3 -m flake8", True, False, True),
        ("pre-commit run", True, False, True),
        ("golangci-lint run", True, False, True),
        ("pyright", False, False, True),
        ("shellcheck run", False, False, True),
        ("go vet", False, False, True),
        ("cargo fmt --check", False, False, True),
        ("python -m compileall .", False, False, True),
        ("tsc", False, False, True),
        ("tsc -p . --noEmit", False, True, True),
        ("tsd", False, True, False),
        ("size-limit", False, True, False),
        ("standard-version", False, False, False),
        ("blackbox", False, False, False),
        ("black-box", False, False, False),
        ("black.sh", False, False, False),
        ("mypy/selftest", False, False, False),
        ("python -m mypy.stubtest a", False, False, False),
        ("tsc-tests --noEmit", False, False, False),
        ("python paint.py black", False, False, False),
        ("node suite.js standard", False, False, False),
        ("sh check.sh clippy", False, False, True),
        ("eslint . | ./count", False, False, False),
    ],
)
def test_what_counts_as_a_linter(command, is_no_make_check, is_passed_over_in_npm, proves_nothing):
    make = Make().test(project({"Makefile": f"test:\n\t{command}\n"}))
    npm = linted_tests(project(package(test=f"{command} && mocha") | {"a.ts": ""}), "npm test")
    assert (make == []) == is_no_make_check
    assert (npm is not None) == is_passed_over_in_npm
    assert only_reads(command, changed=[]) == proves_nothing


@pytest.mark.parametrize(
    ("step", "reads"),
    [
        ("find . -name '*.gcov' -exec rm {} +", False),
        ("find build -name '*.gcda' -delete", False),
        ("sed -i -e 's/a.*b/c/' report.txt", False),
        ("find . -name '*.c' -exec grep -L TODO {} +", True),
        ("sed -n 's/a.*b/c/p' src/*.c", True),
        ("sed 's/a/b/' src/add.c", True),
    ],
)
def test_tidying_up_beside_the_tests_is_no_reading_of_the_change(step, reads):
    assert only_reads(f"./run-tests\n{step}", changed=["src/add.c"]) == reads
