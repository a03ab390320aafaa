"""CMake, with ctest."""

import re

from git_bob.ecosystems.base import Ecosystem, Setup
from git_bob.ecosystems.project import Project, inside

_ENABLES_TESTS = re.compile(r"(?im)^\s*(?:enable_testing\s*\(|include\s*\(\s*CTest\s*\))")
_TEST_OPTION = re.compile(
    r"(?im)^\s*option\s*\(\s*((?:[a-z0-9]+_)?(?:(?:BUILD|ENABLE|WITH)_(?:UNIT_?)?)?TEST(?:S|ING)?)\s"
)
_PROJECT = re.compile(r"(?im)^\s*project\s*\(")
_OF_OTHERS = re.compile(r"(?:^|/)(?:deps|ext|extern|externals?|subprojects)/")
_TEST_PROGRAMS = re.compile(r"(?im)^\s*add_executable\s*\(")
_OTHER_BUILDS = ("Makefile", "Makefile.am", "Makefile.in", "meson.build", "pyproject.toml", "setup.py", "package.json")

# Is included after each `project()`. Where a folder names no tests, its programs with `test` in their name become such.
_FIND_TESTS = """
function(git_bob_add_tests folder)
  get_property(tests DIRECTORY "${folder}" PROPERTY TESTS)
  get_property(targets DIRECTORY "${folder}" PROPERTY BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    string(TOLOWER ${target} name)
    if(NOT tests AND type STREQUAL "EXECUTABLE" AND name MATCHES "test" AND NOT name MATCHES "bench|fuzz")
      add_test(NAME ${target} COMMAND ${target} WORKING_DIRECTORY "${folder}")
    endif()
  endforeach()
  get_property(folders DIRECTORY "${folder}" PROPERTY SUBDIRECTORIES)
  foreach(inner IN LISTS folders)
    if(inner MATCHES "/tests?$")
      git_bob_add_tests("${inner}")
    endif()
  endforeach()
endfunction()
enable_testing()
if(CMAKE_CURRENT_SOURCE_DIR STREQUAL CMAKE_SOURCE_DIR)
  cmake_language(DEFER CALL git_bob_add_tests "${CMAKE_SOURCE_DIR}")
endif()
"""


class CMake(Ecosystem):
    """Projects whose `CMakeLists.txt` turns tests on, in the root or near it, or builds test programs."""

    def recognise(self, project: Project) -> bool:
        return bool(_folders(project) or _folder_without_ctest(project))

    def provide(self, project: Project, setup: Setup) -> None:
        # CMake 4 would refuse a project that also allows versions before 3.5.
        setup.set_variable("CMAKE_POLICY_VERSION_MINIMUM", "3.5")
        if _folder_without_ctest(project):
            setup.set_variable("FIND_TESTS", _FIND_TESTS)

    def test(self, project: Project) -> list[str]:
        folder = _folder_without_ctest(project)
        if folder:
            command = _command(project, folder, ' -DCMAKE_PROJECT_INCLUDE="$TMPDIR/tests.cmake"')
            return [f'echo "$FIND_TESTS" >"$TMPDIR/tests.cmake" && {command}']
        return [_command(project, folder) for folder in _folders(project) if not _builds_a_module(project, folder)]


def enables_tests(project: Project, folder: str = ".") -> bool:
    """Whether a folder's `CMakeLists.txt` turns tests on."""
    return _ENABLES_TESTS.search(project.text(folder, "CMakeLists.txt")) is not None


def _folders(project: Project) -> list[str]:
    if project.has("CMakeLists.txt"):
        return ["."] if enables_tests(project) else []
    # The root's own build knows better how to start a part of it.
    if project.has("meson.build") or "ctest" in project.text("Makefile"):
        return []
    folders = []
    for folder in project.folders_with("CMakeLists.txt"):
        stands_alone = _PROJECT.search(project.text(folder, "CMakeLists.txt"))
        if stands_alone and enables_tests(project, folder) and not _OF_OTHERS.search(folder):
            folders.append(folder)
    return folders


def _folder_without_ctest(project: Project) -> str:
    """The folder to configure, if test programs are built that ctest does not know, and nothing else would run them."""
    for tests in ("test", "tests"):
        lists = project.text(tests, "CMakeLists.txt")
        if not _TEST_PROGRAMS.search(lists) or _folders(project) or any(map(project.has, _OTHER_BUILDS)):
            continue
        if re.search(rf"(?im)^\s*add_subdirectory\s*\(\s*{tests}\b", project.text("CMakeLists.txt")):
            return "."
        if _PROJECT.search(lists):
            return tests
    return ""


def _builds_a_module(project: Project, folder: str) -> bool:
    """Whether CMake only builds a Python module, and needs what the package's build passes to it."""
    texts = [project.text(place, name) for place in (".", folder) for name in ("pyproject.toml", "setup.py")]
    return re.search(r"scikit.build|skbuild", "".join(texts)) is not None


def _command(project: Project, folder: str, options: str = "") -> str:
    options += "".join(f" -D{name}=ON" for name in _TEST_OPTION.findall(project.text(folder, "CMakeLists.txt")))
    steps = [
        f'cmake -B "$TMPDIR/build"{options}',
        'cmake --build "$TMPDIR/build" -j"$(getconf _NPROCESSORS_ONLN)"',
        'ctest --test-dir "$TMPDIR/build" --output-on-failure',
    ]
    return inside(folder, " && ".join(steps))
