"""A change, split into its tests and its source, and the trees that mix the two sides."""

import re
from dataclasses import replace
from difflib import SequenceMatcher
from functools import cached_property
from pathlib import PurePosixPath

from git_bob.checks.files import Files
from git_bob.checks.results import COMMAND, Case
from git_bob.checks.source.bodies import Span, span_of, spans_in
from git_bob.checks.source.code import (
    JAVASCRIPT,
    does_the_same,
    is_prose,
    language_of,
    skeleton,
    statements,
    without_comments,
)
from git_bob.checks.source.commands import named_by, scripts_in, spelled_out
from git_bob.checks.source.embedded import regions
from git_bob.checks.source.roles import TEST_SETTINGS, Roles
from git_bob.core.forge import Change

_IMPORT = re.compile(r"\s*(?:import\b|from \S+ import\b|use |[\w \t,]+$|\"\S+\"$)|.*\brequire\(")
_DEFINITION = re.compile(r"\s*(?:@|#\[|(?:async |pub )?(?:def|class|func|fn|function|type|mod|describe|suite)\b)")
_ASSIGNMENT = re.compile(r"(?<![\w.])(?<!let )(?<!var )(?<!const )(\w+)\s*=(?![=>]).*")
_RUNS_BY_ITSELF = re.compile(r"autouse|set_?[uU]p|tear_?[dD]own|before|after|TestMain|\binit\(|mock\(|def pytest_")
# A statement that begins a line, up to the next one. The group is its first name.
_BLOCK = re.compile(
    r"(?m)^(?:(?:async|def|function|func|fn|const|let|var) +)*(\w+).*(?:\n(?!(?!except|else|elif|finally)[\w@#/]).*)*"
)


