"""A Makefile's own test target, also where `configure` or autotools make the Makefile."""

import re

from git_bob.ecosystems import linters
from git_bob.ecosystems.base import Ecosystem
from git_bob.ecosystems.cmake import enables_tests
from git_bob.ecosystems.makefile import MAKEFILES, assignments_in, rules_from
from git_bob.ecosystems.meson import Meson
from git_bob.ecosystems.project import Project
from git_bob.ecosystems.python.suites import test_commands

# Only the best known, since a target that is taken for linting does not run at all.
_LINTERS = linters.PYTHON | {"eslint", "prettier", "golangci-lint"}
_LINTER = re.compile(rf"(?:uv run |poetry run |python3? -m )?(?:{'|'.join(_LINTERS)})(?!\S)")
_PYTHON_RUNNER = r"py\.?test|tox|manage\.py test|runtests\.py"
_INCLUDED = re.compile(r"(?m)^-?include +([\w./-]+)\s*$")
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
        return any(map(project.has, MAKEFILES))

    def test(self, project: Project) -> list[str]:
        configure = _configure(project)
        if configure and _has_automake_tests(project):
            # Without `-k`, a failed test would keep those of later folders from running.
            return [f'{configure} && make -j"$(getconf _NPROCESSORS_ONLN)" && make -k check']
        target = _test_target(project.text("Makefile.in"), project)
        if configure and target:
            return [f"{configure} && make && make {target}"]
        # Where `make` looks for its file, in that order.
        makefile = project.text("GNUmakefile") or project.text("makefile") or project.text("Makefile")
        target = _test_target(makefile, project)
        if not target:
            return []
        if configure and not all(map(project.has, _INCLUDED.findall(makefile))):
            return [f"{configure} && make && make {target}"]
        return [f"make {target}"]


def _configure(project: Project) -> str:
    """The command that configures a tree, unless that is a second way to build the same tests."""
    if enables_tests(project) or Meson().recognise(project):
        return ""
    has_autoconf = project.has("configure.ac") or project.has("configure.in")
    # Files that automake has made look out of date in a checkout, and then ask for its very version.
    if has_autoconf and (project.has("Makefile.am") or not project.has("configure")):
        return "autoreconf --force --install && ./configure"
    return "./configure" if project.has("configure") else ""


def _has_automake_tests(project: Project) -> bool:
    if not project.has("Makefile.am"):
        return False
    texts = [project.text(path) for path in project.matching(r"\.am$", ".am")]
    return any(assignments_in(text, "TESTS") or rules_from(["check-local"], text) for text in texts)


def _test_target(makefile: str, project: Project) -> str:
    for target in ("test", "check"):
        recipes = [rule.recipe.strip() for rule in rules_from([target], makefile)]
        if recipes:
            return target if _adds_tests(recipes, project) else ""
    return ""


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
