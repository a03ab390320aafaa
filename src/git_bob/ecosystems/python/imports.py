"""Which optional packages a project's test files cannot run without."""

import re
from dataclasses import dataclass

from git_bob.ecosystems.project import Project, is_ours
from git_bob.ecosystems.python.requirements import name_of

MAX_TEST_FILES = 300

_TEST_FILES = r"(?:^|/)(?:test_[^/]*|[^/]*_test|conftest)\.py$"
# Not an indented one: that is guarded, or concerns a single test.
_IMPORT = re.compile(r"(?m)^(?:import|from) (\w+)")
_IMPORT_OR_SKIP = re.compile(r"""(?m)^(?:\w+ = )?pytest\.importorskip\(["'](\w+)""")
# Known to be the packages of these modules, so that a project need not declare them.
_USUAL = ("numpy", "scipy", "pandas", "matplotlib")
# They take gigabytes, so a test that can skip does.
_LARGE = {"torch", "tensorflow", "jax", "cupy"}
_MODULES = {
    "beautifulsoup4": "bs4",
    "biopython": "bio",
    "opencv-python": "cv2",
    "opencv-python-headless": "cv2",
    "pillow": "pil",
    "scikit-image": "skimage",
    "scikit-learn": "sklearn",
}


@dataclass(frozen=True)
class TestImports:
    """The modules that test files import at their top, and those without which they skip, in lower case."""

    imported: set[str]
    skipped_without: set[str]

    def requirements(self, optional: list[str]) -> list[str]:
        """The requirements that bring these modules. Of a package's `optional` ones, the first stands for it."""
        wanted = self.imported | (self.skipped_without - _LARGE)
        found: dict[str, str] = {}
        for text in [*optional, *sorted(self.skipped_without.intersection(_USUAL))]:
            if not wanted.isdisjoint(_modules_of(name_of(text))):
                found.setdefault(name_of(text), text)
        return list(found.values())


def imports_of_tests(project: Project) -> TestImports:
    """Read the imports of a tree's first test files."""
    imported: set[str] = set()
    skipped_without: set[str] = set()
    for path in list(filter(is_ours, project.matching(_TEST_FILES, "test")))[:MAX_TEST_FILES]:
        imported.update(map(str.lower, _IMPORT.findall(project.text(path))))
        skipped_without.update(map(str.lower, _IMPORT_OR_SKIP.findall(project.text(path))))
    return TestImports(imported, skipped_without)


def _modules_of(package: str) -> set[str]:
    """What a package's module may be called, in lower case."""
    names = {package, _MODULES.get(package, package), re.sub(r"^py(?:thon)?-?", "", package)}
    return {name.replace("-", "_") for name in names}