class Split:
    """`changes` lead from the files of the base to those of the result."""

    def __init__(self, base: Files, result: Files, changes: list[Change], roles: Roles, cases: set[Case]) -> None:
        self.base = base
        self.result = result
        self.roles = roles
        self.tests: list[Change] = []
        self.source: list[Change] = []
        for change in changes:
            is_test = roles.is_test(change.path) or roles.only_serves_tests(change.path)
            (self.tests if is_test else self.source).append(change)
        self._changed = {change.path for change in changes}
        self._cases = cases
        self._shared_code_changed: dict[str, bool] = {}
        self._surroundings: dict[str, bool] = {}

    @cached_property
    def new_tests_on_base(self) -> str:
        """The old source with the new tests."""
        return self._mixed(self.base, self.result, self.tests)

    @cached_property
    def overlay(self) -> Files:
        """The files of `new_tests_on_base`."""
        return Files(self.base.store, self.new_tests_on_base)

    @cached_property
    def old_tests_on_result(self) -> str:
        """The new source with the old tests."""
        return self._mixed(self.result, self.base, [undoing(change) for change in self.tests])

    def tests_laid_over(self, other: "Split") -> str:
        """The source of another change to the same base, with this one's tests in the place of its own."""
        code = Files(self.base.store, other.old_tests_on_result)
        return self._mixed(code, self.result, self.tests)

    def _mixed(self, code: Files, tests: Files, test_changes: list[Change]) -> str:
        texts = {}
        for change in self.source:
            if change.path in code.paths and change.path in tests.paths and _is_file(change):
                own = code.text(change.path)
                mixed = self.roles.with_tests_of(change.path, own, tests.text(change.path))
                if mixed != own:
                    texts[change.path] = mixed
        return code.changed(texts, test_changes)

    @cached_property
    def effective(self) -> list[Change]:
        """What the source changes beyond its embedded tests, its comments and its prose."""
        paths = {change.path for change in self.source}
        changes = self.base.store.changes(self.overlay.tree, self.result.tree)
        return [change for change in changes if change.path in paths and not self._is_inert(change)]

    def _is_inert(self, change: Change) -> bool:
        path = change.path
        if is_prose(path):
            return True
        if change.mode != change.old_mode or not _is_file(change) or not language_of(path):
            return False
        return does_the_same(path, self.overlay.text(path), self.result.text(path))

    @cached_property
    def embedded_settings(self) -> list[str]:
        """The manifests in which the change alters how tests run."""
        no_code = {change.path for change in self.source if not language_of(change.path)}
        if not no_code:
            return []
        changes = self.base.store.changes(self.base.tree, self.overlay.tree)
        return [change.path for change in changes if change.path in no_code]

    def file_of(self, case: Case) -> str:
        """A test's file. Where its runner names none, a changed test file of the same name, if there is one."""
        if case.file or not case.names:
            return case.file
        namesakes = (change.path for change in self.tests if PurePosixPath(change.path).stem == case.names[-1])
        return next(namesakes, "")

    def span(self, case: Case, side: Files) -> Span | None:
        """Where a test stands. That is its whole file where the file is one test, or did not load."""
        file = self.file_of(case)
        if file not in side.paths:
            return None
        if case.file and case.names and language_of(file):
            return span_of(case, side.text(file))
        return Span(1, side.text(file).count("\n") + 1)

    def body(self, case: Case, side: Files) -> str:
        """A test's own code without comments, or nothing if it is not found."""
        span = self.span(case, side)
        file = self.file_of(case)
        if not span:
            return ""
        text = side.text(file)
        return span.of(text if _expects_in_comments(case) else without_comments(file, text))

    def code_of(self, case: Case, command: str) -> tuple[str, str]:
        """A test's file, and its code with the helpers that it names.

        Where the runner does not say which test ran, it may be any that the change has written.
        """
        if case == COMMAND:
            scripts = sorted(scripts_in(command, self.result) & self.roles.scripts)
            texts = [without_comments(path, self.result.text(path)) for path in scripts]
            return "", "\n".join([spelled_out(command, self.result), *texts, *self._written_in(self.tests)])
        file = self.file_of(case)
        if file not in self.result.paths:
            return file, "\n".join(self._written_in(self.tests))
        span = self.span(case, self.result)
        if case.runner.endswith("doctest"):
            return "", self.body(case, self.result)
        if span:
            return file, self.with_helpers(file, span)
        # Its name is made at run time, so any code or data that belongs to no other test may be its own.
        helpers = [change for change in self.tests if change.path not in self.roles.collected]
        return file, "\n".join([*self._shared_code(file, self.result), *self._written_in(helpers)])

    def _written_in(self, changes: list[Change]) -> list[str]:
        """The lines that some changes add, without comments and prose."""
        lines = []
        for change in changes:
            if not is_prose(change.path):
                old = set(statements(change.path, self.base.text(change.path)))
                lines += [line for line in statements(change.path, self.result.text(change.path)) if line not in old]
        return lines

    def with_helpers(self, file: str, span: Span) -> str:
        """Some lines of the result without comments, and the definitions of their file that they name."""
        text = without_comments(file, self.result.text(file))
        own = span.of(text)
        if not self.roles.is_test(file):
            return own
        words = _words([own])
        parts = [own]
        for block in _BLOCK.finditer(text):
            defined = {block[1]} - {"import", "from", "class", "describe", "it", "test", "test_that"}
            if block[1] in ("try", "if", "with"):
                defined = set(re.findall(r"(?:\bas |import )(\w+)", block[0])) | set(re.findall(r"(\w+) *=", block[0]))
            if defined & words and own.strip() not in block[0]:
                parts.append(block[0])
        for names, method in spans_in(file, self.result.text(file)).items():
            is_used = names[-1] in words or re.match("(?i)set_?up", names[-1])
            if len(names) > 1 and language_of(file) == "python" and is_used and method.first != span.first:
                parts.append(method.of(text))
        if language_of(file) in JAVASCRIPT:
            parts += _assignments_for(own, text)
        return "\n".join(parts)

    def has_in_source(self, name: str, side: Files) -> bool:
        """Whether a side's source has a name in its code, outside of comments and texts."""
        paths = [path for path in side.containing(name) if language_of(path) and not self.roles.is_test(path)]
        return any(re.search(rf"\b{name}\b", skeleton(path, side.text(path))) for path in paths)

    def rewrites_command(self, command: str) -> bool:
        """Whether the change alters what a command starts."""
        scripts = (scripts_in(command, self.base) | scripts_in(command, self.result)) & self.roles.scripts
        return bool(scripts & self._changed) or named_by(command, self.base) != named_by(command, self.result)

    def rewritten(self, case: Case) -> bool:
        """Whether the change adds, removes or alters a test's own code."""
        if self.file_of(case) not in self._changed:
            return False
        return self.body(case, self.base).split() != self.body(case, self.result).split()

    def touched(self, case: Case) -> bool:
        """Whether the change could make a test ask for something else: by its own code, its helpers or its data."""
        file = self.file_of(case)
        if not file:
            return self.new_tests_on_base != self.base.tree
        return self.rewritten(case) or self._surroundings_changed(file)

    def _surroundings_changed(self, file: str) -> bool:
        if file not in self._surroundings:
            own = file in self._changed and self._shares_changed_code(file)
            others = any(self._serves(change, file) for change in self.tests if change.path != file)
            self._surroundings[file] = own or others or bool(self.embedded_settings)
        return self._surroundings[file]

    def _serves(self, change: Change, file: str) -> bool:
        """Whether a changed test file may be used by the tests of another."""
        path = PurePosixPath(change.path)
        if path.name == "conftest.py":
            below = PurePosixPath(file).is_relative_to(path.parent)
            return below and (change.added or self._shares_changed_code(change.path))
        if change.path not in self.roles.collected:
            if not language_of(change.path) or TEST_SETTINGS.search(change.path):
                return not is_prose(change.path)
            if change.added:
                return path.stem in self.result.text(file)
            return self._shares_changed_code(change.path)
        neighbours = path.suffix == ".go" and path.parent == PurePosixPath(file).parent
        return (neighbours or path.stem in self.result.text(file)) and self._shares_changed_code(change.path)

    def _shares_changed_code(self, file: str) -> bool:
        if file not in self._shared_code_changed:
            old, new = self._shared_code(file, self.base), self._shared_code(file, self.result)
            self._shared_code_changed[file] = alters_shared_code(old, new)
        return self._shared_code_changed[file]

    def _shared_code(self, file: str, side: Files) -> list[str]:
        """The statements of a file's test code that belong to no single test."""
        text = side.text(file)
        lines = without_comments(file, text).split("\n")
        for case in self._cases:
            span = span_of(case, text) if case.file == file else None
            if span:
                lines[span.first - 1 : span.last] = [""] * (span.last - span.first + 1)
        if not self.roles.is_test(file):
            places = regions(file, text, doctests=False)
            spans = [Span(text.count("\n", 0, at.start) + 1, text.count("\n", 0, at.end) + 1) for at in places]
            lines = [line for span in spans for line in lines[span.first - 1 : span.last]]
        return statements("", "\n".join(lines))


