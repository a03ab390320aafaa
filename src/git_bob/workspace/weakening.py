"""Telling tests and dependency lists from other files, and what a change does to them."""

import re
from dataclasses import dataclass, field

from git_bob.core.forge import Change
from git_bob.git.store import Store

_PYTHON_TEST = re.compile(r"(?:^|/)(?:test_[^/]*|[^/]*_test)\.py$")
_TEST = re.compile(
    r"(?:^|/)(?:tests?|testing|__tests__|spec|testdata|testthat|__snapshots__)/"
    r"|(?:^|/)(?:conftest\.py|tests?\.\w+|test[_-][^/]*|[^/]*[_.-](?:test|spec)s?\.\w+|[^/]*Tests?\.\w+)$"
)
_TEST_SETTINGS = re.compile(
    r"(?:^|/)(?:conftest\.py|\.?pytest\.(?:ini|toml)|tox\.ini|noxfile\.py|(?:GNUm|M|m)akefile|sitecustomize\.py"
    r"|(?:jest|vitest)\.config\.\w+|\.mocharc[.\w]*|pytest\.py)$"
)
_DEPENDENCIES = re.compile(
    r"(?:^|/)(?:[^/]*requirements[^/]*\.(?:txt|in)|requirements/[^/]+|pyproject\.toml|setup\.(?:py|cfg)|Pipfile"
    r"|environment\.ya?ml|pixi\.toml|pylock\.toml|package(?:-lock)?\.json|pnpm-lock\.yaml|[^/]+\.lock|Cargo\.toml"
    r"|go\.(?:mod|sum)|Gemfile|pom\.xml|build\.gradle(?:\.kts)?|DESCRIPTION|Project\.toml)$"
)
_CASE = re.compile(
    r"""\b(?:def|func|fn) ([Tt]est\w*)|\b(?:it|test|test_that)\(\s*["'`](.+?)["'`]|#\[test\]\s*fn (\w+)"""
)
_SKIP = re.compile(
    r"\.(?:skip|skipif|skipIf|skipUnless|skipTest|importorskip|xfail|expectedFailure|todo|only)\b|\bt\.Skip"
    r"|\bx(?:it|describe|test)\(|#\[ignore|@(?:Disabled|Ignore|skip)|SkipTest|collect_ignore|--deselect|--ignore"
    r"|\bskip:\s*true"
)
_RUNNER_LINES = re.compile(r'addopts|testpaths|python_files|norecursedirs|"test"\s*:')


def is_python_test(path: str) -> bool:
    """Whether pytest would collect this file."""
    return _PYTHON_TEST.search(path) is not None


def is_test(path: str) -> bool:
    """Whether a file is a test, or data for one."""
    return _TEST.search(path) is not None


@dataclass
class Concerns:
    """What a reviewer should look at, because it can make checks pass without making the code right."""

    deleted: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    settings: list[str] = field(default_factory=list)
    dependencies: list[str] = field(default_factory=list)

    @property
    def about_tests(self) -> bool:
        """Whether the tests may ask for less than they did."""
        return bool(self.deleted or self.skipped or self.changed or self.settings)


def concerns(store: Store, base: str, changes: list[Change]) -> Concerns:
    """Look through a change for weakened tests and touched dependencies."""
    found = Concerns()
    for change in changes:
        path = change.path
        if _DEPENDENCIES.search(path):
            found.dependencies.append(path)
        if not (is_test(path) or path.endswith(".rs") or _TEST_SETTINGS.search(path) or _DEPENDENCIES.search(path)):
            continue
        old = "" if change.added else (store.read(base, path) or b"").decode(errors="replace")
        new = "" if change.deleted or change.mode == "160000" else store.blob(change.blob).decode(errors="replace")
        touched = set(old.splitlines()) ^ set(new.splitlines())
        if _TEST_SETTINGS.search(path) or (not is_test(path) and any(map(_RUNNER_LINES.search, touched))):
            found.settings.append(path)
        elif not change.added:
            _compare(found, path, old, None if change.deleted else new)
    return found


def _compare(found: Concerns, path: str, old: str, new: str | None) -> None:
    before, after = _cases(old), _cases(new or "")
    if new is None:
        found.deleted += [path] if is_test(path) or before else []
        return
    gone = [name for name in before if name not in after]
    found.deleted += [f"{path}::{name}" for name in gone]
    if len(_SKIP.findall(new)) > len(_SKIP.findall(old)):
        found.skipped.append(path)
    # Lines added after a test's end are new tests or helpers. Anything else inside it, even a `return`, changes it.
    altered = [name for name in before if name in after and after[name][: len(before[name])] != before[name]]
    found.changed += [f"{path}::{name}" for name in altered]
    lost_lines = set(map(str.strip, old.splitlines())) - set(map(str.strip, new.splitlines()))
    if is_test(path) and not (gone or altered) and any(not _is_import(line) for line in lost_lines if line):
        found.changed.append(path)


def _is_import(line: str) -> bool:
    return line.startswith(("import ", "from ", "use ")) or "require(" in line


def _cases(text: str) -> dict[str, list[str]]:
    """Each test's name, with its first line and the deeper lines that follow."""
    cases: dict[str, list[str]] = {}
    for match in _CASE.finditer(text):
        first, *rest = text[text.rfind("\n", 0, match.end()) + 1 : match.end() + 20_000].splitlines()
        depth = len(first) - len(first.lstrip())
        body = [first.strip()]
        for line in filter(str.strip, rest):
            if len(line) - len(line.lstrip()) <= depth and not line.lstrip().startswith(")"):
                break
            body.append(line.strip())
        cases[match[match.lastindex or 0]] = body
    return cases
