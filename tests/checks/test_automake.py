"""Projects that autotools build."""

import shutil
from pathlib import PurePosixPath

import pytest

from git_bob.checks.results import Status
from git_bob.checks.runners import automake
from git_bob.checks.source.roles import Roles
from support.files import Files
from support.git import Executable

CONFIGURE = "AC_INIT([x],[1])\nAM_INIT_AUTOMAKE([foreign])\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n"


@pytest.mark.sandbox
@pytest.mark.skipif(not (shutil.which("automake") and shutil.which("make")), reason="needs autotools")
def test_a_new_program_proves_a_fix_beside_one_that_was_failing(branch):
    base = {
        "configure.ac": CONFIGURE,
        "Makefile.am": "TESTS = red\n",
        "calc.sh": "two=3\n",
        "red": Executable("#!/bin/sh\nfalse\n"),
    }
    test = Executable('#!/bin/sh\n. ./calc.sh\n[ "$two" = 2 ]\n')
    result = branch.prove(base, {"Makefile.am": "TESTS = red\nTESTS += two\n", "calc.sh": "two=2\n", "two": test})
    assert (result["verdict"], result["proving"], result["already_failing"]) == ("proven", ["two"], ["red"])
    assert "later steps" not in result["lead"]


@pytest.mark.parametrize(
    ("outcomes", "status"),
    [
        ("PASS", Status.PASSED),
        ("PASS SKIP XFAIL", Status.PASSED),
        ("PASS FAIL", Status.FAILED),
        ("XPASS", Status.FAILED),
        ("ERROR", Status.FAILED),
        ("SKIP", Status.SKIPPED),
        ("XFAIL", Status.SKIPPED),
    ],
)
def test_how_a_program_ended(outcomes, status):
    text = "".join(f":test-result: {outcome}\n" for outcome in outcomes.split())
    result = automake.result_of(PurePosixPath("t/a.trs"), text, "")
    assert (str(result.case), result.status) == ("t::a", status)


@pytest.mark.parametrize(
    ("makefile", "text", "path", "is_a_test"),
    [
        ("Makefile", "TESTS = a.sh \\\n\t./cases/b.sh", "cases/b.sh", True),
        ("t/Makefile.am", "TESTS += $(srcdir)/b.sh", "t/b.sh", True),
        ("t/Makefile.am", "check_PROGRAMS = half", "t/half.c", True),
        ("t/Makefile.am", "check_PROGRAMS = half", "half.c", False),
        ("Makefile", "TESTS = half\n%: test_%.c %.c", "half.c", False),
        ("Makefile", "SCRIPTS = a.sh", "a.sh", False),
    ],
)
def test_what_a_makefile_lists_as_a_test_is_one(makefile, text, path, is_a_test):
    side = Files({makefile: text, path: ""})
    assert Roles([], set(), True, [side, side]).is_test(path) == is_a_test
