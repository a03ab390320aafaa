"""CMake, with ctest."""

import re

from git_bob.ecosystems.base import Ecosystem, Setup
from git_bob.ecosystems.project import Project

_ENABLES_TESTS = re.compile(r"(?im)^\s*(?:enable_testing\s*\(|include\s*\(\s*CTest\s*\))")
_TEST_OPTION = re.compile(
    r"(?im)^\s*option\s*\(\s*((?:[a-z0-9]+_)?(?:(?:BUILD|ENABLE|WITH)_(?:UNIT_?)?)?TEST(?:S|ING)?)\s"
)


class CMake(Ecosystem):
    """Projects whose `CMakeLists.txt` turns tests on."""

    def recognise(self, project: Project) -> bool:
        return _ENABLES_TESTS.search(project.text("CMakeLists.txt")) is not None

    def provide(self, project: Project, setup: Setup) -> None:
        # CMake 4 would refuse a project that also allows versions before 3.5.
        setup.set_variable("CMAKE_POLICY_VERSION_MINIMUM", "3.5")

    def test(self, project: Project) -> list[str]:
        # There CMake only builds a Python module, and needs what the package's build passes to it.
        if re.search(r"scikit.build|skbuild", project.text("pyproject.toml") + project.text("setup.py")):
            return []
        options = "".join(f" -D{name}=ON" for name in _TEST_OPTION.findall(project.text("CMakeLists.txt")))
        steps = [
            f'cmake -B "$TMPDIR/build"{options}',
            'cmake --build "$TMPDIR/build" -j"$(getconf _NPROCESSORS_ONLN)"',
            'ctest --test-dir "$TMPDIR/build" --output-on-failure',
        ]
        return [" && ".join(steps)]