def alters_shared_code(old: list[str], new: list[str]) -> bool:
    """Whether the code around a file's tests changes in more than further imports and definitions."""
    for tag, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        removed, added = old[old_start:old_end], new[new_start:new_end]
        if tag == "equal":
            continue
        if not all(_IMPORT.match(line) for line in removed) or not _words(removed) <= _words(added):
            return True
        rest = [line for line in added if not _IMPORT.match(line)]
        if rest and (not _DEFINITION.match(rest[0]) or any(_RUNS_BY_ITSELF.search(line) for line in rest)):
            return True
        if _defined_by(added) & (_words(old) - _words(removed)):
            return True
    return False


def _assignments_for(test: str, text: str) -> list[str]:
    """The lines in which a hook or an earlier test sets a variable that a test only reads."""
    only_read = _words([test]) - set(re.findall(r"(\w+)\s*=(?![=>])", test))
    return [match[0] for match in _ASSIGNMENT.finditer(text) if match[1] in only_read]


def _defined_by(lines: list[str]) -> set[str]:
    """The names that some lines could take away from an earlier import."""
    text = "\n".join(lines)
    imported = re.findall(r"(?m)^from \S+ import (.*)", text)
    return {*re.findall(r"(?m)^(?:def|class|function) (\w+)", text), *_words(imported)}


def _words(lines: list[str]) -> set[str]:
    return set(re.findall(r"\w+", "\n".join(lines)))


def _expects_in_comments(case: Case) -> bool:
    return case.runner.endswith("doctest") or (case.runner == "go" and "".join(case.names).startswith("Example"))


def _is_file(change: Change) -> bool:
    return not {"120000", "160000"} & {change.mode, change.old_mode}


def undoing(change: Change) -> Change:
    """The change that takes another back."""
    return replace(change, mode=change.old_mode, old_mode=change.mode, blob=change.old_blob, old_blob=change.blob)
