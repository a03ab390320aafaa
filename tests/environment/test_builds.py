"""Each side of a change is tested against its own build, and with its own submodules."""

import json
import re
import shutil

import pytest

from support.git import Bare, Submodule, git
from support.model import call, finish

pytestmark = [pytest.mark.sandbox, pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")]

MODULE = """#include <Python.h>
static PyObject *add(PyObject *self, PyObject *args) {
    long a, b;
    return PyArg_ParseTuple(args, "ll", &a, &b) ? PyLong_FromLong(a - b) : NULL;
}
static PyMethodDef methods[] = {{"add", add, METH_VARARGS, ""}, {NULL}};
static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "fast", "", -1, methods};
PyMODINIT_FUNC PyInit_fast(void) { return PyModule_Create(&module); }
"""
ZERO = "from calc.fast import add\n\n\ndef test_zero():\n    assert add(1, 0) == 1\n"
SUM = ZERO + "\n\ndef test_sum():\n    assert add(1, 2) == 3\n"
EXTENSION = {
    "calc/__init__.py": "",
    "calc/fast.c": MODULE,
    "setup.py": "from setuptools import Extension, setup\n\n"
    "setup(name='calc', packages=['calc'], ext_modules=[Extension('calc.fast', ['calc/fast.c'])])\n",
    "test_calc.py": ZERO,
    ".git-bob.yml": "setup: [pip install --no-index --no-build-isolation -e .]",
}
PROGRAM = '#include <stdio.h>\nint main(void) { printf("%d\\n", 2 - 1); }\n'
RUNS_IT = "import subprocess\n\n\ndef test_it():\n    assert int(subprocess.check_output(['./program'])) %s\n"


@pytest.fixture
def with_setuptools(branch):
    del branch.env["PATH"]
    return branch


def test_a_fix_in_a_compiled_module_is_proven(with_setuptools):
    result = with_setuptools.prove(EXTENSION, {"calc/fast.c": MODULE.replace("a - b", "a + b"), "test_calc.py": SUM})
    assert (result["verdict"], result["proving"]) == ("proven", ["test_calc.py::test_sum"])


def test_the_models_commands_get_the_build_of_its_change_and_harm_fails(repo):
    repo.commit(EXTENSION)
    harm = call("edit_file", path="calc/fast.c", old="a - b", new="42")
    show = call("run", command="python -c 'from calc.fast import add; print(add(0, 0))'")
    run = repo.solve(harm, show, finish(), finish())
    assert run.results[1] == "42\n[Exit code 0.]"
    assert (run.outputs["verdict"], repo.changed) == ("fails", ["calc/fast.c"])


@pytest.mark.parametrize(("metres", "verdict"), [(1000, "proven"), (10, "fails")])
def test_a_module_that_the_install_generates_is_generated_for_each_side(with_setuptools, metres, verdict):
    generate = "open('units/table.py', 'w').write('KM = ' + open('km.txt').read())\n"
    test = "from units.table import KM\n\n\ndef test_it():\n    assert KM %s\n"
    base = {
        "setup.py": f"from setuptools import setup\n\n{generate}setup(name='units', packages=['units'])\n",
        "units/__init__.py": "",
        "km.txt": "100",
        "test_old.py": test % ">= 100",
        ".gitignore": "table.py\n",
        ".git-bob.yml": EXTENSION[".git-bob.yml"],
    }
    assert with_setuptools.prove(base, {"km.txt": str(metres), "test_new.py": test % "== 1000"})["verdict"] == verdict


@pytest.mark.parametrize(
    ("new", "test", "verdict"), [("2 + 1", "== 3", "proven"), ("2 - 9", "> 0", "fails"), ("2 +", "> 0", "fails")]
)
def test_what_setup_has_built_is_built_again_for_each_side(branch, new, test, verdict):
    settings = "setup: ['pip install --no-index --help && cc -o program main.c']"
    base = {"main.c": PROGRAM, "test_old.py": RUNS_IT % "> 0", ".git-bob.yml": settings}
    result = branch.prove(base, {"main.c": PROGRAM.replace("2 - 1", new), "test_new.py": RUNS_IT % test})
    assert result["verdict"] == verdict


def test_a_build_that_needs_the_network_gives_no_verdict(branch, index):
    port = index.url.rpartition(":")[2]
    settings = json.dumps({"setup": [f": </dev/tcp/127.0.0.1/{port} && cc -o program main.c"]})
    base = {"main.c": PROGRAM, "test_old.py": RUNS_IT % "> 0", ".git-bob.yml": settings}
    result = branch.prove(base, {"main.c": PROGRAM.replace("2 - 1", "2 - 9")})
    assert result["verdict"] == "unverified"
    assert "old build of `main.c`" in result["lead"]


@pytest.mark.real
def test_a_meson_project_needs_no_settings(branch, cache, index):
    index.folders += (cache / "meson",)
    base = {
        "meson.options": "option('tests', type : 'boolean', value : false)\n",
        "meson.build": "project('calc', 'c')\nif get_option('tests')\n  test('red', find_program('false'))\n"
        "  test('sum', executable('sum', 'add.c', 'tests/sum.c'))\nendif\n",
        "add.c": "int add(int a, int b) { return a - b; }\n",
        "tests/sum.c": "int add(int, int);\nint main(void) { return add(1, 2) != 3; }\n",
    }
    result = branch.prove(base, {"add.c": "int add(int a, int b) { return a + b; }\n"})
    assert (result["verdict"], len(result["already_failing"])) == ("proven", 1)
    assert result["proving"][0].endswith("sum")


@pytest.mark.skipif(not shutil.which("ctest"), reason="needs CMake")
def test_a_cmake_project_needs_no_settings(branch):
    lists = (
        'cmake_minimum_required(VERSION 3.16)\nproject(calc C)\noption(CALC_BUILD_TESTS "" OFF)\nenable_testing()\n'
        "if(CALC_BUILD_TESTS)\nadd_executable(sum tests/sum.c add.c)\nadd_test(NAME sum COMMAND sum)\nendif()\n"
    )
    test = "int add(int, int);\nint main(void) { return add(1, 2) != 3; }\n"
    base = {"CMakeLists.txt": lists, "add.c": "int add(int a, int b) { return a - b; }\n", "tests/sum.c": test}
    result = branch.prove(base, {"add.c": "int add(int a, int b) { return a + b; }\n"})
    assert (result["verdict"], result["proving"]) == ("proven", ["sum"])


@pytest.mark.skipif(not shutil.which("ctest"), reason="needs CMake")
@pytest.mark.parametrize("has_a_root", [True, False])
def test_test_programs_that_ctest_does_not_know_are_run(branch, has_a_root):
    project = "cmake_minimum_required(VERSION 3.16)\nproject(calc C)\n"
    programs = "add_executable(sum_test sum.c ../add.c)\nadd_executable(test_bench bench.c)\n"
    base = {
        "add.c": "int add(int a, int b) { return a - b; }\n",
        "test/CMakeLists.txt": project + programs,
        "test/sum.c": "int add(int, int);\nint main(void) { return add(1, 2) != 3; }\n",
        "test/bench.c": "int main(void) { return 1; }\n",
    }
    if has_a_root:
        base["CMakeLists.txt"] = f"{project}add_subdirectory(test)\n"
    result = branch.prove(base, {"add.c": "int add(int a, int b) { return a + b; }\n"})
    assert (result["verdict"], result["proving"], result["already_failing"]) == ("proven", ["sum_test"], [])


@pytest.mark.skipif(not shutil.which("ctest"), reason="needs CMake")
def test_a_feature_is_tested_where_one_program_holds_all_tests(branch):
    lists = "project(calc C)\nenable_testing()\nadd_executable(all_tests tests/main.c)\nadd_test(suite all_tests)\n"
    test = '#include "../calc.h"\nint main(void) { return %s; }\n'
    base = {"CMakeLists.txt": lists, "calc.h": "enum { ONE = 1 };\n", "tests/main.c": test % "ONE != 1"}
    change = {"calc.h": "enum { ONE = 1, TWO };\n", "tests/main.c": test % "ONE != 1 || TWO != 2"}
    result = branch.prove(base, change)
    assert (result["verdict"], result["new"]) == ("tested", ["suite"])


@pytest.fixture
def library(repo):
    """Two commits of another repository. The project uses the first, and the second breaks its test."""
    other = Bare(repo.folder / "library.git")
    good, bad = other.commit("main", {"value.py": "VALUE = 1\n"}), other.commit("main", {"value.py": "VALUE = 2\n"})
    test = "from lib.value import VALUE\n\n\ndef test_value():\n    assert VALUE == 1\n"
    modules = f'[submodule "lib"]\npath = lib\nurl = {other.path.as_uri()}\n'
    repo.commit({"lib": Submodule(good), ".gitmodules": modules, "test_value.py": test})
    repo.clone()
    return bad


def test_a_submodule_is_tested_at_the_commit_that_a_pull_request_moves_it_to(repo, library):
    git(repo.checkout, "-c", "protocol.file.allow=always", "submodule", "update", "--init")
    run = repo.comment("git-bob prove", on=repo.pull_request({"lib": Submodule(library)}))
    assert run.outputs["verdict"] == "fails"
    assert "test_value" in repo.posts[0]


def test_a_moved_submodule_that_is_not_checked_out_gives_no_verdict(repo, library):
    run = repo.comment("git-bob prove", on=repo.pull_request({"lib": Submodule(library)}))
    assert run.outputs["verdict"] == "unverified"
    assert "moves the submodule `lib`" in repo.posts[0]


@pytest.mark.real
def test_ccache_stays_warm_between_checks(branch, cache):
    branch.env["PATH"] = f"{cache}/runners/bin:{branch.env['PATH']}"
    check = 'ccache cc -c main.c && cc -o program main.o && ccache --print-stats && [ "$(./program)" = 3 ]'
    base = {"main.c": PROGRAM, ".git-bob.yml": json.dumps({"checks": [check]})}
    assert branch.prove(base, {"main.c": PROGRAM.replace("2 - 1", "2 + 1")}, "--verbose")["verdict"] == "proven"
    assert re.search(r"(?m)^(?:direct|preprocessed)_cache_hit\s+[1-9]", branch.run.log)
