"""Which files are tests: those that a runner collects, with their data, helpers and settings."""

import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import PurePosixPath

from git_bob.checks.files import Files
from git_bob.checks.results import Result
from git_bob.checks.source import embedded, modules
from git_bob.checks.source.code import is_prose, language_of
from git_bob.ecosystems.makefile import MAKEFILES, assignments_in
from git_bob.ecosystems.project import join

# Each search reads both trees. After so many, a data file is known by its folder alone.
MAX_SEARCHES = 50

_TEST_FOLDER = re.compile(
    r"(?i)(?:(?:unit|integration|functional|e2e|acceptance|system|smoke|regression|py|js|c)[_-]?)?(?:tests?|specs?)"
    r"|__tests__|testthat"
)
_NAMED_FOR_TESTS = re.compile(r"(?i)test|(?:^|[/_])(?:check|spec)s?[/_.]")
_HELPER = re.compile(r"(?i)helper|support|fixture|factories|mock|fake|stub|assert")
_TEST_FRAMEWORK = re.compile(r"(?i)(?:^|/)(?:catch2?|unity|criterion|bats[\w-]*|(?:c|cpp|m|sh|lua)unit2?)$")
# Tools give these names their meaning.
_ALWAYS = re.compile(
    r"^tests?/|(?:^|/)(?:testdata|__snapshots__|__mocks__|__fixtures__|__tests__|src/test)/"
    r"|_test\.go$|\.(?:test|spec|test-d)\.[cm]?[jt]sx?$|\.snap$|(?:^|/)tests?\.rs$"
    r"|(?:^|/)(?:test(?:ing)?[_-]?(?:util|helper|support|setup)s?|setupTests|spec_helper)\.\w+$"
)
TEST_SETTINGS = re.compile(
    r"(?:^|/)(?:conftest\.py|\.?pytest\.(?:ini|toml)|tox\.ini|noxfile\.py|pytest\.py|sitecustomize\.py"
    r"|(?:jest|vitest)\.(?:config|setup|workspace)\.\w+|\.mocharc[.\w]*)$"
)
_USUAL_NAME = re.compile(
    r"(?:^|/)(?:tests?|spec|testthat)/|^testing/|_spec\.(?:rb|lua)$|\.bats$|(?:^|/)t/.*\.t$"
    r"|(?:^|/)(?:tests?\.\w+|(?:run_?)?tests?[_-][^/]*|run_?tests?\.\w+|[^/]*[_.-]tests?\.\w+|[^/]*Tests?\.\w+)$"
    r"|(?<!la)(?<!con)(?<!at)(?<!fas)(?<!shor)tests?\.(?:c|cc|cpp)$"
)
_LOADS_CODE = re.compile(
    r"""(?m)^.*(?:\bsys\.path\b|\b(?:addsitedir|syspath_prepend|require)\(|\bfrom ["']|^#include\b|\$LOAD_PATH).*"""
)
_MANIFEST = re.compile(r"\.(?:toml|cfg|lock|mod)$|(?:^|/)(?:package\.json|CMakeLists\.txt|Makefile)$")


def looks_like_a_test(path: str) -> bool:
    """A guess from the name, for where no runner says which files it collects."""
    return any(pattern.search(path) for pattern in (_ALWAYS, TEST_SETTINGS, _USUAL_NAME))


