"""Which optional packages a project's test files cannot run without."""

import re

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


def imported_by_tests(project: Project, optional: list[str]) -> list[str]:
    """What test files import or skip without, at their top. Of a package's requirements, the first stands for it."""
    imported: set[str] = set()
    skipped_without: set[str] = set()
    for path in list(filter(is_ours, project.matching(_TEST_FILES, "test")))[:MAX_TEST_FILES]:
        imported.update(map(str.lower, _IMPORT.findall(project.text(path))))
        skipped_without.update(map(str.lower, _IMPORT_OR_SKIP.findall(project.text(path))))
    wanted = imported | (skipped_without - _LARGE)
    found: dict[str, str] = {}
    for text in [*optional, *sorted(skipped_without.intersection(_USUAL))]:
        if not wanted.isdisjoint(_modules_of(name_of(text))):
            found.setdefault(name_of(text), text)
    return list(found.values())


def _modules_of(package: str) -> set[str]:
    """What a package's module may be called, in lower case."""
    names = {package, _MODULES.get(package, package), re.sub(r"^py(?:thon)?-?", "", package)}
    return {name.replace("-", "_") for name in names}
