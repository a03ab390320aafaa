"""Changes to what is built or run, under runners that give only an exit code for a test."""

import json
import shutil

import pytest

from git_bob.checks.source.embedded import with_tests_of
from git_bob.checks.source.new_names import is_compile_error

needs_a_compiler = pytest.mark.skipif(not (shutil.which("cc") and shutil.which("make")), reason="needs cc and make")

WRONG = "int half(int n) { return n / 3; }\n"
RIGHT = "int half(int n) { return n / 2; }\n"
STILL_WRONG = "int half(int n) { return (n) / 3; }\n"
TEST = "#include <assert.h>\nint half(int);\nint main(void) { assert(half(4) == 2); }\n"
CMAKE = "cmake_minimum_required(VERSION 3.21)\nproject(x C)\nenable_testing()\n"
CMAKE += "add_executable(t tests/t.c calc.c)\nadd_test(NAME t COMMAND t)\n"


def makefile(words):
    return {"Makefile": f"test: runner\n\t./runner\nrunner:\n\t$(CC) -o $@ tests/t.c {words}\n"}


@pytest.mark.sandbox
@needs_a_compiler
@pytest.mark.parametrize(
    ("change", "verdict"),
    [
        (makefile("-DNDEBUG calc.c"), "passes"),
        (makefile("-DNDEBUG calc.c") | {"calc.c": STILL_WRONG}, "passes"),
        (makefile("-DNDEBUG calc.c half.c") | {"calc.c": "int other;\n", "half.c": WRONG}, "passes"),
        (makefile("-O2 calc.c") | {"calc.c": RIGHT}, "proven"),
        (makefile("calc.c half.c") | {"calc.c": "int other;\n", "half.c": RIGHT}, "proven"),
    ],
)
def test_a_proof_needs_the_change_to_the_source(branch, change, verdict):
    result = branch.prove(makefile("calc.c") | {"calc.c": WRONG, "tests/t.c": TEST}, change)
    assert result["verdict"] == verdict
    assert ("what is built or run is enough" in result["lead"]) == (verdict == "passes")


@pytest.mark.sandbox
@needs_a_compiler
@pytest.mark.skipif(not shutil.which("cmake"), reason="needs cmake")
def test_to_compile_the_assertions_of_a_ctest_program_away_is_no_fix(branch):
    base = {"cpp/CMakeLists.txt": CMAKE, "cpp/calc.c": WRONG, "cpp/tests/t.c": TEST}
    change = {"cpp/CMakeLists.txt": CMAKE + "add_compile_definitions(NDEBUG)\n", "cpp/calc.c": STILL_WRONG}
    result = branch.prove(base, change)
    assert (result["verdict"], result["proving_nothing"]) == ("passes", ["t"])


@pytest.mark.sandbox
@pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")
@pytest.mark.parametrize(("change", "verdict"), [({"config": {"skip": "yes"}}, "passes"), ({"main": "b.js"}, "proven")])
def test_only_the_entry_points_of_a_package_json_are_source(branch, change, verdict):
    package = {"main": "a.js", "scripts": {"test": "node test.js"}}
    test = "process.env.npm_package_config_skip || require('assert').equal(require('./'), 2)"
    base = {"package.json": json.dumps(package), "a.js": "", "b.js": "module.exports = 2", "test.js": test}
    assert branch.prove(base, {"package.json": json.dumps(package | change)})["verdict"] == verdict


@pytest.mark.parametrize(
    ("path", "code", "tests", "mixed"),
    [
        ("Makefile", "TESTS = a\nSRC = a.c\n", "TESTS = a \\\n b\nSRC = b.c\n", "TESTS = a \\\n b\nSRC = a.c\n"),
        ("Makefile.in", "UNIT_TESTS := a b\n", "UNIT_TESTS := a\n", "UNIT_TESTS := a\n"),
        ("Makefile", "TESTS = a\nall:\n", "PROGRAMS = a\nall:\n", "TESTS = a\nall:\n"),
        ("Makefile", "TEST_SOURCES = a.c\n", "TEST_SOURCES = b.c\n", "TEST_SOURCES = a.c\n"),
        (
            "Makefile.am",
            "check_PROGRAMS = a\n",
            "check_PROGRAMS = a test_b\ntest_b_SOURCES = b.c\nlatest_SOURCES = c.c\n",
            "check_PROGRAMS = a test_b\n\ntest_b_SOURCES = b.c\n",
        ),
    ],
)
def test_a_makefiles_list_of_tests_goes_with_the_tests(path, code, tests, mixed):
    assert with_tests_of(path, code, tests, doctests=False, functions=False) == mixed


@pytest.mark.parametrize(
    ("message", "is_the_builds"),
    [
        ("make: *** No rule to make target 'half.c', needed by 't'.  Stop.", True),
        ("cc1: fatal error: half.c: No such file or directory", True),
        ("clang: error: no such file or directory: 'half.c'", True),
        ("CMake Error at CMakeLists.txt:4 (add_executable):\n  Cannot find source file:", True),
        ("calc: error: table.txt: No such file or directory", False),
    ],
)
def test_a_build_that_lacks_a_file_has_run_no_test(message, is_the_builds):
    assert is_compile_error(message) == is_the_builds