class Roles:
    """Tells tests from source, given the results on both sides.

    `scripts` are files that a check starts itself. `guess` is for a check that does not say where its tests are.
    """

    def __init__(self, results: Iterable[Result], scripts: set[str], guess: bool, sides: list[Files]) -> None:
        self.scripts = scripts
        self.guess = guess
        self.sides = sides
        self.collected: set[str] = set()
        self.with_doctests: set[str] = set()
        self._named: dict[tuple[str, str], set[str]] = {}
        for result in results:
            self._enter(result)
        self.folders = {_test_folder(file) for file in self.collected} - {""}

    def _enter(self, result: Result) -> None:
        file = result.case.file
        runner = result.case.runner
        if not file:
            return
        if runner.endswith("doctest") and language_of(file):
            self.with_doctests.add(file)
        elif runner == "cargo" or not result.case.names:
            # Rust's source holds tests, and a module that does not load may have been searched for doctests.
            if looks_like_a_test(file):
                self.collected.add(file)
        elif runner != "vitest" or not self._has_tests_in_source(file):
            self.collected.add(file)

    def _has_tests_in_source(self, file: str) -> bool:
        return not looks_like_a_test(file) and any("import.meta.vitest" in side.text(file) for side in self.sides)

    def is_test(self, path: str) -> bool:
        """Whether a file is a test, a helper, or a setting for tests."""
        if path in self.scripts or _ALWAYS.search(path) or TEST_SETTINGS.search(path):
            return True
        if any(str(folder) in self.folders for folder in PurePosixPath(path).parents):
            return True
        if path in self.collected:
            return not self._is_module_with_tests(path)
        return self.guess and (looks_like_a_test(path) or path in self._listed)

    @cached_property
    def _listed(self) -> set[str]:
        """The paths that the Makefiles list as tests."""
        paths = set()
        for side in self.sides:
            for name in MAKEFILES:
                for makefile in side.named(name):
                    paths |= _listed_in(PurePosixPath(makefile), side.text(makefile))
        return paths

    def with_tests_of(self, path: str, code: str, tests: str) -> str:
        """One version of a source file, with those embedded tests of another that the checks run."""
        return embedded.with_tests_of(path, code, tests, path in self.with_doctests, path in self.collected)

    def _is_module_with_tests(self, path: str) -> bool:
        """Whether the change alters a package's own code in a collected file, as under `python_files = *.py`."""
        file = PurePosixPath(path)
        is_in_a_package = all(str(file.with_name("__init__.py")) in side.paths for side in self.sides)
        if file.suffix != ".py" or not is_in_a_package or _NAMED_FOR_TESTS.search(path):
            return False
        old, new = (side.text(path) for side in self.sides)
        changed = modules.changed_definitions(old, new)
        if not changed:
            return False
        # What only tests use may be their data or helper, and a change to that is no fix.
        for name in changed - modules.names_used_by_code(new):
            if all(map(looks_like_a_test, self._naming(name, r"\b{}\b") - {path})):
                return False
        return True

    def only_serves_tests(self, path: str) -> bool:
        """Whether a file outside the tests' folders is data or a helper that tests name, and no source does."""
        file = PurePosixPath(path)
        if language_of(path):
            has_own_tests = any(file.stem in PurePosixPath(test).name for test in self.collected)
            if has_own_tests or not _HELPER.search(file.stem):
                return False
            users = self._naming(file.stem, r"\b{}\b") - {path}
        elif is_prose(path) or _MANIFEST.search(path) or self._is_script(path):
            return False
        else:
            users = self._users_of(path)
            if self._is_imported(path, users):
                return False
        return bool(users) and all(self.is_test(user) for user in users)

    def _users_of(self, path: str) -> set[str]:
        """The files of code that name a file of data, or its folder."""
        file = PurePosixPath(path)
        users = self._naming(file.parent.name, """["'`/]{}["'`/]""") if file.parent.name else set()
        if len(self._named) < MAX_SEARCHES:
            users = users | self._naming(file.name, "{}")
        return users

    def _is_imported(self, path: str, users: set[str]) -> bool:
        """Whether a path is a submodule that some files load code from, and by its name no helper of tests."""
        if _NAMED_FOR_TESTS.search(path) or _HELPER.search(path) or _TEST_FRAMEWORK.search(path):
            return False
        if not any(side.is_submodule(path) for side in self.sides):
            return False
        name = PurePosixPath(path).name
        return any(_loads_code_from(name, side.text(user)) for user in users for side in self.sides)

    def _is_script(self, path: str) -> bool:
        return not PurePosixPath(path).suffix and any(side.text(path).startswith("#!") for side in self.sides)

    def _naming(self, name: str, pattern: str) -> set[str]:
        """The files whose code has a name, in the form of a pattern."""
        if (name, pattern) not in self._named:
            wanted = re.compile(pattern.format(re.escape(name)))
            found: set[str] = set()
            for side in self.sides:
                code = filter(language_of, side.containing(name))
                found.update(file for file in code if wanted.search(side.text(file)))
            self._named[name, pattern] = found
        return self._named[name, pattern]


def _listed_in(makefile: PurePosixPath, text: str) -> set[str]:
    paths = set()
    for assignment in assignments_in(text, embedded.LISTS_OF_TESTS):
        for word in assignment[0].partition("=")[2].split():
            path = join(str(makefile.parent), word.removeprefix("$(srcdir)/"))
            paths.add(path)
            # Automake builds a program from its namesake.
            if makefile.suffix == ".am":
                paths.add(f"{path}.c")
    return paths


def _loads_code_from(folder: str, code: str) -> bool:
    """Whether code imports from a folder of some name, or puts it on its search path, also through a variable."""
    if re.search(rf"(?m)^[ \t]*(?:import|from) (?:\w+\.)*{re.escape(folder)}\b", code):
        return True
    named = rf"""["'`/<]{re.escape(folder)}["'`/]"""
    variables = re.findall(rf"(?m)^[ \t]*(\w+) *=.*{named}", code)
    wanted = re.compile("|".join([named, *(rf"(?<![\w.]){variable}\b" for variable in variables)]))
    return any(wanted.search(line) for line in _LOADS_CODE.findall(code) if ".json" not in line)


def _test_folder(file: str) -> str:
    """The nearest folder above a test that is named for tests. Further down, `testing` is a public package."""
    for folder in PurePosixPath(file).parents:
        if _TEST_FOLDER.fullmatch(folder.name) or str(folder) == "testing":
            return str(folder)
    return ""
