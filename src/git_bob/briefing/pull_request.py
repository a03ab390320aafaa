"""What the model is told about a pull request: its diff, its open review comments and its failing CI."""

import re
from dataclasses import replace

from git_bob.agent.briefing import is_context, post_text, tagged, untrusted
from git_bob.core.errors import ForgeError
from git_bob.core.job import Job
from git_bob.core.text import clip, paragraphs, some
from git_bob.core.threads import Post, PullRequest, ReviewThread
from git_bob.core.visible import without_invisible
from git_bob.workspace.workspace import Workspace

MAX_DIFF_LENGTH = 40_000
MAX_LOG_LENGTH = 8_000

_TIMESTAMP = re.compile(r"(?m)^\d{4}-\d\d-\d\dT[\d:.]+Z ")
_TROUBLE = re.compile(r"error|fail|panic|traceback|exception|assert|fatal|not ok|✖|^E ", re.IGNORECASE)


def diff_text(workspace: Workspace, base: str) -> str:
    """What the branch has changed so far. Small files' diffs come first, and the rest are named."""
    whole = workspace.diff(base, workspace.commit)
    parts = sorted(filter(None, re.split(r"(?m)^(?=diff --git )", whole)), key=len)
    shown, size = [], 0
    for part in parts:
        if (size := size + len(part)) <= MAX_DIFF_LENGTH:
            shown.append(part)
    rest = [part.partition("\n")[0].rpartition(" b/")[2] for part in parts[len(shown) :]]
    note = f"[Changed too, but too long to show here: {some(rest, 40)}]" if rest else ""
    text = untrusted(without_invisible("".join(sorted(shown)) + note), 2 * MAX_DIFF_LENGTH)
    return tagged("diff", text, of="the changes that are on this branch already") if whole else ""


def own_pull_text(workspace: Workspace, pull: PullRequest) -> str:
    """The bot's open pull request for the thread, with what reviewers have said on it."""
    job = workspace.job
    opening = Post("issue", 0, pull.author, "bot", pull.body)
    later = [post for post in job.forge.comments(pull.number) if is_context(job, post)]
    text = clip("\n".join(post_text(job, post) for post in (opening, *later)), MAX_DIFF_LENGTH)
    conversation = tagged("thread", text, kind="your open pull request for this", number=abs(pull.number))
    return paragraphs(conversation, review_threads_text(workspace, job.forge.review_threads(pull.number)))


def review_threads_text(workspace: Workspace, threads: list[ReviewThread]) -> str:
    """The inline conversations that are still open, and last the one in which the request was made."""
    job = workspace.job
    # Each quotes lines of its file.
    threads = [replace(thread, hunk="") if workspace.hides(thread.path) else thread for thread in threads]
    asked_in = [thread for thread in threads if thread.posts[0].id == job.request.review_thread]
    others = [thread for thread in threads if not thread.resolved and thread not in asked_in]
    texts = [_thread(job, thread, "unresolved") for thread in others]
    here = [_thread(job, thread, "the request was made here") for thread in asked_in]
    return paragraphs(clip("\n".join(filter(None, texts)), MAX_DIFF_LENGTH), *here)


def _thread(job: Job, thread: ReviewThread, state: str) -> str:
    posts = [post_text(job, post) for post in thread.posts if is_context(job, post)]
    if not posts and state == "unresolved":
        return ""
    lines = untrusted(without_invisible("\n".join(thread.hunk.split("\n")[-6:])), 2000)
    where = thread.line or "outdated"
    return tagged("review_thread", "\n".join([lines, *posts]), path=thread.path, line=where, state=state)


def failed_jobs_text(job: Job, commit: str) -> str:
    """The failing CI jobs, each with the part of its log that matters."""
    try:
        failed = job.forge.failed_jobs(commit)
    except ForgeError as error:
        job.note(f"The CI results could not be read. {error}")
        return ""
    logs = (tagged("ci_job", untrusted(relevant(item.log)), name=item.name, state="failed") for item in failed)
    return paragraphs(*logs)


def relevant(log: str) -> str:
    """The end of the step that failed, after the earlier lines that speak of trouble."""
    text = _TIMESTAMP.sub("", without_invisible(log))
    # What follows the last error is the runner tidying up.
    last_error = text.rfind("##[error]")
    if last_error >= 0:
        text = text[: last_error + len(text[last_error:].partition("\n")[0])]
        text = text[max(text.rfind("##[group]Run "), 0) :]
    if len(text) <= MAX_LOG_LENGTH:
        return text
    lines = text[: -MAX_LOG_LENGTH // 2].split("\n")
    near = {index + step for index, line in enumerate(lines) if _TROUBLE.search(line) for step in range(-2, 3)}
    trouble = "\n".join(line[:300] for index, line in enumerate(lines) if index in near)
    return f"{clip(trouble, MAX_LOG_LENGTH // 2)}\n[…]\n{text[-MAX_LOG_LENGTH // 2 :]}"
