"""Which of a project's optional packages its tests cannot load without."""

import re

from git_bob.ecosystems.project import Project, is_ours
from git_bob.ecosystems.python.requirements import name_of

MAX_TEST_FILES = 300

_TEST_FILES = r"(?:^|/)(?:test_[^/]*|[^/]*_test|conftest)\.py$"
# Not an indented one: that is guarded, or concerns a single test.
_IMPORT = re.compile(r"(?m)^(?:import|from) (\w+)")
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
    """Those of some requirements that a test file imports at its top. The first of each package's stands for it."""
    if not optional:
        return []
    imported: set[str] = set()
    for path in list(filter(is_ours, project.matching(_TEST_FILES, "test")))[:MAX_TEST_FILES]:
        imported.update(module.lower() for module in _IMPORT.findall(project.text(path)))
    found: dict[str, str] = {}
    for text in optional:
        if not imported.isdisjoint(_modules_of(name_of(text))):
            found.setdefault(name_of(text), text)
    return list(found.values())


def _modules_of(package: str) -> set[str]:
    """What a package's module may be called, in lower case."""
    names = {package, _MODULES.get(package, package), re.sub(r"^py(?:thon)?-?", "", package)}
    return {name.replace("-", "_") for name in names}
