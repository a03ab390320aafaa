"""Whether a submodule that only tests name is their data, or source."""

import pytest

from git_bob.checks.source.roles import Roles
from support.files import Files


@pytest.mark.parametrize(
    ("path", "test", "code", "serves_tests"),
    [
        ("ext/my lib", "conftest.py", 'import sys; sys.path.insert(0, "ext/my lib")', False),
        ("ext/calc", "conftest.py", 'LIB = ROOT / "ext" / "calc"\nsys.path.append(str(LIB))', False),
        ("ext/calc", "conftest.py", 'site.addsitedir("ext/calc/src")', False),
        ("ext/calc", "tests/test_a.py", 'sys.path.append("ext")\nfrom calc.core import half', False),
        ("calc", "tests/test_a.py", "import calc", False),
        ("deps/calc", "test/a.js", 'const calc = require("../deps/calc")', False),
        ("deps/calc", "test/a.mjs", 'import { half } from "../deps/calc/index.js"', False),
        ("deps/calc", "tests/a.c", "#include <calc/half.h>", False),
        ("ext/cases", "conftest.py", 'sys.path.insert(0, "src")\nCASES = "ext/cases"', True),
        ("ext/cases", "conftest.py", 'sys.path.insert(0, "ext")\nCASES = "ext/cases"', True),
        ("deps/cases", "test/a.js", 'const cases = require("../deps/cases/all.json")', True),
        ("deps/Catch2", "tests/a.cpp", '#include "../deps/Catch2/catch.hpp"', True),
        ("ext/testkit", "conftest.py", 'sys.path.insert(0, "ext/testkit")', True),
    ],
)
def test_a_submodule_is_source_if_tests_load_code_from_it(path, test, code, serves_tests):
    side = Files({test: code}, submodules=[path])
    assert Roles([], set(), False, [side, side]).only_serves_tests(path) == serves_tests
