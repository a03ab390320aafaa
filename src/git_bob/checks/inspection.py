"""Finding the tests and commands that only read the changed text, and so prove nothing of what it does."""

import fnmatch
import re
from dataclasses import replace
from pathlib import PurePosixPath

from git_bob.checks.evidence import Finding
from git_bob.checks.files import Files
from git_bob.checks.results import COMMAND, Case
from git_bob.checks.rules import Kind
from git_bob.checks.runs import Order, Runs
from git_bob.checks.source.code import JAVASCRIPT, language_of
from git_bob.checks.source.commands import only_reads, spelled_out
from git_bob.checks.source.embedded import regions
from git_bob.checks.source.split import Split
from git_bob.checks.source.steps import Parts, Step
from git_bob.checks.suite import Suite

_READS_CODE = re.compile(r"\bgetsource\w*\(|\.__(?:code|annotations)__\b|\bdis\.\w+\(")
_READS_A_FILE = re.compile(
    r"\bopen\(|\bread_?(?:text|bytes|file\w*|lines|to_string)\b|include_str!|\b(?:exists\w*|is_?file)\(|\bgrep\b",
    re.IGNORECASE,
)
_READS_DOCSTRINGS = re.compile(r"\bgetdoc\(|\.__doc__\b")
_OWN_FILES = re.compile(r"\btmp|\btempfile\b|Temp(?:Dir|orary)|\bmkdtemp|\.write\w*\(|\b[wW]riteFile")
# A first line that ends whatever runs the file. A compiled language would fail with or without a test that calls it.
_TRIPWIRES = {
    "python": "raise RuntimeError('git-bob')",
    **dict.fromkeys(JAVASCRIPT, "throw new Error('git-bob');"),
    "bash": "exit 97",
    "ruby": "raise 'git-bob'",
    "perl": "die 'git-bob';",
    "lua": "error('git-bob')",
    "r": "stop('git-bob')",
    "julia": 'error("git-bob")',
}


def start(runs: Runs, split: Split, suite: Suite, findings: list[Finding]) -> Order | None:
    """Begin to run the tests that claim a proof on a result whose changed code cannot be run."""
    cases = [finding.case for finding in findings if finding.kind is Kind.PROVES]
    tree = _with_tripwires(split) if cases else ""
    if not tree:
        return None
    order = suite.order(tree).only(cases)
    runs.start(order)
    return order


def inspected(runs: Runs, split: Split, order: Order | None, finding: Finding) -> Finding:
    """A finding, as `INSPECTS_TEXT` if its test only reads the change. `order` comes from `start`."""
    if finding.kind not in (Kind.PROVES, Kind.NEEDS_NEW_NAME):
        return finding
    needs_no_code = finding.kind is Kind.PROVES and order and runs.get(order).result_of(finding.case).passed
    if needs_no_code or reads_the_change(split, finding.case, finding.command):
        return replace(finding, kind=Kind.INSPECTS_TEXT)
    if finding.kind is Kind.PROVES and finding.case == COMMAND and _satisfies_a_reader(runs, split, order, finding):
        return replace(finding, kind=Kind.INSPECTS_TEXT)
    return finding


def _satisfies_a_reader(runs: Runs, split: Split, tripwires: Order | None, finding: Finding) -> bool:
    """Whether a step that only reads code fails on the old source alone. The exit code then says nothing of the tests.

    Such a step is a linter, or passes although the changed code cannot be run.
    """
    old, new = finding.trees
    for step in Parts(finding.command, split.result).steps():
        only_reads_code = step.lints or (tripwires and _passes(runs, step, tripwires.tree))
        if only_reads_code and not _passes(runs, step, old) and _passes(runs, step, new):
            return True
    return False


def _passes(runs: Runs, step: Step, tree: str) -> bool:
    return runs.get(Order(step.command, tree)).own.passed


def reads_the_change(split: Split, case: Case, command: str) -> bool:
    """Whether a test's own code shows that it looks at the changed text, or no code has changed at all."""
    if not split.effective:
        return True
    changed = [change.path for change in split.source]
    _, code = split.code_of(case, command)
    if case == COMMAND and only_reads(spelled_out(command, split.result), changed):
        return True
    if _READS_CODE.search(code):
        return True
    changes_docstrings = (_docstrings(path, split.base) != _docstrings(path, split.result) for path in changed)
    if _READS_DOCSTRINGS.search(code) and any(changes_docstrings):
        return True
    # A test that writes files may give them any name.
    if not _READS_A_FILE.search(code) or (_OWN_FILES.search(code) and "__file__" not in code):
        return False
    patterns = {word.rpartition("/")[2] for word in re.findall(r"[\w*./-]+", code) if "." in word}
    names = [PurePosixPath(path).name for path in changed]
    return any(fnmatch.filter(names, pattern) for pattern in patterns) or re.search(r"\w\.__file__", code) is not None


def _docstrings(path: str, side: Files) -> str:
    text = side.text(path)
    return "".join(text[region.start : region.end] for region in regions(path, text, doctests=True) if region.attached)


def _with_tripwires(split: Split) -> str:
    """The result with a tripwire in each changed file of code. Where data has changed, all code has one."""
    result = split.result
    changed = {change.path for change in split.effective if not change.deleted}
    texts = {}
    if any(not language_of(path) and result.text(path).startswith("#!") for path in changed):
        return ""
    if any(not language_of(path) for path in changed):
        source = [path for path in result.paths if language_of(path) and not split.roles.is_test(path)]
        texts = {path: _TRIPWIRES.get(language_of(path), "") for path in source}
    for path in filter(language_of, changed):
        first, _, rest = result.text(path).partition("\n")
        wire = _TRIPWIRES.get(language_of(path), "")
        lines = [first, wire, rest] if first.startswith("#!") else [wire, first, rest]
        texts[path] = "\n".join(lines) if wire else ""
    deletes_code = any(change.deleted for change in split.effective)
    if not texts or not all(texts.values()) or deletes_code:
        return ""
    return result.changed(texts)
