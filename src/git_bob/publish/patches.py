"""The last resort for work that cannot be pushed: its patch, in the thread or else in the log."""

import base64
from pathlib import Path

from git_bob.core.errors import ForgeError
from git_bob.core.log import log
from git_bob.core.markdown import fenced, folded
from git_bob.core.redact import redact, redact_known
from git_bob.core.text import paragraphs, printable
from git_bob.publish.posts import Poster
from git_bob.publish.report import Report
from git_bob.workspace.large_files import with_content

MAX_PART_LENGTH = 50_000
MAX_PARTS = 5


def keep_patch(poster: Poster, report: Report, file: Path) -> str:
    """Save a proposal as a patch, post it, and say where it is."""
    patch = _patch_of(report)
    file.write_bytes(patch)
    text = patch.decode(errors="replace")
    how = "`git apply`"
    # A comment cannot carry carriage returns, other encodings, very long lines, or what looks like a key.
    if redact(printable(text)).encode() != patch or max(map(len, text.splitlines())) > MAX_PART_LENGTH:
        text = base64.encodebytes(patch).decode()
        how = "`base64 -d | git apply`"

    parts = _in_parts(text)
    if len(parts) <= MAX_PARTS:
        try:
            _post(poster, report, parts, how)
            return "Nothing is lost: its patch is posted in this thread."
        except ForgeError as error:
            log.warning("%s", error)
    log.warning("The change as a patch, for %s:\n%s", how, text)
    return f"Its patch is in the job's log, and in `{file.name}` beside the transcript."


def _patch_of(report: Report) -> bytes:
    store = report.repository.store
    parent = report.proposal.parent
    patch = store.patch(parent, with_content(store, parent, report.proposal.snapshot.tree), "--binary")
    text = patch.decode(errors="replace")
    if redact_known(text) == text:
        return patch
    report.notes.add(
        "The change holds one of the job's secrets, which is blanked out in its patch. Restore those lines."
    )
    return redact_known(text).encode()


def _in_parts(text: str) -> list[str]:
    parts = [""]
    for line in text.splitlines(keepends=True):
        if len(parts[-1]) + len(line) > MAX_PART_LENGTH:
            parts.append("")
        parts[-1] += line
    return parts


def _post(poster: Poster, report: Report, parts: list[str], how: str) -> None:
    for number, part in enumerate(parts, 1):
        heading = f"The change as a patch on {report.proposal.parent[:12]}, for {how}"
        if len(parts) > 1:
            heading += f" (part {number} of {len(parts)})"
        summary = report.summary() if number == 1 else ""
        poster.add(paragraphs(f"{heading}:", summary, folded("Patch", fenced(part, "diff"))))
