"""The usual checks of projects that CMake, `configure` or autotools build."""

import pytest

from git_bob.ecosystems import Project
from git_bob.ecosystems.registry import usual_checks

CMAKE = "project(a)\nenable_testing()\n"
CHECK = "check:\n\t./run\n"
AUTOMAKE = {"configure.ac": "", "Makefile.am": "SUBDIRS = t", "t/Makefile.am": "TESTS = a"}
AUTORECONF = "autoreconf --force --install"


@pytest.mark.parametrize(
    ("files", "first_step", "last_step"),
    [
        ({"cpp/CMakeLists.txt": CMAKE, "cpp/a/CMakeLists.txt": CMAKE}, "cd cpp", "ctest"),
        ({"cpp/CMakeLists.txt": CMAKE, "Makefile": "test:\n\tcd cpp && ctest\n"}, "make test", "make test"),
        ({"cpp/CMakeLists.txt": CMAKE, "meson.build": "test('a', a)"}, "meson setup", "meson test"),
        ({"configure": "", "Makefile.in": CHECK}, "./configure", "make check"),
        ({"configure": "", "Makefile.in": CHECK, "Makefile": "all:\n\t@echo Configure"}, "./configure", "make check"),
        ({"configure": "", "Makefile": f"include config.mk\n{CHECK}"}, "./configure", "make check"),
        ({"configure": "", "Makefile": CHECK}, "make check", "make check"),
        ({"GNUmakefile": CHECK}, "make check", "make check"),
        ({"configure.ac": "", "Makefile.in": CHECK}, AUTORECONF, "make check"),
        (AUTOMAKE, AUTORECONF, "make -k check"),
        (AUTOMAKE | {"configure": "", "Makefile.in": CHECK}, AUTORECONF, "make -k check"),
        (AUTOMAKE | {"CMakeLists.txt": CMAKE}, "cmake", "ctest"),
        ({"test_a.py": "", "Makefile": "test:\n\tpy.test -x\n"}, "python3 -m pytest", "python3 -m pytest"),
    ],
)
def test_a_project_gets_one_check(files, first_step, last_step):
    [command] = checks_of(files)
    steps = command.split(" && ")
    assert steps[0].startswith(first_step)
    assert steps[-1].startswith(last_step)


@pytest.mark.parametrize(
    "files",
    [
        {"cpp/CMakeLists.txt": "enable_testing()"},
        {"deps/zlib/CMakeLists.txt": CMAKE},
        {"vendor/CMakeLists.txt": CMAKE},
        {"cpp/CMakeLists.txt": CMAKE, "CMakeLists.txt": "project(a)"},
        {"cpp/CMakeLists.txt": CMAKE, "pyproject.toml": "[tool.scikit-build]"},
        {"configure.ac": "", "Makefile.am": "bin_PROGRAMS = a"},
        {"Makefile.in": CHECK},
    ],
)
def test_a_project_gets_none(files):
    assert checks_of(files) == []


def checks_of(files):
    return usual_checks(Project(sorted(files), lambda path: files[path].encode()))
