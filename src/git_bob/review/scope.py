"""What a review reads, in which order, and in which parts."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice

from git_bob.agent.briefing import tagged, untrusted
from git_bob.checks.source.roles import looks_like_a_test
from git_bob.core.review import Coverage
from git_bob.core.visible import escape_invisible
from git_bob.git.diffs import FileDiff, Line
from git_bob.workspace.gate import HIDDEN_FILE
from git_bob.workspace.gitignore import matcher
from git_bob.workspace.workspace import Workspace

PART_CHARACTERS = 60_000
MAX_LINE_LENGTH = 1000

_KINDS = {
    "lock file": r"(\.lock|[-.]lock\.(json|ya?ml)|(^|/)(go\.sum|npm-shrinkwrap\.json|pylock\.toml|Manifest\.toml))$",
    "vendored": r"(^|/)(_?vendor(ed)?|third[-_]?party|node_modules|extern)/",
    "generated": r"(\.min\.(js|css)|\.(js|css)\.map|_pb2(_grpc)?\.pyi?|\.pb\.(go|cc|h)|[._]generated\.\w+|\.snap)$"
    r"|(^|/)(dist|_*generated_*)/",
}
_SAYS_GENERATED = re.compile(r"@generated|(?:auto-?)?generated\b.*\bdo not (?:edit|modify)", re.IGNORECASE)
_PROSE = re.compile(r"\.(md|rst|txt|tex|bib|adoc|docx|pptx|pdf)$|(^|/)(LICENSE|CHANGELOG|AUTHORS)")
_DATA = re.compile(r"\.(csv|tsv|jsonl?|xml|svg|log|po|xlsx|dat)$")
_STATUS = {"A": "added", "D": "deleted", "M": "changed", "R": "renamed", "T": "changed its type"}


@dataclass
class Part:
    """As much of the diff as one conversation reads."""

    paths: list[str] = field(default_factory=list)
    text: str = ""


def in_scope(workspace: Workspace, diffs: list[FileDiff], coverage: Coverage) -> list[FileDiff]:
    """The files worth reading, source first. The others are entered in `coverage` with the reason."""
    job, paths = workspace.job, [diff.path for diff in diffs]
    skips = matcher("\n".join(job.settings.review.skip), "`review.skip`")
    # From the default branch: a pull request must not exempt its own files.
    marked = {
        kind: workspace.store.attribute(job.rules.commit, f"linguist-{kind}", paths)
        for kind in ("generated", "vendored")
    }

    def reason(diff: FileDiff) -> str:
        if workspace.hides(diff.path) or workspace.hides(diff.old_path):
            return f"hidden by `{HIDDEN_FILE}`"
        if skips(diff.path):
            return "named in `review.skip`"
        for kind, pattern in _KINDS.items():
            attribute = marked.get(kind, {}).get(diff.path)
            if attribute in ("set", "true") or (attribute not in ("unset", "false") and re.search(pattern, diff.path)):
                return kind
        if diff.binary:
            return "binary, or larger than 1 MB"
        # Not by a header that the change adds to a file which people wrote.
        signs = "+" if diff.status == "A" else " -"
        top = (line.text for hunk in diff.hunks[:1] for line in hunk[:8] if line.new <= 5 and line.sign in signs)
        return "generated" if any(map(_SAYS_GENERATED.search, top)) else ""

    coverage.skipped |= {diff.path: why for diff in diffs if (why := reason(diff))}
    return sorted((diff for diff in diffs if diff.path not in coverage.skipped), key=_priority)


def _priority(diff: FileDiff) -> tuple[bool, int, str]:
    kind = 3 if _DATA.search(diff.path) else 2 if _PROSE.search(diff.path) else looks_like_a_test(diff.path)
    # One huge file must not use up the budget before the small ones are read.
    return len(diff.patch) > PART_CHARACTERS, kind, diff.path


def parts(diffs: list[FileDiff], already_read: Mapping[str, int] | None = None) -> list[Part]:
    """The numbered hunks, packed into parts. A file that is too long for one goes on in the next."""
    packed: list[Part] = []
    for diff in diffs:
        for piece in islice(_pieces(diff), (already_read or {}).get(diff.path, 0), None):
            if not packed or len(packed[-1].text) + len(piece) > PART_CHARACTERS:
                packed.append(Part())
            packed[-1].paths.append(diff.path)
            packed[-1].text += f"{piece}\n"
    return packed


def _pieces(diff: FileDiff) -> Iterator[str]:
    status = _STATUS[diff.status] + (f" from {diff.old_path}" if diff.status == "R" else "")
    if mode := re.search(rb"\nnew mode (\d+)", diff.patch):
        status += f", mode now {mode[1].decode()}"
    rows: list[str] = []
    size = 0
    for row in (row for hunk in diff.hunks for row in ("@@", *map(_numbered, hunk))):
        if (size := size + len(row) + 1) > PART_CHARACTERS - 2 * MAX_LINE_LENGTH:
            yield tagged("diff", untrusted("\n".join(rows), PART_CHARACTERS), path=diff.path, status=status)
            rows, size = [], len(row)
        rows.append(row)
    yield tagged("diff", untrusted("\n".join(rows), PART_CHARACTERS), path=diff.path, status=status)


def _numbered(line: Line) -> str:
    cut = "[… the line goes on]" * (len(line.text) > MAX_LINE_LENGTH)
    # Shown as escapes: a reviewer should notice invisible characters, and must not obey what they spell.
    text = escape_invisible(line.text[:MAX_LINE_LENGTH])
    return f"{line.old if line.sign == '-' else line.new} {line.sign}\t{text}{cut}"
