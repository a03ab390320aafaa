"""What the model is told about a pull request: its diff, its open review comments and its failing CI."""

import re

from git_bob.briefing.tags import tagged, untrusted
from git_bob.briefing.thread import context_texts, post_text
from git_bob.core.discussion import Discussion
from git_bob.core.errors import ForgeError
from git_bob.core.forge import ForgeReader
from git_bob.core.log import log
from git_bob.core.notes import Notes
from git_bob.core.text import clip, paragraphs, some
from git_bob.core.threads import Post, PullRequest, ReviewThread, ThreadId
from git_bob.core.visible import visible, without_invisible
from git_bob.workspace.repository import Repository

MAX_DIFF_LENGTH = 40_000
MAX_LOG_LENGTH = 8_000

_TIMESTAMP = re.compile(r"(?m)^\d{4}-\d\d-\d\dT[\d:.]+Z ")
_DURATION = re.compile(r"\d+(?:\.\d+)? ?m?s\b")
_TROUBLE = re.compile(r"error|fail|panic|traceback|exception|assert|fatal|not ok|✖|^E ", re.IGNORECASE)


def diff_text(repository: Repository, base: str, commit: str) -> str:
    """Show what a branch has changed so far. Small files' diffs come first, and the rest are named."""
    whole = repository.diff(base, commit)
    if not whole:
        return ""
    shown = []
    too_long = []
    size = 0
    for part in sorted(filter(None, re.split(r"(?m)^(?=diff --git )", whole)), key=len):
        size += len(part)
        if size <= MAX_DIFF_LENGTH:
            shown.append(part)
        else:
            too_long.append(part.partition("\n")[0].rpartition(" b/")[2])
    text = "".join(sorted(shown))
    if too_long:
        text += f"[Changed too, but too long to show here: {some(too_long, 40)}]"
    text = untrusted(without_invisible(text), 2 * MAX_DIFF_LENGTH)
    return tagged("diff", text, of="the changes that are on this branch already")


def own_pull_text(discussion: Discussion, repository: Repository, pull: PullRequest) -> str:
    """Write out the bot's open pull request for the thread, with what reviewers have said on it."""
    opening = post_text(discussion, Post("issue", None, pull.author, "bot", pull.body))
    later = context_texts(discussion, discussion.forge.comments(pull.thread))
    text = clip("\n".join([opening, *later]), MAX_DIFF_LENGTH)
    conversation = tagged("thread", text, kind="your open pull request for this", number=pull.thread.number)
    inline = review_threads_text(discussion, repository, discussion.forge.review_threads(pull.thread))
    return paragraphs(conversation, inline)


def review_threads_text(discussion: Discussion, repository: Repository, threads: list[ReviewThread]) -> str:
    """Write out the inline conversations that are still open, and last the one in which the request was made."""
    unresolved = []
    asked_in = ""
    for thread in threads:
        posts = context_texts(discussion, thread.posts)
        # Each quotes lines of its file.
        hunk = "" if repository.hides(thread.path) else thread.hunk
        if thread.posts[0].id == discussion.request.review_thread:
            asked_in = _review_thread(thread, hunk, posts, "the request was made here")
        elif posts and not thread.resolved:
            unresolved.append(_review_thread(thread, hunk, posts, "unresolved"))
    return paragraphs(clip("\n".join(unresolved), MAX_DIFF_LENGTH), asked_in)


def _review_thread(thread: ReviewThread, hunk: str, posts: list[str], state: str) -> str:
    lines = untrusted(without_invisible("\n".join(hunk.split("\n")[-6:])), 2000)
    where = thread.line or "outdated"
    return tagged(
        "review_thread", "\n".join([lines, *posts]), path=thread.path, line=where, state=state, id=thread.posts[0].id
    )


def failed_jobs_text(forge: ForgeReader, commit: str, notes: Notes) -> str:
    """List the failing CI jobs, each with the part of its log that matters."""
    try:
        failed = forge.failed_jobs(commit)
    except ForgeError as error:
        notes.add(f"The CI results could not be read. {error}")
        return ""
    # The jobs of a matrix often fail alike, and a workflow for both pushes and pull requests runs twice.
    first_with: dict[str, str] = {}
    texts = []
    for job in failed:
        text = relevant(job.log)
        steady = _DURATION.sub("", text)
        if steady in first_with:
            text = f"The same log as {first_with[steady]}."
        first_with.setdefault(steady, job.name)
        texts.append(tagged("ci_job", untrusted(text), name=job.name, state="failed"))
    return paragraphs(*texts)


def relevant(whole: str) -> str:
    """The end of the step that failed, after the earlier lines that speak of trouble."""
    text = _TIMESTAMP.sub("", without_invisible(whole))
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


def linked_issues_text(discussion: Discussion) -> str:
    """Write out the first few issues that the pull request closes, or else names."""
    body = visible(discussion.request.issue.body)
    closed = re.findall(r"(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +#(\d+)", body)
    numbers = list(dict.fromkeys(closed or re.findall(r"(?<![\w/])#(\d+)", body)))
    texts = []
    for number in numbers[:3]:
        try:
            issue = discussion.forge.issue(ThreadId(int(number)))
        except ForgeError as error:
            log.info("%s", error)
            continue
        post = Post("issue", None, issue.author, issue.role, f"{issue.title}\n\n{issue.body}")
        texts.append(tagged("thread", post_text(discussion, post), kind="linked issue", number=number))
    return paragraphs(*texts)
