"""Which optional packages a project's test files cannot run without."""

import re
from dataclasses import dataclass

from git_bob.ecosystems.project import Project, is_ours
from git_bob.ecosystems.python.requirements import name_of

MAX_TEST_FILES = 300
MAX_SMALL_EXTRA = 5

_TEST_FILES = r"(?:^|/)(?:test_[^/]*|[^/]*_test|conftest)\.py$"
# Not an indented one: that is guarded, or concerns a single test.
_IMPORT = re.compile(r"(?m)^(?:import|from) (\w+)")
_IMPORT_OR_SKIP = re.compile(r"""(?m)^(?:\w+ = )?pytest\.importorskip\(["'](\w+)""")
_GUARDED_IMPORT = re.compile(r"(?m)^try:\s+(?:import|from) (\w+)")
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
        text = project.text(path)
        imported.update(map(str.lower, _IMPORT.findall(text)))
        skipped_without.update(map(str.lower, _IMPORT_OR_SKIP.findall(text) + _GUARDED_IMPORT.findall(text)))
    return TestImports(imported, skipped_without)


def companions(requirements: list[str], extras: list[list[str]]) -> list[str]:
    """What shares a small extra with some requirements. A test that finds one of them often counts on the rest."""
    found = []
    for text in requirements:
        smallest = min((extra for extra in extras if text in extra), key=len, default=[])
        if len(smallest) <= MAX_SMALL_EXTRA:
            found += [other for other in smallest if name_of(other) not in _LARGE]
    return found


def _modules_of(package: str) -> set[str]:
    """What a package's module may be called, in lower case."""
    names = {package, _MODULES.get(package, package), re.sub(r"^py(?:thon)?-?", "", package)}
    return {name.replace("-", "_") for name in names}
