"""The last resort for work that cannot be pushed: its patch, in the thread or else in the log."""

import base64

from git_bob.core.errors import ForgeError
from git_bob.core.job import Job
from git_bob.core.log import log
from git_bob.core.markdown import fenced, folded
from git_bob.core.redact import redact, redact_known
from git_bob.core.text import paragraphs, printable
from git_bob.publish import posts, report
from git_bob.publish.work import Work
from git_bob.workspace.large_files import with_content

PATCH_PART = 50_000
MAX_PATCH_PARTS = 5


def keep_patch(job: Job, work: Work) -> str:
    """Save and post the change as a patch, and say where it is."""
    workspace = work.workspace
    tree = with_content(workspace.store, workspace.commit, work.frozen.tree)
    patch = workspace.store.patch(workspace.commit, tree, "--binary")
    saved = job.transcript.path.with_suffix(".patch")
    saved.write_bytes(patch)
    text, how = patch.decode(errors="replace"), "`git apply`"
    if redact_known(text) != text:
        job.note("The change holds one of the job's secrets, which is blanked out in its patch. Restore those lines.")
        saved.write_bytes(patch := (text := redact_known(text)).encode())
    # A comment cannot carry carriage returns, other encodings, very long lines, or what looks like a key.
    if redact(printable(text)).encode() != patch or max(map(len, text.splitlines())) > PATCH_PART:
        text, how = base64.encodebytes(patch).decode(), "`base64 -d | git apply`"
    parts = [""]
    for line in text.splitlines(keepends=True):
        parts += [""] * (len(parts[-1]) + len(line) > PATCH_PART)
        parts[-1] += line
    try:
        if len(parts) <= MAX_PATCH_PARTS:
            for number, part in enumerate(parts, 1):
                heading = f"The change as a patch on {workspace.commit[:12]}, for {how}"
                which = f" (part {number} of {len(parts)})" if len(parts) > 1 else ""
                story = report.summary(work) if number == 1 else ""
                posts.add(job, paragraphs(f"{heading}{which}:", story, folded("Patch", fenced(part, "diff"))))
            return "Nothing is lost: its patch is posted in this thread."
    except ForgeError as error:
        log.warning("%s", error)
    log.warning("The change as a patch, for %s:\n%s", how, text)
    return f"Its patch is in the job's log, and in `{saved.name}` beside the transcript."
