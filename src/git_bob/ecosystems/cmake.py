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


class CMake(Ecosystem):
    """Projects whose `CMakeLists.txt` turns tests on, in the root or in a folder near it."""

    def recognise(self, project: Project) -> bool:
        return bool(_folders(project))

    def provide(self, project: Project, setup: Setup) -> None:
        # CMake 4 would refuse a project that also allows versions before 3.5.
        setup.set_variable("CMAKE_POLICY_VERSION_MINIMUM", "3.5")

    def test(self, project: Project) -> list[str]:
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


def _builds_a_module(project: Project, folder: str) -> bool:
    """Whether CMake only builds a Python module, and needs what the package's build passes to it."""
    texts = [project.text(place, name) for place in (".", folder) for name in ("pyproject.toml", "setup.py")]
    return re.search(r"scikit.build|skbuild", "".join(texts)) is not None


def _command(project: Project, folder: str) -> str:
    options = "".join(f" -D{name}=ON" for name in _TEST_OPTION.findall(project.text(folder, "CMakeLists.txt")))
    steps = [
        f'cmake -B "$TMPDIR/build"{options}',
        'cmake --build "$TMPDIR/build" -j"$(getconf _NPROCESSORS_ONLN)"',
        'ctest --test-dir "$TMPDIR/build" --output-on-failure',
    ]
    return inside(folder, " && ".join(steps))
