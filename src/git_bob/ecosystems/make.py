"""A Makefile's own test target."""

import re

from git_bob.ecosystems import linters
from git_bob.ecosystems.base import Ecosystem
from git_bob.ecosystems.makefile import rules_from
from git_bob.ecosystems.project import Project
from git_bob.ecosystems.python.suites import test_commands

# Only the best known, since a target that is taken for linting does not run at all.
_LINTERS = linters.PYTHON | {"eslint", "prettier", "golangci-lint"}
_LINTER = re.compile(rf"(?:uv run |poetry run |python3? -m )?(?:{'|'.join(_LINTERS)})(?!\S)")
_PYTHON_RUNNER = r"pytest|tox|manage\.py test|runtests\.py"
# What a rule runs, and the files by which another ecosystem runs the same tests.
_WRAPPED = {
    r"p?npm|yarn": r"^package\.json$",
    r"cargo": r"(?:^|/)Cargo\.toml$",
    r"go test": r"(?:^|/)go\.mod$",
    r"mvnw?": r"^pom\.xml$",
    r"gradlew?": r"^(?:build|settings)\.gradle(?:\.kts)?$",
    r"julia|JULIA": r"^test/runtests\.jl$",
    r"testthat|devtools": r"^tests/testthat/",
    r"ctest": r"^CMakeLists\.txt$",
}


class Make(Ecosystem):
    """Projects whose Makefile has a target `test` or `check`."""

    def recognise(self, project: Project) -> bool:
        return project.has("Makefile")

    def test(self, project: Project) -> list[str]:
        for target in ("test", "check"):
            recipes = [rule.recipe.strip() for rule in rules_from([target], project.text("Makefile"))]
            if recipes:
                return [f"make {target}"] if _adds_tests(recipes, project) else []
        return []


def _adds_tests(recipes: list[str], project: Project) -> bool:
    """Whether a target may do more than lint, or start what is a check already."""
    if _wraps_another_check(recipes[0], project):
        return False
    commands = [part.strip("\t @-") for recipe in recipes for part in re.split(r"[\n;&|]+", recipe) if part]
    return not commands or not all(_LINTER.match(part) or _wraps_another_check(part, project) for part in commands)


def _wraps_another_check(recipe: str, project: Project) -> bool:
    if _names(_PYTHON_RUNNER, recipe) and test_commands(project):
        return True
    return any(_names(tool, recipe) and project.matching(files) for tool, files in _WRAPPED.items())


def _names(tool: str, recipe: str) -> bool:
    """Whether a recipe holds a tool's name as a word of its own, and not as `detox` holds `tox`."""
    return re.search(rf"(?<![a-z])(?:{tool})(?![a-z])", recipe) is not None
