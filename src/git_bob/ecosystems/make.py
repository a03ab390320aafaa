"""A Makefile's own test target."""

import re

from git_bob.ecosystems.base import Ecosystem
from git_bob.ecosystems.project import Project
from git_bob.ecosystems.python.suites import PYTEST_FILES

_RULE = re.compile(r"(?m)^(test|check)\s*:(?!=).*(?:\n\t.*)*")
# What a rule runs, and the files by which another ecosystem runs the same tests.
_WRAPPED = {
    r"pytest|tox": PYTEST_FILES,
    r"npm|yarn": r"^package\.json$",
    r"cargo": r"(?:^|/)Cargo\.toml$",
    r"go test": r"(?:^|/)go\.mod$",
    r"mvn": r"^pom\.xml$",
    r"gradle": r"^(?:build|settings)\.gradle(?:\.kts)?$",
    r"(?i)julia": r"^test/runtests\.jl$",
    r"testthat|devtools": r"^tests/testthat/",
    r"ctest": r"^CMakeLists\.txt$",
}


class Make(Ecosystem):
    """Projects whose Makefile has a target `test` or `check`."""

    def recognise(self, project: Project) -> bool:
        return project.has("Makefile")

    def test(self, project: Project) -> list[str]:
        rule = _RULE.search(project.text("Makefile"))
        if not rule:
            return []
        for tool, files in _WRAPPED.items():
            if re.search(tool, rule[0]) and project.matching(files):
                return []
        return [f"make {rule[1]}"]
