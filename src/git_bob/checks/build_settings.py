"""Finding the proofs that come from a change to what is built or run, and not from the source.

An exit code does not say which tests ran. It also turns to 0 when one is taken off a list or compiled away.
"""

import re
from dataclasses import replace
from pathlib import PurePosixPath

from git_bob.checks.evidence import OTHER_BUILD, Finding
from git_bob.checks.results import COMMAND, Case
from git_bob.checks.rules import Kind
from git_bob.checks.runs import Runs
from git_bob.checks.source import manifest
from git_bob.checks.source.code import language_of
from git_bob.checks.source.split import Split, undoing
from git_bob.checks.suite import Suite
from git_bob.core.forge import Change

_SETTINGS = re.compile(
    r"(?:^|/)(?:(?:GNUm|[Mm])akefile(?:\.\w+)?|[^/]+\.(?:mk|mak|make|am|m4|cmake|ninja|gyp|bazel|bzl)"
    r"|configure(?:\.ac|\.in)?|CMakeLists\.txt|CMakePresets\.json|meson\.build|meson\.options|meson_options\.txt"
    r"|SConstruct|SConscript|Rakefile|[Jj]ustfile|Taskfile\.ya?ml|[jt]sconfig[\w.-]*\.json"
    r"|\.\w+rc(?:\.\w+)?|(?:Grunt|gulp)file\.\w+"
    r"|(?:ava|babel|cypress|karma|playwright|rollup|vite|wdio|web-test-runner|webpack)\.conf(?:ig)?\.\w+)$"
)


def discounted(runs: Runs, split: Split, suite: Suite, finding: Finding) -> Finding:
    """A finding, as `PASSES_ANYWAY` if its test is a whole program that the new build settings alone make pass."""
    if finding.kind is not Kind.PROVES or not _is_a_program(finding.case):
        return finding
    source = [change for change in split.effective if not _alters_settings(split, change)]
    if len(source) == len(split.effective):
        return finding
    if source:
        order = suite.order(_without(split, source)).only([finding.case])
        if not runs.get(order).result_of(finding.case).passed:
            return finding
    return replace(finding, kind=Kind.PASSES_ANYWAY, note=finding.note or OTHER_BUILD)


def _is_a_program(case: Case) -> bool:
    """Whether a test is only an exit code, as those of ctest, Meson and automake are too."""
    return case == COMMAND or (case.runner in ("ctest", "junit") and not case.file)


def _alters_settings(split: Split, change: Change) -> bool:
    if PurePosixPath(change.path).name == "package.json":
        # To mend a package's entry points is a fix like any other.
        old, new = (manifest.settings(side.text(change.path)) for side in (split.overlay, split.result))
        return old != new
    return _SETTINGS.search(change.path) is not None


def _without(split: Split, changes: list[Change]) -> str:
    """The result without some changes. A new file of code stays, empty, as the new build may name it."""
    emptied = {change.path: "" for change in changes if change.added and language_of(change.path)}
    return split.result.changed(emptied, [undoing(change) for change in changes if change.path not in emptied])
